package examples

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/internal/fixture"
	"github.com/paddock/paddock/sandbox/internal/iamcheck"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

// The example two-clusters, and the stack file of smallest, go up in the package e2e.

func read(t testing.TB, example, file string) string {
	return fixture.Read(t, "examples", example, file)
}

// start returns a sandbox that holds what the example borrows, and a stack of the root project, whose program is the
// example's too.
func start(t *testing.T, example, stack string) (*sandboxtest.Sandbox, *sandboxtest.Stack) {
	t.Parallel()
	require.Contains(t, read(t, example, "main.go"), "func main() { pulumi.Run(environment.Program) }")
	box := sandboxtest.Start(t, sandbox.Options{Account: testkit.Root("examples", example, "account.json")})
	return box, box.Stack(t, stack, read(t, example, "Pulumi."+stack+".yaml"))
}

// upAndSteady takes a stack up, and shows that a refresh finds nothing to change.
func upAndSteady(t *testing.T, stack *sandboxtest.Stack) {
	stack.Up(t).Must(t)
	preview := stack.Preview(t, "--refresh", "--diff").Must(t)
	assert.Empty(t, preview.Changes(), preview.Output)
}

func TestTheSmallestExampleIsTheSmallestCase(t *testing.T) {
	assert.True(t, strings.HasSuffix(fixture.Case(t, "stacks/smallest.yaml"), read(t, "smallest", "Pulumi.dev.yaml")))
}

func TestVaultAndClusters(t *testing.T) {
	box, stack := start(t, "vault-and-clusters", "prod")
	found := box.Snapshot(t).Counts()
	upAndSteady(t, stack)

	made := box.Snapshot(t)
	assert.Len(t, made.Of("autoscaling:group"), 6)
	assert.Len(t, made.Of("ec2:flow-log"), 1)
	assert.Len(t, made.Of("ec2:instance"), 1+6+6+3)
	stack.Destroy(t).Must(t)
	assert.Equal(t, found, box.Snapshot(t).Counts())

	assert.NoError(t, iamcheck.CheckDeployer(fixture.DeployerPolicy(t), box.Calls(t)))
}

func TestProduction(t *testing.T) {
	box, stack := start(t, "production", "live")
	found := box.Snapshot(t).Counts()
	upAndSteady(t, stack)

	hub, err := box.Rancher.At("rancher.live.example.com")
	require.NoError(t, err)
	assert.Len(t, hub.Nodes("live-shop"), 3+3)
	for _, part := range []string{
		`"profile":"cis"`, "pod-security.yaml", "service-account-issuer=", "paddock-pod-identity-webhook",
		"aws-load-balancer-controller", "external-dns", "cert-manager", "aws-node-termination-handler",
	} {
		assert.Contains(t, string(hub.Spec("live-shop")), part)
	}
	// The stand-in scales only a pool whose autoscaler is installed.
	require.NoError(t, hub.Scale("live-shop", "batch-a", 1))
	assert.Len(t, hub.Nodes("live-shop"), 3+3+1)
	checkAlarms(t, box)

	stack.Destroy(t).Must(t)
	assert.Equal(t, found, box.Snapshot(t).Counts())
	assert.NoError(t, iamcheck.CheckDeployer(fixture.DeployerPolicy(t), box.Calls(t)))
}

func TestPrivateVPC(t *testing.T) {
	box, stack := start(t, "private-vpc", "internal")
	stack.Up(t).Must(t)
	assert.Len(t, box.Snapshot(t).Of("ec2:instance"), 3+6)
}

func TestExistingRancher(t *testing.T) {
	box, stack := start(t, "existing-rancher", "qa")
	server, err := box.Rancher.Existing("rancher.example.com", "2.13.1")
	require.NoError(t, err)
	stack.Edit(t, "token: {secure: placeholder}", fmt.Sprintf("caCerts: %q", server.CACerts))
	stack.SetSecret(t, "paddock:environment.hub.existing.token", server.Token)

	stack.Up(t).Must(t)
	assert.Len(t, server.Nodes("qa-main"), 6)
}

