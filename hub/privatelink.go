package hub

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/network"
)

// PrivateLink says from where clusters in other VPCs may reach Rancher. The hub's own account and region are always included.
type PrivateLink struct {
	// Accounts are the IDs of more AWS accounts, in quotes. Removing one does not disconnect the endpoints that it has.
	Accounts []string `json:"accounts,omitempty"`
	// Regions are more regions of the hub's partition. They need a hub in two or more Availability Zones, and Rancher must reach their
	// EC2 APIs.
	Regions []string `json:"regions,omitempty"`
}

// EndpointService is the VPC endpoint service in front of Rancher's internal NLB.
type EndpointService struct {
	// Name is the service's name, such as com.amazonaws.vpce.us-east-1.vpce-svc-0123456789abcdef0.
	Name pulumi.StringInput
	// VpcID is the hub's VPC.
	VpcID pulumi.StringInput
	// Accounts and Regions are where endpoints may be. They include the hub's own.
	Accounts, Regions []string
	// ZoneIDs are the IDs of the NLB's Availability Zones. An endpoint in the hub's region can be only in these.
	ZoneIDs []string
}

var (
	accountPattern = regexp.MustCompile(`^\d{12}$`)
	regionPattern  = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+){1,2}-\d{1,2}$`)
)

// sameRegionZones take no part in cross-Region access (AWS PrivateLink Guide, "Share your services through AWS PrivateLink").
var sameRegionZones = []string{"apne1-az3", "apne2-az2", "apne2-az4", "use1-az3", "usw1-az2"}

func (l *PrivateLink) check(field check.Field) {
	const maxAccounts, maxRegions = 500, 40
	if l == nil {
		return
	}
	if field.Key("accounts").AtMost(len(l.Accounts), maxAccounts, "accounts") {
		for i, id := range l.Accounts {
			field.Key("accounts").Index(i).Matches(id, accountPattern, "an AWS account's ID", `write its 12 digits in quotes, like "210987654321"`)
		}
	}
	if field.Key("regions").AtMost(len(l.Regions), maxRegions, "regions") {
		for i, region := range l.Regions {
			field.Key("regions").Index(i).Matches(region, regionPattern, "a region's name", "write it like us-east-2")
		}
	}
}

func partitionOf(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

func (r *ownRancher) planPrivateLink() {
	link, field, identity := r.args.PrivateLink, r.site.Field.Key("privateLink"), r.site.Identity
	if link == nil || !field.IsValid() {
		return
	}
	service := &EndpointService{
		Accounts: check.SortedSet(link.Accounts, []string{identity.ID}), Regions: check.SortedSet(link.Regions, []string{identity.Region}),
	}
	r.hub.Connection.EndpointService = service
	ids, ok := r.site.Builder.Account.ZoneIDs(field)
	if !ok || len(r.servers.Zones()) == 0 {
		return
	}
	for _, zone := range r.servers.Zones() {
		service.ZoneIDs = append(service.ZoneIDs, ids[zone])
	}
	slices.Sort(service.ZoneIDs)
	if len(service.Regions) > 1 {
		r.checkCrossRegion(field.Key("regions"), service.ZoneIDs)
	}
}

func (r *ownRancher) checkCrossRegion(field check.Field, zoneIDs []string) {
	home, shared := r.site.Identity.Region, r.site.Settings
	for i, region := range r.args.PrivateLink.Regions {
		if partitionOf(region) != partitionOf(home) {
			field.Index(i).Refusef("%s is in another partition than %s, and PrivateLink does not cross partitions; run a second hub there", region, home)
		}
	}
	if partitionOf(home) != "aws" {
		field.Warnf("AWS began cross-Region PrivateLink in its commercial regions; make sure that %s offers it", home)
	}
	unusable := slices.DeleteFunc(slices.Clone(zoneIDs), func(id string) bool { return !slices.Contains(sameRegionZones, id) })
	switch {
	case len(zoneIDs) < 2:
		field.Refusef("need a hub in at least two Availability Zones, and it is in one; list three in hub.zones, or remove the other regions")
	case len(zoneIDs)-len(unusable) < 2:
		field.Refusef("need a hub in at least two Availability Zones other than %s, which other regions cannot reach; "+
			"choose others in hub.zones for a new hub, or remove the other regions", strings.Join(unusable, " and "))
	case len(unusable) > 0:
		field.Warnf("the hub is also in the zone %s, where AWS has no cross-Region PrivateLink, so AWS may refuse them; choose other hub.zones for a new hub", unusable[0])
	}
	borrowed := slices.ContainsFunc(r.servers.OneSubnetPerZone(), func(subnet network.Subnet) bool { return subnet.Borrowed })
	if borrowed && shared.Proxy.URL == "" && shared.Mirrors.Downloads != "" {
		field.Warnf("have Rancher launch nodes through their own EC2 APIs, which the hub's VPC endpoint for EC2 does not serve; " +
			"in a closed network, give the hub a route or a proxy to ec2.<region>.amazonaws.com")
	}
}

// namesRegions reports whether the endpoint service lists its regions. That needs vpce:AllowMultiRegion, so the list is left out
// until the hub names a region. From then on it stays, since the provider removes no region if the list is absent.
func (r *ownRancher) namesRegions() bool {
	return r.args.PrivateLink != nil && (len(r.args.PrivateLink.Regions) > 0 || r.saved.NamedRegions)
}

// declareEndpointService must be called last. AWS refuses to delete a service that has endpoints. The service depends on all of the
// hub, so that this refusal ends a destroy while Rancher, its sign-on and its manifests are still whole.
func (r *ownRancher) declareEndpointService() {
	service := r.hub.Connection.EndpointService
	if service == nil {
		return
	}
	var principals pulumi.StringArray
	for _, id := range service.Accounts {
		principals = append(principals, pulumi.String("arn:"+r.site.Identity.Partition+":iam::"+id+":root"))
	}
	args := &ec2.VpcEndpointServiceArgs{
		NetworkLoadBalancerArns: pulumi.StringArray{r.hub.LoadBalancers.Internal.ARN},
		AllowedPrincipals:       principals,
		// Otherwise every new stack would wait for somebody in the hub's account.
		AcceptanceRequired:      pulumi.Bool(false),
		SupportedIpAddressTypes: pulumi.ToStringArray([]string{"ipv4"}),
		Tags:                    component.TagsWithName(r.site.Settings.Tags, r.site.Settings.Name+"-rancher"),
	}
	if r.namesRegions() { // AWS adds the service's own region to the list, and refuses to remove it.
		args.SupportedRegions = pulumi.ToStringArray(service.Regions)
	}
	service.Name = component.NewChild(r.site.Builder, ec2.NewVpcEndpointService, "private-link", args, pulumi.DependsOn(r.hub.children.Declared())).ServiceName
	service.VpcID = r.site.Topology.VpcID
}
