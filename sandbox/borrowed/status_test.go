package borrowed

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/sandbox/internal/tools"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

// status runs `paddock status`, which must find no fault. The stack must have no bastion, since none runs here.
func (a *account) status(t *testing.T, stack *sandboxtest.Stack) string {
	cache, err := tools.CacheDir()
	require.NoError(t, err)
	paddock, err := tools.Build(t.Context(), testkit.Root("cmd", "paddock"), cache)
	require.NoError(t, err)
	output, err := a.Command(t.Context(), paddock, "status", "--cwd", stack.Dir, "--stack", stack.Name, "--timeout", "1m").CombinedOutput()
	assert.NoError(t, err, "%s", output)
	return string(output)
}
