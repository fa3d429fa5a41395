package network

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/settings"
	"github.com/paddock/paddock/tagging"
)

// DNSSpec names existing Route 53 hosted zones. Each may be the hosted zone of a parent domain.
type DNSSpec struct {
	// PublicZoneID is the hosted zone for public DNS records. Without it, Rancher and the apps have no public names.
	PublicZoneID string `json:"publicZoneId,omitempty"`
	// PrivateZoneID is the hosted zone for private DNS records. Default: Paddock creates one.
	PrivateZoneID string `json:"privateZoneId,omitempty"`

	// PublicZoneIDInput replaces PublicZoneID for a hosted zone that the same program creates.
	PublicZoneIDInput pulumi.StringInput `json:"-"`
	// PrivateZoneIDInput replaces PrivateZoneID for a hosted zone that the same program creates. [NewDNS] expects it to
	// be associated with the VPC. environment.New associates it with a VPC that it creates itself.
	PrivateZoneIDInput pulumi.StringInput `json:"-"`
}

// DNSArgs are the arguments of [NewDNS].
type DNSArgs struct {
	DNSSpec
	// Settings are the environment's settings. Only Domain is required, and Name defaults to the component's name. Protect keeps a
	// destroy from deleting DNS records that others added to the hosted zone.
	Settings settings.Shared
	// Topology is the network in which the private hosted zone resolves.
	Topology *Topology
}

// HostedZones are the private and public Route 53 hosted zones of an environment's domain (split-horizon DNS).
type HostedZones struct {
	// Domain is the domain that they were checked for. It is optional.
	Domain string
	// PrivateID is the ID of the hosted zone that the VPC sees.
	PrivateID pulumi.StringInput
	// PublicID is the ID of the hosted zone that the internet sees, or empty.
	PublicID string
	// PublicIDInput replaces PublicID for a hosted zone that the same program creates.
	PublicIDInput pulumi.StringInput
	// Ready is what must exist before private names resolve.
	Ready []pulumi.Resource
}

// Public returns the ID of the public hosted zone from whichever field has it, or nil if there is none.
func (z *HostedZones) Public() pulumi.StringInput {
	if z.PublicID != "" {
		return pulumi.String(z.PublicID)
	}
	return z.PublicIDInput
}

// DNS creates the private hosted zone or uses an existing one, and checks the public one.
type DNS struct {
	pulumi.ResourceState

	// HostedZones is the value to pass to the other components.
	HostedZones *HostedZones
}

var zoneIDPattern = regexp.MustCompile(`^(/hostedzone/)?Z[A-Z0-9]{1,31}$`)

// Validate checks all that needs no lookup. Its error is a validation.Errors.
func (s DNSSpec) Validate() error {
	return check.Run(func(root check.Field) {
		for key, id := range map[string]string{"publicZoneId": s.PublicZoneID, "privateZoneId": s.PrivateZoneID} {
			if id != "" {
				checkZoneID(root.Key(key), id)
			}
		}
		root.PlainOrInput("publicZoneId", s.PublicZoneID, s.PublicZoneIDInput)
		root.PlainOrInput("privateZoneId", s.PrivateZoneID, s.PrivateZoneIDInput)
	})
}

func checkZoneID(field check.Field, id string) bool {
	return field.Matches(id, zoneIDPattern, "a hosted zone's id", "copy it from aws route53 list-hosted-zones")
}

// Validate checks all that needs no lookup. Its error is a validation.Errors.
func (a DNSArgs) Validate() error {
	return check.Run(func(root check.Field) {
		root.Add(a.DNSSpec.Validate())
		checkNameAndTags(root, a.Settings)
		root.EnvironmentDomain(a.Settings.Domain)
		root.Key("topology").Add(a.Topology.Validate())
	})
}

