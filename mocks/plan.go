package mocks

import (
	"slices"
	"strings"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// Plan is all that a program declared, looked up and exported. Its JSON is the same on every run.
type Plan struct {
	// Resources are ordered by URN. They include components and explicit providers, but not the stack itself.
	Resources []*Resource `json:"resources"`
	// Outputs is the object of the stack's outputs.
	Outputs Value `json:"outputs"`
	// Warnings are what the program gave to ctx.Log.Warn and those about a stack file, sorted, each once.
	Warnings []string `json:"warnings"`
	// Lookups are the program's invokes, ordered by token and arguments.
	Lookups []Lookup `json:"-"`

	preview bool
	left    *state
}

// Resource is one declared resource.
type Resource struct {
	// URN is the one that the engine would give it.
	URN string `json:"urn"`
	// Type is its token, such as "aws:ec2/subnet:Subnet".
	Type string `json:"type"`
	// Name is the name that the program gave it, which ends its URN.
	Name string `json:"-"`
	// ID is empty for a component, and for a resource that a preview would create.
	ID string `json:"id"`
	// Inputs is an object, with the property names of the provider's schema.
	Inputs Value `json:"inputs"`
	// Outputs is the object of what the mocks computed for it, such as an ARN.
	Outputs Value `json:"-"`
	// Parent is a URN.
	Parent string `json:"parent"`
	// Provider is "<URN>::<id>" of an explicit provider, or empty.
	Provider string `json:"provider"`
	// Dependencies are URNs, sorted.
	Dependencies []string `json:"dependencies"`
	// IgnoreChanges are the paths of the inputs whose changes are ignored.
	IgnoreChanges []string `json:"ignoreChanges"`
	// ReplaceOnChanges are the paths of the inputs whose changes replace it.
	ReplaceOnChanges []string `json:"replaceOnChanges"`
	// DeleteBeforeReplace is whether the old resource is deleted before its replacement is created.
	DeleteBeforeReplace bool `json:"deleteBeforeReplace"`
	// RetainOnDelete is whether a deletion leaves it in the account.
	RetainOnDelete bool `json:"retainOnDelete"`
	// Protect is whether the engine refuses to delete it.
	Protect bool `json:"protect"`
	// Version is the plugin version that the resource asks for, if any.
	Version string `json:"-"`

	replacementTrigger Value
	inputDependencies  map[string]*rpc.RegisterResourceRequest_PropertyDependencies
	// identity is what the ID and the outputs are derived from: the URN, unless [WithUpdateOf] has renamed or replaced the resource.
	identity seed
}

// Lookup is one invoke.
type Lookup struct {
	// Token names the function, such as "aws:ec2/getVpc:getVpc".
	Token string
	// Region is that of the provider which was asked.
	Region string
	// Args is an object, with the property names of the provider's schema.
	Args Value
	// Result is not set if the lookup failed.
	Result Value
}

// OfType returns the resources of a type, such as "aws:ec2/subnet:Subnet".
func (p *Plan) OfType(token string) []*Resource {
	return where(p.Resources, func(r *Resource) bool { return r.Type == token })
}

// Find returns the first resource of a type that has the name, or nil.
func (p *Plan) Find(token, name string) *Resource {
	for _, r := range p.Resources {
		if r.Type == token && r.Name == name {
			return r
		}
	}
	return nil
}

// ByURN returns the resource with the URN, or nil.
func (p *Plan) ByURN(urn string) *Resource {
	at, found := slices.BinarySearchFunc(p.Resources, urn, func(r *Resource, urn string) int { return strings.Compare(r.URN, urn) })
	if !found {
		return nil
	}
	return p.Resources[at]
}

// DependsOn reports whether a resource waits for another, directly or through others. A resource waits for its
// dependencies, its provider and its parent. DependsOn panics if either is nil.
func (p *Plan) DependsOn(later, earlier *Resource) bool {
	later.mustExist("the first argument of DependsOn")
	earlier.mustExist("the second argument of DependsOn")
	seen := map[string]bool{}
	var leadsThere func(urn string) bool
	leadsThere = func(urn string) bool {
		if seen[urn] {
			return false
		}
		seen[urn] = true
		r := p.ByURN(urn)
		return urn == earlier.URN || r != nil && slices.ContainsFunc(r.waitsFor(), leadsThere)
	}
	return slices.ContainsFunc(later.waitsFor(), leadsThere)
}

func (r *Resource) mustExist(role string) {
	if r == nil {
		panic("mocks: " + role + " is nil; check the type and name given to Find, or the URN given to ByURN")
	}
}

func (r *Resource) waitsFor() []string {
	return append([]string{r.Parent, providerURN(r.Provider)}, r.Dependencies...)
}

func providerURN(reference string) string {
	return reference[:max(0, strings.LastIndex(reference, "::"))]
}
