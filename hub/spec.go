package hub

import (
	"regexp"
	"strings"

	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/versions"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/render/manifest"
	"github.com/paddock/paddock/internal/resources/placement"
	"github.com/paddock/paddock/internal/resources/rke2"
	"github.com/paddock/paddock/internal/resources/servers"
	"github.com/paddock/paddock/settings"
)

// Spec configures Rancher: on servers that Paddock creates, or an existing one.
type Spec struct {
	// RancherVersion is an exact version, such as 2.13.3. Upgrade one minor version at a time. Paddock installs only patch releases that
	// have a public Helm chart, unless mirrors.downloads serves the chart.
	RancherVersion string `json:"rancherVersion" jsonschema:"required"`
	// RKE2Version is the hub's exact RKE2 version, such as v1.34.10+rke2r1. It is required unless you use an existing Rancher.
	RKE2Version string `json:"rke2Version,omitempty"`
	// Zones lists one or three Availability Zones, one for each server. A hub can grow from one server to three. Default: three servers,
	// spread over the network's zones.
	Zones []string `json:"zones,omitempty"`
	// SubnetIDs choose private subnets instead of Availability Zones.
	SubnetIDs []string `json:"subnetIds,omitempty"`
	// InstanceType is the servers' EC2 instance type. Default: t3.xlarge.
	InstanceType string `json:"instanceType,omitempty"`
	// Image chooses the servers' AMI.
	Image settings.Image `json:"image,omitzero"`
	// PodCIDR is the CIDR of the hub's pods. It cannot change later. Default: 10.42.0.0/16.
	PodCIDR string `json:"podCidr,omitempty"`
	// ServiceCIDR is the CIDR of the hub's services. It cannot change later. Default: 10.43.0.0/16.
	ServiceCIDR string `json:"serviceCidr,omitempty"`
	// TLS says where Rancher's certificate comes from. Default: the environment's own CA.
	TLS *TLS `json:"tls,omitempty"`
	// Hardening "cis" sets RKE2's CIS profile, an audit policy and restricted pod security. It cannot change later. Default: the environment's.
	Hardening settings.Hardening `json:"hardening,omitempty" jsonschema:"enum=cis,enum=none"`
	// RKE2Config holds more RKE2 settings, up to 2 KB, and no secret. A list adds to Paddock's.
	RKE2Config map[string]any `json:"rke2Config,omitempty"`
	// ChartValues are more values for Rancher's Helm chart.
	ChartValues map[string]any `json:"chartValues,omitempty"`
	// Manifests are Kubernetes manifests, as YAML strings, that Fleet applies to the hub. Changing them replaces no server, and an
	// object that is removed from them is deleted.
	Manifests []string `json:"manifests,omitempty"`
	// SSO lets groups log in to Rancher through an identity provider. Removing it deletes that provider's users from Rancher.
	SSO *SSO `json:"sso,omitempty"`
	// PrivateLink lets stacks with both from and network run clusters in other VPCs, accounts and regions. It puts a VPC endpoint service
	// in front of Rancher. Destroy those stacks before you remove it.
	PrivateLink *PrivateLink `json:"privateLink,omitempty"`
	// LaunchRole lets the hub's IAM role launch nodes, for clusters in other stacks that set credential.hubRole. Such a cluster in this
	// stack turns it on automatically.
	LaunchRole bool `json:"launchRole,omitempty"`
	// TokenGeneration replaces Pulumi's Rancher token, and revokes the old one, whenever it changes.
	TokenGeneration int `json:"tokenGeneration,omitempty"`
	// Restore names a snapshot under hub/ in the backup bucket, which is restored once. To restore it again, append #2, #3 and so on.
	Restore string `json:"restore,omitempty"`
	// PluginVersion is the version of Pulumi's rancher2 plugin. Default: the one that suits RancherVersion.
	PluginVersion string `json:"pluginVersion,omitempty"`
	// Existing uses an existing Rancher instead of creating servers.
	Existing *ExistingRancher `json:"existing,omitempty"`
}

// ExistingRancher is a Rancher that somebody else runs.
type ExistingRancher struct {
	// URL is Rancher's address, such as https://rancher.example.com.
	URL string `json:"url" jsonschema:"required"`
	// Token is an API token without a scope, as token-xxxxx:secret.
	Token settings.Secret `json:"token" jsonschema:"required"`
	// CACerts is the PEM certificate of the CA that signed Rancher's certificate. Set it if the system does not trust that CA.
	CACerts string `json:"caCerts,omitempty"`
	// SecurityGroupIDs are Rancher's security groups in this VPC. Each gets an ingress rule that allows the nodes on port 443.
	SecurityGroupIDs []string `json:"securityGroupIds,omitempty"`
}

const (
	maxRKE2ConfigBytes        = 2 << 10
	maxChartValuesBytes       = 16 << 10
	maxExistingSecurityGroups = 10
)

var tokenPattern = regexp.MustCompile(`^[a-z0-9/.-]+:[A-Za-z0-9]+$`)

// Validate checks all that needs no lookup. Its error is a validation.Errors.
func (s Spec) Validate() error {
	return check.Run(func(root check.Field) {
		s.checkRancherVersion(root)
		root.Key("hardening").Add(s.Hardening.Validate())
		if s.Existing != nil {
			s.checkExisting(root)
		} else {
			s.checkOwn(root)
		}
	})
}