// NewDNS gives a network split-horizon DNS.
func NewDNS(ctx *pulumi.Context, name string, args *DNSArgs, opts ...pulumi.ResourceOption) (*DNS, error) {
	dns := &DNS{HostedZones: &HostedZones{}}
	builder, err := component.Begin(ctx, "paddock:network:DNS", name, dns, opts)
	if err != nil {
		return nil, err
	}
	args = cmp.Or(args, &DNSArgs{})
	p := &dnsPlan{builder: builder, field: builder.Field, spec: args.DNSSpec, settings: args.Settings, topology: args.Topology, zones: dns.HostedZones}
	p.settings.Name = cmp.Or(p.settings.Name, name)
	p.spec.PublicZoneID, p.spec.PublicZoneIDInput = bareZoneID(p.spec.PublicZoneID), bareZoneIDInput(p.spec.PublicZoneIDInput)
	p.spec.PrivateZoneID, p.spec.PrivateZoneIDInput = bareZoneID(p.spec.PrivateZoneID), bareZoneIDInput(p.spec.PrivateZoneIDInput)
	p.settings.Domain = check.NormalizeDomain(p.settings.Domain)
	p.zones.Domain, p.zones.PublicID, p.zones.PublicIDInput = p.settings.Domain, p.spec.PublicZoneID, p.spec.PublicZoneIDInput
	checkNameAndTags(p.field, p.settings)
	if p.field.Passes(func() { p.checkArgs(args.Settings.Domain) }) {
		p.plan()
	}
	return component.Finish(builder, dns)
}

type dnsPlan struct {
	builder  *component.Builder
	field    check.Field
	spec     DNSSpec
	settings settings.Shared
	topology *Topology
	zones    *HostedZones
}

func (p *dnsPlan) checkArgs(domainAsWritten string) {
	p.field.Add(p.spec.Validate())
	p.field.EnvironmentDomain(domainAsWritten)
	p.builder.Account.Identity(p.field)
	if p.builder.IsStandalone() {
		p.builder.ImmutableIdentity(p.settings.Name, p.settings.Domain)
		p.field.Key("topology").Add(p.topology.Validate())
	}
}

// associatedByOwner notes in the private zone's pin that the caller associates the zone with the VPC. The value is a stored format.
const associatedByOwner = "attached by its owner"

func (p *dnsPlan) plan() {
	if public := p.resolveZone("publicZoneId", p.spec.PublicZoneID, p.spec.PublicZoneIDInput); public.Known() {
		p.readZone(public.Field, public.Value, false)
	}
	private := p.resolveZone("privateZoneId", p.spec.PrivateZoneID, p.spec.PrivateZoneIDInput)
	var name string
	if private.Known() {
		name = p.readZone(private.Field, private.Value, true)
	}
	if private.Value == "" {
		p.warnOfHiddenRecords()
		p.checkHidesNoNeededHost()
	}
	vpcID, vpcExists := p.topology.VpcID.(pulumi.String)
	note := ""
	switch {
	case vpcExists && private.Value == "":
		p.checkNoConflictingZone(private.Field, string(vpcID))
	case vpcExists:
		p.checkAssociated(private, name, string(vpcID))
	case p.builder.IsStandalone() && p.spec.PrivateZoneIDInput != nil:
		// The caller has the VPC's ID, and Route 53 creates no private zone without a VPC, so the zone is probably associated with this one.
		note = associatedByOwner
	}
	// The first run decides who associates the zone, so that moving its ID to the other field leaves the association alone.
	var associate bool
	p.builder.ImmutableWithNote(private.Field, "private-zone", cmp.Or(private.Value, pinvalue.NewPrivateZone), note,
		"take every private name away from running nodes", func(kept string) {
			associate = !vpcExists && kept != associatedByOwner
			if !vpcExists && !associate && p.builder.IsStandalone() {
				p.checkAssociated(private, name, component.Await(p.builder, p.topology.VpcID.ToStringOutput(), ""))
			}
		})
	p.builder.OnDeclareWithOutputs(func() pulumi.Map {
		p.declare(associate)
		return pulumi.Map{"privateZoneId": p.zones.PrivateID}
	})
}

// resolveZone returns a zone's ID from whichever of its two fields is given.
func (p *dnsPlan) resolveZone(key, plain string, input pulumi.StringInput) component.Resolved {
	if input == nil {
		return component.Resolved{Field: p.field.Key(key), Value: plain}
	}
	zone := p.builder.ResolveID(p.field.Key(key+"Input"), input)
	if zone.Known() && !checkZoneID(zone.Field, zone.Value) {
		zone.Value = ""
	}
	return zone
}

// bareZoneID removes the prefix with which the AWS CLI shows an ID.
func bareZoneID(id string) string { return strings.TrimPrefix(id, "/hostedzone/") }

func bareZoneIDInput(id pulumi.StringInput) pulumi.StringInput {
	if !check.IsSet(id) {
		return id
	}
	return id.ToStringOutput().ApplyT(bareZoneID).(pulumi.StringOutput)
}

