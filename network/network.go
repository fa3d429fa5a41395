package network

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/settings"
	"github.com/paddock/paddock/tagging"
)

// Network is a new or an existing VPC.
type Network struct {
	pulumi.ResourceState

	// Topology is the value to pass to the other components.
	Topology *Topology

	// PrivateRouteTableIDs are keyed by the Availability Zone's full name. The tables have no inline routes, so you can add your own.
	// This field and the next two are empty for an existing VPC.
	PrivateRouteTableIDs pulumi.StringMap
	// PublicRouteTableID is the route table that all public subnets share.
	PublicRouteTableID pulumi.StringInput
	// NATPublicIPs are the NAT gateways' Elastic IPs, by Availability Zone. The internet sees nodes at these addresses.
	NATPublicIPs pulumi.StringMap
}

// NewNetwork creates a VPC with a private and a public subnet in each Availability Zone. With nil args it uses the defaults.
func NewNetwork(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Network, error) {
	return construct(ctx, "paddock:network:Network", name, args, opts, planNew)
}

// Lookup uses the existing VPC in args.Existing, after checking that instances can work in it. It writes only subnet tags.
func Lookup(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Network, error) {
	return construct(ctx, "paddock:network:Lookup", name, args, opts, planExisting)
}

// plan holds what is needed to plan a new or an existing VPC.
type plan struct {
	builder  *component.Builder
	field    check.Field
	spec     Spec
	settings settings.Shared
	identity account.Identity
	network  *Network
	topology *Topology
}

func construct(ctx *pulumi.Context, token, name string, args *Args, opts []pulumi.ResourceOption, planKind func(*plan)) (*Network, error) {
	network := &Network{Topology: &Topology{}}
	builder, err := component.Begin(ctx, token, name, network, opts)
	if err != nil {
		return nil, err
	}
	args = cmp.Or(args, &Args{})
	p := &plan{builder: builder, field: builder.Field, spec: args.Spec, settings: args.Settings, network: network, topology: network.Topology}
	p.settings.Name = cmp.Or(p.settings.Name, name)
	p.topology.SubnetTags = cmp.Or(p.spec.SubnetTags, ManageTags)
	p.field.Add(p.spec.Validate())
	checkNameAndTags(p.field, p.settings)
	p.settings.Tags = p.settings.Tags.With(tagging.Environment(p.settings.Name))
	if p.builder.IsStandalone() {
		p.builder.ImmutableIdentity(p.settings.Name, "")
	}

	var reachable bool
	if p.identity, reachable = p.builder.Account.Identity(p.field); reachable {
		planKind(p)
	}
	return component.Finish(builder, network)
}

// savedZones keeps the default zones from changing when AWS adds one to the region.
type savedZones struct {
	Zones []string `json:"zones"`
	Owner string   `json:"owner,omitempty"`
}

func planNew(p *plan) {
	if p.spec.Existing != nil {
		p.field.Key("existing").Refusef("is for network.Lookup; call that, or remove the key")
		return
	}
	zones, ok := p.chooseZones()
	if !ok {
		return
	}
	// Set the subnets even if the CIDR is invalid, so that the other components can still report their own errors.
	for _, zone := range zones {
		p.topology.Subnets = append(p.topology.Subnets, p.planSubnet(zone, false), p.planSubnet(zone, true))
	}
	slices.SortFunc(p.topology.Subnets, byKey)
	if !p.field.Key("cidr").IsValid() || !p.field.Key("natZones").IsValid() {
		return
	}
	cidr := netip.MustParsePrefix(cmp.Or(p.spec.CIDR, DefaultCIDR))
	if !cidr.Addr().IsPrivate() {
		p.field.Key("cidr").Warnf("%s is not a private CIDR, and hides whatever else uses those addresses; prefer one within 10.0.0.0/8", cidr)
	}
	vpc := &newVPC{plan: p, cidr: cidr, zones: layOut(cidr, zones, letters(p.spec.NATZones))}
	p.topology.CIDRs = []string{cidr.String()}
	subnetCIDRs := map[string]netip.Prefix{}
	for _, zone := range vpc.zones {
		subnetCIDRs[subnetKey(zone.name, false)], subnetCIDRs[subnetKey(zone.name, true)] = zone.private, zone.public
	}
	for i, subnet := range p.topology.Subnets {
		p.topology.Subnets[i].CIDR = subnetCIDRs[subnet.Key].String()
	}
	p.builder.Immutable(p.field.Key("cidr"), "cidr", cidr.String(), "replace the VPC and all that is in it")
	state := savedZones{Zones: zones}
	p.builder.ClaimSavedState(p.settings.Name, "network", func(owner string) { state.Owner = owner })
	p.builder.OnDeclareWithOutputs(func() pulumi.Map {
		// SSM refuses a second parameter of this name, so a stack that planning could not refuse gets no VPC.
		vpc.declare(p.builder.SaveState(p.settings.Name, "network", component.JSONInput(state), p.settings.Tags))
		return pulumi.Map{"vpcId": p.topology.VpcID}
	})
}

// chooseZones returns the full names of the VPC's zones, sorted.
func (p *plan) chooseZones() (zones []string, ok bool) {
	available, ok := p.regionZones()
	if !ok || !p.field.Key("zones").IsValid() {
		return nil, false
	}
	saved := component.LoadState[savedZones](p.builder, p.settings.Name, "network").Zones
	ok = p.field.Passes(func() {
		zones = resolveZones(p.field.Key("zones"), p.spec.Zones, available, "this account's "+p.identity.Region)
		if len(p.spec.Zones) == 0 {
			zones = saved
		}
		if len(zones) == 0 {
			zones = available[:min(len(available), defaultZoneCount)]
		}
		for _, zone := range zones {
			if letter(zone) > lastLetter {
				p.field.Key("zones").Refusef("the VPC has room for the zones a to %s, not for %s; choose another", lastLetter, zone)
			}
		}
	})
	if ok && p.field.Key("natZones").IsValid() {
		resolveZones(p.field.Key("natZones"), p.spec.NATZones, zones, "the network")
	}
	return zones, ok
}

const defaultZoneCount = 3

// regionZones returns the region's Availability Zones, sorted, without Local Zones. It includes impaired zones.
func (p *plan) regionZones() ([]string, bool) {
	ids, ok := p.builder.Account.ZoneIDs(p.field)
	if ok && len(ids) == 0 {
		p.field.Refusef("the account has no Availability Zone in %s; check aws:region", p.identity.Region)
	}
	return slices.Sorted(maps.Keys(ids)), len(ids) > 0
}

func resolveZones(field check.Field, wanted, available []string, owner string) []string {
	var zones []string
	for i, zone := range wanted {
		at := slices.IndexFunc(available, func(name string) bool { return check.MatchesZone(zone, name) })
		if at < 0 {
			field.Index(i).Refusef("%s has no zone %s; choose among %s", owner, zone, strings.Join(available, ", "))
			continue
		}
		zones = append(zones, available[at])
	}
	return check.SortedSet(zones)
}
