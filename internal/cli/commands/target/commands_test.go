package target_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paddock/paddock/internal/cli"
	"github.com/paddock/paddock/internal/cli/commands/target"
)

func TestWhatCannotWorkInAFromStackIsRefusedInOneLine(t *testing.T) {
	target.SetUp(t)
	t.Chdir("infra")
	for commandLine, expected := range map[string]string{
		"exec -- pulumi up -s near":   "needs AWS's session-manager-plugin on PATH; install it from https://",
		"exec -- pulumi up -s member": "needs AWS's session-manager-plugin on PATH; install it from https://",
		"exec -- pulumi up -s linked": "give --hub-role or --hub-profile",
		"ssh hub-a -s linked":         "for the bastion and the servers, select the hub's stack",
		"ssh i-0123 -s linked":        "the hub's bastion has no path to this stack's nodes",
		"purge -s near":               "name each of this stack's clusters with --cluster",
	} {
		var stdout, stderr strings.Builder
		assert.Equal(t, 1, cli.Run(strings.Fields(commandLine), &stdout, &stderr), commandLine)
		assert.Contains(t, stderr.String(), expected, commandLine)
		assert.Equal(t, 1, strings.Count(stdout.String()+stderr.String(), "\n"), commandLine)
	}
}
