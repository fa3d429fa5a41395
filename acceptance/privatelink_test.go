package acceptance_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/mocks"
)

const (
	linkServiceType  = "aws:ec2/vpcEndpointService:VpcEndpointService"
	linkEndpointType = "aws:ec2/vpcEndpoint:VpcEndpoint"
	exemptionInput   = "enforceSecurityGroupInboundRulesOnPrivateLinkTraffic"

	hubAccountID, linkedAccountID = "111122223333", "210987654321"
)

// linkHub has all the settings that name something of its own account or network.
var linkHub = stack{name: "hub", text: `config:
  aws:region: us-east-1
  paddock:environment:
    name: corp
    domain: k8s.example.com
    adminCidrs: [203.0.113.7/32]
    rancherCidrs: [10.77.9.0/24]
    tags: {Company: acme}
    kmsKeyArn: arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab
    iam: {permissionsBoundary: "arn:aws:iam::111122223333:policy/hub-boundary"}
    alerts: {topicArn: "arn:aws:sns:us-east-1:111122223333:hub"}
    image: {os: rhel-9}
    proxy: {url: "http://10.77.0.9:3128"}
    mirrors:
      registries:
        docker.io: {endpoints: ["https://10.77.0.10"], username: hub-puller, password: hub-password}
    network: {cidr: 10.77.0.0/16}
    hub:
      rancherVersion: 2.13.3
      rke2Version: v1.34.10+rke2r1
      launchRole: true
      privateLink: {accounts: ["210987654321"], regions: [us-east-2]}
    vault: {version: 2.0.1}
`}

func setPrivateLink(link any) func(object) {
	return func(environment object) {
		if at(environment, "hub")["privateLink"] = link; link == nil {
			delete(at(environment, "hub"), "privateLink")
		}
	}
}

// zonesWithIDs is an account whose zones a, b, c and so on have these IDs.
func zonesWithIDs(t *testing.T, id, region string, zoneIDs ...string) mocks.Option {
	var zones list
	for i, zoneID := range zoneIDs {
		zones = append(zones, object{"ZoneName": region + string(rune('a'+i)), "ZoneId": zoneID})
	}
	return mocks.WithAccount([]byte(toJSON(t, object{"Account": id, "AvailabilityZones": zones})))
}

func TestPrivateLinkOpensOnlyRancher(t *testing.T) {
	inHubAccount := mocks.WithAccountID(hubAccountID)
	before := linkHub.edit(t, setPrivateLink(nil)).plan(t, inHubAccount)
	before.none(t, linkServiceType)
	assert.Empty(t, before.with(balancerType, exemptionInput, "off"))
	assert.False(t, before.Outputs.Get("ref", "privateLink").IsSet())

	p := linkHub.plan(t, inHubAccount, mocks.WithPrevious(before.Plan))
	assertSound(t, p)
	service, nlb := only(t, p.OfType(linkServiceType)), only(t, p.with(balancerType, exemptionInput, "off"))
	arn := nlb.Outputs.Get("arn").Text()
	assert.Equal(t, nlb, p.balancer(t, "rancher.k8s.example.com", p.privateZone(t)))
	assert.Equal(t, []string{arn}, service.Inputs.Get("networkLoadBalancerArns").Texts())
	assert.Equal(t, 443, only(t, p.with("aws:lb/listener:Listener", "loadBalancerArn", arn)).Inputs.Get("port").Int())
	assert.Equal(t, []string{"arn:aws:iam::111122223333:root", "arn:aws:iam::210987654321:root"}, service.Inputs.Get("allowedPrincipals").Texts())
	assert.Equal(t, []string{"us-east-1", "us-east-2"}, service.Inputs.Get("supportedRegions").Texts())
	assert.Equal(t, service.Outputs.Get("serviceName").Text(), p.Outputs.Get("endpointServiceName").Text())
	assert.Equal(t, 1, p.Outputs.Get("ref", "version").Int())

	t.Run("and changes nothing else of a running hub", func(t *testing.T) {
		var changed []string
		for _, old := range before.Resources {
			now := p.ByURN(old.URN)
			require.NotNil(t, now, old.URN)
			assert.Equal(t, old.ID, now.ID, old.URN)
			if strings.Replace(now.Inputs.String(), `"`+exemptionInput+`":"off",`, "", 1) != old.Inputs.String() {
				changed = append(changed, now.Name)
			}
		}
		assert.Equal(t, []string{"env.hub.applied.rancher"}, changed)
	})

	t.Run("and lists regions from when the hub first names one", func(t *testing.T) {
		local := linkHub.edit(t, setPrivateLink(object{}))
		regions := func(p *planned) mocks.Value { return only(t, p.OfType(linkServiceType)).Inputs.Get("supportedRegions") }
		assert.False(t, regions(local.plan(t, inHubAccount)).IsSet())
		after := local.plan(t, inHubAccount, mocks.WithPrevious(p.Plan))
		assert.Equal(t, []string{"us-east-1"}, regions(after).Texts())
		assert.Equal(t, []string{"us-east-1"}, regions(local.plan(t, inHubAccount, mocks.WithPrevious(after.Plan))).Texts())
	})
}

