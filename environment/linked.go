package environment

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/paddock/paddock/hub"
	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/stackformat"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/internal/resources/roster"
	"github.com/paddock/paddock/settings"
)

// isLinked reports whether the clusters join another stack's hub from a VPC of their own. They are then an environment with a name of
// its own, so that its state, buckets and tags are apart from those of the hub and of other such stacks.
func (a *Args) isLinked() bool {
	return a.From != "" && (a.OwnNetwork || !reflect.ValueOf(a.Network).IsZero())
}

// hasNetworkKey tells `network: {}` from no network, which decode to the same Spec. A null counts as absent, as for any key.
func hasNetworkKey(config string) bool {
	var keys map[string]json.RawMessage
	return json.Unmarshal([]byte(config), &keys) == nil && keys["network"] != nil && string(keys["network"]) != "null"
}

// checkKeysBesideFrom refuses the keys that only the hub's stack can have.
func (a *Args) checkKeysBesideFrom(root check.Field) {
	args := reflect.ValueOf(*a)
	hubsOnly := givenKeys(args, append(stackformat.LinkedKeys(), "-")...)
	root.RefuseUnused("comes from the stack that from names", hubsOnly)
	if a.isLinked() {
		return
	}
	given := givenKeys(args, append(stackformat.FromKeys(), "-")...)
	given["kmsKeyArnInput"] = a.KMSKeyARNInput != nil
	for key, isGiven := range given {
		if isGiven && !hubsOnly[key] {
			root.Key(key).Refuse("comes from the stack that from names", "remove it, or add the key network for a VPC and settings of this stack's own")
		}
	}
}

// checkLinkedAlone checks a linked stack's own keys without the hub's.
func (a *Args) checkLinkedAlone(root check.Field) {
	shared := a.Shared
	shared.Domain, shared.Access.Via = cmp.Or(shared.Domain, "example.com"), settings.ViaSSM // These pass for the hub's.
	root.Add(shared.Validate())
	root.Key("dns").Add(a.DNS.Validate())
	root.Key("network").Add(a.Network.Validate())
}

// hasOnlyAnEmptyNetwork reports whether `network: {}` is all that makes the stack a linked one. The first release ignored that key
// beside from, so a stack that runs in the hub's VPC may have it.
func (a Args) hasOnlyAnEmptyNetwork() bool {
	a.OwnNetwork = false
	return !a.isLinked() && check.Run(a.checkKeysBesideFrom) == nil
}

// runsInVPCOf reports whether this stack has built one of its clusters in the other stack's environment.
func (a *Args) runsInVPCOf(builder *component.Builder, stored storedRef) bool {
	identity, _ := builder.Account.Identity(check.New()) // The ref's check reports a failure.
	if identity.ID != stored.Account || identity.Region != stored.Region {
		return false
	}
	for name, saved := range roster.Saved(builder, stored.Settings.Name) {
		if _, listed := a.Clusters[name]; listed && pinvalue.StackOf(saved.Owner) == builder.Ctx.Project()+"/"+builder.Ctx.Stack() {
			return true
		}
	}
	return false
}

// link plans this stack's own network, and its endpoint for the hub in another stack.
func (e *Environment) link(builder *component.Builder, args Args) error {
	from := builder.Field.Key("from")
	ref, err := readRef(builder.NestedContext(from), builder.ChildName("from"), args.From, func(stored storedRef) refScope {
		if args.hasOnlyAnEmptyNetwork() && args.runsInVPCOf(builder, stored) {
			return wholeEnvironment
		}
		return rancherOnly
	}, builder.Parent())
	if err != nil || ref.Connection == nil {
		args.checkLinkedAlone(builder.Field)
		return err
	}
	if ref.Topology != nil {
		builder.Field.Key("network").Warnf("has no effect, since this stack's clusters run in the hub's VPC and cannot move; " +
			"remove it, as paddock ssh, status, sweep, recover and purge take it for a VPC of the stack's own")
		e.useEnvironment(builder, ref)
		return nil
	}
	hubs := ref.Connection.Settings
	args.Name, args.Domain = cmp.Or(args.Name, naming.LinkedEnvironment(hubs.Name, builder.Ctx.Stack())), cmp.Or(args.Domain, hubs.Domain)
	args.Tags, args.Protect = hubs.Tags.With(args.Tags), hubs.Protect || args.Protect
	args.checkNoShadowedHosts(builder.Field)
	builder.ImmutableIdentity(args.Name, args.Domain)
	zones, err := e.planNetwork(builder, args)
	if err != nil {
		return err
	}
	e.Endpoint, err = hub.NewEndpoint(builder.NestedContext(from), builder.ChildName("endpoint"),
		&hub.EndpointArgs{Hub: ref.Connection, Settings: args.Shared, Topology: e.Topology, HostedZones: zones}, builder.Parent())
	if err == nil {
		e.Connection = e.Endpoint.Connection
	}
	return err
}
