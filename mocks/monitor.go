package mocks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// monitor simulates the Pulumi engine: it records what the SDK sends, and calls the stand-in providers.
type monitor struct {
	*settings
	// transformed says that the program has registered a transform for the whole stack.
	transformed atomic.Bool

	lock     sync.Mutex
	world    *world
	declared map[string]*Resource
	// refused are the URNs of those declared resources that failed.
	refused []string
	calls   []Lookup
	outputs Value
}

func newMonitor(settings *settings) *monitor {
	return &monitor{settings: settings, world: newWorld(settings), declared: map[string]*Resource{}, outputs: Value{object{}}}
}

// NewResource implements pulumi.MockResourceMonitor.
func (m *monitor) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	r := m.describe(args)

	m.lock.Lock()
	defer m.lock.Unlock()
	if r.Type == outputsType {
		m.outputs = r.Inputs
		return "", nil, nil
	}
	if m.declared[r.URN] != nil {
		return "", nil, fmt.Errorf("duplicate resource URN %q; give it a unique name", r.URN)
	}
	if len(args.RegisterRPC.GetTransforms()) > 0 {
		return "", nil, fmt.Errorf("%s %q: %w", r.Type, r.Name, errTransforms)
	}
	// The SDK passes Protect on to a child by itself, but leaves RetainOnDelete to the engine.
	if parent := m.declared[r.Parent]; parent != nil && args.RegisterRPC != nil && args.RegisterRPC.RetainOnDelete == nil {
		r.RetainOnDelete = parent.RetainOnDelete
	}
	m.declared[r.URN] = r
	return m.provide(r, args)
}

// provide has a stand-in provider answer for the resource, unless it is a component of the program itself.
func (m *monitor) provide(r *Resource, args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	read, remote := args.ReadRPC != nil, args.RegisterRPC.GetRemote()
	if !args.Custom && !read && !remote {
		return "", nil, nil
	}

	at := m.placeOf(r.Provider)
	d := &declaration{Resource: r, place: at, run: m.settings, cloud: m.world.in(at.region), read: read, remote: remote, out: object{}}
	d.provider = m.declared[providerURN(r.Provider)]
	d.before = m.carryOver(r, args.RegisterRPC)
	if err := d.answer(args.ID); err != nil {
		m.refused = append(m.refused, r.URN)
		return "", nil, fmt.Errorf("%s %q: %w", r.Type, r.Name, err)
	}
	for _, key := range args.RegisterRPC.GetAdditionalSecretOutputs() {
		d.hide(key)
	}
	outputs := toProperties(d.out)
	r.Outputs = Value{d.out}
	// The SDK uses the input when an output is missing, which is cheaper than sending it back.
	return r.ID, outputs, nil
}

func (m *monitor) describe(args pulumi.MockResourceArgs) *Resource {
	register, read := args.RegisterRPC, args.ReadRPC
	r := &Resource{
		Type:                args.TypeToken,
		Name:                args.Name,
		Inputs:              Value{eachValue(cmp.Or(register.GetObject(), read.GetProperties()).GetFields(), fromWire)},
		Parent:              cmp.Or(register.GetParent(), read.GetParent()),
		Provider:            args.Provider,
		Dependencies:        sorted(slices.Concat(register.GetDependencies(), read.GetDependencies())),
		IgnoreChanges:       sorted(register.GetIgnoreChanges()),
		ReplaceOnChanges:    sorted(register.GetReplaceOnChanges()),
		DeleteBeforeReplace: register.GetDeleteBeforeReplace(),
		RetainOnDelete:      register.GetRetainOnDelete(),
		Protect:             register.GetProtect(),
		Version:             register.GetVersion(),
		replacementTrigger:  Value{fromWire(register.GetReplacementTrigger())},
	}
	r.URN = m.urn(r.Parent, r.Type, r.Name)
	return r
}

func (m *monitor) urn(parent, token, name string) string {
	var parentType tokens.Type
	if parent != "" && resource.URN(parent).QualifiedType() != resource.RootStackType {
		parentType = resource.URN(parent).QualifiedType()
	}
	return string(resource.NewURN(tokens.QName(m.stack), tokens.PackageName(m.project), parentType, tokens.Type(token), name))
}

// Call implements pulumi.MockResourceMonitor.
func (m *monitor) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	at := m.placeOf(args.Provider)
	q := &query{args: Value{fromProperty(resource.NewProperty(args.Args))}, place: at, cloud: m.world.in(at.region)}
	call := Lookup{Token: args.Token, Region: q.region, Args: q.args}
	defer func() { m.calls = append(m.calls, call) }()

	answer, err := q.answer(args.Token)
	if err != nil {
		return nil, fmt.Errorf("invocation of %s returned an error: %w", args.Token, err)
	}
	result := toProperty(answer)
	call.Result = Value{fromProperty(result)}
	return result.ObjectValue(), nil
}

func (m *monitor) placeOf(provider string) place {
	region := m.config[regionKey]
	if explicit := m.declared[providerURN(provider)]; explicit != nil {
		region = cmp.Or(explicit.Inputs.Get("region").Text(), region)
	}
	return place{region: region, owner: cmp.Or(m.account.id(), m.accountID)}
}

func (m *monitor) plan(warnings []string, failed bool) *Plan {
	m.lock.Lock()
	defer m.lock.Unlock()
	resources := slices.AppendSeq([]*Resource{}, maps.Values(m.declared))
	// Paddock reads a network ACL in place of a lookup, so it is no part of what a run makes.
	resources = slices.DeleteFunc(resources, func(r *Resource) bool { return r.Type == networkACLType && len(r.Inputs.Keys()) == 0 })
	slices.SortFunc(resources, func(a, b *Resource) int { return strings.Compare(a.URN, b.URN) })
	slices.SortFunc(m.calls, func(a, b Lookup) int {
		if a.Token != b.Token {
			return strings.Compare(a.Token, b.Token)
		}
		return strings.Compare(a.Args.String()+a.Region, b.Args.String()+b.Region)
	})
	return &Plan{
		Resources: resources, Outputs: m.outputs, Warnings: sorted(warnings), Lookups: m.calls,
		preview: m.preview, left: m.finalState(failed),
	}
}
