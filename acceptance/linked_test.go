package acceptance_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/environment"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/mocks"
)

const linkedRancher = "rancher.k8s.example.com"

var linkedStack = stack{name: "dev", text: `config:
  aws:region: us-east-2
  paddock:environment:
    from: acme/paddock/hub
    network: {}
    clusters:
      apps:
        version: v1.34.10+rke2r1
`}

// tryJoining plans a stack against a hub, in the linked account unless an option names another.
func (s stack) tryJoining(t *testing.T, hub *planned, options ...mocks.Option) (*planned, error) {
	plan, err := mocks.Run(environment.Program, append([]mocks.Option{
		mocks.WithStackFile(s.save(t)), mocks.WithReference("acme/paddock/hub", hub.Outputs), mocks.WithAccountID(linkedAccountID),
	}, options...)...)
	return &planned{plan, s}, err
}

func (s stack) joining(t *testing.T, hub *planned, options ...mocks.Option) *planned {
	t.Helper()
	p, err := s.tryJoining(t, hub, options...)
	require.NoError(t, err)
	return p
}

func (s stack) setting(t *testing.T, keys object) stack {
	return s.edit(t, func(environment object) {
		for path, value := range keys {
			parts := strings.Split(path, ".")
			at(environment, parts[:len(parts)-1]...)[parts[len(parts)-1]] = value
		}
	})
}

func rancherEndpoint(t *testing.T, p *planned) *mocks.Resource {
	return only(t, p.with(linkEndpointType, "vpcEndpointType", "Interface"))
}

func endpointZones(t *testing.T, p *planned) []string {
	return collect(rancherEndpoint(t, p).Inputs.Get("subnetIds").Texts(), func(id string) string {
		subnet := p.byID(t, subnetType, id)
		assert.False(t, p.isPublic(t, subnet))
		return text(subnet, "availabilityZone")
	})
}

var everyFeature = object{
	"clusters.apps.addons":    object{"loadBalancerController": object{}, "externalDns": object{}, "certManager": object{}},
	"clusters.apps.podRoles":  object{"web": object{"namespace": "shop", "serviceAccount": "web", "policyArns": list{"arn:aws:iam::aws:policy/ReadOnlyAccess"}}},
	"clusters.apps.snapshots": object{"keep": 5},
	"clusters.apps.pools":     object{"control": object{"roles": list{"etcd", "controlPlane"}}, "workers": object{"autoscale": object{"min": 1, "max": 6}}},
	"network.flowLogs":        true,
}

func TestALinkedStackReachesRancherByItsOwnEndpoint(t *testing.T) {
	hub := linkHub.plan(t, mocks.WithAccountID(hubAccountID))
	sameRange := linkedStack.setting(t, object{"network.cidr": "10.77.0.0/16", "rancherCidrs": list{"172.20.0.0/16"}})
	p := sameRange.joining(t, hub)
	assertSound(t, p)
	p.none(t, instanceType, scalingType, bootstrapType)

	vpc, endpoint := only(t, p.OfType(vpcType)), rancherEndpoint(t, p)
	assert.Equal(t, hub.Outputs.Get("endpointServiceName").Text(), text(endpoint, "serviceName"))
	assert.Equal(t, "us-east-1", text(endpoint, "serviceRegion"))
	assert.Equal(t, []string{"us-east-2a", "us-east-2b", "us-east-2c"}, endpointZones(t, p))
	assert.Equal(t, endpoint.ID, p.Outputs.Get("rancherEndpoint", "id").Text())
	assert.False(t, p.Outputs.Get("token").IsSet())

	record := only(t, p.with(recordType, "name", linkedRancher))
	assert.Equal(t, vpc.ID, only(t, p.byID(t, zoneType, text(record, "zoneId")).Inputs.Get("vpcs").List()).Get("vpcId").Text())
	assert.Contains(t, only(t, record.Inputs.Get("aliases").List()).Get("name").Text(), endpoint.ID)

	groups := endpoint.Inputs.Get("securityGroupIds").Texts()
	assert.Equal(t, []string{"172.20.0.0/16"}, p.ranges(groups, 0))
	rules := where(p.ingress(), func(rule mocks.Rule) bool { return rule.Group == only(t, groups) })
	for _, rule := range rules {
		assert.Equal(t, []int{443, 443}, []int{rule.FromPort, rule.ToPort})
	}
	for _, pool := range some(t, p.pools(t)) {
		assert.True(t, p.anyReaches(ids(p.nodeGroups(t, pool)), groups, 443))
		assert.Equal(t, []string{"us-east-2", vpc.ID}, []string{pool.ec2.Get("region").Text(), pool.ec2.Get("vpcId").Text()})
	}

	// Pulumi deletes in the reverse order, so the nodes can reach Rancher until they are gone.
	cluster, bucket := p.cluster(t, "apps"), only(t, p.OfType(bucketType))
	admitsNodes := only(t, where(rules, func(rule mocks.Rule) bool { return !namesRange(rule) })).Resource
	for _, needed := range []*mocks.Resource{endpoint, record, admitsNodes, bucket} {
		assert.True(t, p.DependsOn(cluster, needed), needed.URN)
	}
	assert.Equal(t, "corp-dev-apps", text(cluster, "name"))
	assert.Equal(t, text(bucket, "bucket"), text(cluster, "rkeConfig", "etcd", "s3Config", "bucket"))
	assert.Equal(t, map[string]string{"Company": "acme", "paddock:environment": "corp-dev"}, bucket.Inputs.Get("tags").TextMap())

	again := sameRange.joining(t, hub, mocks.WithPrevious(p.Plan))
	sameResources(t, p.Resources, again.Resources)
	assert.Equal(t, []string{"vpcs"}, only(t, again.with(zoneType, "name", linkedRancher)).IgnoreChanges, "a VPC that was associated later stays")
	assert.Len(t, sameRange.joining(t, hub, mocks.WithPreview()).Resources, len(p.Resources), "a preview shows all that is made")
}

