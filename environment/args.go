package environment

import (
	"cmp"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/paddock/paddock/cluster"
	"github.com/paddock/paddock/hub"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/resources/rke2"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/settings"
)

// Args configure an environment. They are the object paddock:environment of a stack file.
type Args struct {
	settings.Shared
	// From names another stack, as org/project/stack, whose hub this stack's clusters join. They run in the hub's VPC, or with the key
	// network in a VPC of their own, in any account and region that the hub's privateLink names.
	From string `json:"from,omitempty"`
	// DNS names existing Route 53 hosted zones.
	DNS network.DNSSpec `json:"dns,omitzero"`
	// Network configures the VPC. Beside from, even {} gives the stack a VPC of its own, and the key cannot be added or removed later.
	Network network.Spec `json:"network,omitzero"`
	// OwnNetwork stands for `network: {}` beside From. A Network that is not zero implies it.
	OwnNetwork bool `json:"-"`
	// Bastion configures the SSH jump host.
	Bastion hub.BastionSpec `json:"bastion,omitzero"`
	// Hub configures Rancher and the servers that it runs on.
	Hub hub.Spec `json:"hub,omitzero"`
	// Vault adds three Vault servers, or names an existing Vault.
	Vault *hub.VaultSpec `json:"vault,omitempty"`
	// Clusters are the RKE2 clusters, by name. The limit is 500.
	Clusters map[string]cluster.Spec `json:"clusters,omitempty"`
}

const maxClusters = 500

// Validate checks all that needs no lookup. Its error is a validation.Errors.
func (a *Args) Validate() error {
	a = cmp.Or(a, &Args{})
	return check.Run(func(root check.Field) {
		names := a.checkComposition(root)
		if a.isLinked() {
			a.checkLinkedAlone(root)
		}
		if a.From != "" {
			for _, name := range names {
				root.Key("clusters", name).Add(a.Clusters[name].Validate())
			}
			return
		}
		root.Add(a.Shared.Validate())
		root.Key("dns").Add(a.DNS.Validate())
		root.Key("bastion").Add(a.Bastion.Validate())
		root.Key("hub").Add(a.Hub.Validate())
		if a.Vault != nil {
			root.Key("vault").Add(a.Vault.Validate())
		}
		clusterArgs := a.staticClusterArgs(root.Key("network").Add(a.Network.Validate()))
		if a.Hub.Existing == nil {
			rke2.NewCIDRs(a.Hub.PodCIDR, a.Hub.ServiceCIDR).CheckNoOverlap(root.Key("hub"), "the VPC's CIDR", clusterArgs.Topology.CIDRs)
		}
		for _, name := range names {
			clusterArgs.Name, clusterArgs.Spec = name, a.Clusters[name]
			root.Key("clusters", name).Add(clusterArgs.Validate())
		}
	})
}

// staticClusterArgs returns the network and the connections that the clusters will get, as far as the config alone tells.
func (a *Args) staticClusterArgs(networkIsValid bool) cluster.Args {
	clusterArgs := cluster.Args{Topology: &network.Topology{}, Connection: &hub.Connection{
		RancherVersion: strings.TrimPrefix(a.Hub.RancherVersion, "v"), Settings: a.Shared,
		HostedZones: &network.HostedZones{PublicID: a.DNS.PublicZoneID, PublicIDInput: a.DNS.PublicZoneIDInput},
	}}
	if a.Network.Existing == nil && networkIsValid {
		clusterArgs.Topology.CIDRs = []string{cmp.Or(a.Network.CIDR, network.DefaultCIDR)}
	}
	if a.Hub.Existing == nil {
		clusterArgs.Connection.LaunchRoleName = "the hub's"
	}
	if a.Vault != nil {
		clusterArgs.VaultConnection = &hub.VaultConnection{CIDRs: cmp.Or(a.Vault.Existing, &hub.ExistingVault{}).CIDRs}
	}
	return clusterArgs
}

// checkComposition runs the checks that span components, and returns the valid cluster names, sorted.
func (a *Args) checkComposition(root check.Field) []string {
	if a.From != "" {
		checkStackName(root.Key("from"), a.From)
		root.Key("hardening").Add(a.Hardening.Validate())
		root.Key("alerts").Add(a.Alerts.Validate())
		a.checkKeysBesideFrom(root)
	} else {
		a.checkNoShadowedHosts(root)
	}
	if enabled := a.Bastion.Enabled; a.From == "" && a.Access.UsesSSM() && enabled != nil && !*enabled {
		root.Key("bastion", "enabled").Refusef("is false, and with access.via set to ssm every session leads to the bastion; remove one of the two keys")
	}
	if !root.Key("clusters").AtMost(len(a.Clusters), maxClusters, "clusters") {
		return nil
	}
	var names []string
	for name := range a.Clusters {
		if root.Key("clusters", name).DNSLabel(name, naming.Label) {
			names = append(names, name)
		} else {
			root.Key("clusters", name).Add(a.Clusters[name].Validate())
		}
	}
	slices.Sort(names)
	return names
}

// givenKeys says which keys of a struct are set, the exceptions aside.
func givenKeys(args reflect.Value, exceptions ...string) map[string]bool {
	given := map[string]bool{}
	for _, field := range reflect.VisibleFields(args.Type()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && !slices.Contains(exceptions, key) {
			given[key] = !args.FieldByIndex(field.Index).IsZero()
		}
	}
	return given
}

// checkNoShadowedHosts refuses external services whose names are in the environment's domain. Inside the VPC, the private hosted
// zone answers for that whole domain, and it has only Paddock's DNS records.
func (a *Args) checkNoShadowedHosts(root check.Field) {
	if a.DNS.PrivateZoneID != "" || a.DNS.PrivateZoneIDInput != nil {
		return
	}
	checkURL := func(field check.Field, address string) {
		parsed, err := url.Parse(address)
		if err != nil || a.Domain == "" {
			return
		}
		if host := check.NormalizeDomain(parsed.Hostname()); check.IsWithinDomain(host, check.NormalizeDomain(a.Domain)) {
			field.Refusef("%s is in the environment's domain, whose new private hosted zone would hide it from the instances; "+
				"choose another domain, or set dns.privateZoneId to a zone that has the name", host)
		}
	}
	checkURL(root.Key("proxy", "url"), a.Proxy.URL)
	checkURL(root.Key("mirrors", "downloads"), a.Mirrors.Downloads)
	for name, registry := range a.Mirrors.Registries {
		for i, endpoint := range registry.Endpoints {
			checkURL(root.Key("mirrors", "registries", name, "endpoints").Index(i), endpoint)
		}
	}
	if a.Hub.Existing != nil {
		checkURL(root.Key("hub", "existing", "url"), a.Hub.Existing.URL)
	}
	if a.Hub.SSO != nil {
		checkURL(root.Key("hub", "sso", "oidc", "issuer"), a.Hub.SSO.OIDC.Issuer)
	}
	if a.Vault != nil && a.Vault.Existing != nil {
		checkURL(root.Key("vault", "existing", "address"), a.Vault.Existing.Address)
	}
}
