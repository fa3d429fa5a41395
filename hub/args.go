package hub

import (
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/settings"
)

// Args are the arguments of [NewHub].
type Args struct {
	Spec
	// Settings are the environment's settings. Name defaults to the component's name.
	Settings settings.Shared
	// Topology is the network.
	Topology *network.Topology
	// HostedZones hold the DNS records. They come from network.NewDNS.
	HostedZones *network.HostedZones
	// Bastion is optional.
	Bastion *Bastion
	// LoginGroups may log in through Spec.SSO, as its UserGroups may. Pass what each cluster.Spec's Groups returns.
	LoginGroups []string
}

// BastionArgs are the arguments of [NewBastion].
type BastionArgs struct {
	BastionSpec
	// Settings are the environment's settings. Name defaults to the component's name.
	Settings settings.Shared
	// Topology must have a public subnet, unless Settings.Access names Session Manager.
	Topology *network.Topology
}

// VaultArgs are the arguments of [NewVault].
type VaultArgs struct {
	VaultSpec
	// Hub provides the settings, the hosted zones, the CA and the backup bucket.
	Hub *Hub
	// Topology is the network.
	Topology *network.Topology
}

// Validate checks all that needs no lookup. Its error is a validation.Errors.
func (a Args) Validate() error {
	return check.Run(func(root check.Field) {
		root.Add(a.Spec.Validate())
		root.Add(a.Settings.Validate())
		root.Key("topology").Add(a.Topology.Validate())
		a.checkOtherComponents(root)
	})
}

// checkOtherComponents checks that the hosted zones and the bastion belong to this environment.
func (a Args) checkOtherComponents(root check.Field) {
	domain := check.NormalizeDomain(a.Settings.Domain)
	checkHostedZones(root, a.HostedZones, domain)
	switch bastion := a.Bastion; {
	case bastion == nil:
	case bastion.SecurityGroup == nil:
		root.Key("bastion").Refusef("has no security group; pass the result of hub.NewBastion, or nil")
	case a.Settings.Name != "" && bastion.environment != a.Settings.Name || bastion.domain != domain:
		root.Key("bastion").Refuse("belongs to the environment "+bastion.environment+" of "+bastion.domain+
			", where `paddock exec` would not look for it", sameSettings)
	}
}

const sameSettings = "give all components of an environment the same Settings, with a Name"

func checkHostedZones(root check.Field, zones *network.HostedZones, domain string) {
	switch domain = check.NormalizeDomain(domain); {
	case zones == nil || !check.IsSet(zones.PrivateID):
		root.Key("hostedZones").Refusef("is required; pass the HostedZones of network.NewDNS")
	case zones.Domain != "" && check.NormalizeDomain(zones.Domain) != domain:
		root.Key("hostedZones").Refuse("are for "+zones.Domain+", and the environment is for "+domain, sameSettings)
	default:
		root.Key("hostedZones").PlainOrInput("publicId", zones.PublicID, zones.PublicIDInput)
	}
}

// Validate checks all that needs no lookup. Its error is a validation.Errors.
func (a BastionArgs) Validate() error {
	return check.Run(func(root check.Field) {
		root.Add(a.BastionSpec.Validate())
		root.Add(a.Settings.Validate())
		root.Key("topology").Add(a.Topology.Validate())
		a.checkEnabled(root)
	})
}

func (a BastionArgs) checkEnabled(root check.Field) {
	if a.Enabled != nil && !*a.Enabled {
		root.Key("enabled").Refusef("is false, and NewBastion always creates one; leave the call out, and give the hub a nil Bastion")
	}
}

// Validate checks all that needs no lookup. Its error is a validation.Errors.
func (a VaultArgs) Validate() error {
	return check.Run(func(root check.Field) {
		root.Add(a.VaultSpec.Validate())
		root.Key("topology").Add(a.Topology.Validate())
		a.checkHub(root)
	})
}

func (a VaultArgs) checkHub(root check.Field) bool {
	given := a.Hub != nil && a.Hub.ca != nil
	if !given {
		root.Key("hub").Refusef("is required; pass the result of hub.NewHub")
	}
	return given
}
