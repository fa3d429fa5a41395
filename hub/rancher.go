package hub

import (
	"encoding/json"
	"slices"

	"github.com/pulumi/pulumi-random/sdk/v4/go/random"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/versions"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/resources/balancer"
	"github.com/paddock/paddock/internal/resources/chartcheck"
	"github.com/paddock/paddock/internal/resources/placement"
	"github.com/paddock/paddock/internal/resources/rancher2"
	"github.com/paddock/paddock/internal/resources/rke2"
	"github.com/paddock/paddock/internal/resources/servers"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
)

// ownRancher is a Rancher on the hub's own servers.
type ownRancher struct {
	site    *site.Site
	servers *servers.Set
	hub     *Hub
	args    Args
	host    string
	// challengeZone is the ID of the public hosted zone, if Let's Encrypt's DNS challenge uses it.
	challengeZone string
	// publicSubnets are the subnets of the public NLB, if there is one.
	publicSubnets []network.Subnet
	saved         rancherState
}

// rancherState is the state that is saved once Rancher is bootstrapped.
type rancherState struct {
	// TokenGeneration is nil before the first token.
	TokenGeneration *int     `json:"tokenGeneration"`
	PublicSubnets   []string `json:"publicSubnets,omitempty"`
	// PassedChecks is false for a hub of the first release, until it has had a run in which no mistake was tolerated.
	PassedChecks bool `json:"passedChecks,omitempty"`
	// NamedRegions is whether the endpoint service lists its regions.
	NamedRegions bool `json:"namedRegions,omitempty"`
}

// planOwn plans Rancher on servers of its own.
func (h *Hub) planOwn(s *site.Site, args Args) *ownRancher {
	r := &ownRancher{
		site: s, servers: servers.Plan(s, args.serversSpec()), hub: h, args: args, host: s.HostName("rancher"),
		saved: component.LoadState[rancherState](s.Builder, s.Settings.Name, "rancher"),
	}
	h.Connection.URL = "https://" + r.host
	r.servers.PlanVersion("rancherVersion", versions.Rancher, h.Connection.RancherVersion)
	r.checkChartIsPublic(h.Connection.RancherVersion)
	r.servers.PlanVersion("rke2Version", versions.RKE2, args.RKE2Version)
	versions.CheckKubernetes(s.Field.Key("rke2Version"), args.RancherVersion, args.RKE2Version)
	oldRKE2, oldRancher := r.servers.VersionHistory("rke2Version").Everywhere, r.servers.VersionHistory("rancherVersion").Everywhere
	if oldRancher != "" && oldRKE2 != args.RKE2Version && oldRancher != h.Connection.RancherVersion {
		s.Field.Key("rke2Version").Warnf("changes together with rancherVersion, and if Rancher's upgrade fails, RKE2's cannot be taken back; " +
			"upgrade Rancher first, in a run of its own")
	}
	s.Builder.Immutable(s.Field.Key("instanceType"), "architecture", r.servers.Launch.Architecture,
		"leave the servers with the other architecture's programs, which RKE2 keeps on the data volume")
	args.cidrs().Plan(s)
	r.planHardening()
	r.planRKE2Config()
	r.planCertificate()
	chartcheck.Rancher(s.Field.Key("chartValues"), args.ChartValues, r.mayPredateChecks())
	r.planAccess()
	r.planPrivateLink()
	return r
}

func (r *ownRancher) checkChartIsPublic(version string) {
	const key = "rancherVersion"
	history := r.servers.VersionHistory(key)
	versions.CheckPublic(r.site.Field.Key(key), version, versions.ChartSource{
		Mirrored: r.site.Settings.Mirrors.Downloads != "", Running: history.Newest == version || history.Everywhere == version,
	})
}

func (r *ownRancher) planCertificate() {
	field, source := r.site.Field.Key("tls"), pinvalue.PublicCA
	switch tls := r.args.TLS; {
	case tls == nil:
		source = pinvalue.EnvironmentCA
	case !field.IsValid():
	case tls.LetsEncrypt != nil:
		if r.args.HostedZones.Public() == nil {
			field.Key("letsEncrypt").Refusef("needs a public hosted zone for its DNS challenge, and there is none; set dns.publicZoneId")
		}
		tls.LetsEncrypt.warnOfPlaceholder(field.Key("letsEncrypt", "email"))
	default:
		if tls.CA != "" {
			roots, _ := field.Key("ca").Certificates(tls.CA)
			source = pinvalue.PrivateCAPrefix + naming.Digest(string(roots[0].RawSubjectPublicKeyInfo))
		}
		if r.site.Field.Root().Key("domain").IsValid() {
			tls.checkValidForHost(field, r.host)
		}
	}
	r.site.Builder.Immutable(field, "trust", source, "cut off every node until its agent is told of the new CA")
}

