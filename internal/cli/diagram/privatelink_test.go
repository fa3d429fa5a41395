package diagram_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/mocks"
)

func TestPrivateLinkIsDrawnFromBothSides(t *testing.T) {
	drawStack := func(name string, options ...mocks.Option) (*mocks.Plan, string) {
		plan, err := (&planner.Flags{}).Plan(testkit.Root("examples", "company", "Pulumi."+name+".yaml"), options...)
		require.NoError(t, err)
		svg := draw(t, overview.Of(plan))
		assert.Empty(t, parse(t, svg).faults(), name)
		return plan, svg
	}

	hub, svg := drawStack("hub")
	assert.Subset(t, parse(t, svg).arrows(), []string{
		"111122223333 > endpoint service: 443", "endpoint service > hub internal NLB: 443", "Session Manager > bastion: 22",
	})
	assert.Subset(t, textsOf(t, svg), []string{"123456789012", "444455556666", "us-west-2"})

	_, svg = drawStack("prod", mocks.WithReference("organization/company/hub", hub.Outputs))
	assert.Subset(t, parse(t, svg).arrows(), []string{"cluster apps > VPC endpoint: 443", "VPC endpoint > Rancher in us-east-2: 443"})
	assert.Subset(t, textsOf(t, svg), []string{"rancher.corp.example.com", "PrivateLink, in 2 zones"})
}
