package hub

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/settings"
)

// Connection is all that a cluster needs from its environment. The environment may be in this program or in another stack, and its
// Rancher may be Paddock's or an existing one. Get a Connection from [NewHub], [NewEndpoint] or environment.ReadRef.
type Connection struct {
	// URL is Rancher's address.
	URL string
	// CACerts is the CA that signed Rancher's certificate. It is empty for a publicly trusted certificate.
	CACerts pulumi.StringOutput
	// Token is a secret API token.
	Token pulumi.StringOutput
	// Provider is the rancher2 provider that uses those three. Other rancher2 resources can use it too.
	Provider pulumi.ProviderResource
	// RancherVersion and PluginVersion are those of Rancher and of that provider.
	RancherVersion, PluginVersion string
	// Members is the security group that every node joins. Rancher and Vault allow traffic from it.
	Members *network.SecurityGroup
	// Ready is what must exist for Rancher to create or delete a cluster.
	Ready []pulumi.Resource

	// Region is the environment's region. A cluster's provider must use the same one.
	Region string
	// Settings are the environment's settings.
	Settings settings.Shared
	// InAnotherStack is set by environment.ReadRef. The settings can then change without an edit of the cluster's own stack.
	InAnotherStack bool
	// HostedZones hold the clusters' DNS records.
	HostedZones *network.HostedZones
	// BastionGroup is the bastion's security group, or nil.
	BastionGroup *network.SecurityGroup
	// BackupBucket is the name of the bucket for snapshots.
	BackupBucket string
	// LaunchRoleName is the name of the hub's IAM role, if that role may launch nodes.
	LaunchRoleName string
	// LoginGroups are the principal IDs of the groups that may log in through the hub's sign-on. It is empty without one.
	LoginGroups []string
	// SignOn is the hub's sign-on, if this stack declares one. Rancher deletes its groups' bindings with it, so they depend on it.
	SignOn []pulumi.Resource

	// EndpointService is nil unless the hub has Spec.PrivateLink. [NewEndpoint] connects another VPC to it.
	EndpointService *EndpointService
	// ViaEndpoint is set by [NewEndpoint]. The region, settings, hosted zones, members and bucket are then not the hub's.
	ViaEndpoint bool
	// HubMirror is set with ViaEndpoint. It is the hub's mirrors.downloads, for what Rancher itself downloads for a cluster.
	HubMirror string
}

// VaultConnection is what a cluster needs to know of Vault.
type VaultConnection struct {
	// Address is Vault's URL.
	Address string
	// SecurityGroups and CIDRs are the sources from which Vault calls a cluster's API to verify a login. The map's keys appear in the
	// URNs of the ingress rules that allow them.
	SecurityGroups map[string]*network.SecurityGroup
	CIDRs          []string
}