// AWS refuses to delete a service that has endpoints, and Pulumi then deletes nothing that the service depends on.
func TestTheEndpointServiceIsDeletedBeforeAllOfTheHub(t *testing.T) {
	p := examples(t)["company.hub"].plan(t)
	service := only(t, p.OfType(linkServiceType))
	ofHub := where(p.Resources, func(r *mocks.Resource) bool {
		return r != service && strings.HasPrefix(r.Name, "env.hub.") && !strings.HasPrefix(r.Type, "paddock:")
	})
	for _, r := range append(some(t, ofHub), only(t, p.OfType(instanceType))) {
		assert.True(t, p.DependsOn(service, r), r.URN)
	}
}

func TestAPrivateLinkThatCannotWorkIsRefused(t *testing.T) {
	for want, change := range map[string]func(object){
		`hub.privateLink.accounts[0]: "2109" is not an AWS account's ID`:    setPrivateLink(object{"accounts": list{"2109"}}),
		`hub.privateLink.regions[0]: "us-east-2a" is not a region's name`:   setPrivateLink(object{"regions": list{"us-east-2a"}}),
		"hub.privateLink.regions[0]: us-gov-west-1 is in another partition": setPrivateLink(object{"regions": list{"us-gov-west-1"}}),
		"hub.privateLink.regions: need a hub in at least two":               func(environment object) { at(environment, "hub")["zones"] = list{"a"} },
		"hub.privateLink: is for servers that Paddock creates": func(environment object) {
			at(environment, "hub")["existing"] = object{"url": "https://rancher.example.org", "token": "token-abcde:secret"}
		},
	} {
		s := linkHub.edit(t, change)
		_, err := s.Plan(s.save(t), mocks.WithAccountID(hubAccountID))
		assert.ErrorContains(t, err, want)
	}

	odd := zonesWithIDs(t, hubAccountID, "us-east-1", "use1-az1", "use1-az3", "use1-az4")
	assert.Len(t, linkHub.plan(t, odd).warningsOf("also in the zone use1-az3"), 1)
	twoZones := linkHub.edit(t, func(environment object) {
		at(environment, "network")["zones"] = list{"a", "b"}
		delete(environment, "vault")
	})
	_, err := twoZones.Plan(twoZones.save(t), odd)
	assert.ErrorContains(t, err, "two Availability Zones other than use1-az3")
}

func TestAClosedHubIsToldOfOtherRegionsEC2(t *testing.T) {
	closed := readCase(t, "stacks/private-existing-vpc").edit(t, func(environment object) {
		delete(environment, "proxy")
		environment["mirrors"] = object{"downloads": "https://mirror.example.org", "registries": object{"*": object{"endpoints": list{"https://mirror.example.org"}}}}
		at(environment, "hub")["privateLink"] = object{"regions": list{"ca-central-1"}}
	})
	assert.Len(t, closed.plan(t).warningsOf("their own EC2 APIs"), 1)
}
