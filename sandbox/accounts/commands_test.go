package accounts

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/sandbox/internal/fixture"
	"github.com/paddock/paddock/sandbox/internal/tools"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

// paddock runs the paddock command in a folder, with credentials for the hub's account.
func (c *company) paddock(t *testing.T, folder, commandLine string) sandboxtest.Result {
	cache, err := tools.CacheDir()
	require.NoError(t, err)
	program, err := tools.Build(t.Context(), testkit.Root("cmd", "paddock"), cache)
	require.NoError(t, err)
	command := c.Command(t.Context(), program, strings.Fields(commandLine)...)
	command.Dir = folder
	for i, variable := range command.Env {
		if strings.HasPrefix(variable, "PATH=") {
			command.Env[i] += ":" + filepath.Dir(fixture.Program(t, tools.SessionManagerPlugin))
		}
	}
	output, err := command.CombinedOutput()
	t.Logf("paddock %s:\n%s", commandLine, output)
	return sandboxtest.Result{Output: string(output), Err: err}
}

func (c *company) commandsFindTheLinkedEnvironment(t *testing.T) {
	const parameter = "/paddock/corp-prod/state/applied/environment"
	require.NoError(t, c.AWS.In(c.prod.account).Do(c.prod.region, "ssm:DeleteParameter", map[string]string{"Name": parameter}, nil))
	assert.Regexp(t, `(?s)To recover corp-prod in us-west-2.*restore .*`+parameter, c.paddock(t, c.prod.Dir, "recover --yes --stack prod").Output)
	assert.NoError(t, c.AWS.In(c.prod.account).Do(c.prod.region, "ssm:GetParameter", map[string]string{"Name": parameter}, nil))

	assert.Contains(t, c.paddock(t, c.prod.Dir, "sweep apps --stack prod").Output, "Nothing is left of what cluster corp-prod-apps in us-west-2 created")
	assert.Equal(t, "corp\n", c.paddock(t, c.prod.Dir, "exec --stack prod -- printenv PADDOCK_EXEC").Output)
}

// purgeKeepsToOneStack loses the state of a second stack in the account and region of prod, with a name that begins like that one's.
func (c *company) purgeKeepsToOneStack(t *testing.T) {
	before := c.Snapshot(t)
	assert.Contains(t, c.paddock(t, t.TempDir(), "purge --yes --environment corp --region us-east-2 --lost-stack company/hub").Output,
		"of the account "+c.prod.account+" in us-west-2")

	withoutClusters, _, _ := strings.Cut(stackFile(t, "prod"), "    clusters:")
	lost := c.newStack(t, "prod-2", withoutClusters)
	lost.Up(t).Must(t)
	assert.Contains(t, c.paddock(t, lost.Dir, "purge --yes --data --stack prod-2").Output, "run pulumi destroy")
	lost.Pulumi(t, "stack", "rm", "--force", "--yes", "--preserve-config", "prod-2")
	lost.Pulumi(t, "stack", "init", "prod-2")
	assert.NoError(t, c.paddock(t, lost.Dir, "purge --yes --data --stack prod-2").Err)
	assert.Empty(t, c.Snapshot(t).Changes(before))
}
