// Package component takes components through their four phases: plan, pin, confirm and declare.
//
// A constructor runs its plan phase at once, and queues the other phases. A standalone component runs that queue before its
// constructor returns. Components nested in an environment share its queue, so that a mistake in one stops them all.
package component

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/naming"
)

// Builder is one component under construction.
type Builder struct {
	// Field is where the component's Spec stands in the configuration.
	Field check.Field
	// Ctx is the program's own context. A component that is constructed with it is standalone.
	Ctx *pulumi.Context
	// Account looks things up in AWS, and caches the answers for the run.
	Account *account.Account

	name       string
	component  pulumi.ComponentResource
	run        *run
	standalone bool
	// hasSavedState is whether an earlier run saved state for this component.
	hasSavedState bool
	// ownerPin holds the pin of [Builder.ClaimName], if the component has one.
	ownerPin []pulumi.Resource
}

type run struct {
	account  *account.Account
	pins     []*pin
	disputes []*pin // The pins of names that another stack seems to own.
	confirms []func()
	declares []func()
	shared   map[any]any
	// immutables are those of the pins that refuse a change.
	immutables []immutable
	// refused is whether the plan phase found a mistake.
	refused bool
}

type ownerKey struct{}

// owner is what a context carries from a component to those nested in it.
type owner struct {
	builder *Builder
	field   check.Field
}

// Begin registers a component resource, and starts its plan phase.
func Begin(ctx *pulumi.Context, token, name string, component pulumi.ComponentResource, opts []pulumi.ResourceOption) (*Builder, error) {
	if ctx == nil {
		return nil, errors.New(token + " needs the program's *pulumi.Context")
	}
	if err := ctx.RegisterComponentResource(token, name, component, opts...); err != nil {
		return nil, err
	}
	builder := &Builder{name: name, component: component}
	if within, ok := ctx.Value(ownerKey{}).(owner); ok {
		builder.Field, builder.Ctx, builder.run = within.field, within.builder.Ctx, within.builder.run
	} else {
		builder.Field, builder.Ctx, builder.standalone = check.New(), ctx, true
		builder.run = &run{account: account.New(ctx, component), shared: map[any]any{}}
	}
	builder.Account = builder.run.account
	return builder, nil
}

// NestedContext returns the context for constructing a nested component, whose Spec stands at the given field.
func (b *Builder) NestedContext(field check.Field) *pulumi.Context {
	return b.Ctx.WithValue(ownerKey{}, owner{b, field})
}

// IsStandalone reports whether the component is not nested. Only then are the resources in its Args already declared.
func (b *Builder) IsStandalone() bool { return b.standalone }

// ChildName returns the logical name of a child.
func (b *Builder) ChildName(parts ...string) string { return naming.Child(b.name, parts...) }

// URN returns the component's URN. It is for the declare phase.
func (b *Builder) URN() string { return Await(b, b.component.URN(), "") }

// Parent is the option that makes a resource or a lookup the component's child.
func (b *Builder) Parent() pulumi.ResourceOrInvokeOption { return pulumi.Parent(b.component) }

// OnConfirm queues checks that need the pinned values, or the plans of all components.
func (b *Builder) OnConfirm(checks func()) { b.run.confirms = append(b.run.confirms, checks) }

// OnDeclare queues a function that declares resources.
func (b *Builder) OnDeclare(declare func()) { b.run.declares = append(b.run.declares, declare) }

// OnDeclareWithOutputs queues the function that declares the component's last resources, and registers what it returns as outputs.
func (b *Builder) OnDeclareWithOutputs(declare func() pulumi.Map) {
	b.OnDeclare(func() { MustSucceed(b.Ctx.RegisterResourceOutputs(b.component, declare())) })
}

// PerRun returns the value that all components of a run share under a key. It starts as the zero value.
func PerRun[T any, K comparable](b *Builder, key K) (value *T, first bool) {
	if value, ok := b.run.shared[key].(*T); ok {
		return value, false
	}
	value = new(T)
	b.run.shared[key] = value
	return value, true
}

// Finish ends a constructor. For a standalone component, it runs the queued phases.
func Finish[C any](b *Builder, component *C) (*C, error) {
	if !b.standalone {
		return component, nil
	}
	// The SDK sends the whole call stack with each resource, and the engine keeps it in the state. A new goroutine
	// leaves out the caller's frames, which the component's own entry has.
	done := make(chan error, 1)
	go b.runPhases(done)
	if err := wait(done, b.name); err != nil {
		return nil, err
	}
	return component, nil
}

func (b *Builder) runPhases(done chan<- error) {
	defer close(done)
	defer catch(done)
	if b.run.refused = b.Field.Err() != nil; b.run.refused {
		b.reportImmutableChanges()
	}
	MustSucceed(b.Field.Err())
	// A stack that is refused a name must not pin it, or it could never choose another.
	resolvePins(b.run.disputes)
	MustSucceed(b.Field.Err())
	resolvePins(b.run.pins)
	for _, confirm := range b.run.confirms {
		confirm()
	}
	MustSucceed(b.Field.Err())
	b.logWarnings()
	for _, declare := range b.run.declares {
		declare()
	}
	done <- nil
}

func (b *Builder) logWarnings() {
	for _, warning := range b.Field.TakeWarnings() {
		MustSucceed(b.Ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: b.component}))
	}
}
