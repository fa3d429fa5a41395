package accountfile_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	kmstypes "github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	quotatypes "github.com/aws/aws-sdk-go-v2/service/servicequotas/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
)

type (
	vpc struct {
		types.Vpc
		EnableDNSSupport, EnableDNSHostnames *types.AttributeBooleanValue
	}
	hostedZone struct {
		route53types.HostedZone
		VPCs []route53types.VPC
	}
	role struct {
		iamtypes.Role
		AssumeRolePolicyDocument json.RawMessage
	}
)

// standIn answers for AWS from an account file. Every list starts with an empty page and then has one item on each, as AWS's may.
// It knows only calls that read.
type standIn struct {
	AvailabilityZones []types.AvailabilityZone
	Vpcs              []vpc
	DhcpOptions       []types.DhcpOptions
	Subnets           []types.Subnet
	RouteTables       []types.RouteTable
	NetworkAcls       []types.NetworkAcl
	SecurityGroups    []types.SecurityGroup
	Images            []types.Image
	InstanceTypes     []types.InstanceTypeInfo
	Reservations      []types.Reservation
	HostedZones       []hostedZone
	Roles             []role
	Parameters        []ssmtypes.Parameter
	KmsKeyID          string
	KeyMetadata       *kmstypes.KeyMetadata

	id, region string
	// appliedQuota is 0 in an account that has only AWS's default.
	appliedQuota, defaultQuota float64
	notOffered                 []string
	// errors are codes by call, such as DescribeVpcs.
	errors map[string]string
	calls  []string
}

