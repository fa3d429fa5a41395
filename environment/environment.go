// Package environment composes a network, a bastion, a hub, Vault and clusters from one configuration.
//
// [Program] is a whole Pulumi program: [Load], [New] and [Environment.Export]. New plans every component before it declares any
// resource, so a mistake anywhere changes nothing.
package environment

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/cluster"
	"github.com/paddock/paddock/hub"
	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/network"
)

// Environment is a network with one hub and its clusters, or clusters that join such an environment in another stack.
type Environment struct {
	pulumi.ResourceState

	// Topology is the network.
	Topology *network.Topology
	// Connection is the connection to Rancher.
	Connection *hub.Connection
	// VaultConnection is nil without Vault.
	VaultConnection *hub.VaultConnection
	// Clusters are this stack's clusters, by name.
	Clusters map[string]*cluster.Rke2Cluster

	// Network, Bastion, Hub and Vault are nil where the environment has none, or has them in another stack.
	Network *network.Network
	Bastion *hub.Bastion
	Hub     *hub.Hub
	Vault   *hub.Vault
	// Endpoint is nil unless the clusters reach another stack's hub by PrivateLink.
	Endpoint *hub.Endpoint

	outputs pulumi.Map
}

// New builds an environment. The name is the component's, and the environment's too unless args.Name gives another.
// Invalid args, and conflicts with what is in the AWS account, are returned as a validation.Errors.
//
// The name is part of every URN, so changing it replaces everything unless you add an alias. To take over a stack of [Program], pass
// "env".
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Environment, error) {
	return construct(ctx, name, args, nil, false, opts)
}

// construct plans even if there are earlier errors, so that all are reported together. It then declares nothing.
func construct(ctx *pulumi.Context, name string, args *Args, earlier error, isWholeProgram bool, opts []pulumi.ResourceOption) (*Environment, error) {
	env := &Environment{Clusters: map[string]*cluster.Rke2Cluster{}}
	var children component.Children
	own := *cmp.Or(args, &Args{})
	if own.Protect || own.From != "" { // The other stack may set protect.
		opts = append(slices.Clip(opts), children.Watch())
	}
	builder, err := component.Begin(ctx, "paddock:environment:Environment", name, env, opts)
	if err != nil {
		return nil, err
	}
	builder.Field.Add(earlier)
	clusters := own.checkComposition(builder.Field)
	switch {
	case own.From == "":
		own.Name = cmp.Or(own.Name, name)
		err = env.planSharedComponents(builder, own)
	case own.isLinked():
		err = env.link(builder, own)
	default:
		err = env.join(builder, own.From)
	}
	if err != nil {
		return nil, err
	}
	if own.From != "" && env.Connection != nil && own.Alerts.Validate() == nil {
		env.Connection.Settings.Alerts = own.Alerts
	}
	for _, name := range clusters {
		spec := own.Clusters[name]
		if own.From != "" && own.Hardening.Validate() == nil { // This stack's default comes before that of the hub's stack.
			spec.Hardening = cmp.Or(spec.Hardening, own.Hardening)
		}
		if err := env.planCluster(builder, name, spec); err != nil {
			return nil, err
		}
	}
	env.watchRemovals(builder, own, isWholeProgram)
	builder.OnDeclareWithOutputs(func() pulumi.Map {
		declareDestroyGuard(builder, &children, env.Connection.Settings.Protect)
		env.outputs = env.collectOutputs(builder)
		return env.outputs
	})
	return component.Finish(builder, env)
}

