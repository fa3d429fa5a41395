// Package hub builds the components that an environment has only one of: the bastion, Rancher and Vault, or in another VPC an
// endpoint for that Rancher.
//
// A hub or Vault server is a persistent identity: a network interface, a DNS name and a data volume. Its EC2 instance is replaced on
// every change, one server at a time. See docs/servers.md.
package hub

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/versions"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
)

// Hub is Rancher, with what all its clusters share: a security group that marks their nodes, and a bucket for backups.
type Hub struct {
	pulumi.ResourceState

	// Connection is the value to pass to a cluster.
	Connection *Connection
	// AdminPassword is the password of Rancher's admin user. It is empty for an existing Rancher.
	AdminPassword pulumi.StringOutput
	// Servers are the hub's servers, by name.
	Servers []Machine
	// Role is the servers' IAM role. It is nil for an existing Rancher.
	Role *IAMRole
	// LoadBalancers are Rancher's NLBs. The public one exists only with a public hosted zone.
	LoadBalancers network.LoadBalancers

	// ca declares the environment's CA when Rancher or Vault first needs it.
	ca          func() *certificateAuthority
	bucketReady []pulumi.Resource
	// children are collected only for the endpoint service.
	children component.Children
}

// NewHub installs Rancher on servers of its own, or connects to args.Existing.
func NewHub(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Hub, error) {
	hub, own := &Hub{}, *cmp.Or(args, &Args{})
	if own.PrivateLink != nil {
		opts = append(slices.Clip(opts), hub.children.Watch())
	}
	builder, err := component.Begin(ctx, "paddock:hub:Hub", name, hub, opts)
	if err != nil {
		return nil, err
	}
	own.Settings.Name = cmp.Or(own.Settings.Name, name)
	s, usable := site.Open(builder, own.Settings, own.Topology)
	hub.ca = sync.OnceValue(func() *certificateAuthority { return declareCA(s) })
	hub.Connection = &Connection{
		RancherVersion: strings.TrimPrefix(own.RancherVersion, "v"), Settings: own.Settings, HostedZones: own.HostedZones, BackupBucket: s.Policy.Bucket,
		Region: s.Identity.Region,
	}
	if builder.IsStandalone() {
		own.checkOtherComponents(builder.Field)
	}
	if own.LaunchRole {
		hub.Connection.LaunchRoleName = s.PhysicalName(naming.IAM, string(boot.Hub))
	}
	builder.Field.Add(own.Spec.Validate())
	if usable && own.HostedZones != nil {
		claimName(s)
		hub.plan(s, own)
	}
	return component.Finish(builder, hub)
}

// claimName keeps a second stack from taking the environment's name.
func claimName(s *site.Site) {
	type claim struct {
		Owner string `json:"owner"`
	}
	var own claim
	remedy := "choose another name, or destroy that one first"
	if s.Builder.IsStandalone() { // The earlier components have already pinned the name.
		remedy = "destroy what this stack has made and choose another name, or destroy that one first"
	}
	s.Builder.RefuseSecondInProgram(s.Settings.Name, "environment")
	s.Builder.ClaimName(s.Field.Root().Key("name"), s.Settings.Name, component.LoadState[claim](s.Builder, s.Settings.Name, "environment").Owner,
		remedy, func(owner string) { own.Owner = owner })
	s.Builder.OnDeclare(func() { s.Builder.SaveState(s.Settings.Name, "environment", component.JSONInput(own), s.Settings.Tags) })
}

func (h *Hub) plan(s *site.Site, args Args) {
	connection := h.Connection
	var compatible bool
	if connection.PluginVersion, compatible = args.plugin(); !compatible {
		s.Field.Key("rancherVersion").Warnf("is newer than any plugin that Paddock was checked against, and gets %s; "+
			"name the one for it in pluginVersion", connection.PluginVersion)
	}
	versions.WarnOfFaults(s.Field.Key("rancherVersion"), connection.RancherVersion)
	checkMirrorPasswords(s, args.Existing == nil)
	var declareRancher func()
	declareEndpointService, rancher := func() {}, pinvalue.NewRancher
	if args.Existing != nil {
		declareRancher = h.planExisting(s, args)
		rancher = connection.URL
		if len(s.Settings.RancherCIDRs) > 0 {
			s.Field.Root().Key("rancherCidrs").Warnf("has no effect on an existing Rancher; allow these CIDRs in its own firewall, and remove the key")
		}
	} else {
		own := h.planOwn(s, args)
		declareRancher, declareEndpointService = own.declare, own.declareEndpointService
		h.checkSecretFits(s, args)
	}
	declareSSO, declareManifests := h.planSSO(s, args), h.planManifests(s, args)
	pinKMSKey(s, "replace every node, and the data volumes with blank ones")
	s.Builder.Immutable(s.Field.Key("existing"), "rancher", rancher, "leave the clusters behind in the other Rancher")

	s.Builder.OnDeclareWithOutputs(func() pulumi.Map {
		if args.Bastion != nil {
			connection.BastionGroup = args.Bastion.SecurityGroup
		}
		connection.Members, h.bucketReady = declareMembers(s), declareBackupBucket(s)
		connection.Ready = slices.Clone(h.bucketReady)
		declareRancher()
		connection.Provider = site.RancherProvider(s.Builder, connection.URL, connection.PluginVersion, connection.CACerts, connection.Token)
		declareRegistrySecrets(s, connection)
		declareSSO()
		declareManifests()
		declareEndpointService()
		return pulumi.Map{"url": pulumi.String(connection.URL)}
	})
}
