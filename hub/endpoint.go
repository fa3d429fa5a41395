package hub

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/resources/placement"
	"github.com/paddock/paddock/internal/resources/rke2"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/settings"
)

// EndpointArgs are the arguments of [NewEndpoint].
type EndpointArgs struct {
	// Hub is the Connection of a hub with Spec.PrivateLink, from [NewHub] or environment.ReadHub.
	Hub *Connection
	// Settings are those of this VPC's clusters, which form an environment of their own. Name must differ from the hub's, and defaults
	// to the component's name. Domain and Hardening default to the hub's. RancherCIDRs may use the endpoint, as the nodes do. AdminCIDRs,
	// Access and SSHKeys have no effect.
	Settings settings.Shared
	// Topology is the clusters' network. Its CIDRs may overlap the hub's.
	Topology *network.Topology
	// HostedZones hold the clusters' DNS records. They come from network.NewDNS.
	HostedZones *network.HostedZones
}

// Endpoint stands for the hub in another VPC, account or region. It is an interface VPC endpoint for Rancher, with what the clusters
// there share: a security group that marks their nodes, and a bucket for backups.
type Endpoint struct {
	pulumi.ResourceState

	// Connection is the value to pass to a cluster.
	Connection *Connection
	// ID is the VPC endpoint's ID.
	ID pulumi.StringOutput
	// SecurityGroup is the VPC endpoint's. Pass it to network.Link to let more clients in this VPC reach Rancher.
	SecurityGroup *network.SecurityGroup
}

// NewEndpoint connects a VPC to a hub by AWS PrivateLink.
func NewEndpoint(ctx *pulumi.Context, name string, args *EndpointArgs, opts ...pulumi.ResourceOption) (*Endpoint, error) {
	endpoint := &Endpoint{}
	builder, err := component.Begin(ctx, "paddock:hub:Endpoint", name, endpoint, opts)
	if err != nil {
		return nil, err
	}
	own, hubField := *cmp.Or(args, &EndpointArgs{}), builder.Field
	if builder.IsStandalone() {
		hubField = hubField.Key("hub")
	}
	if own.Hub == nil || own.Hub.ViaEndpoint || builder.IsStandalone() && own.Hub.Provider == nil {
		hubField.Refusef("is required; pass the Connection of hub.NewHub, or the result of environment.ReadHub")
		return component.Finish(builder, endpoint)
	}
	shared, hubs := &own.Settings, own.Hub.Settings
	shared.Name, shared.Domain, shared.Hardening = cmp.Or(shared.Name, name), cmp.Or(shared.Domain, hubs.Domain), cmp.Or(shared.Hardening, hubs.Hardening)
	shared.AdminCIDRs, shared.Access = hubs.AdminCIDRs, hubs.Access
	s, usable := site.Open(builder, own.Settings, own.Topology)
	if builder.IsStandalone() {
		checkHostedZones(builder.Field, own.HostedZones, own.Settings.Domain)
	}
	endpoint.Connection = own.connection(s)
	if usable && own.HostedZones != nil {
		(&endpointPlan{site: s, hubField: hubField, hub: own.Hub, endpoint: endpoint, host: own.Hub.Host()}).plan()
	}
	return component.Finish(builder, endpoint)
}

// connection takes from the hub's only what describes Rancher itself.
func (a EndpointArgs) connection(s *site.Site) *Connection {
	return &Connection{
		URL: a.Hub.URL, CACerts: a.Hub.CACerts, Token: a.Hub.Token, RancherVersion: a.Hub.RancherVersion, PluginVersion: a.Hub.PluginVersion,
		InAnotherStack: a.Hub.InAnotherStack, LaunchRoleName: a.Hub.LaunchRoleName, LoginGroups: a.Hub.LoginGroups, SignOn: a.Hub.SignOn,
		ViaEndpoint: true, HubMirror: a.Hub.Settings.Mirrors.Downloads,
		Region: s.Identity.Region, Settings: a.Settings, HostedZones: a.HostedZones, BackupBucket: s.Policy.Bucket,
	}
}

// Host returns Rancher's DNS name.
func (c *Connection) Host() string {
	address, err := url.Parse(c.URL)
	if err != nil {
		return ""
	}
	return check.NormalizeDomain(address.Hostname())
}

type endpointPlan struct {
	site *site.Site
	// hubField is where the hub is named.
	hubField check.Field
	hub      *Connection
	endpoint *Endpoint
	host     string
	subnets  []network.Subnet
}

// endpointState keeps the endpoint in its subnets when their zones get more. It is a stored format.
type endpointState struct {
	Subnets []string `json:"subnets"`
}

const endpointStateKey = "endpoint"

