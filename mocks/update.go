package mocks

import (
	"cmp"
	"errors"
	"slices"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// WithUpdateOf simulates the next `pulumi up` of the stack that a plan left, with replacements. It is [WithPrevious] with that
// run's account and references, except that the account file's SSM parameters stay as the runs have changed them.
//
// The function plays the providers' Diff. It is called, never concurrently, for each resource that the stack has already, by
// its URN or an alias of its own. If it returns true, the resource gets a new ID and new outputs, which reach its dependents.
func WithUpdateOf(plan *Plan, replaces func(before, after *Resource) bool) Option {
	return func(s *settings) error {
		if replaces == nil {
			return errors.New("mocks.WithUpdateOf: the function is nil; give one, or use mocks.WithPrevious")
		}
		if err := WithPrevious(plan)(s); err != nil {
			return err
		}
		earlier := s.previous.world.run
		s.account, s.accountID, s.references, s.replaces = earlier.account, earlier.accountID, merged(earlier.references, s.references), replaces
		return nil
	}
}

// WithNewerImages simulates that each vendor has published another AMI, which is like its newest but for the ID.
func WithNewerImages() Option { return set(func(s *settings) { s.newerImages = true }) }

// InputDependencies returns the URNs of the resources from whose outputs an input is computed.
func (r *Resource) InputDependencies(input string) []string {
	return sorted(r.inputDependencies[input].GetUrns())
}

// carryOver returns the resource that r updates, or nil if r is created or replaced. It sets the identity of r.
func (m *monitor) carryOver(r *Resource, request *rpc.RegisterResourceRequest) *Resource {
	r.identity, r.inputDependencies = seed(r.URN), request.GetPropertyDependencies()
	before, forced := m.previous.resources[r.URN], slices.Contains(m.replaced, r.URN)
	if m.replaces != nil && request != nil {
		for _, alias := range request.GetAliases() {
			before = cmp.Or(before, m.previous.resources[m.aliasURN(r, alias)])
		}
		if before != nil {
			r.identity = before.identity
			if forced = m.replaces(before, r) || forced; forced {
				r.identity += "'"
			}
		}
	}
	if forced {
		return nil
	}
	return before
}

func (m *monitor) aliasURN(r *Resource, alias *rpc.Alias) string {
	spec := alias.GetSpec()
	if spec == nil {
		return alias.GetUrn()
	}
	parent := cmp.Or(spec.GetParentUrn(), r.Parent)
	if spec.GetNoParent() {
		parent = ""
	}
	return m.urn(parent, cmp.Or(spec.GetType(), r.Type), cmp.Or(spec.GetName(), r.Name))
}
