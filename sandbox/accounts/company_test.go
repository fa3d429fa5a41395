package accounts

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/awsfront"
	"github.com/paddock/paddock/sandbox/internal/fixture"
	"github.com/paddock/paddock/sandbox/internal/iamcheck"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

const (
	rancherHost = "rancher.corp.example.com"
	clusterType = "rancher2:index/clusterV2:ClusterV2"
)

// member is a stack of the example, and where its stack file puts it.
type member struct {
	*sandboxtest.Stack
	account, region string
	nodes           int
}

type company struct {
	*sandboxtest.Sandbox
	hub, dev, prod member
}

func stackFile(t *testing.T, name string) string {
	return fixture.Read(t, "examples", "company", "Pulumi."+name+".yaml")
}

func (c *company) newStack(t *testing.T, name, text string) *sandboxtest.Stack {
	return c.StackOf(t, testkit.Root("examples", "company"), name, text)
}

func TestCompany(t *testing.T) {
	c := &company{Sandbox: sandboxtest.Start(t, sandbox.Options{})}
	c.hub = member{c.newStack(t, "hub", stackFile(t, "hub")), awsfront.AccountID, "us-east-2", 0}
	c.dev = member{c.newStack(t, "dev", stackFile(t, "dev")), "111122223333", "us-east-2", 1}
	c.prod = member{c.newStack(t, "prod", stackFile(t, "prod")), "444455556666", "us-west-2", 3}
	c.hub.Edit(t, "          clientSecret: {secure: placeholder}\n", "")
	c.hub.SetSecret(t, "paddock:environment.hub.sso.oidc.clientSecret", "a-secret-of-the-sign-on")
	// One stack assumes a role, and the other gets its account's own key.
	c.dev.Edit(t, `aws:assumeRole: {roleArn: "arn:aws:iam::`+c.dev.account+`:role/paddock-deployer"}`, "")
	c.dev.AccountID = c.dev.account

	c.hub.Up(t).Must(t)
	hubAlone, callsOfHub := c.Snapshot(t), len(c.Calls(t))
	for _, up := range sideBySide(t, "up", c.dev, c.prod) {
		assertBefore(t, "the way to Rancher is there before a node needs it", wayToRancher(t, up.Must(t)), up.Of(clusterType))
	}

	t.Run("each stack keeps to its account and region", func(t *testing.T) {
		assert.Empty(t, c.Snapshot(t).In(c.hub.account).Changes(hubAlone))
		regions := map[string]string{c.dev.account: c.dev.region, c.prod.account: c.prod.region}
		for _, call := range c.Calls(t)[callsOfHub:] {
			if service, _, _ := strings.Cut(call.Action, ":"); assert.Contains(t, regions, call.Account, call.Action) && service != "iam" && service != "route53" {
				assert.Equal(t, regions[call.Account], call.Region, call.Action)
			}
		}
		assert.Equal(t, c.vpcRange(t, c.hub), c.vpcRange(t, c.prod))
	})
	t.Run("nodes have a way to Rancher", c.nodesReachRancher)
	t.Run("the commands find a linked stack's environment", c.commandsFindTheLinkedEnvironment)
	t.Run("a purge keeps to one stack", c.purgeKeepsToOneStack)
	t.Run("nothing drifts", func(t *testing.T) {
		for _, preview := range sideBySide(t, "preview --refresh --diff", c.hub, c.dev, c.prod) {
			assert.NoError(t, preview.Err, preview.Output)
			assert.Empty(t, preview.Changes(), preview.Output)
		}
	})
	t.Run("status shows both accounts", c.statusShowsBothAccounts)
	t.Run("a cluster's name is taken in every account", func(t *testing.T) {
		twin := c.newStack(t, "twin", stackFile(t, "dev"))
		twin.Edit(t, c.dev.account, c.prod.account)
		twin.Edit(t, "    from:", "    name: corp-dev\n    from:")
		refused := twin.Preview(t)
		assert.Error(t, refused.Err)
		assert.Contains(t, refused.Output, "Rancher has a cluster named corp-dev-apps already")
	})
	t.Run("a destroy of the hub stops before it deletes any of it", func(t *testing.T) {
		refused := c.hub.Destroy(t)
		assert.Error(t, refused.Err)
		assert.Contains(t, refused.Output, "ExistingVpcEndpointConnections")
		assert.Empty(t, c.Snapshot(t).In(c.hub.account).Changes(hubAlone))
		assert.Empty(t, refused.Where(func(step sandboxtest.Step) bool { return strings.HasPrefix(step.Type, "rancher2:") }))
	})

	for _, destroy := range sideBySide(t, "destroy", c.dev, c.prod) {
		assertBefore(t, "nodes can be drained until they are gone", destroy.Must(t).Of(clusterType), wayToRancher(t, destroy))
	}
	assert.Empty(t, c.Snapshot(t).Changes(hubAlone))
	c.hub.Destroy(t).Must(t)
	assert.Empty(t, c.Snapshot(t).Counts())
	assert.NoError(t, iamcheck.CheckDeployer(fixture.DeployerPolicy(t), c.Calls(t)))
}

// sideBySide runs one Pulumi command in several stacks at once.
func sideBySide(t *testing.T, command string, members ...member) (results []sandboxtest.Result) {
	words := strings.Fields(command)
	var runs []*sandboxtest.Run
	for _, m := range members {
		runs = append(runs, m.Begin(t, words[0], words[1:]...))
	}
	for _, run := range runs {
		results = append(results, run.Wait(t))
	}
	return results
}

// wayToRancher keeps the steps on the VPC endpoint, its rule for the nodes, and Rancher's hosted zone and DNS record.
func wayToRancher(t *testing.T, run sandboxtest.Result) sandboxtest.Steps {
	steps := run.Where(func(step sandboxtest.Step) bool {
		isRule := strings.HasPrefix(step.Name, "env.endpoint.") && step.Type == "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule"
		return isRule || step.Name == "env.endpoint.rancher" && strings.HasPrefix(step.Type, "aws:")
	})
	assert.Len(t, steps, 4)
	return steps
}

func assertBefore(t *testing.T, why string, earlier, later sandboxtest.Steps) {
	assert.NotEmpty(t, earlier, why)
	assert.NotEmpty(t, later, why)
	for _, first := range earlier {
		for _, second := range later {
			assert.Less(t, first.Ended, second.Started, "%s: %s, then %s", why, first, second)
		}
	}
}

// details decodes AWS's description of each resource of a type.
func details[T any](t *testing.T, snapshot awsfront.Snapshot, resourceType string) []T {
	resources := snapshot.Of(resourceType)
	decoded := make([]T, len(resources))
	for i, resource := range resources {
		require.NoError(t, json.Unmarshal(resource.Detail, &decoded[i]))
	}
	return decoded
}

func (c *company) vpcRange(t *testing.T, m member) string {
	vpcs := details[struct{ CidrBlock string }](t, c.Snapshot(t).In(m.account), "ec2:vpc")
	require.Len(t, vpcs, 1)
	return vpcs[0].CidrBlock
}
