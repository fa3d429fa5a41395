package inventory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/internal/names/tagkey"
)

// EndpointServiceType is the Pulumi type of a VPC endpoint service.
const EndpointServiceType = "aws:ec2/vpcEndpointService:VpcEndpointService"

// endpointServices comes before the load balancers, since AWS keeps one that is behind a service.
func (s *search) endpointServices(ctx context.Context) {
	input := &ec2.DescribeVpcEndpointServiceConfigurationsInput{Filters: s.tagged()}
	for paginator := ec2.NewDescribeVpcEndpointServiceConfigurationsPaginator(s.ec2, input); paginator.HasMorePages(); {
		page, err := paginator.NextPage(ctx)
		// An earlier release's deployer policy lacks this action, and cannot create a service either.
		if awserror.IsDenied(err) || !s.ok(err) {
			return
		}
		for _, service := range page.ServiceConfigurations {
			if service.ServiceState == types.ServiceStateDeleted || tagValue(service.Tags, tagkey.Environment) != s.environment {
				continue
			}
			item := nameTagged(EndpointServiceType, service.ServiceId, service.Tags)
			s.add(item, func(ctx context.Context) error {
				result, err := s.ec2.DeleteVpcEndpointServiceConfigurations(ctx, &ec2.DeleteVpcEndpointServiceConfigurationsInput{ServiceIds: []string{item.ID}})
				if err != nil {
					return err
				}
				return firstFailure(result.Unsuccessful)
			})
		}
	}
}

// endpoints finds S3's gateway endpoint, and a linked stack's endpoint for Rancher.
func (s *search) endpoints(ctx context.Context, kind types.VpcEndpointType) {
	for _, page := range pages(ctx, s, ec2.NewDescribeVpcEndpointsPaginator(s.ec2, &ec2.DescribeVpcEndpointsInput{Filters: s.tagged()})) {
		for _, endpoint := range page.VpcEndpoints {
			if endpoint.VpcEndpointType != kind || strings.EqualFold(string(endpoint.State), "deleted") {
				continue
			}
			for _, entry := range endpoint.DnsEntries {
				s.addresses[normalizeDNSName(entry.DnsName)] = address{hosts: []string{"rancher"}}
			}
			item := nameTagged("aws:ec2/vpcEndpoint:VpcEndpoint", endpoint.VpcEndpointId, endpoint.Tags).with("vpcId", endpoint.VpcId)
			s.add(item, func(ctx context.Context) error {
				result, err := s.ec2.DeleteVpcEndpoints(ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{item.ID}})
				if err != nil {
					return err
				}
				return firstFailure(result.Unsuccessful)
			})
		}
	}
}

// interfaceEndpoints comes before the security groups, which their network interfaces are in.
func (s *search) interfaceEndpoints(ctx context.Context) {
	s.endpoints(ctx, types.VpcEndpointTypeInterface)
}

// firstFailure returns the error that EC2's batch deletions put into a successful response.
func firstFailure(failures []types.UnsuccessfulItem) error {
	for _, failure := range failures {
		if failure.Error != nil {
			return &smithy.GenericAPIError{Code: aws.ToString(failure.Error.Code), Message: aws.ToString(failure.Error.Message)}
		}
	}
	return nil
}

// ConnectedEndpoints describes the endpoints, in any account and region, that keep an endpoint service from being deleted.
func (i *Inventory) ConnectedEndpoints(ctx context.Context, serviceID string) ([]string, error) {
	s := &search{Inventory: i}
	input := &ec2.DescribeVpcEndpointConnectionsInput{Filters: []types.Filter{filter("service-id", serviceID)}}
	var connected []string
	for _, page := range pages(ctx, s, ec2.NewDescribeVpcEndpointConnectionsPaginator(s.ec2, input)) {
		for _, connection := range page.VpcEndpointConnections {
			// EC2 sends the states in camel case, unlike the SDK's constants.
			if slices.Contains([]string{"pendingacceptance", "pending", "available"}, strings.ToLower(string(connection.VpcEndpointState))) {
				connected = append(connected, fmt.Sprintf("%s of the account %s in %s",
					aws.ToString(connection.VpcEndpointId), aws.ToString(connection.VpcEndpointOwner), aws.ToString(connection.VpcEndpointRegion)))
			}
		}
	}
	return connected, s.err
}
