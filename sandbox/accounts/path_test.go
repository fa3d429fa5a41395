package accounts

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/sandbox/awsfront"
)

type (
	groupRef struct{ GroupID string }

	vpcEndpoint struct {
		ServiceName, State, VpcID string
		Groups                    []groupRef
		DNSEntries                []struct{ DNSName, HostedZoneID string }
	}
	instance struct {
		InstanceID, VpcID string
		SecurityGroups    []groupRef
	}
	groupRule struct {
		GroupID             string
		IsEgress            bool
		FromPort, ToPort    int
		ReferencedGroupInfo groupRef
	}
)

// nodesReachRancher follows a node's connection through what AWS holds, since the stand-ins send no packet.
func (c *company) nodesReachRancher(t *testing.T) {
	rancher, err := c.Rancher.At(rancherHost)
	require.NoError(t, err)
	service := serviceOfRancher(t, c.Snapshot(t).In(c.hub.account))
	for _, m := range []member{c.dev, c.prod} {
		own := c.Snapshot(t).In(m.account)
		endpoints := slices.DeleteFunc(details[vpcEndpoint](t, own, "ec2:vpc-endpoint"), func(e vpcEndpoint) bool { return e.ServiceName != service })
		require.Len(t, endpoints, 1)
		endpoint := endpoints[0]
		assert.Equal(t, "available", endpoint.State)
		assertRancherResolvesTo(t, own, endpoint)

		nodes, instances := rancher.Nodes("corp-"+m.Name+"-apps"), details[instance](t, own, "ec2:instance")
		assert.Len(t, nodes, m.nodes)
		assert.Len(t, instances, m.nodes)
		for _, node := range nodes {
			assert.Equal(t, m.account, node.Account)
			assert.Contains(t, node.Zone, m.region)
		}
		rules := details[groupRule](t, own, "ec2:security-group-rule")
		for _, node := range instances {
			assert.Equal(t, endpoint.VpcID, node.VpcID)
			assert.True(t, slices.ContainsFunc(rules, func(r groupRule) bool {
				return !r.IsEgress && r.FromPort == 443 && r.ToPort == 443 &&
					slices.Contains(endpoint.Groups, groupRef{r.GroupID}) && slices.Contains(node.SecurityGroups, r.ReferencedGroupInfo)
			}), "the endpoint admits %s", node.InstanceID)
		}
	}
}

// serviceOfRancher returns the name of the hub's endpoint service, which must lead to Rancher's port and to no other.
func serviceOfRancher(t *testing.T, hub awsfront.Snapshot) string {
	services := details[struct {
		ServiceName             string
		NetworkLoadBalancerArns []string
	}](t, hub, "ec2:vpc-endpoint-service")
	require.Len(t, services, 1)
	var ports []int
	for _, listener := range details[struct {
		LoadBalancerArn string
		Port            int
	}](t, hub, "elbv2:listener") {
		if slices.Contains(services[0].NetworkLoadBalancerArns, listener.LoadBalancerArn) {
			ports = append(ports, listener.Port)
		}
	}
	assert.Equal(t, []int{443}, ports)
	for _, balancer := range hub.Of("elbv2:balancer") {
		if slices.Contains(services[0].NetworkLoadBalancerArns, balancer.ID) {
			// Its security group knows neither the nodes' groups nor their addresses.
			assert.Contains(t, string(balancer.Detail), `"EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic": "off"`)
		}
	}
	return services[0].ServiceName
}

func assertRancherResolvesTo(t *testing.T, own awsfront.Snapshot, endpoint vpcEndpoint) {
	named := slices.DeleteFunc(own.Live(), func(r awsfront.Resource) bool { return strings.TrimSuffix(r.Name, ".") != rancherHost })
	zones := details[struct{ VPCs []struct{ VPCID string } }](t, named, "route53:zone")
	records := details[struct {
		AliasTarget struct{ DNSName, HostedZoneID string }
	}](t, named, "route53:record")
	require.Len(t, zones, 1)
	require.Len(t, records, 1)
	assert.Equal(t, []struct{ VPCID string }{{endpoint.VpcID}}, zones[0].VPCs)
	alias := records[0].AliasTarget
	alias.DNSName = strings.TrimSuffix(alias.DNSName, ".")
	assert.Equal(t, endpoint.DNSEntries[0], alias)
}
