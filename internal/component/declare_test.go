package component_test

import (
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/component"
)

// traceCounter is a mock that keeps the length of a stash's stack trace.
type traceCounter struct {
	pulumi.MockResourceMonitor
	frames atomic.Int64
}

func (c *traceCounter) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	if args.TypeToken == stashType {
		c.frames.Store(int64(len(args.RegisterRPC.GetStackTrace().GetFrames())))
	}
	return args.Name, args.Inputs, nil
}

func TestAChildCarriesNoneOfItsCallersFrames(t *testing.T) {
	var counter traceCounter
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		return newWidget(ctx, "outer", func(builder *component.Builder) {
			builder.OnDeclare(func() { builder.StoreUnlessDeferred("note", "x", false) })
		})
	}, pulumi.WithMocks("project", "dev", &counter)))

	// The goroutine's function and the runtime's entry, and the constructor if the SDK counts it.
	assert.Contains(t, []int64{2, 3}, counter.frames.Load())
}

func TestAnErrorInAChildsConstructorEndsThePhases(t *testing.T) {
	broken := func(*pulumi.Context, string, int, ...pulumi.ResourceOption) (*widget, error) {
		component.MustSucceed(assert.AnError)
		return &widget{}, nil
	}
	_, err := run(func(builder *component.Builder) {
		builder.OnDeclare(func() { component.NewChild(builder, broken, "child", 0) })
	})

	assert.ErrorIs(t, err, assert.AnError)
}