func TestALinkedStackNamesNothingOfTheHubs(t *testing.T) {
	hub := linkHub.plan(t, mocks.WithAccountID(hubAccountID))
	p := linkedStack.setting(t, everyFeature).joining(t, hub)
	assertSound(t, p)

	hubs := []string{hubAccountID, "10.77.", "203.0.113.7", "us-east-1", "hub-puller", "vault.k8s"}
	for _, r := range hub.Resources {
		if strings.HasPrefix(r.Type, "aws:") {
			hubs = append(hubs, r.ID, r.Outputs.Get("arn").Text())
		}
	}
	for _, token := range []string{groupType, roleType} {
		hubs = append(hubs, texts(hub.OfType(token), "name")...)
	}
	hubs = where(hubs, func(name string) bool { return name != "" })
	said := collect(p.Lookups, func(lookup mocks.Lookup) string { return lookup.Args.String() })
	for _, r := range p.Resources {
		inputs := r.Inputs.String()
		if r == rancherEndpoint(t, p) || r.Type == recordType && text(r, "name") == linkedRancher { // An endpoint's DNS name has its service's ID and region.
			inputs = regexp.MustCompile(`vpce-svc-\w+|us-east-1`).ReplaceAllString(inputs, "")
		}
		said = append(said, r.Name+" "+inputs)
	}
	for _, inputs := range said {
		assert.Empty(t, where(hubs, func(name string) bool { return strings.Contains(inputs, name) }), "%.80s", inputs)
	}
	assert.Equal(t, "ubuntu", p.pools(t)[0].ec2.Get("sshUser").Text(), "the hub has RHEL")
}