func (s Spec) checkRancherVersion(root check.Field) {
	field := root.Key("rancherVersion")
	if s.PluginVersion != "" {
		versions.Plugin.Check(root.Key("pluginVersion"), s.PluginVersion)
	}
	switch version, ok := versions.Rancher.Check(field, s.RancherVersion); {
	case !ok:
	case version.Major() != 2:
		field.Refusef("%s is not a version of Rancher 2; write it like %s", s.RancherVersion, versions.Rancher.Example())
	case version.Minor() < versions.OldestRancher() && s.Existing == nil:
		field.Refusef("Paddock installs Rancher 2.%d or later, not %s; choose a newer one", versions.OldestRancher(), s.RancherVersion)
	case version.Minor() < versions.OldestRancher() && s.PluginVersion == "":
		field.Refusef("Paddock knows no plugin for Rancher %s; upgrade Rancher to 2.%d, or name one in pluginVersion", s.RancherVersion,
			versions.OldestRancher())
	}
}

// plugin returns the version of the rancher2 plugin, and whether it is known to suit Rancher's.
func (s Spec) plugin() (string, bool) {
	if s.PluginVersion != "" {
		return strings.TrimPrefix(s.PluginVersion, "v"), true
	}
	version, _ := versions.Rancher.Parse(s.RancherVersion)
	return versions.PluginFor(version)
}

func (s Spec) checkOwn(root check.Field) {
	versions.RKE2.Check(root.Key("rke2Version"), s.RKE2Version)
	versions.CheckKubernetes(root.Key("rke2Version"), s.RancherVersion, s.RKE2Version)
	s.serversSpec().Validate(root, 1, servers.QuorumSize)
	s.rke2Cluster().CheckCIDRs(root)
	if s.TLS != nil {
		s.TLS.check(root.Key("tls"))
	}
	root.Key("tokenGeneration").NotNegative(s.TokenGeneration)
	s.SSO.check(root.Key("sso"))
	s.checkManifests(root)
	s.PrivateLink.check(root.Key("privateLink"))

	if check.JSONSize(root.Key("rke2Config"), s.RKE2Config, maxRKE2ConfigBytes) {
		rke2.CheckConfig(root.Key("rke2Config"), s.RKE2Config, reservedSettings)
		s.cidrs().CheckCompatible(root.Key("rke2Config"), s.RKE2Config, "canal")
		s.rke2Cluster().Check(root)
	}
	if check.JSONSize(root.Key("chartValues"), s.ChartValues, maxChartValuesBytes) {
		for _, key := range manifest.RancherChart.OwnedKeys(s.ChartValues) {
			root.Key("chartValues", key).Refuse(manifest.RancherChart.WhyOwned(key))
		}
	}
}

func (s Spec) checkExisting(root check.Field) {
	given := s.serversSpec().KeysSet()
	for key, isGiven := range map[string]bool{
		"podCidr": s.PodCIDR != "", "serviceCidr": s.ServiceCIDR != "", "tls": s.TLS != nil, "rke2Config": len(s.RKE2Config) > 0,
		"chartValues": len(s.ChartValues) > 0, "launchRole": s.LaunchRole, "tokenGeneration": s.TokenGeneration != 0,
		"hardening": s.isHardened(), "sso": s.SSO != nil, "manifests": len(s.Manifests) > 0, "privateLink": s.PrivateLink != nil,
	} {
		given[key] = isGiven
	}
	root.RefuseUnused("is for servers that Paddock creates, and existing names an existing Rancher", given)

	field := root.Key("existing")
	if field.Key("url").Required(s.Existing.URL, "https://rancher.example.com") {
		field.Key("url").URL(s.Existing.URL, "https")
	}
	if token, known := s.Existing.Token.Reveal(); s.Existing.Token.IsZero() {
		field.Key("token").Refusef("is required; set it with: pulumi config set --secret --path paddock:environment.hub.existing.token")
	} else if known && !tokenPattern.MatchString(strings.TrimSpace(token)) {
		field.Key("token").Refusef("is not a Rancher API token; give the bearer token, which looks like token-xxxxx:secret")
	}
	if s.Existing.CACerts != "" {
		field.Key("caCerts").Certificates(s.Existing.CACerts)
	}
	field.Key("securityGroupIds").IDs(s.Existing.SecurityGroupIDs, "sg", maxExistingSecurityGroups)
}

func (s Spec) cidrs() rke2.CIDRs { return rke2.NewCIDRs(s.PodCIDR, s.ServiceCIDR) }

func (s Spec) serversSpec() servers.Spec {
	return servers.Spec{
		Role: boot.Hub, Placement: placement.Request{Zones: s.Zones, SubnetIDs: s.SubnetIDs},
		InstanceType: s.InstanceType, Image: s.Image, Restore: s.Restore,
		DefaultInstanceType: "t3.xlarge", Requirements: account.InstanceRequirements{Purpose: "RKE2 with Rancher", CPUs: 2, MemoryMiB: 3750},
		RootVolumeGiB: 30, DataVolumeGiB: 60,
		// Rancher's node driver and cert-manager use the role from pods.
		IMDSHopLimit: 2,
	}
}
