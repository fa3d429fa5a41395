package acceptance_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/mocks"
)

// withAccount changes the stack's account file.
func (s stack) withAccount(t *testing.T, change func(account object)) stack {
	text, err := os.ReadFile(s.Account)
	require.NoError(t, err)
	var account object
	require.NoError(t, json.Unmarshal(text, &account))
	change(account)
	return s.in(t, toJSON(t, account))
}

// withACL gives the private subnets an ACL. A rule is like "100 in allow 6 0.0.0.0/0 443-443".
func withACL(t *testing.T, isDefault bool, rules ...string) stack {
	return readCase(t, "mistakes/network-acl-denies-all").withAccount(t, func(account object) {
		entries := list{}
		for _, rule := range rules {
			var number, from, to int
			var direction, action, protocol, cidr string
			_, err := fmt.Sscanf(rule+" 0-0", "%d %s %s %s %s %d-%d", &number, &direction, &action, &protocol, &cidr, &from, &to)
			require.NoError(t, err)
			entries = append(entries, object{
				"RuleNumber": number, "Egress": direction == "out", "RuleAction": action, "Protocol": protocol, "CidrBlock": cidr, "PortRange": object{"From": from, "To": to},
			})
		}
		acl := account["NetworkAcls"].(list)[0].(object)
		acl["IsDefault"], acl["Entries"] = isDefault, entries
	})
}

func TestNetworkACLsAreJudgedByTheirRules(t *testing.T) {
	const (
		allIn, allOut  = "100 in allow -1 0.0.0.0/0", "100 out allow -1 0.0.0.0/0"
		vpcIn, vpcOut  = "100 in allow -1 10.20.0.0/16", "100 out allow -1 10.20.0.0/16"
		https, replies = "110 out allow 6 0.0.0.0/0 443-443", "110 in allow 6 0.0.0.0/0 1024-65535"
	)
	for words, rules := range map[string][]string{
		"outbound TCP":              {allIn},
		"inbound TCP":               {allIn, allOut, "90 in deny -1 0.0.0.0/1", "91 in deny 6 128.0.0.0/1 0-65535"},
		"HTTPS to the internet":     {vpcIn, vpcOut, replies},
		"replies from the internet": {vpcIn, allOut, "110 in allow 6 0.0.0.0/0 443-443"},
	} {
		assert.Regexp(t, `^network\.existing\.privateSubnetIds\[0\]: .* allows no `+words, withACL(t, false, rules...).refusal(t))
	}
	for _, sound := range []stack{
		withACL(t, false, allIn, allOut),
		withACL(t, false, vpcIn, vpcOut, https, replies),
		withACL(t, true, allIn, allOut, "90 in deny -1 198.51.100.0/24", "91 in deny 6 0.0.0.0/0 23-23", "200 in deny -1 0.0.0.0/0"),
		withACL(t, false, vpcIn, vpcOut).replace(t, "    network:", "    proxy: {url: 'http://10.20.9.9:3128'}\n    network:"),
	} {
		assert.Empty(t, sound.plan(t).warningsOf("ACL"))
	}
	assert.Len(t, withACL(t, true, allIn, allOut, "90 in deny 17 10.20.1.128/25 8472-8472").plan(t).warningsOf("between the listed subnets"), 1)

	const aclType = "aws:ec2/defaultNetworkAcl:DefaultNetworkAcl"
	assert.Empty(t, withACL(t, false, allIn, allOut).plan(t).OfType(aclType), "an ACL is only read")
	untouched := withACL(t, true, allIn, allOut).plan(t, mocks.WithResource(aclType, func(*mocks.Resource) (mocks.Value, error) {
		return mocks.Value{}, errors.New("a VPC's unchanged ACL need not be read")
	}))
	closed := withACL(t, true)
	assert.Len(t, closed.plan(t, mocks.WithPrevious(untouched.Plan)).warningsOf("allows no traffic"), 3, "a stack that runs is only warned")
	assert.Len(t, closed.plan(t, denied("aws:ec2/getNetworkAcls:getNetworkAcls")).warningsOf("allow ec2:DescribeNetworkAcls"), 1)
	_, err := closed.Plan(closed.save(t), mocks.WithPreview())
	assert.ErrorContains(t, err, "allows no traffic")
}

