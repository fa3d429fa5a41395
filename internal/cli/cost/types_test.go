package cost

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/dev/declared"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/mocks"
)

func TestEveryResourceTypeIsPricedOrListed(t *testing.T) {
	declarable := declared.Types(t)
	listed := map[string]int{}
	for _, resourceType := range slices.Concat(pricedTypes, freeTypes, slices.Collect(maps.Keys(unpricedTypes))) {
		listed[resourceType]++
	}

	for resourceType, position := range declarable {
		if listed[resourceType] == 0 {
			t.Errorf("%s declares %q, which the cost estimate does not know. Add it to internal/cli/cost/types.go:\n"+
				"  to freeTypes, if it has no charge of its own;\n"+
				"  to pricedTypes, once internal/cli/overview reads it and cost.Of counts it at a price from prices.go;\n"+
				"  or to unpricedTypes, if the estimate is to name it as left out.", position, resourceType)
		}
	}
	for resourceType, count := range listed {
		assert.Equal(t, 1, count, "%s is listed more than once in internal/cli/cost/types.go", resourceType)
		assert.NotEmpty(t, declarable[resourceType], "the library does not declare %s; remove it from internal/cli/cost/types.go", resourceType)
	}
}

func TestEveryPricedTypeAddsToTheTotal(t *testing.T) {
	hub, err := (&planner.Flags{}).Plan(testkit.Root("examples", "company", "Pulumi.hub.yaml"))
	require.NoError(t, err)
	linked, err := (&planner.Flags{}).Plan(testkit.Root("examples", "company", "Pulumi.prod.yaml"), mocks.WithReference("organization/company/hub", hub.Outputs))
	require.NoError(t, err)
	totalWithout := func(resourceType string) (total Cents) {
		for _, plan := range []*mocks.Plan{hub, linked} {
			without := *plan
			without.Resources = slices.DeleteFunc(slices.Clone(plan.Resources), func(r *mocks.Resource) bool { return r.Type == resourceType })
			total += Of(overview.Of(&without)).Total
		}
		return total
	}

	for _, resourceType := range pricedTypes {
		require.NotEmpty(t, append(hub.OfType(resourceType), linked.OfType(resourceType)...), "plan a stack here that has a %s", resourceType)
		assert.Less(t, totalWithout(resourceType), totalWithout(""), "%s is in pricedTypes, but cost.Of does not count it", resourceType)
	}
}