// checkAssociated checks that an existing private zone is associated with the VPC, if its name and the VPC's ID are known.
func (p *dnsPlan) checkAssociated(zone component.Resolved, name, vpcID string) {
	if name == "" || vpcID == "" {
		return
	}
	if associated := p.associatedZone(name, vpcID); associated != nil && associated.ZoneId == zone.Value {
		return
	}
	report, remedy := zone.Field.Refusef, "have its owner associate the two, or leave the key out"
	if p.spec.PrivateZoneIDInput != nil {
		remedy = "list the VPC in the zone's Vpcs, or pass the ZoneId of a route53.ZoneAssociation"
		if p.builder.Ctx.DryRun() { // The update may associate them before it gets here.
			report = zone.Field.Warnf
		}
	}
	report("%s is not associated with %s, so no node would find Rancher; %s", zone.Value, vpcID, remedy)
}

func (p *dnsPlan) checkNoConflictingZone(field check.Field, vpcID string) {
	if associated := p.associatedZone(p.settings.Domain, vpcID); associated != nil && associated.Comment != p.comment() && field.IsValid() {
		field.Refusef("%s has a private zone for %s already, and Route 53 does not associate a second one; set this key to %s, or choose another domain",
			vpcID, p.settings.Domain, associated.ZoneId)
	}
}

// readZone checks an existing hosted zone and returns its domain, or "" if the zone is refused.
func (p *dnsPlan) readZone(field check.Field, id string, private bool) string {
	zone, err := account.Lookup(p.builder.Account, id, route53.LookupZone, &route53.LookupZoneArgs{ZoneId: &id})
	if err != nil {
		field.Refusef("%s cannot be found (%s); check the id and the account", id, account.ErrorSummary(err))
		return ""
	}
	name, kinds := check.NormalizeDomain(zone.Name), map[bool]string{true: "private", false: "public"}
	switch isPrivate := zone.PrivateZone != nil && *zone.PrivateZone; {
	case isPrivate != private:
		field.Refusef("%s is a %s zone; give the id of a %s one", id, kinds[isPrivate], kinds[private])
	case !check.IsWithinDomain(p.settings.Domain, name):
		field.Refusef("%s is the zone of %s, which cannot hold names under %s; give the zone of that domain or of a parent", id, name, p.settings.Domain)
	default:
		return name
	}
	return ""
}

// associatedZone returns the VPC's private zone of that name, or nil. The lookup fails if there is none.
func (p *dnsPlan) associatedZone(name, vpcID string) *route53.LookupZoneResult {
	zone, err := account.Lookup(p.builder.Account, name+" "+vpcID, route53.LookupZone,
		&route53.LookupZoneArgs{Name: &name, VpcId: &vpcID, PrivateZone: new(true)})
	if err != nil {
		return nil
	}
	return zone
}

// comment is the hosted zone's comment, by which a later run recognizes the zone that it created.
func (p *dnsPlan) comment() string { return "Paddock environment " + p.settings.Name }

func (p *dnsPlan) declare(associate bool) {
	if p.spec.PrivateZoneID == "" && p.spec.PrivateZoneIDInput == nil {
		p.zones.PrivateID = component.NewChild(p.builder, route53.NewZone, "private", &route53.ZoneArgs{
			Name:         pulumi.String(p.settings.Domain),
			Comment:      pulumi.String(p.comment()),
			Vpcs:         route53.ZoneVpcArray{route53.ZoneVpcArgs{VpcId: p.topology.VpcID}},
			ForceDestroy: pulumi.Bool(!p.settings.Protect),
			Tags:         component.Tags(p.settings.Tags.With(tagging.Environment(p.settings.Name))),
		}, p.builder.KeepZoneAssociations(p.settings.Name, p.settings.Domain, p.topology.VpcID)).ZoneId
		return
	}
	if p.zones.PrivateID = p.spec.PrivateZoneIDInput; p.spec.PrivateZoneID != "" {
		p.zones.PrivateID = pulumi.String(p.spec.PrivateZoneID)
	}
	if associate {
		p.zones.Ready = []pulumi.Resource{component.NewChild(p.builder, route53.NewZoneAssociation, "private", &route53.ZoneAssociationArgs{
			ZoneId: p.zones.PrivateID, VpcId: p.topology.VpcID,
		})}
	}
}
