// Package site joins a component under construction to its environment: the shared settings, the account, and the
// names, security groups and IAM roles that follow from them.
package site

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/render/policy"
	"github.com/paddock/paddock/internal/resources/placement"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/settings"
	"github.com/paddock/paddock/tagging"
)

// Site is a component's view of its environment.
type Site struct {
	Builder *component.Builder
	// Field is the builder's: where the component's Spec stands in the configuration.
	Field    check.Field
	Topology *network.Topology

	// Settings are normalized, with the values of their Inputs in the plain fields. Their Tags include the environment's own.
	Settings settings.Shared
	Identity account.Identity
	Params   params.Layout
	Policy   policy.Scope
	// KMSKeyReady and BoundaryReady are the resources that the KMS key and the permissions boundary come from.
	KMSKeyReady, BoundaryReady []pulumi.Resource
	// AlarmTopic is the ARN of the SNS topic for alarms. Its Value is empty without alerts.
	AlarmTopic component.Resolved

	canReachAWS bool
}

type templateKey struct{}

// Open checks the settings and the topology. It reports whether lookups in AWS work.
func Open(builder *component.Builder, shared settings.Shared, topology *network.Topology) (*Site, bool) {
	// All components of a run have the same settings, so those are checked once.
	template, first := component.PerRun[Site](builder, templateKey{})
	if first {
		template.loadSettings(builder, shared)
	}
	site := *template
	site.Builder, site.Field, site.Topology = builder, builder.Field, topology
	if builder.IsStandalone() {
		builder.ImmutableIdentity(site.Settings.Name, site.Settings.Domain)
		if !site.Field.Key("topology").Add(topology.Validate()) || site.canReachAWS && !site.checkRegion() {
			site.Topology = &network.Topology{}
		}
	}
	return &site, site.canReachAWS
}

// checkRegion refuses a network in another region than the component's provider.
func (s *Site) checkRegion() bool {
	for _, zone := range placement.Zones(s.Topology.Subnets) {
		if !strings.HasPrefix(zone, s.Identity.Region) {
			s.Field.Key("topology").Refusef("has a subnet in %s, and this component's provider is for %s; give it the network's provider with pulumi.Providers", zone, s.Identity.Region)
			return false
		}
	}
	return true
}

// CheckRegionOf refuses a hub in another region than the component's provider. An empty region is not checked.
func (s *Site) CheckRegionOf(field check.Field, region string) {
	if region != "" && region != s.Identity.Region {
		field.Refusef("is in %s, and this component's provider is for %s, where the hub's security groups and bucket cannot be used; "+
			"give it a provider for %s with pulumi.Providers, or the Connection of a hub.NewEndpoint in its own VPC",
			region, s.Identity.Region, region)
	}
}

// NormalizeSettings returns the settings in the one form that all ways of writing them share: the domain in lower
// case, lists sorted and without repeats, and SSH keys without comments.
func NormalizeSettings(shared settings.Shared) settings.Shared {
	shared.Domain = check.NormalizeDomain(shared.Domain)
	shared.AdminCIDRs = check.SortedSet(shared.AdminCIDRs)
	shared.RancherCIDRs = check.SortedSet(shared.RancherCIDRs)
	shared.SSHKeys = check.NormalizeSSHKeys(shared.SSHKeys)
	shared.Proxy.NoProxy = check.SortedSet(shared.Proxy.NoProxy)
	return shared
}

func (s *Site) loadSettings(builder *component.Builder, shared settings.Shared) {
	root := builder.Field.Root()
	root.Add(shared.Validate())
	root.EnvironmentName(shared.Name)
	s.Identity, s.canReachAWS = builder.Account.Identity(root)
	s.Settings = NormalizeSettings(shared)
	s.resolveInputs(builder)
	s.resolveAlarmTopic(builder)
	s.Settings.Tags = shared.Tags.With(tagging.Environment(shared.Name))
	s.Params = params.Layout(shared.Name)
	s.Policy = policy.Scope{
		Partition: s.Identity.Partition, Region: s.Identity.Region, Account: s.Identity.ID, Environment: s.Settings.Name,
		Bucket: naming.Physical(naming.Label, s.Identity.Scope(), s.Settings.Name, "backups"), KMSKey: s.Settings.KMSKeyARN,
	}
	if !s.canReachAWS {
		return
	}
	s.Identity.CheckARN(root.Key("iam", "permissionsBoundary"), shared.IAM.PermissionsBoundary)
	s.Identity.CheckARN(root.Key("kmsKeyArn"), shared.KMSKeyARN)
	if s.Settings.KMSKeyARN == "" {
		s.Policy.DefaultEBSKeys = s.defaultEBSKeys(builder)
	}
	s.warnOfUnreachableAddresses(root)
	s.warnOfClients(root)
}

// WarnOfFirstRestore warns of a restore key in a stack that has never run. It cannot refuse, since every offline plan looks like that.
func (s *Site) WarnOfFirstRestore(restore string, hasRun bool) {
	if restore != "" && !hasRun {
		s.Field.Key("restore").Warnf("would make a first run fail, which has no snapshot to go back to; remove it unless this part is up already")
	}
}

// HasSubnets reports whether the network's plan gave subnets. If not, it has recorded why.
func (s *Site) HasSubnets() bool { return len(s.Topology.Subnets) > 0 }

// SubnetID returns the id of a subnet that planning chose. Planning may have come before the subnet was declared.
func (s *Site) SubnetID(key string) pulumi.StringInput {
	subnet, _ := placement.Find(s.Topology, key)
	return subnet.ID
}

// PhysicalName returns the name in AWS or Rancher of one of the environment's things. It differs between regions, since IAM
// and an existing Rancher span them.
func (s *Site) PhysicalName(limit int, parts ...string) string {
	return naming.Physical(limit, s.Identity.Region, append([]string{s.Settings.Name}, parts...)...)
}

// HostName returns a DNS name in the environment's domain.
func (s *Site) HostName(name string) string { return name + "." + s.Settings.Domain }
