package planner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/dev/testkit"
)

func TestALargeStackIsPointedToFrom(t *testing.T) {
	smallest, err := os.ReadFile(testkit.Case("stacks/smallest.yaml"))
	require.NoError(t, err)
	warningsAt := func(clusters int) string {
		text := string(smallest)
		for i := 1; i < clusters; i++ {
			text += fmt.Sprintf("      c%d: {version: v1.34.10+rke2r1}\n", i)
		}
		path := filepath.Join(t.TempDir(), "Pulumi.dev.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		plan, err := (&planner.Flags{}).Plan(path)
		require.NoError(t, err)
		return strings.Join(plan.Warnings, "\n")
	}

	assert.NotContains(t, warningsAt(10), "docs/stack-size.md")
	assert.Regexp(t, "(?m)^clusters: the stack has over .*`from`.*docs/stack-size.md", warningsAt(15))
}