func TestANetworkACLThatKeepsRanchersClientsOutIsFound(t *testing.T) {
	const allIn, allOut, users = "100 in allow -1 0.0.0.0/0", "100 out allow -1 0.0.0.0/0", "rancherCidrs: [172.20.0.0/16, 198.51.100.0/24]"
	everywhere := func(rule string) stack {
		return withACL(t, false, allIn, allOut, rule).plus(t, users).withAccount(t, func(account object) {
			account["NetworkAcls"].(list)[0].(object)["Associations"] = collect(account["Subnets"].(list), func(subnet any) any {
				return object{"SubnetId": subnet.(object)["SubnetId"]}
			})
		})
	}
	for rule, want := range map[string]string{
		"90 in deny 6 172.20.0.0/16 443-443":     "172.20.0.0/16 of rancherCidrs out of the private subnets",
		"90 out deny 6 172.16.0.0/12 1024-65535": "172.20.0.0/16 of rancherCidrs out of the private subnets",
		"90 in deny 6 198.51.100.0/24 443-443":   "198.51.100.0/24 of rancherCidrs out of the public subnets",
		"90 in deny -1 203.0.113.0/24":           "203.0.113.7/32 of adminCidrs out of the public subnets",
	} {
		assert.Contains(t, only(t, everywhere(rule).plan(t).warningsOf("ACL")), want)
	}
	assert.Empty(t, withACL(t, false, allIn, allOut, "90 in deny -1 198.51.100.0/24").plus(t, users).plan(t).warningsOf("ACL"), "they use the public subnets")

	onlySSH := everywhere("90 in deny 6 203.0.113.0/24 443-443")
	assert.Empty(t, onlySSH.plan(t).warningsOf("ACL"), "they can use the bastion")
	assert.Contains(t, only(t, onlySSH.plus(t, "access: {via: ssm}").plan(t).warningsOf("ACL")), "of adminCidrs")
}

func TestWhatThePodCIDRWouldHideIsFound(t *testing.T) {
	s := readCase(t, "mistakes/vpn-clients-inside-pod-range").replace(t, "10.42.16.0/22", "10.44.16.0/22")
	assert.Len(t, s.plan(t).warningsOf("podCidr: 10.42.0.0/16 contains 10.42.0.0/18, a network to which the VPC has a route"), 2, "for the hub and the cluster")
	moved := s.replace(t, "hub: {", "hub: {podCidr: 10.50.0.0/16, ").replace(t, "      apps:\n", "      apps:\n        podCidr: 10.50.0.0/16\n")
	assert.Empty(t, moved.plan(t).warningsOf("would hide"))

	assert.Regexp(t, `(?m)^clusters\.apps\.serviceCidr: .*10\.43\.0\.2, a DNS server`, moved.withAccount(t, func(account object) {
		account["Vpcs"].(list)[0].(object)["DhcpOptionsId"] = "dopt-0123456789abcdef0"
		account["DhcpOptions"] = list{object{"DhcpOptionsId": "dopt-0123456789abcdef0", "DhcpConfigurations": list{
			object{"Key": "domain-name-servers", "Values": list{object{"Value": "10.43.0.2"}}},
		}}}
	}).refusal(t))
	assert.Contains(t, moved.edit(t, func(environment object) {
		environment["hub"] = existingHub()
		at(environment, "hub", "existing")["url"] = "https://10.50.1.1"
	}).refusal(t), "10.50.1.1, the address of Rancher")
}

func TestTheCNIsOwnPodCIDRsMustNotHideTheVPC(t *testing.T) {
	for _, keys := range []string{
		"cni: cilium, chartValues: {rke2-cilium: {ipam: {mode: cluster-pool, operator: {clusterPoolIPv4PodCIDRList: [10.0.0.0/8]}}}}",
		"cni: calico, chartValues: {rke2-calico: {installation: {calicoNetwork: {ipPools: [{cidr: 10.0.0.0/8}]}}}}",
	} {
		assert.Regexp(t, `^clusters\.main\.chartValues\.rke2-.*overlaps the VPC`, withOptions(t, onCluster(keys)).refusal(t))
		withOptions(t, onCluster(strings.Replace(keys, "10.0.0.0/8", "10.42.0.0/16", 1))).plan(t)
	}
}