func (r *ownRancher) planAccess() {
	switch zones := r.servers.Zones(); {
	case len(zones) == 0:
	case r.args.HostedZones.Public() != nil && site.HasRancherClients(r.site.Settings) &&
		(r.letsEncrypt() == nil || len(placement.OnePerZone(r.site.Topology, true, nil)) > 0):
		// Without a public subnet, Let's Encrypt can still use the public hosted zone, and no public NLB is needed.
		r.publicSubnets = placement.Public(r.site.Field.Root().Key("dns", "publicZoneId"), r.site.Topology, zones, r.saved.PublicSubnets)
		if r.args.Bastion != nil && len(r.site.Settings.AdminCIDRs) == 0 {
			site.WarnUnlessTunnelled(r.site.Field, r.site.Settings)
		}
	case r.args.Bastion == nil:
		r.site.Field.Warnf("Rancher has no public name and there is no bastion; "+
			"run Pulumi where %s resolves and is reachable, from within adminCidrs", r.host)
	default:
		site.WarnUnlessTunnelled(r.site.Field, r.site.Settings)
	}
}

func (r *ownRancher) letsEncrypt() *LetsEncrypt {
	if r.args.TLS == nil {
		return nil
	}
	return r.args.TLS.LetsEncrypt
}

func (r *ownRancher) declare() {
	connection := r.hub.Connection
	document := r.site.Policy.Hub(r.servers.Launch.SecretName())
	if r.letsEncrypt() != nil {
		r.challengeZone = component.Await(r.site.Builder, r.args.HostedZones.Public().ToStringOutput(), component.Unknown)
		document = append(document, r.site.Policy.DNSChallenge(r.challengeZone, r.host)...)
	}
	r.servers.DeclarePersistentResources(pulumi.String(document.JSON()), r.args.HostedZones, connection.BastionGroup)
	r.hub.Servers = machinesOf(r.site, r.servers)
	r.hub.Role = iamRoleOf(r.servers.Launch)
	r.servers.Launch.DependOn(r.hub.bucketReady...)
	r.servers.Launch.DependOn(rke2.AllowBetweenNodes(r.site, r.servers.SecurityGroup)...)
	if r.args.LaunchRole {
		connection.Ready = append(connection.Ready,
			r.site.NewInlinePolicy("launch", "paddock-launch", r.servers.Launch.IAMRole.Name, pulumi.String(r.site.Policy.EnvironmentDriver().JSON())))
	}
	reachable := r.declareNLBs()

	r.hub.AdminPassword = newPassword(r.site, "admin-password")
	certificate := r.certificate()
	connection.CACerts = certificate.ca.ToStringOutput()
	running := r.servers.DeclareRollout(servers.BootSpec{Secret: r.declareRancherSecret(certificate), Config: r.bootConfig()})
	r.bootstrap(slices.Concat(running, reachable))
}

// declareNLBs declares Rancher's load balancers, and returns what Pulumi and the nodes need to reach Rancher.
func (r *ownRancher) declareNLBs() []pulumi.Resource {
	connection := r.hub.Connection
	listener, https := balancer.Listener{Number: rke2.HTTPSPort, Reason: "Rancher"}, network.TCP(rke2.HTTPSPort)
	// Rancher is this NLB's only listener, and so all that an endpoint can reach.
	spec := balancer.Spec{Subnets: r.servers.OneSubnetPerZone(), OpenToPrivateLink: r.args.PrivateLink != nil}
	internal := r.servers.DeclareNLB(spec, "rancher", listener, r.args.HostedZones)
	r.hub.LoadBalancers.Internal = internal.Outputs()
	// The hub's own agents dial Rancher's name as soon as they start, and a missing name is cached for 15 minutes.
	r.servers.Launch.DependOn(internal.Ready...)
	r.servers.Launch.DependOn(r.site.AllowFromGroup("servers", r.servers.SecurityGroup, internal.SecurityGroup, https,
		"agents on the hub reach Rancher")...)
	reachable := slices.Concat(
		r.site.AllowFromGroup("members", connection.Members, internal.SecurityGroup, https, "nodes register with Rancher"),
		r.site.AllowFromGroup("bastion", connection.BastionGroup, internal.SecurityGroup, https, "Rancher through the bastion"),
		r.site.AllowRancherClients(internal.SecurityGroup, rke2.HTTPSPort),
	)
	if len(r.publicSubnets) > 0 {
		public := r.servers.DeclareNLB(balancer.Spec{Subnets: r.publicSubnets}, "rancher", listener, r.args.HostedZones)
		r.hub.LoadBalancers.Public = public.Outputs()
		reachable = slices.Concat(reachable, public.Ready, r.site.AllowRancherClients(public.SecurityGroup, rke2.HTTPSPort))
	}
	// With Session Manager, Pulumi may run at an address that the public NLB does not allow.
	if bastion := r.args.Bastion; bastion != nil && (len(r.publicSubnets) == 0 || bastion.usesSSM) {
		reachable = append(reachable, bastion.Ready...)
	}
	return reachable
}