func (e *Environment) planSharedComponents(builder *component.Builder, args Args) error {
	builder.ImmutableIdentity(args.Name, args.Domain)
	zones, err := e.planNetwork(builder, args)
	if err != nil {
		return err
	}
	if wantsBastion(args, e.Topology) {
		e.Bastion, err = hub.NewBastion(builder.NestedContext(builder.Field.Key("bastion")), builder.ChildName("bastion"),
			&hub.BastionArgs{BastionSpec: args.Bastion, Settings: args.Shared, Topology: e.Topology}, builder.Parent())
		if err != nil {
			return err
		}
	} else {
		builder.Field.Key("bastion").Add(args.Bastion.Validate())
	}
	var groups []string
	for _, spec := range args.Clusters {
		groups = append(groups, spec.Groups()...)
		args.Hub.LaunchRole = args.Hub.LaunchRole || spec.Credential.HubRole && args.Hub.Existing == nil
	}
	e.Hub, err = hub.NewHub(builder.NestedContext(builder.Field.Key("hub")), builder.ChildName("hub"),
		&hub.Args{Spec: args.Hub, Settings: args.Shared, Topology: e.Topology, HostedZones: zones, Bastion: e.Bastion, LoginGroups: groups}, builder.Parent())
	if err != nil {
		return err
	}
	e.Connection = e.Hub.Connection
	if args.Vault != nil {
		e.Vault, err = hub.NewVault(builder.NestedContext(builder.Field.Key("vault")), builder.ChildName("vault"),
			&hub.VaultArgs{VaultSpec: *args.Vault, Hub: e.Hub, Topology: e.Topology}, builder.Parent())
		if err != nil {
			return err
		}
		e.VaultConnection = e.Vault.Connection
	}
	return nil
}

func (e *Environment) planNetwork(builder *component.Builder, args Args) (*network.HostedZones, error) {
	newNetwork, kind := network.NewNetwork, pinvalue.NewVPC
	if args.Network.Existing != nil {
		newNetwork, kind = network.Lookup, pinvalue.ExistingVPC
	}
	pinNetworkKind(builder, builder.Field.Key("network", "existing"), kind)
	vpc, err := newNetwork(builder.NestedContext(builder.Field.Key("network")), builder.ChildName("network"),
		&network.Args{Spec: args.Network, Settings: args.Shared}, builder.Parent())
	if err != nil {
		return nil, err
	}
	e.Network, e.Topology = vpc, vpc.Topology
	dns, err := network.NewDNS(builder.NestedContext(builder.Field.Key("dns")), builder.ChildName("dns"),
		&network.DNSArgs{DNSSpec: args.DNS, Settings: args.Shared, Topology: e.Topology}, builder.Parent())
	if err != nil {
		return nil, err
	}
	return dns.HostedZones, nil
}

func pinNetworkKind(builder *component.Builder, field check.Field, kind string) {
	builder.Immutable(field, "network", kind, "replace all that is in the VPC")
}

func wantsBastion(args Args, topology *network.Topology) bool {
	if args.Bastion.Enabled != nil {
		return *args.Bastion.Enabled
	}
	return args.Access.UsesSSM() || slices.ContainsFunc(topology.Subnets, func(subnet network.Subnet) bool { return subnet.Public })
}

// join takes the network and the hub from another stack.
func (e *Environment) join(builder *component.Builder, stack string) error {
	// The component's name stays the same when that stack is renamed.
	ref, err := readRef(builder.NestedContext(builder.Field.Key("from")), builder.ChildName("from"), stack, always(wholeEnvironment), builder.Parent())
	if err == nil && ref.Connection != nil {
		e.useEnvironment(builder, ref)
	}
	return err
}

func (e *Environment) useEnvironment(builder *component.Builder, ref *Ref) {
	e.Topology, e.Connection, e.VaultConnection = ref.Topology, ref.Connection, ref.VaultConnection
	builder.ImmutableIdentity(e.Connection.Settings.Name, e.Connection.Settings.Domain)
	pinNetworkKind(builder, builder.Field.Key("from"), pinvalue.ReferencedVPC)
}

func (e *Environment) planCluster(builder *component.Builder, name string, spec cluster.Spec) (err error) {
	field := builder.Field.Key("clusters", name)
	if e.Connection == nil { // the other stack could not be read
		field.Add(spec.Validate())
		return nil
	}
	e.Clusters[name], err = cluster.NewRke2Cluster(builder.NestedContext(field), builder.ChildName("clusters", name),
		&cluster.Args{Spec: spec, Name: name, Topology: e.Topology, Connection: e.Connection, VaultConnection: e.VaultConnection}, builder.Parent())
	return err
}
