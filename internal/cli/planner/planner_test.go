package planner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/mocks"
	"github.com/paddock/paddock/validation"
)

func TestAForgottenAccountFileIsNamed(t *testing.T) {
	const hint = "\n--account: is not given"
	for _, c := range []struct {
		stack, account string
		hinted         bool
	}{
		{"stacks/private-existing-vpc.yaml", "", true},
		{"stacks/vault-rhel.yaml", "", true},
		{"stacks/private-existing-vpc.yaml", testkit.Case("accounts/vault-rhel.json"), false},
		{"mistakes/misspelt-key.yaml", "", false},
	} {
		_, err := (&planner.Flags{Account: c.account}).Plan(testkit.Case(c.stack))

		require.ErrorAs(t, err, new(validation.Errors), c)
		if c.hinted {
			assert.Contains(t, err.Error(), hint, c)
		} else {
			assert.NotContains(t, err.Error(), hint, c)
		}
	}
}

func TestAStackIsPlannedInTheAccountOfItsRole(t *testing.T) {
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	hub, err := new(planner.Flags).Plan(testkit.Root("examples", "company", "Pulumi.hub.yaml"))
	require.NoError(t, err)
	flags := planner.Flags{Ref: write("hub.json", hub.Outputs.String())}
	plan := func(account, network string) (*mocks.Plan, error) {
		return flags.Plan(write("Pulumi.qa.yaml", fmt.Sprintf(`config:
  aws:region: us-east-2
  aws:assumeRole: {roleArn: "arn:aws:iam::%s:role/deployer"}
  paddock:environment: {from: acme/company/hub, %s clusters: {apps: {version: v1.34.10+rke2r1}}}
`, account, network)))
	}

	for network, account := range map[string]string{"network: {},": "444455556666", "": "123456789012"} {
		planned, err := plan("444455556666", network)
		require.NoError(t, err)
		assert.Equal(t, account, planned.Outputs.Get("ref", "account").Text())
	}
	_, err = plan("777788889999", "network: {},")
	assert.ErrorContains(t, err, "does not allow the account 777788889999")
}
