package hub

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/resources/placement"
	"github.com/paddock/paddock/network"
)

// checkAllowed checks that the hub names this account and region.
func (p *endpointPlan) checkAllowed() bool {
	const andUp = ", and run pulumi up there"
	service, here, name := p.hub.EndpointService, p.site.Identity, p.hub.Settings.Name
	if service == nil {
		p.hubField.Refusef("the hub %s has no hub.privateLink, so no other VPC can reach it; "+
			`add hub.privateLink: {accounts: ["%s"], regions: [%s]} to the hub's stack`+andUp, name, here.ID, here.Region)
		return false
	}
	return p.hubField.Passes(func() {
		if !slices.Contains(service.Accounts, here.ID) {
			p.hubField.Refusef("the hub %s does not allow the account %s; check the credentials, or add it to hub.privateLink.accounts in the hub's stack"+andUp,
				name, here.ID)
		}
		if !slices.Contains(service.Regions, here.Region) {
			p.hubField.Refusef("the hub %s does not serve %s; check aws:region, or add it to hub.privateLink.regions in the hub's stack"+andUp, name, here.Region)
		}
	})
}

// checkNames reports whether the environment's name can be claimed.
func (p *endpointPlan) checkNames() bool {
	root, shared := p.site.Field.Root(), p.site.Settings
	if check.IsWithinDomain(shared.Domain, p.host) {
		root.Key("domain").Refusef("is within %s, whose hosted zone holds only Rancher's name; choose another domain", p.host)
	}
	if shared.Name == p.hub.Settings.Name {
		root.Key("name").Refusef("%s is the hub's, and clusters in a VPC of their own keep their state and backups under a name of their own; choose another", shared.Name)
	}
	return root.Key("name").IsValid()
}

func (p *endpointPlan) networkField() check.Field {
	if p.site.Builder.IsStandalone() {
		return p.site.Field.Key("topology")
	}
	return p.site.Field.Root().Key("network")
}

// checkVPC refuses a VPC in which Rancher's name leads somewhere already, since the nodes there would be sent to an endpoint that
// does not admit them.
func (p *endpointPlan) checkVPC() bool {
	field, vpc := p.networkField(), p.site.Topology.VpcID
	if vpc != nil && vpc == p.hub.EndpointService.VpcID {
		field.Refusef("is the hub's own VPC, which needs no endpoint; remove the key network, or in Go give the clusters the hub's Connection")
		return false
	}
	id, exists := vpc.(pulumi.String)
	if !exists {
		return true
	}
	// The lookup says "none" with an error.
	zone, err := account.Lookup(p.site.Builder.Account, p.host+" "+string(id), route53.LookupZone,
		&route53.LookupZoneArgs{Name: &p.host, VpcId: new(string(id)), PrivateZone: new(true)})
	if err == nil && zone.Comment != p.zoneComment() {
		field.Refusef("%s has the private zone %s for %s already, and Route 53 does not associate a second one; "+
			"put the clusters into the stack that made it, or choose another VPC", id, zone.ZoneId, p.host)
		return false
	}
	return true
}

// chooseSubnets puts the endpoint into every zone that can have it. Nodes in the other zones use those.
func (p *endpointPlan) chooseSubnets() {
	field, hubZones := p.networkField(), p.hub.EndpointService.ZoneIDs
	ids, ok := p.site.Builder.Account.ZoneIDs(field)
	if !ok {
		return
	}
	usable := slices.DeleteFunc(slices.Sorted(maps.Keys(ids)), func(zone string) bool {
		if p.crossesRegions() {
			return slices.Contains(sameRegionZones, ids[zone])
		}
		return !slices.Contains(hubZones, ids[zone])
	})
	if len(usable) == 0 && p.site.Builder.Ctx.RunningWithMocks() { // An offline plan invents the IDs.
		field.Warnf("this plan cannot tell which zones are the hub's %s; list the account's AvailabilityZones in the account file", strings.Join(hubZones, ", "))
		usable = slices.Sorted(maps.Keys(ids))
	}
	saved := component.LoadState[endpointState](p.site.Builder, p.site.Settings.Name, endpointStateKey)
	private := placement.OnePerZone(p.site.Topology, false, saved.Subnets)
	p.subnets = slices.DeleteFunc(slices.Clone(private), func(subnet network.Subnet) bool { return !slices.Contains(usable, subnet.Zone) })
	switch {
	case len(usable) == 0:
		field.Refusef("this account has none of the hub's Availability Zones, whose IDs are %s; use another region", strings.Join(hubZones, ", "))
	case len(p.subnets) == 0:
		field.Refusef("has no private subnet in a zone from which PrivateLink reaches the hub; add one in %s, as this account calls them", strings.Join(usable, " or "))
	case len(p.subnets) == 1 && len(private) > 1 && len(usable) > 1:
		field.Warnf("reaches Rancher only through %s, so an outage there cuts off all zones; have private subnets in two of %s",
			p.subnets[0].Zone, strings.Join(usable, ", "))
	}
}
