// Package diff works out the steps that Pulumi's engine takes from one plan on the mocks to the next.
package diff

import (
	"slices"
	"strings"

	"github.com/paddock/paddock/mocks"
)

// Op is what a run does to a resource.
type Op string

// The operations, by the engine's names.
const (
	Create  Op = "create"
	Update  Op = "update"
	Replace Op = "replace"
	Delete  Op = "delete"
)

// Change is one step of a run.
type Change struct {
	URN  string `json:"urn"`
	Type string `json:"type"`
	Op   Op     `json:"op"`
	// Before is nil for a creation, and After for a deletion.
	Before *mocks.Resource `json:"-"`
	After  *mocks.Resource `json:"-"`
}

// Blocked reports whether the engine refuses the step because of protect. One run may lift the protection and replace a
// resource, but not delete it (pulumi/pulumi, pkg/resource/deploy/step_generator.go).
func (c Change) Blocked() bool {
	return c.Op == Delete && c.Before.Protect || c.Op == Replace && c.Before.Protect && c.After.Protect
}

// Destroys reports whether the step removes something from the account.
func (c Change) Destroys() bool {
	return (c.Op == Delete || c.Op == Replace) && !c.Before.RetainOnDelete
}

// Run is one `pulumi up`.
type Run struct {
	Before, After *mocks.Plan
	// Changes are ordered by URN. Components are among them, as in a preview.
	Changes []Change
}

// Next simulates the run that follows a plan. The function runs the program with the option that it is given.
func Next(before *mocks.Plan, plan func(mocks.Option) (*mocks.Plan, error)) (Run, error) {
	e := engine{continued: map[string]bool{}, deletedFirst: map[string]bool{}, changes: []Change{}}
	after, err := plan(mocks.WithUpdateOf(before, e.replaces))
	if err != nil {
		return Run{}, err
	}
	for _, r := range after.Resources {
		if e.isOnlyIn(r, before) {
			e.changes = append(e.changes, Change{URN: r.URN, Type: r.Type, Op: Create, After: r})
		}
	}
	for _, r := range before.Resources {
		if e.isOnlyIn(r, after) {
			e.changes = append(e.changes, Change{URN: r.URN, Type: r.Type, Op: Delete, Before: r})
		}
	}
	slices.SortFunc(e.changes, func(a, b Change) int { return strings.Compare(a.URN, b.URN) })
	return Run{before, after, e.changes}, nil
}

type engine struct {
	changes []Change
	// continued holds the old and the new URN of each resource that the stack had and keeps.
	continued map[string]bool
	// deletedFirst holds the URNs of the resources that are deleted before their replacements are created.
	deletedFirst map[string]bool
}

// isOnlyIn reports whether the other plan lacks a resource. A stack reference is only read.
func (e *engine) isOnlyIn(r *mocks.Resource, other *mocks.Plan) bool {
	return !e.continued[r.URN] && other.ByURN(r.URN) == nil && r.Type != referenceType
}

// replaces records the step for a resource that the stack has already.
func (e *engine) replaces(before, after *mocks.Resource) bool {
	e.continued[before.URN], e.continued[after.URN] = true, true
	change := Change{URN: after.URN, Type: after.Type, Op: Replace, Before: before, After: after}
	changed := changedInputs(before, after)
	isChanged := func(path string) bool {
		return slices.ContainsFunc(changed, func(input string) bool { return differsAt(path, input, before, after) })
	}
	switch {
	case e.losesAnInput(before):
		e.deletedFirst[before.URN] = true
	case slices.ContainsFunc(ReplacingInputs(after.Type), isChanged) || losesASubnet(before, after):
		e.deletedFirst[before.URN] = after.DeleteBeforeReplace || providerDeletesFirst(after)
	case slices.ContainsFunc(after.ReplaceOnChanges, isChanged):
		e.deletedFirst[before.URN] = after.DeleteBeforeReplace
	case len(changed) > 0:
		change.Op = Update
	default:
		return false
	}
	e.changes = append(e.changes, change)
	return change.Op == Replace
}

// losesAnInput reports whether an input that forces a replacement comes from a resource that is deleted first. The engine then
// deletes this one first too, even if the value turns out the same (calculateDependentReplacements).
func (e *engine) losesAnInput(r *mocks.Resource) bool {
	return slices.ContainsFunc(slices.Concat(ReplacingInputs(r.Type), r.ReplaceOnChanges), func(path string) bool {
		input, _, _ := strings.Cut(path, ".")
		return !slices.Contains(r.IgnoreChanges, input) &&
			slices.ContainsFunc(r.InputDependencies(input), func(urn string) bool { return e.deletedFirst[urn] })
	})
}

// changedInputs returns the inputs that differ and are not ignored. Paddock ignores only whole inputs.
func changedInputs(before, after *mocks.Resource) []string {
	stored := before.Inputs
	if before.Type == stashType {
		stored = before.Outputs // It has the value that the state kept while the input was ignored.
	}
	inputs := slices.Concat(before.Inputs.Keys(), after.Inputs.Keys())
	slices.Sort(inputs)
	return slices.DeleteFunc(slices.Compact(inputs), func(input string) bool {
		if after.Type == bootstrapType && input == "tokenUpdate" { // The provider resets it in the state.
			return !after.Inputs.Get(input).Bool()
		}
		return slices.Contains(after.IgnoreChanges, input) || stored.Get(input).Equal(after.Inputs.Get(input))
	})
}

// differsAt reports whether a path, such as rootBlockDevice.kmsKeyId, lies in an input and has two values.
func differsAt(path, input string, before, after *mocks.Resource) bool {
	keys := strings.Split(path, ".")
	return keys[0] == input && !before.Inputs.Get(keys...).Equal(after.Inputs.Get(keys...))
}