func TestALinkedStackHasItsOwnSettings(t *testing.T) {
	const (
		key      = "arn:aws:kms:us-east-2:210987654321:key/9999abcd-12ab-34cd-56ef-1234567890ab"
		boundary = "arn:aws:iam::210987654321:policy/dev-boundary"
		topic    = "arn:aws:sns:us-east-2:210987654321:dev"
	)
	hub := linkHub.setting(t, object{"mirrors.downloads": "https://hub-mirror.example.org", "hardening": "cis"}).plan(t, mocks.WithAccountID(hubAccountID))
	own := linkedStack.setting(t, everyFeature).setting(t, object{
		"alerts.topicArn": topic, "name": "shop", "domain": "shop.example.net", "protect": true, "kmsKeyArn": key, "iam.permissionsBoundary": boundary, "image.os": "rhel-9",
		"dns.publicZoneId": "Z0SHOP", "clusters.apps.ingress.publicCidrs": list{"198.51.100.0/24"}, "proxy.url": "http://10.0.0.9:3128",
		"mirrors": object{
			"downloads":  "https://dev-mirror.example.org",
			"registries": object{"*": object{"endpoints": list{"https://dev-mirror.example.org"}, "username": "dev", "password": "dev-password"}},
		},
	})
	p := own.joining(t, hub, mocks.WithAccount([]byte(`{"HostedZones": [{"Id": "/hostedzone/Z0SHOP", "Name": "shop.example.net."}]}`)))
	cluster := p.cluster(t, "apps")

	assert.Equal(t, "shop-apps", text(cluster, "name"))
	assert.True(t, cluster.Protect)
	for _, alarm := range some(t, p.OfType("aws:cloudwatch/metricAlarm:MetricAlarm")) {
		assert.Equal(t, []string{topic}, alarm.Inputs.Get("alarmActions").Texts())
	}
	assert.Equal(t, "cis", rke2Config(t, cluster)["profile"])
	assert.Contains(t, p.zonesOf("*.apps.apps.shop.example.net"), "Z0SHOP")
	assert.Len(t, p.zonesOf(linkedRancher), 1)
	for _, pool := range some(t, p.pools(t)) {
		assert.Equal(t, []string{key, "ec2-user"}, []string{pool.ec2.Get("kmsKey").Text(), pool.ec2.Get("sshUser").Text()})
	}
	assert.Equal(t, []string{boundary}, set(texts(append(p.OfType(roleType), p.OfType(userType)...), "permissionsBoundary")))
	assert.Regexp(t, `"NO_PROXY","value":"[^"]*`+linkedRancher, cluster.Inputs.Get("agentEnvVars").String())
	secret := only(t, p.with("rancher2:index/secretV2:SecretV2", "type", "kubernetes.io/basic-auth"))
	assert.Contains(t, cluster.Inputs.Get("rkeConfig", "registries").String(), text(secret, "name"))
	assert.Contains(t, text(only(t, p.OfType("rancher2:index/catalogV2:CatalogV2")), "url"), "hub-mirror", "Rancher downloads the autoscaler's chart")

	_, err := linkedStack.setting(t, object{"kmsKeyArn": key}).tryJoining(t, hub, mocks.WithPrevious(linkedStack.joining(t, hub).Plan))
	assert.ErrorContains(t, err, "kmsKeyArn: was AWS's own key")
}

func TestLinkedStacksShareAnAccountWithEachOtherAndTheHub(t *testing.T) {
	inHubAccount := mocks.WithAccountID(hubAccountID)
	hub := linkHub.plan(t, inHubAccount)
	dev := linkedStack.replace(t, "us-east-2", "us-east-1").setting(t, object{"network.flowLogs": true})
	qa := dev
	qa.name = "QA_2"
	first := dev.joining(t, hub, inHubAccount, mocks.WithPrevious(hub.Plan))
	second := qa.joining(t, hub, inHubAccount, mocks.WithPrevious(first.Plan))
	assert.False(t, rancherEndpoint(t, first).Inputs.Get("serviceRegion").IsSet())

	for token, key := range map[string]string{parameterType: "name", bucketType: "bucket", roleType: "name", userType: "name", balancerType: "name", clusterType: "name"} {
		names := some(t, texts(second.OfType(token), key))
		names = append(append(names, texts(first.OfType(token), key)...), texts(hub.OfType(token), key)...)
		assert.Len(t, set(names), len(names), token)
	}
	for name, want := range map[string]string{"corp-dev": "name: the name corp-dev is taken", "corp": "name: corp is the hub's"} {
		_, err := qa.setting(t, object{"name": name}).tryJoining(t, hub, inHubAccount, mocks.WithPrevious(first.Plan))
		assert.ErrorContains(t, err, want)
	}
}

func TestAnEndpointsZonesMatchByID(t *testing.T) {
	hub := linkHub.plan(t, zonesWithIDs(t, hubAccountID, "us-east-1", "use1-az1", "use1-az2", "use1-az4"))
	shuffled := zonesWithIDs(t, linkedAccountID, "us-east-1", "use1-az6", "use1-az4", "use1-az5", "use1-az1", "use1-az2")
	in := func(zones ...any) stack {
		return linkedStack.replace(t, "us-east-2", "us-east-1").setting(t, object{"network.zones": zones})
	}

	assert.Equal(t, []string{"us-east-1b", "us-east-1d"}, endpointZones(t, in("a", "b", "d").joining(t, hub, shuffled)))
	assert.Len(t, in("a", "b", "c").joining(t, hub, shuffled).warningsOf("network: reaches Rancher only through us-east-1b"), 1)
	_, err := in("a", "c").tryJoining(t, hub, shuffled)
	assert.ErrorContains(t, err, "add one in us-east-1b or us-east-1d or us-east-1e")
	assert.Len(t, in("a", "b").joining(t, hub).warningsOf("cannot tell which zones"), 1, "an offline plan")

	tokyo := linkHub.edit(t, setPrivateLink(object{"accounts": list{linkedAccountID}, "regions": list{"ap-northeast-1"}})).plan(t, mocks.WithAccountID(hubAccountID))
	p := linkedStack.replace(t, "us-east-2", "ap-northeast-1").joining(t, tokyo, zonesWithIDs(t, linkedAccountID, "ap-northeast-1", "apne1-az4", "apne1-az3", "apne1-az1"))
	assert.Equal(t, []string{"ap-northeast-1a", "ap-northeast-1c"}, endpointZones(t, p))
}

