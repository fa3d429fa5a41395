package component

import (
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Children collects the resources below a component. Pulumi deletes a resource that depends on them all before any of them.
type Children struct {
	mutex     sync.Mutex
	resources []pulumi.Resource
}

// Watch returns the option for the component whose resources are collected.
func (c *Children) Watch() pulumi.ResourceOption {
	return pulumi.Transformations([]pulumi.ResourceTransformation{func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if resource, ok := args.Resource.(pulumi.CustomResource); ok {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.resources = append(c.resources, resource)
		}
		return nil
	}})
}

// Declared returns those that have been declared so far.
func (c *Children) Declared() []pulumi.Resource {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.resources)
}