func TestAnAMIWithoutENASuitsOnlyTypesThatDoWithoutIt(t *testing.T) {
	s := readCase(t, "mistakes/image-without-ena-on-nitro")
	for _, xen := range []string{"m4.large", "r4.large"} {
		s.replace(t, "m6i.large", xen).plan(t)
	}
	assert.Contains(t, s.replace(t, "m6i.large", "m5.metal").refusal(t), "ENA")
	assert.Regexp(t, `(?m)^hub\.instanceType: .*ENA`, s.replace(t, "hub: {", "hub: {image: {id: ami-0b618740f63af9ee8}, ").refusal(t))
}

func TestAPublicZoneIsReportedOnlyIfItsRecordsWouldBeHidden(t *testing.T) {
	const words = "would hide"
	apex := readCase(t, "warnings/domain-is-the-public-apex")
	assert.NotEmpty(t, apex.replace(t, "    dns: {publicZoneId: Z04K7QW2MXB8N1T5RPLD3}\n", "").plan(t).warningsOf(words), "the zone need not be named")
	assert.Empty(t, apex.replace(t, "domain: example.com", "domain: dev.example.com").plan(t).warningsOf(words))
	unused := apex.withAccount(t, func(account object) { account["HostedZones"].(list)[0].(object)["ResourceRecordSetCount"] = 2 }).plan(t)
	assert.Empty(t, unused.warningsOf(words))
	assert.Empty(t, apex.plan(t, mocks.WithPrevious(unused.Plan)).warningsOf(words), "later records may be Paddock's")
}

func TestTheHubsSecretIsMeasuredAsAWhole(t *testing.T) {
	overfull := readCase(t, "mistakes/mirror-certificates-overfill-the-secret")
	keep := func(count, valueBytes int) stack {
		return overfull.edit(t, func(environment object) {
			for i := count; i < 10; i++ {
				delete(at(environment, "mirrors", "registries"), fmt.Sprintf("r%d.example.org", i))
			}
			at(environment, "hub", "chartValues")["podAnnotations"] = object{"note": strings.Repeat("x", valueBytes)}
		})
	}
	keep(7, 1).plan(t)
	assert.Regexp(t, `^mirrors\.registries: .*holds 65536`, keep(7, 15000).refusal(t))
}

func existingHub() object {
	return object{"rancherVersion": "2.13.3", "existing": object{"url": "https://rancher.example.org", "token": "token-abcde:secret"}}
}

func TestOneMirrorHasOnePassword(t *testing.T) {
	s := readCase(t, "mistakes/one-mirror-two-passwords").replace(t, "password: new", "password: hunter2")
	assert.NotContains(t, s.refusal(t), "hunter2")
	s.replace(t, "password: old", "password: hunter2").plan(t)
	s.replace(t, `ghcr.io: {endpoints: ["https://m.example.org"]`, `ghcr.io: {endpoints: ["https://m.example.org:8443"]`).plan(t)
	assert.Len(t, s.edit(t, func(environment object) { environment["hub"] = existingHub() }).plan(t).warningsOf("one login"), 1)
}

func TestPoolsInDifferentZonesDoNotCollide(t *testing.T) {
	readCase(t, "mistakes/pools-of-two-clusters-collide").edit(t, func(environment object) {
		at(environment, "clusters", "shop", "pools", "eu-workers")["zones"] = list{"a"}
		at(environment, "clusters", "shop-eu")["pools"] = object{"control": object{"roles": list{"etcd", "controlPlane"}}, "workers": object{"zones": list{"b"}}}
	}).plan(t)
}

func TestWhatOverfillsAParameterIsRefused(t *testing.T) {
	said := readCase(t, "stacks/smallest").edit(t, func(environment object) {
		var admins list
		for i := range 10 {
			admins = append(admins, fmt.Sprintf("arn:aws:iam::123456789012:role/%s/admin%d", strings.Repeat("p", 400), i))
		}
		environment["vault"] = object{"adminRoleArns": admins}
	}).refusal(t)
	assert.Regexp(t, `^vault\.adminRoleArns: .*4096`, said)
}