func TestALinkedStackBorrowsAVPC(t *testing.T) {
	source := readCase(t, "stacks/private-existing-vpc")
	var network any
	source.edit(t, func(environment object) { network = environment["network"] })
	region := regexp.MustCompile(`aws:region: (\S+)`).FindStringSubmatch(source.text)[1]
	accountFile, err := os.ReadFile(source.Account)
	require.NoError(t, err)
	var account object
	parseJSON(t, string(accountFile), &account)
	account["Account"] = linkedAccountID
	inAccount := mocks.WithAccount([]byte(toJSON(t, account)))
	hub := linkHub.edit(t, setPrivateLink(object{"accounts": list{linkedAccountID}, "regions": list{region}})).plan(t, mocks.WithAccountID(hubAccountID))
	borrowing := linkedStack.replace(t, "us-east-2", region).setting(t, object{"network": network, "proxy.url": "http://proxy.example.org:3128"})

	p := borrowing.joining(t, hub, inAccount)
	p.none(t, vpcType, subnetType)
	assert.Equal(t, at(network.(object), "existing")["vpcId"], text(rancherEndpoint(t, p), "vpcId"))
	borrowing.joining(t, hub, inAccount, mocks.WithPrevious(p.Plan))

	t.Run("and its endpoint stays when a zone gets a second subnet", func(t *testing.T) {
		subnets := func(p *planned) []string { return rancherEndpoint(t, p).Inputs.Get("subnetIds").Texts() }
		all := at(network.(object), "existing")["privateSubnetIds"].(list)
		first := borrowing.setting(t, object{"network.existing.privateSubnetIds": all[3:]}).joining(t, hub, inAccount)
		require.NotEqual(t, subnets(p), subnets(first))
		assert.Equal(t, subnets(first), subnets(borrowing.joining(t, hub, inAccount, mocks.WithPrevious(first.Plan))))
	})

	other := borrowing.setting(t, object{"domain": "qa.example.com"})
	other.name = "qa"
	_, err = other.tryJoining(t, hub, inAccount, mocks.WithPrevious(p.Plan))
	assert.ErrorContains(t, err, "for "+linkedRancher+" already")

	sameVPC := source.setting(t, object{"hub.privateLink.accounts": list{linkedAccountID}}).plan(t)
	_, err = other.tryJoining(t, sameVPC, inAccount)
	assert.ErrorContains(t, err, "network: is the hub's own VPC")
}

