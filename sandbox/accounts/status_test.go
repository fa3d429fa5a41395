package accounts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paddock/paddock/sandbox/internal/fixture"
)

// statusShowsBothAccounts has one fault, since no Session Manager leads to the bastion here. Rancher is then reached without it.
func (c *company) statusShowsBothAccounts(t *testing.T) {
	status := func(m member) string {
		output, _ := c.Command(t.Context(), fixture.Paddock(t), "status", "--cwd", m.Dir, "--stack", m.Name, "--timeout", "1m").CombinedOutput()
		t.Logf("\n%s", output)
		assert.Regexp(t, `(?s)FAULT +the tunnel to Rancher.*: 1 fault\(s\), 0 unchecked`, string(output))
		return string(output)
	}
	prod := status(c.prod)
	assert.Regexp(t, `(?s)^CLUSTER[^\n]*\napps +active +\S+ +3 of 3 +3 +none due yet\n\n.*corp-prod in us-west-2`, prod)
	assert.Regexp(t, `(?s)hub-a +healthy.*corp-dev-apps +active +\S+ +1 of 1.*corp-prod-apps +active +\S+ +3 of 3`, status(c.hub))
}