func TestNonsenseDoesNotPass(t *testing.T) {
	with := func(key string, value any) stack {
		return readCase(t, "stacks/smallest").edit(t, func(environment object) { environment[key] = value })
	}
	for _, port := range []string{"0", "65536", "99999999999999999999"} {
		assert.Regexp(t, `^proxy\.url: .*port`, with("proxy", object{"url": "http://proxy.example.org:" + port}).refusal(t))
	}
	with("proxy", object{"url": "http://proxy.example.org:65535"}).plan(t)
	assert.Regexp(t, `^mirrors\.downloads: .*port`, with("mirrors", object{"downloads": "https://m.example.org:99999"}).refusal(t))
	assert.NotEmpty(t, with("mirrors", object{"downloads": "https://localhost"}).plan(t).warningsOf("mirrors.downloads"))
	assert.NotEmpty(t, with("adminCidrs", list{"127.0.0.1/32"}).plan(t).warningsOf("no client"))

	assert.NotEmpty(t, with("proxy", object{"url": "http://999.1.1.1:3128"}).plan(t).warningsOf("no address that a server can have"))
	assert.Regexp(t, `^domain: .*would hide ssm\.`, with("domain", "amazonaws.com").refusal(t))
	local := existingHub()
	at(local, "existing")["url"] = "https://localhost:8443"
	assert.NotEmpty(t, with("hub", local).plan(t).warningsOf("hub.existing.url: means itself"))
	assert.Len(t, withOptions(t, onCluster("podCidr: 100.64.0.0/16, serviceCidr: 52.94.0.0/16")).plan(t).warningsOf("is not a private CIDR"), 1)
	assert.Empty(t, with("domain", "k8s.github.com").plan(t).warningsOf("would hide"))

	foreign := with("iam", object{"permissionsBoundary": "arn:aws:iam::444455556666:policy/boundary"})
	assert.NotEmpty(t, foreign.plan(t).warningsOf("another account"))
	assert.Contains(t, foreign.in(t, `{"Account": "111122223333"}`).refusal(t), "another account")
	assert.Empty(t, foreign.in(t, `{"Account": "444455556666"}`).plan(t).warningsOf("another account"))
}

func TestALimitComesWithAWayToMeetIt(t *testing.T) {
	said := readCase(t, "stacks/smallest").edit(t, func(environment object) {
		var cidrs list
		for i := range 26 {
			cidrs = append(cidrs, fmt.Sprintf("203.0.113.%d/32", i))
		}
		environment["adminCidrs"] = cidrs
	}).refusal(t)
	assert.Regexp(t, `^adminCidrs: .*; merge neighbours into wider CIDRs`, said)
}

func TestChangesOfImmutableValuesAreReportedWithOtherMistakes(t *testing.T) {
	with := func(version, cni, cidr string, more ...string) stack {
		return readCase(t, "stacks/smallest").edit(t, func(environment object) {
			environment["network"] = object{"cidr": cidr}
			environment["clusters"] = object{"apps": object{"version": version, "cni": cni}}
			for _, name := range more {
				at(environment, "clusters")[name] = object{"version": rke2}
			}
		})
	}
	first := with(rke2, "canal", "10.0.0.0/16").plan(t)
	edited := with("v1.33.5+rke2r1", "cilium", "10.1.0.0/16", "new")
	for _, mode := range [][]mocks.Option{{mocks.WithPreview()}, nil} {
		_, err := edited.Plan(edited.save(t), append(mode, mocks.WithPrevious(first.Plan))...)
		require.Error(t, err)
		for _, path := range []string{"clusters.apps.version: ", "clusters.apps.cni: was canal", "network.cidr: was 10.0.0.0/16"} {
			assert.Contains(t, err.Error(), path)
		}
	}

	misspelt := with(rke2, "cilum", "10.0.0.0/16")
	_, err := misspelt.Plan(misspelt.save(t), mocks.WithPreview(), mocks.WithPrevious(first.Plan))
	require.ErrorContains(t, err, "clusters.apps.cni")
	assert.NotContains(t, err.Error(), "was canal", "a value that is refused is not compared too")
}
