package planner

import (
	"fmt"

	"github.com/paddock/paddock/mocks"
)

// largeStack is the number of resources above which a first update needs well over two minutes of CPU, and so more than
// the provider's waits can hide. The measurements are in docs/proven.md.
const largeStack = 1000

// stackSizeWarnings advises to split a stack that has outgrown Pulumi's engine. One cluster cannot be split.
func stackSizeWarnings(plan *mocks.Plan) []string {
	resources := 0
	for _, resource := range plan.Resources {
		if resource.ID != "" {
			resources++
		}
	}
	if resources <= largeStack || len(plan.OfType("paddock:cluster:Rke2Cluster")) < 2 {
		return nil
	}
	return []string{fmt.Sprintf("clusters: the stack has over %d resources, and Pulumi writes them all after every step, so updates get slow; "+
		"put new clusters into stacks of their own with `from`, and leave running ones here (docs/stack-size.md)", largeStack)}
}
