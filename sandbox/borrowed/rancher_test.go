package borrowed

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/sandbox/awsfront"
	"github.com/paddock/paddock/sandbox/internal/fixture"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

func TestClusterOnARancherThatRuns(t *testing.T) {
	t.Parallel()
	a := start(t, "existing-rancher", "us-west-2")
	server, err := a.Rancher.Existing("rancher.example.com", "2.13.3")
	require.NoError(t, err)
	stack := a.Stack(t, "qa", regexp.MustCompile(`(?s)caCerts: \|.*END CERTIFICATE-----`).ReplaceAllLiteralString(
		fixture.Case(t, "stacks/existing-rancher.yaml"), fmt.Sprintf("caCerts: %q", server.CACerts)))
	stack.SetSecret(t, "paddock:environment.hub.existing.token", server.Token)
	up(t, stack)

	made := a.Snapshot(t)
	assert.Len(t, server.Nodes("qa-downstream"), 5)
	assert.Len(t, made.Of("ec2:instance"), 5, "no machine but the nodes")
	var admitting []string
	for _, resource := range made.Of("ec2:security-group-rule") {
		r := detail[rule](t, resource)
		if !slices.Contains(ids(a.found), resource.ID) && !r.IsEgress && r.FromPort == 443 && r.ReferencedGroupInfo.GroupID != "" {
			admitting = append(admitting, r.GroupID)
		}
	}
	assert.Subset(t, admitting, []string{"sg-061136613164c2680", "sg-0e720026369bdffc5"})
	assert.NotContains(t, stack.Pulumi(t, "stack", "export"), server.Token)
	status, err := a.Command(t.Context(), fixture.Paddock(t), "status", "--cwd", stack.Dir, "--stack", "qa", "--timeout", "1m").CombinedOutput()
	assert.NoError(t, err, "%s", status)
	assert.Regexp(t, `downstream +active .* 5 of 5 +5 `, string(status))

	a.destroy(t, stack)
	assert.Nil(t, server.Spec("qa-downstream"))
	_, works := server.TokenLife(server.Token)
	assert.True(t, works, "the borrowed token still works")
}

const hubStack = `config:
  aws:region: %s
  paddock:environment:
    name: dev
    domain: dev.example.com
    adminCidrs: [203.0.113.7/32]
    tags: {Team: platform}
    network: {zones: [a, b], natZones: [a]}
    hub: {rancherVersion: 2.13.3, rke2Version: v1.34.10+rke2r1, zones: [a]}
`

const clusters = `    clusters:
      %s:
        version: v1.34.10+rke2r1
        pools:
          all: {roles: [etcd, controlPlane, worker], count: 1}
`

// assertPartition shows that the calls name no other partition than their own.
func assertPartition(t *testing.T, calls []awsfront.Call, partition string) {
	t.Helper()
	named := map[string]bool{}
	for _, call := range calls {
		for _, match := range regexp.MustCompile(`arn:(aws[a-z-]*):`).FindAllSubmatch(call.Input, -1) {
			named[string(match[1])] = true
		}
	}
	assert.Equal(t, map[string]bool{partition: true}, named)
}

// The stacks are in GovCloud, so that one run shows both.
func TestClustersInStacksOfTheirOwn(t *testing.T) {
	t.Parallel()
	a := start(t, "", "us-gov-west-1")
	hub := a.Stack(t, "hub", fmt.Sprintf(hubStack, a.region))
	up(t, hub)
	hubAlone := a.Snapshot(t)
	join := func(name string) *sandboxtest.Stack {
		return a.Stack(t, name, fmt.Sprintf("config:\n  aws:region: %s\n  paddock:environment:\n    from: %s\n"+clusters, a.region, hub.Reference(), name))
	}
	blue, green := join("blue"), join("green")
	for _, run := range []*sandboxtest.Run{blue.Begin(t, "up"), green.Begin(t, "up")} {
		run.Wait(t).Must(t)
	}
	both := a.Snapshot(t)
	assertPartition(t, a.Calls(t), "aws-us-gov")
	assert.Len(t, both.Of("ec2:instance"), 4, "one bastion, one hub server and two nodes")
	assert.Len(t, both.Of("ec2:vpc"), 1)

	t.Run("destroying one cluster leaves the other", func(t *testing.T) {
		before := a.Snapshot(t)
		for id, tags := range subnetTags(before) {
			require.Contains(t, tags, clusterKey+"dev-blue", id)
		}
		blue.Destroy(t).Must(t)
		after := a.Snapshot(t)
		for id, tags := range subnetTags(after) {
			assert.Contains(t, tags, clusterKey+"dev-green", id)
			assert.NotContains(t, tags, clusterKey+"dev-blue", id)
		}
		assert.Subset(t, ids(after), ids(hubAlone.Of("ec2:security-group-rule")))
		assert.NotEmpty(t, rulesOf(t, before, "dev-green"))
		assert.Equal(t, rulesOf(t, before, "dev-green"), rulesOf(t, after, "dev-green"))
		assert.Len(t, a.nodes(t, "rancher.dev.example.com", "dev-green"), 1)
		assert.Empty(t, green.Preview(t, "--refresh").Must(t).Changes())
	})

	t.Run("the hub's refresh and update leave the cluster's tags", func(t *testing.T) {
		hub.Edit(t, "Team: platform", "Team: core")
		assert.Empty(t, hub.Up(t, "--refresh").Must(t).Of(tagType).With(apitype.OpDelete))
		require.Len(t, subnetTags(a.Snapshot(t)), 4)
		for id, tags := range subnetTags(a.Snapshot(t)) {
			assert.Subset(t, tags, map[string]string{clusterKey + "dev-green": "shared", "Team": "core"}, id)
		}
	})

	green.Destroy(t).Must(t)
	assert.Equal(t, hubAlone.Counts(), a.Snapshot(t).Counts())
	a.destroy(t, hub)
}

// rulesOf returns the rules that are in, or that name, a group of the cluster.
func rulesOf(t *testing.T, snapshot awsfront.Snapshot, cluster string) awsfront.Snapshot {
	t.Helper()
	groups := ids(slices.DeleteFunc(snapshot.Of("ec2:security-group"), func(group awsfront.Resource) bool {
		return !strings.HasPrefix(group.Name, cluster)
	}))
	return slices.DeleteFunc(snapshot.Of("ec2:security-group-rule"), func(resource awsfront.Resource) bool {
		r := detail[rule](t, resource)
		return !slices.Contains(groups, r.GroupID) && !slices.Contains(groups, r.ReferencedGroupInfo.GroupID)
	})
}

func TestChina(t *testing.T) {
	t.Parallel()
	a := start(t, "", "cn-northwest-1")
	stack := a.Stack(t, "dev", fmt.Sprintf(hubStack+clusters, a.region, "main"))
	stack.Up(t).Must(t)
	assertPartition(t, a.Calls(t), "aws-cn")
	assert.Len(t, a.nodes(t, "rancher.dev.example.com", "dev-main"), 1)
}
