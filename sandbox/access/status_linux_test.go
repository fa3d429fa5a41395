package access

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/sandbox/awsfront"
)

func (e *environment) status(t *testing.T) {
	before := e.tunnelled.Load()
	output := e.must(t, e.paddock, "status", "--timeout", "1m")
	assert.Regexp(t, `bastion +running`, output)
	assert.Regexp(t, `apps2 +active`, output)
	assert.Greater(t, e.tunnelled.Load(), before)
	assert.Contains(t, e.must(t, e.paddock, "logs", "bastion"), "The stand-in has started i-")

	require.NoError(t, e.AWS.Inject(awsfront.Fault{Action: "ssm:GetParameter", Contains: "tunnel-key", Code: "AccessDeniedException", Times: 1}))
	output, status := e.run(t, "", e.paddock, "status", "--timeout", "1m")
	assert.Equal(t, 1, status)
	assert.Regexp(t, `hub-a +healthy`, output)
	assert.Regexp(t, `apps2 +unknown`, output)
	assert.Contains(t, output, "Rancher: does not answer: cannot read parameter /paddock/dev/access/tunnel-key")
}

// deadBastion follows the remedy that status gives.
func (e *environment) deadBastion(t *testing.T) {
	instance := regexp.MustCompile(`i-[0-9a-f]+`).FindString(e.must(t, e.paddock, "logs", "bastion"))
	require.NoError(t, e.AWS.Do(region, "ec2:TerminateInstances", map[string]any{"InstanceIds": []string{instance}}, nil))
	output, status := e.run(t, "", e.paddock, "status", "--json", "--timeout", "1m")
	assert.Equal(t, 1, status)
	remedy := regexp.MustCompile("`pulumi refresh --target '(.+?)'`").FindStringSubmatch(output)
	require.NotNil(t, remedy, output)

	// The plugins find the sandbox's tools below the real home folder.
	e.must(t, "env", "HOME="+os.Getenv("HOME"), "PULUMI_SKIP_CHECKPOINTS=true", "pulumi", "refresh", "--yes", "--skip-preview", "--target", remedy[1])
	e.stack.Up(t).Must(t)
	assert.NotContains(t, e.must(t, e.paddock, "status", "--timeout", "1m"), instance)
}
