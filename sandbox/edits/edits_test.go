// Package edits_test holds `paddock plan --against` against the real engine and providers.
package edits_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/internal/tools"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

const (
	sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJdbV16Wp25yCj1jmttEf3AyuNtKq08nSWS+Wkn6MyfW"

	fourZones = `{"AvailabilityZones": [{"ZoneName": "us-east-1a"}, {"ZoneName": "us-east-1b"}, {"ZoneName": "us-east-1c"}, {"ZoneName": "us-east-1d"}]}`

	smallCluster = `      small:
        version: v1.34.10+rke2r1
        riskEtcd: true
        balancer: false
        pools:
          all: {roles: [etcd, controlPlane, worker], count: 1}
`
	deployed = `config:
  aws:region: us-east-1
  paddock:environment:
    domain: dev.example.com
    adminCidrs: [203.0.113.7/32]
    sshKeys: [` + sshKey + `]
    tags: {Owner: platform}
    network: {zones: [a, b, c, d], natZones: [a]}
    hub:
      rancherVersion: 2.13.3
      rke2Version: v1.34.10+rke2r1
      zones: [a]
    clusters:
      main:
        version: v1.33.5+rke2r1
        ownerGroups: [okta_group://sre]
        projects: {shop: {namespaces: [shop]}}
        pools:
          control: {roles: [etcd, controlPlane], count: 3, zones: [a, b, c]}
          workers: {count: 2}
` + smallCluster
)

type change struct {
	URN, Type string
	Op        apitype.OpType
}

type review struct {
	Changes   []change
	LaterRuns [][]change
}

func TestAReviewAgreesWithTheEngine(t *testing.T) {
	account := filepath.Join(t.TempDir(), "account.json")
	require.NoError(t, os.WriteFile(account, []byte(fourZones), 0o600))
	box := sandboxtest.Start(t, sandbox.Options{Account: account})
	cache, err := tools.CacheDir()
	require.NoError(t, err)
	paddock, err := tools.Build(t.Context(), testkit.Root("cmd", "paddock"), cache)
	require.NoError(t, err)
	old := filepath.Join(t.TempDir(), "old.yaml")
	require.NoError(t, os.WriteFile(old, []byte(deployed), 0o600))
	stack := box.Stack(t, "dev", deployed)
	stack.Up(t).Must(t)
	require.NoError(t, box.AWS.PublishImages())

	edit := func(t *testing.T, text, replacement string) (r review) {
		stack.SetConfig(t, deployed)
		stack.Edit(t, text, replacement)
		var complaints strings.Builder
		command := exec.CommandContext(t.Context(), paddock, "plan", stack.File(), "--against", old, "--account", account, "--json")
		command.Stderr = &complaints
		printed, err := command.Output()
		require.NoError(t, err, &complaints)
		require.NoError(t, json.Unmarshal(printed, &r))
		return r
	}
	const top = "    tags:"
	for _, c := range []struct{ name, text, replacement string }{
		{"another admin CIDR, and no SSH key", "7/32]\n    sshKeys: [" + sshKey, "8/32]\n    sshKeys: ["},
		{"larger workers", "{count: 2}", "{count: 2, instanceType: m5.large}"},
		{"fewer workers", "{count: 2}", "{count: 1}"},
		{"a renamed pool", "workers:", "apps:"},
		{"a Kubernetes upgrade", "v1.33.5", "v1.34.10"},
		{"a Rancher upgrade", "2.13.3", "2.14.3"},
		{"a larger bastion, and a larger hub", "    hub:\n", "    bastion: {instanceType: t3.small}\n    hub:\n      instanceType: t3.2xlarge\n"},
		{"new AMIs", top, "    image: {generation: 2}\n" + top},
		{"Session Manager", top, "    access: {via: ssm}\n" + top},
		{"a registry mirror", top, "    mirrors: {registries: {docker.io: {endpoints: ['https://mirror.example.com']}}}\n" + top},
		{"the NAT gateway in another zone", "natZones: [a]", "natZones: [b]"},
		{"a zone less", "c, d]", "c]"},
		{"a cluster less", smallCluster, ""},
		{"other owners, and no project", "sre]\n        projects: {shop: {namespaces: [shop]}}", "ops]"},
		{"a new access key", "      main:\n", "      main:\n        credential: {generation: 2}\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			agree(t, edit(t, c.text, c.replacement).Changes, stack.Preview(t).Must(t))
		})
	}
	t.Run("a tag, to the last run", func(t *testing.T) {
		r := edit(t, "Owner: platform", "Owner: platform, Team: shop")
		require.Len(t, r.LaterRuns, 2)
		agree(t, r.Changes, stack.Preview(t).Must(t))
		for _, run := range append([][]change{r.Changes}, r.LaterRuns...) {
			agree(t, run, stack.Up(t).Must(t))
		}
		assert.Empty(t, stack.Preview(t).Must(t).Changes())
	})
}

// agree compares all but the updates, since a preview also shows one wherever it does not know an input.
func agree(t *testing.T, planned []change, engine sandboxtest.Result) {
	t.Helper()
	want, got := map[change]bool{}, map[change]bool{}
	for _, step := range engine.With(apitype.OpCreate, apitype.OpReplace, apitype.OpDelete) {
		want[change{step.URN, step.Type, step.Op}] = true
	}
	for _, c := range planned {
		if c.Op != apitype.OpUpdate {
			got[c] = true
			assert.True(t, want[c], "only the review has: %s %s", c.Op, c.URN)
		}
	}
	for c := range want {
		assert.True(t, got[c], "only the engine has: %s %s", c.Op, c.URN)
	}
	assert.NotEmpty(t, engine.Losses(), "the edit tests nothing")
	t.Logf("replaced or deleted: %d; updated: %d in the engine, %d in the review", len(engine.Losses()), len(engine.With(apitype.OpUpdate)), len(planned)-len(got))
}
