package target

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// resolveHub is resolve for the hub. The access keys hub and SHELL are of the hub's account.
func resolveHub(t *testing.T, commandLine string) string {
	found, err := parse(t, "-C infra "+commandLine).ResolveHub(t.Context())
	return describe(t, found, err)
}

func TestALinkedStackIsAnEnvironmentOfItsOwn(t *testing.T) {
	setUp(t)
	assert.Equal(t, "live-linked us-west-2 OPS", resolve(t, "-C infra -s linked --hub-profile hub"))
	assert.Equal(t, "live-member us-east-2 member", resolve(t, "-C infra -s acme/paddock/member"))
	assert.Equal(t, "shop us-east-2 OPS", resolve(t, "-C infra -s direct"))
	assert.Equal(t, "mine us-west-2 OPS", resolve(t, "-C infra -s linked --environment mine"))
}

func TestFindsCredentialsForTheHub(t *testing.T) {
	setUp(t)
	const role = " --hub-role arn:aws:iam::111111111111:role/hub"
	for commandLine, expected := range map[string]string{
		"-s linked --hub-profile hub": "live eu-west-1 hub",
		"-s linked" + role:            "live eu-west-1 hub",
		"-s member":                   "live eu-west-1 SHELL",
		"-s sibling":                  "live eu-west-1 hub",
		"-s direct":                   "live us-east-2 OPS",
		"-s near" + role:              "live eu-west-1 SHELL",
		"-s prod" + role:              "live eu-west-1 OPS",

		"-s own --environment mine --region eu-west-1" + role: "mine eu-west-1 hub",
	} {
		assert.Equal(t, expected, resolveHub(t, commandLine), commandLine)
	}
	for _, commandLine := range []string{"-s linked", "-s member --hub-profile ops"} {
		assert.Regexp(t, `stack closed is in the account 111111111111, and your credentials are for 222222222222; give --hub-role`, resolveHub(t, commandLine))
	}
	assert.Regexp(t, `^looking for the bastion .*absent`, resolveHub(t, "-s linked --hub-profile absent"))

	t.Setenv("PADDOCK_HUB_PROFILE", "hub")
	assert.Equal(t, "live eu-west-1 hub", resolveHub(t, "-s linked"))
	t.Setenv("PADDOCK_HUB_ROLE", "arn:aws:iam::222222222222:role/other")
	assert.Contains(t, resolveHub(t, "-s linked"), "are for 222222222222")
}

func TestAFromStackLearnsOfSessionManagerFromTheHubs(t *testing.T) {
	setUp(t)
	for stack, expected := range map[string]bool{"near": true, "member": true, "apps": false} {
		found, err := parse(t, "-C infra -s "+stack).ResolveHub(t.Context())
		require.NoError(t, err)
		assert.Equal(t, expected, found.UsesSSM, stack)
	}
}
