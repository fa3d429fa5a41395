package inventory

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	dnstypes "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit/awsstub"
	"github.com/paddock/paddock/internal/names/tagkey"
)

var ownTags = []types.Tag{{Key: new(tagkey.Environment), Value: new("corp")}}

// accountWith returns the inventory of an account that gives these answers, by the call's name, and is otherwise empty.
func accountWith(answers map[string]any) *Inventory {
	clients := []any{
		&autoscaling.Client{}, &ec2.Client{}, &elbv2.Client{}, &iam.Client{}, &kms.Client{}, &route53.Client{}, &s3.Client{},
		&cloudwatch.Client{}, &secretsmanager.Client{}, &ssm.Client{}, &sts.Client{},
	}
	answers["HeadBucket"] = &smithy.GenericAPIError{Code: "NotFound"}
	return New(awsstub.Config(func(input any) (any, error) {
		name := strings.TrimSuffix(reflect.TypeOf(input).Elem().Name(), "Input")
		if err, failed := answers[name].(error); failed {
			return nil, err
		} else if answers[name] != nil {
			return answers[name], nil
		}
		for _, client := range clients {
			if method, found := reflect.TypeOf(client).MethodByName(name); found && method.Type.In(2) == reflect.TypeOf(input) {
				return reflect.New(method.Type.Out(0).Elem()).Interface(), nil
			}
		}
		return nil, errors.New("no client has the call " + name)
	}), "corp")
}

// find returns the items, and the ID of each with its doubt.
func find(t *testing.T, account *Inventory) (items []Item, ids []string) {
	items, err := account.Find(t.Context())
	require.NoError(t, err)
	for _, item := range items {
		ids = append(ids, strings.TrimSpace(item.ID+" "+item.Doubt))
	}
	return items, ids
}

func TestAnEndpointGoesAfterItsNameAndBeforeItsSecurityGroup(t *testing.T) {
	const host, zone = "vpce-rancher.vpce.amazonaws.com", "rancher.corp.example.com."
	_, ids := find(t, accountWith(map[string]any{
		"DescribeVpcEndpoints": &ec2.DescribeVpcEndpointsOutput{VpcEndpoints: []types.VpcEndpoint{
			{VpcEndpointId: new("vpce-s3"), VpcEndpointType: types.VpcEndpointTypeGateway},
			{VpcEndpointId: new("vpce-old"), VpcEndpointType: types.VpcEndpointTypeInterface, State: "deleted"},
			{VpcEndpointId: new("vpce-rancher"), VpcEndpointType: types.VpcEndpointTypeInterface, DnsEntries: []types.DnsEntry{{DnsName: new(host)}}},
		}},
		"DescribeSecurityGroups": &ec2.DescribeSecurityGroupsOutput{SecurityGroups: []types.SecurityGroup{{GroupId: new("sg-1"), VpcId: new("vpc-borrowed")}}},
		"ListHostedZones": &route53.ListHostedZonesOutput{HostedZones: []dnstypes.HostedZone{
			{Id: new("/hostedzone/Z1"), Name: new(zone), Config: &dnstypes.HostedZoneConfig{PrivateZone: true, Comment: new("Paddock environment corp")}},
		}},
		"GetHostedZone": &route53.GetHostedZoneOutput{VPCs: []dnstypes.VPC{{VPCId: new("vpc-borrowed")}}},
		"ListResourceRecordSets": &route53.ListResourceRecordSetsOutput{ResourceRecordSets: []dnstypes.ResourceRecordSet{
			{Name: new(zone), Type: dnstypes.RRTypeNs},
			{Name: new(zone), Type: dnstypes.RRTypeA, AliasTarget: &dnstypes.AliasTarget{DNSName: new(host + ".")}},
		}},
	}))
	assert.Equal(t, []string{"Z1_rancher.corp.example.com_A", "Z1", "vpce-rancher", "sg-1", "vpce-s3"}, ids)
}

func TestAnEndpointServiceGoesBeforeItsLoadBalancer(t *testing.T) {
	answers := map[string]any{
		"DescribeVpcEndpointServiceConfigurations": &ec2.DescribeVpcEndpointServiceConfigurationsOutput{ServiceConfigurations: []types.ServiceConfiguration{
			{ServiceId: new("vpce-svc-1"), Tags: ownTags},
			{ServiceId: new("vpce-svc-old"), Tags: ownTags, ServiceState: types.ServiceStateDeleted},
		}},
		"DescribeLoadBalancers": &elbv2.DescribeLoadBalancersOutput{LoadBalancers: []elbtypes.LoadBalancer{{LoadBalancerArn: new("nlb")}}},
		"DescribeTags":          &elbv2.DescribeTagsOutput{TagDescriptions: []elbtypes.TagDescription{{Tags: []elbtypes.Tag{{Key: ownTags[0].Key, Value: ownTags[0].Value}}}}},
		"DescribeVpcEndpointConnections": &ec2.DescribeVpcEndpointConnectionsOutput{VpcEndpointConnections: []types.VpcEndpointConnection{
			{VpcEndpointId: new("vpce-1"), VpcEndpointOwner: new("111122223333"), VpcEndpointRegion: new("us-west-2"), VpcEndpointState: "available"},
			{VpcEndpointId: new("vpce-2"), VpcEndpointState: "rejected"},
		}},
		"DeleteVpcEndpointServiceConfigurations": &ec2.DeleteVpcEndpointServiceConfigurationsOutput{Unsuccessful: []types.UnsuccessfulItem{
			{Error: &types.UnsuccessfulItemError{Code: new("ExistingVpcEndpointConnections")}},
		}},
	}
	account := accountWith(answers)
	items, ids := find(t, account)
	require.Equal(t, []string{"vpce-svc-1", "nlb"}, ids)

	connected, err := account.ConnectedEndpoints(t.Context(), "vpce-svc-1")
	require.NoError(t, err)
	assert.Equal(t, []string{"vpce-1 of the account 111122223333 in us-west-2"}, connected)
	assert.ErrorContains(t, Remove(t.Context(), items, func(item Item) { t.Error("removed", item.ID) }), "ExistingVpcEndpointConnections")

	answers["DescribeVpcEndpointServiceConfigurations"] = &smithy.GenericAPIError{Code: "UnauthorizedOperation"}
	_, ids = find(t, account)
	assert.Equal(t, []string{"nlb"}, ids, "an earlier release's policy will do")
}