func TestWhatCannotCrossIsRefusedByName(t *testing.T) {
	inHubAccount := mocks.WithAccountID(hubAccountID)
	hub, closed := linkHub.plan(t, inHubAccount), linkHub.edit(t, setPrivateLink(nil)).plan(t, inHubAccount)
	refusal := func(s stack, hub *planned, options ...mocks.Option) string {
		_, err := s.tryJoining(t, hub, options...)
		require.Error(t, err)
		return err.Error()
	}
	for want, keys := range map[string]object{
		"clusters.apps.vaultRoles: cannot work over PrivateLink": {
			"clusters.apps.vaultRoles.web": object{"namespace": "shop", "serviceAccount": "web", "read": list{"shop/*"}},
		},
		"clusters.apps.credential.hubRole: launches only": {"clusters.apps.credential.hubRole": true},
		"clusters.rancher: would have its DNS names":      {"clusters.rancher.version": rke2},
		"domain: is within " + linkedRancher:              {"domain": linkedRancher},
		"vault: comes from the stack":                     {"vault.version": "2.0.1"},
		"adminCidrs: comes from the stack":                {"adminCidrs": list{"203.0.113.7/32"}},
		"proxy.url: proxy.k8s.example.com is in the":      {"proxy.url": "http://proxy.k8s.example.com:3128"},
	} {
		assert.Contains(t, refusal(linkedStack.setting(t, keys), hub), want)
	}
	keys := object{"clusters.apps.ssh.keys": list{"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILeTMn0H1mq1g2IwhZY0ZTwzCdZ4RU9kCo6gGGMzs3h7"}}
	assert.Len(t, linkedStack.setting(t, keys).joining(t, hub).warningsOf("ssh.keys: are of no use through the hub's bastion"), 1)

	assert.Regexp(t, `from: .*555566667777.*hub.privateLink.accounts`, refusal(linkedStack, hub, mocks.WithAccountID("555566667777")))
	assert.Regexp(t, `from: .*eu-west-1.*hub.privateLink.regions`, refusal(linkedStack.replace(t, "us-east-2", "eu-west-1"), hub))
	assert.Contains(t, refusal(linkedStack, closed), `add hub.privateLink: {accounts: ["210987654321"], regions: [us-east-2]}`)

	plain := linkedStack.replace(t, "    network: {}\n", "")
	assert.Regexp(t, `from: .*is in us-east-1.*the key network.*hub.privateLink`, refusal(plain, hub))
	assert.Regexp(t, `from: .*in the account.*the key network.*hub.privateLink`, refusal(plain.replace(t, "us-east-2", "us-east-1"), hub))
	assert.Regexp(t, `proxy: comes from .*add the key network`, refusal(plain.setting(t, object{"proxy.url": "http://10.0.0.9:3128"}), hub))

	var stored mocks.Value
	text, err := os.ReadFile(testkit.Root() + "/testdata/baseline/ref-v1.json")
	require.NoError(t, err)
	parseJSON(t, string(text), &stored)
	assert.Contains(t, refusal(linkedStack, &planned{Plan: &mocks.Plan{Outputs: stored}}), "has no hub.privateLink", "a ref of the first release opens")
}

func TestNetworkCannotComeOrGoBesideFrom(t *testing.T) {
	inHubAccount := mocks.WithAccountID(hubAccountID)
	hub := linkHub.plan(t, inHubAccount)
	linked := linkedStack.replace(t, "us-east-2", "us-east-1")
	plain := linked.replace(t, "    network: {}\n", "")
	for want, edit := range map[string][2]stack{
		"was the VPC of another stack and cannot become a VPC of its own": {plain, linked.replace(t, "network: {}", "network: {cidr: 10.9.0.0/16}")},
		"was a VPC of its own and cannot become the VPC of another stack": {linked, plain},
	} {
		before := edit[0].joining(t, hub, inHubAccount, mocks.WithPrevious(hub.Plan))
		p, err := edit[1].tryJoining(t, hub, inHubAccount, mocks.WithPrevious(before.Plan))
		assert.ErrorContains(t, err, want)
		p.none(t, vpcType, clusterType, configType)
	}

	_, err := linked.tryJoining(t, hub, mocks.WithPrevious(linked.joining(t, hub, inHubAccount).Plan))
	assert.ErrorContains(t, err, "was the account 111122223333 and cannot become the account 210987654321")
}

// The first release took `network: {}` beside from, and ignored it.
func TestARunningStackWithAnEmptyNetworkStaysInTheHubsVPC(t *testing.T) {
	inHubAccount := mocks.WithAccountID(hubAccountID)
	withKey := linkedStack.replace(t, "us-east-2", "us-east-1")
	plain := withKey.replace(t, "    network: {}\n", "")
	withoutPrivateLink := linkHub.edit(t, func(environment object) { delete(at(environment, "hub"), "privateLink") })
	for _, hubStack := range []stack{linkHub, withoutPrivateLink} {
		hub := hubStack.plan(t, inHubAccount)
		running := plain.joining(t, hub, inHubAccount, mocks.WithPrevious(hub.Plan))
		want := plain.joining(t, hub, inHubAccount, mocks.WithPrevious(running.Plan))

		got := withKey.joining(t, hub, inHubAccount, mocks.WithPrevious(running.Plan))
		inputs := func(r *mocks.Resource) string { return r.URN + " " + r.Inputs.String() }
		assert.Equal(t, collect(want.Resources, inputs), collect(got.Resources, inputs))
		assert.Contains(t, strings.Join(got.Warnings, "\n"), "network: has no effect, since this stack's clusters run in the hub's VPC")
	}
}