func TestAClosedNetworkGoesUpBehindTheDocumentedProxyWithNoPublicAddress(t *testing.T) {
	const password = "a-password-of-the-mirror"
	box, stack := start(t, "closed-network", "closed")
	box.AWS.AllowHosts(fixture.ProxyAllowList(t, "eu-central-1")...)
	var key struct{ KeyMetadata struct{ KeyID string } }
	require.NoError(t, box.AWS.Do("eu-central-1", "kms:CreateKey", nil, &key))
	stack.Edit(t, "11111111-2222-3333-4444-555555555555", key.KeyMetadata.KeyID)
	stack.Edit(t, "          password: {secure: placeholder}\n", "")
	stack.SetSecret(t, `paddock:environment.mirrors.registries["*"].password`, password)
	upAndSteady(t, stack)

	made := box.Snapshot(t)
	assert.Len(t, made.Of("ec2:instance"), 3+6)
	for _, kind := range []string{"ec2:elastic-ip", "ec2:internet-gateway", "ec2:natgateway"} {
		assert.Empty(t, made.Of(kind))
	}
	for _, resource := range made.Live() {
		var detail struct{ PublicIPAddress, Scheme string }
		require.NoError(t, json.Unmarshal(resource.Detail, &detail))
		assert.Empty(t, detail.PublicIPAddress, resource)
		assert.Equal(t, resource.Type == "elbv2:balancer", detail.Scheme == "internal", resource)
	}
	assert.NotContains(t, stack.Pulumi(t, "stack", "export"), password)
}

func TestSeparateStacks(t *testing.T) {
	t.Parallel()
	box, project := sandboxtest.Start(t, sandbox.Options{}), testkit.Root("examples", "separate-stacks")
	for _, name := range []string{"hub", "apps"} {
		box.StackOf(t, project, name, read(t, "separate-stacks", "Pulumi."+name+".yaml")).Up(t).Must(t)
	}
	assert.Len(t, box.Snapshot(t).Of("ec2:instance"), 2+6)
}

func TestComponents(t *testing.T) {
	t.Parallel()
	box := sandboxtest.Start(t, sandbox.Options{})
	stack := box.StackOf(t, testkit.Root("examples", "components"), "dev", read(t, "components", "Pulumi.dev.yaml"))
	stack.Up(t).Must(t)

	var outputs struct{ NodeGroup, DatabaseGroup, WorkerRole string }
	stack.Outputs(t, &outputs)
	var described struct{ SecurityGroups []json.RawMessage }
	require.NoError(t, box.AWS.Do("us-east-1", "ec2:DescribeSecurityGroups", map[string][]string{"GroupIds": {outputs.DatabaseGroup}}, &described))
	assert.Contains(t, string(described.SecurityGroups[0]), outputs.NodeGroup)

	var databases struct{ DBInstances []json.RawMessage }
	require.NoError(t, box.AWS.Do("us-east-1", "rds:DescribeDBInstances", nil, &databases))
	require.Len(t, databases.DBInstances, 1)
	assert.Contains(t, string(databases.DBInstances[0]), outputs.DatabaseGroup)
	var attached struct{ AttachedPolicies []struct{ PolicyName string } }
	require.NoError(t, box.AWS.Do("us-east-1", "iam:ListAttachedRolePolicies", map[string]string{"RoleName": outputs.WorkerRole}, &attached))
	require.Len(t, attached.AttachedPolicies, 1)
	assert.Regexp(t, "^shop-", attached.AttachedPolicies[0].PolicyName)
}

func TestTheCasesWithVault(t *testing.T) {
	t.Parallel()
	for name, machines := range map[string]int{"hub-and-clusters": 1 + 6 + 6 + 6 + 3, "vault-rhel": 1 + 4 + 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := sandboxtest.Start(t, sandbox.Options{Account: testkit.Case(filepath.Join("accounts", name+".json"))})
			text := fixture.Case(t, "stacks/"+name+".yaml")
			stack := box.Stack(t, name, text)
			stack.Up(t).Must(t)
			if strings.Contains(text, "protect: true") {
				refused := stack.Destroy(t)
				assert.Error(t, refused.Err)
				assert.Empty(t, refused.Changes().Where(func(step sandboxtest.Step) bool { return !step.Failed }), refused.Output)
			}
			assert.Len(t, box.Snapshot(t).Of("ec2:instance"), machines)
		})
	}
}