// newPassword generates a password with no special characters, since the provider pastes a password into JSON unescaped.
func newPassword(s *site.Site, name string, opts ...pulumi.ResourceOption) pulumi.StringOutput {
	return component.NewChild(s.Builder, random.NewRandomPassword, name,
		&random.RandomPasswordArgs{Length: pulumi.Int(32), Special: pulumi.Bool(false)}, opts...).Result
}

func (r *ownRancher) certificate() keyPair {
	if tls := r.args.TLS; tls != nil {
		return keyPair{tls.Certificate.Output(), tls.PrivateKey.Output(), pulumi.String(check.NormalizePEM(tls.CA))}
	}
	return r.hub.ca().issue(r.site, "rancher")
}

func (r *ownRancher) bootConfig() func(map[string]string) boot.Config {
	cidrs := r.args.cidrs()
	settings := boot.RKE2Settings(boot.RKE2Inputs{
		Region: r.site.Identity.Region, DNSSuffix: r.site.Identity.DNSSuffix, Bucket: r.site.Policy.Bucket,
		PodCIDR: cidrs.Pod, ServiceCIDR: cidrs.Service, Names: []string{r.host},
	})
	if r.args.isHardened() {
		settings = rke2.Merge(settings, boot.HardenedRKE2Settings())
	}
	config := r.servers.Launch.BootConfig(cidrs.Pod, cidrs.Service)
	config.Hub = &boot.HubConfig{
		RKE2Version: r.args.RKE2Version, RancherHost: r.host, RKE2Config: component.Must(json.Marshal(rke2.Merge(settings, r.args.RKE2Config))),
		Hardened: r.args.isHardened(),
	}
	return func(map[string]string) boot.Config { return config }
}

func (r *ownRancher) bootstrap(after []pulumi.Resource) {
	connection := r.hub.Connection
	provider := component.NewChild(r.site.Builder, rancher2.NewProvider, "bootstrap", &rancher2.ProviderArgs{
		ApiUrl: pulumi.String(connection.URL), CaCerts: connection.CACerts, Bootstrap: pulumi.Bool(true), Insecure: pulumi.Bool(false),
		// The servers are healthy by now. This covers the NLB's health checks, and a name that was cached as missing.
		Timeout: pulumi.String("20m"),
	}, pulumi.Version(connection.PluginVersion))
	generation := max(1, r.args.TokenGeneration)
	bootstrap := component.NewChild(r.site.Builder, rancher2.NewBootstrap, "bootstrap", &rancher2.BootstrapArgs{
		// With one password for both, a bootstrap that was cut short can log in again.
		InitialPassword: r.hub.AdminPassword,
		Password:        r.hub.AdminPassword,
		TokenTtl:        pulumi.Int(0),
		// The provider rotates on every run while this is true, and resets it in the state.
		TokenUpdate: pulumi.Bool(r.saved.TokenGeneration != nil && *r.saved.TokenGeneration != generation),
	}, pulumi.Provider(provider), component.DependsOn(after))
	connection.Token = bootstrap.Token
	connection.Ready = append(connection.Ready, bootstrap)
	state := rancherState{&generation, placement.Keys(r.publicSubnets), r.passedChecks(), r.namesRegions()}
	r.site.Builder.SaveState(r.site.Settings.Name, "rancher", component.JSONInput(state), r.site.Settings.Tags,
		pulumi.DependsOn([]pulumi.Resource{bootstrap}))
}