func (p *endpointPlan) plan() {
	s := p.site
	if p.checkAllowed() && s.HasSubnets() && p.checkVPC() {
		p.chooseSubnets()
	}
	if p.checkNames() {
		claimName(s)
	}
	checkMirrorPasswords(s, false)
	pinKMSKey(s, "replace every node")
	s.Builder.Immutable(p.hubField, "rancher", p.hub.URL, "leave the clusters behind in the other Rancher")
	s.Builder.Immutable(s.Field.Root().Key("aws:profile"), "account", "the account "+s.Identity.ID, "leave the clusters behind in the other account")
	s.Builder.OnDeclareWithOutputs(p.declare)
}

func (p *endpointPlan) declare() pulumi.Map {
	s, connection := p.site, p.endpoint.Connection
	connection.Provider, connection.Members = p.hub.Provider, declareMembers(s)
	group := s.NewSecurityGroup("endpoint", network.SecurityGroupArgs{
		Name: s.PhysicalName(naming.EC2, "rancher-endpoint"), Description: "Paddock: the VPC endpoint for Rancher", NoEgress: true,
	})
	https := network.TCP(rke2.HTTPSPort)
	allowed := s.AllowFromGroup("members", connection.Members, group, https, "nodes register with Rancher")
	s.AllowFromCIDRs(s.Settings.RancherCIDRs, group, https, "Rancher for its users")
	vpcEndpoint := p.declareVPCEndpoint(group)
	s.Builder.SaveState(s.Settings.Name, endpointStateKey, component.JSONInput(endpointState{placement.Keys(p.subnets)}), s.Settings.Tags,
		pulumi.DependsOn([]pulumi.Resource{vpcEndpoint}))
	p.endpoint.ID, p.endpoint.SecurityGroup = vpcEndpoint.ID().ToStringOutput(), group

	connection.Ready = slices.Concat(p.hub.Ready, declareBackupBucket(s), allowed, []pulumi.Resource{vpcEndpoint, p.declareName(vpcEndpoint)})
	declareRegistrySecrets(s, connection)
	return pulumi.Map{"id": p.endpoint.ID}
}

func (p *endpointPlan) declareVPCEndpoint(group *network.SecurityGroup) *ec2.VpcEndpoint {
	s := p.site
	var subnets pulumi.StringArray
	for _, subnet := range p.subnets {
		subnets = append(subnets, s.SubnetID(subnet.Key))
	}
	args := &ec2.VpcEndpointArgs{
		VpcEndpointType:  pulumi.String("Interface"),
		ServiceName:      p.hub.EndpointService.Name.ToStringOutput(),
		VpcId:            s.Topology.VpcID,
		SubnetIds:        subnets,
		SecurityGroupIds: pulumi.StringArray{group.ID},
		// AWS's private DNS needs a domain that is verified in public DNS.
		PrivateDnsEnabled: pulumi.Bool(false),
		Tags:              component.TagsWithName(s.Settings.Tags, s.Settings.Name+"-rancher"),
	}
	if p.crossesRegions() {
		args.ServiceRegion = pulumi.String(p.hub.Region)
	}
	return component.NewChild(s.Builder, ec2.NewVpcEndpoint, "rancher", args)
}

func (p *endpointPlan) crossesRegions() bool { return p.hub.Region != p.site.Identity.Region }

// zoneComment is how a later run recognizes the hosted zone that it created.
func (p *endpointPlan) zoneComment() string { return "Paddock environment " + p.site.Settings.Name }

// declareName gives Rancher's name a private hosted zone of its own, since the clusters' zone may be for another domain, or be
// shared with other VPCs. The VPC's resolver prefers the zone with the longest name.
func (p *endpointPlan) declareName(vpcEndpoint *ec2.VpcEndpoint) pulumi.Resource {
	s := p.site
	zone := component.NewChild(s.Builder, route53.NewZone, "rancher", &route53.ZoneArgs{
		Name:    pulumi.String(p.host),
		Comment: pulumi.String(p.zoneComment()),
		Vpcs:    route53.ZoneVpcArray{route53.ZoneVpcArgs{VpcId: s.Topology.VpcID}},
		Tags:    component.Tags(s.Settings.Tags),
	}, s.Builder.KeepZoneAssociations(s.Settings.Name, p.host, s.Topology.VpcID))
	regional := vpcEndpoint.DnsEntries.Index(pulumi.Int(0)) // The zonal names follow it.
	return component.NewChild(s.Builder, route53.NewRecord, "rancher", &route53.RecordArgs{
		ZoneId: zone.ZoneId,
		Name:   pulumi.String(p.host),
		Type:   pulumi.String("A"),
		Aliases: route53.RecordAliasArray{route53.RecordAliasArgs{
			Name: regional.DnsName().Elem(), ZoneId: regional.HostedZoneId().Elem(), EvaluateTargetHealth: pulumi.Bool(false),
		}},
	}, pulumi.DeleteBeforeReplace(true))
}