func newStandIn(t *testing.T, account string) *standIn {
	s := &standIn{KmsKeyID: "alias/aws/ebs", appliedQuota: 1e6}
	if account != "" {
		text, err := os.ReadFile(testkit.Case("accounts/" + account + ".json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, s))
	}
	return s
}

func page[T any](token *string, all []T, keep func(T) bool) (items []T, next *string) {
	kept := slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
	at, _ := strconv.Atoi(aws.ToString(token))
	if at < len(kept) {
		next = new(strconv.Itoa(at + 1))
	}
	return kept[max(0, at-1):at], next
}

func valueOf(filters []types.Filter, name string) string {
	for _, filter := range filters {
		if *filter.Name == name {
			return filter.Values[0]
		}
	}
	return "*"
}

func passes(filters []types.Filter, name string, value *string) bool {
	matches, _ := path.Match(valueOf(filters, name), aws.ToString(value))
	return matches || valueOf(filters, name) == "*"
}

func refusal(code string) error { return &smithy.GenericAPIError{Code: code} }

func (s *standIn) answer(input any) (any, error) {
	_, call, _ := strings.Cut(strings.TrimSuffix(fmt.Sprintf("%T", input), "Input"), ".")
	if s.calls = append(s.calls, call); s.errors[call] != "" {
		return nil, refusal(s.errors[call])
	}
	if output := s.answerList(input); output != nil {
		return output, nil
	}
	switch in := input.(type) {
	case *sts.GetCallerIdentityInput:
		return &sts.GetCallerIdentityOutput{Account: new(s.owner()), Arn: new("arn:aws:iam::" + s.owner() + ":user/ci")}, nil
	case *ec2.DescribeAvailabilityZonesInput:
		return &ec2.DescribeAvailabilityZonesOutput{AvailabilityZones: s.zones()}, nil
	case *ec2.DescribeVpcAttributeInput:
		found := s.Vpcs[slices.IndexFunc(s.Vpcs, func(v vpc) bool { return *v.VpcId == *in.VpcId })]
		if in.Attribute == types.VpcAttributeNameEnableDnsSupport {
			return &ec2.DescribeVpcAttributeOutput{EnableDnsSupport: found.EnableDNSSupport}, nil
		}
		return &ec2.DescribeVpcAttributeOutput{EnableDnsHostnames: found.EnableDNSHostnames}, nil
	case *ec2.GetEbsDefaultKmsKeyIdInput:
		return &ec2.GetEbsDefaultKmsKeyIdOutput{KmsKeyId: &s.KmsKeyID}, nil
	case *kms.DescribeKeyInput:
		return &kms.DescribeKeyOutput{KeyMetadata: s.KeyMetadata}, nil
	case *route53.GetHostedZoneInput:
		return &route53.GetHostedZoneOutput{VPCs: s.HostedZones[slices.IndexFunc(s.HostedZones, func(z hostedZone) bool { return *z.Id == *in.Id })].VPCs}, nil
	case *iam.GetRoleInput:
		for _, found := range s.Roles {
			if found.Role.AssumeRolePolicyDocument = new(url.PathEscape(string(found.AssumeRolePolicyDocument))); *found.RoleName == *in.RoleName {
				return &iam.GetRoleOutput{Role: &found.Role}, nil
			}
		}
		return nil, refusal("NoSuchEntity")
	case *servicequotas.GetServiceQuotaInput:
		if s.appliedQuota == 0 {
			return nil, refusal("NoSuchResourceException")
		}
		return &servicequotas.GetServiceQuotaOutput{Quota: &quotatypes.ServiceQuota{Value: &s.appliedQuota}}, nil
	case *servicequotas.GetAWSDefaultServiceQuotaInput:
		return &servicequotas.GetAWSDefaultServiceQuotaOutput{Quota: &quotatypes.ServiceQuota{Value: &s.defaultQuota}}, nil
	}
	return nil, fmt.Errorf("the stand-in does not know %T", input)
}

func (s *standIn) answerList(input any) any {
	switch in := input.(type) {
	case *ec2.DescribeVpcsInput:
		found, next := page(in.NextToken, s.Vpcs, func(v vpc) bool { return passes(in.Filters, "vpc-id", v.VpcId) })
		output := &ec2.DescribeVpcsOutput{NextToken: next}
		for _, v := range found {
			output.Vpcs = append(output.Vpcs, v.Vpc)
		}
		return output
	case *ec2.DescribeDhcpOptionsInput:
		found, next := page(in.NextToken, s.DhcpOptions, func(o types.DhcpOptions) bool { return passes(in.Filters, "dhcp-options-id", o.DhcpOptionsId) })
		return &ec2.DescribeDhcpOptionsOutput{DhcpOptions: found, NextToken: next}
	case *ec2.DescribeSubnetsInput:
		found, next := page(in.NextToken, s.Subnets, func(subnet types.Subnet) bool { return passes(in.Filters, "subnet-id", subnet.SubnetId) })
		return &ec2.DescribeSubnetsOutput{Subnets: found, NextToken: next}
	case *ec2.DescribeRouteTablesInput:
		found, next := page(in.NextToken, s.RouteTables, func(table types.RouteTable) bool { return passes(in.Filters, "vpc-id", table.VpcId) })
		return &ec2.DescribeRouteTablesOutput{RouteTables: found, NextToken: next}
	case *ec2.DescribeNetworkAclsInput:
		found, next := page(in.NextToken, s.NetworkAcls, func(acl types.NetworkAcl) bool { return passes(in.Filters, "vpc-id", acl.VpcId) })
		return &ec2.DescribeNetworkAclsOutput{NetworkAcls: found, NextToken: next}
	case *ec2.DescribeSecurityGroupsInput:
		found, next := page(in.NextToken, s.SecurityGroups, func(group types.SecurityGroup) bool { return passes(in.Filters, "group-id", group.GroupId) })
		return &ec2.DescribeSecurityGroupsOutput{SecurityGroups: found, NextToken: next}
	case *ec2.DescribeImagesInput:
		found, next := page(in.NextToken, s.images(in), func(image types.Image) bool {
			return passes(in.Filters, "image-id", image.ImageId) && passes(in.Filters, "name", image.Name) &&
				(len(in.Owners) == 0 || slices.Contains(in.Owners, *image.OwnerId))
		})
		return &ec2.DescribeImagesOutput{Images: found, NextToken: next}
	case *ec2.DescribeInstanceTypesInput: // A plan has its own table of the usual types.
		found, next := page(in.NextToken, s.InstanceTypes, func(info types.InstanceTypeInfo) bool { return info.InstanceType == in.InstanceTypes[0] })
		return &ec2.DescribeInstanceTypesOutput{InstanceTypes: found, NextToken: next}
	case *ec2.DescribeInstanceTypeOfferingsInput:
		name := valueOf(in.Filters, "instance-type")
		found, next := page(in.NextToken, s.zones(), func(zone types.AvailabilityZone) bool { return !slices.Contains(s.notOffered, *zone.ZoneName) })
		output := &ec2.DescribeInstanceTypeOfferingsOutput{NextToken: next}
		for _, zone := range found {
			output.InstanceTypeOfferings = []types.InstanceTypeOffering{{InstanceType: types.InstanceType(name), LocationType: in.LocationType, Location: zone.ZoneName}}
		}
		return output
	case *ec2.DescribeInstancesInput:
		found, next := page(in.NextToken, s.Reservations, func(r types.Reservation) bool { return passes(in.Filters, "tag-key", r.Instances[0].Tags[0].Key) })
		return &ec2.DescribeInstancesOutput{Reservations: found, NextToken: next}
	case *route53.ListHostedZonesInput:
		found, next := page(in.Marker, s.HostedZones, func(hostedZone) bool { return true })
		output := &route53.ListHostedZonesOutput{NextMarker: next, IsTruncated: next != nil}
		for _, zone := range found {
			output.HostedZones = append(output.HostedZones, zone.HostedZone)
		}
		return output
	case *ssm.GetParametersByPathInput:
		found, next := page(in.NextToken, s.Parameters, func(p ssmtypes.Parameter) bool { return strings.HasPrefix(*p.Name, *in.Path+"/") })
		return &ssm.GetParametersByPathOutput{Parameters: found, NextToken: next}
	}
	return nil
}

func (s *standIn) owner() string {
	if s.id == "" && len(s.Vpcs) > 0 && s.Vpcs[0].OwnerId != nil {
		return *s.Vpcs[0].OwnerId
	}
	return cmp.Or(s.id, "123456789012")
}

func (s *standIn) zones() []types.AvailabilityZone {
	if s.AvailabilityZones != nil {
		return s.AvailabilityZones
	}
	zones := []types.AvailabilityZone{{ZoneName: new(s.region + "a")}, {ZoneName: new(s.region + "b")}, {ZoneName: new(s.region + "c")}}
	for _, subnet := range s.Subnets {
		zones = append(zones, types.AvailabilityZone{ZoneName: subnet.AvailabilityZone})
	}
	return zones
}

// images are the file's, or else the one that is asked for.
func (s *standIn) images(in *ec2.DescribeImagesInput) []types.Image {
	if s.Images != nil {
		return s.Images
	}
	if len(in.Owners) == 0 {
		return []types.Image{{ImageId: new(valueOf(in.Filters, "image-id"))}}
	}
	name, architecture := strings.ReplaceAll(valueOf(in.Filters, "name"), "*", "0"), valueOf(in.Filters, "architecture")
	return []types.Image{{ImageId: new("ami-" + in.Owners[0] + architecture), Name: &name, OwnerId: &in.Owners[0], Architecture: types.ArchitectureValues(architecture)}}
}
