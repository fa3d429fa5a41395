//go:build unix

package status

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/cli/status/collect"
)

const provider = `{"urn": "urn:pulumi:new::p::paddock:environment:Environment$paddock:hub:Hub$pulumi:providers:rancher2::env.hub.`

// project has a stand-in for pulumi, which answers `stack VERB ... --stack NAME` with the file NAME.VERB.
var project = map[string]string{
	"pulumi":             "#!/bin/sh\nverb=$2\nwhile [ \"$1\" != --stack ]; do shift; done\nexec /bin/cat \"$2.$verb\"\n",
	"Pulumi.yaml":        "name: p\nruntime: go\n",
	"Pulumi.dev.yaml":    "config:\n  paddock:environment: {domain: example.com}\n",
	"Pulumi.new.yaml":    "config:\n  paddock:environment: {domain: example.com}\n",
	"Pulumi.locked.yaml": "config:\n  paddock:environment: {domain: example.com}\n",
	"Pulumi.near.yaml":   "config:\n  paddock:environment: {from: dev}\n",
	"Pulumi.far.yaml":    "config:\n  paddock:environment: {from: dev, network: {}}\n",

	"dev.output": `{"rancherUrl": "https://r", "token": "t", "caCertificate": "both", "backupBucket": "hub's", "vaultAddress": "https://v", "hubRole": {}, "vaultRole": {},
		"clusters": {"apps": {}}, "ref": {"settings": {"name": "dev"}, "rancher": {"caCerts": "ca"}}}`,
	"far.output": `{"rancherUrl": "https://r", "backupBucket": "own", "clusters": {"shop": {}}, "ref": {"settings": {"name": "dev-far"}}}`,
	"new.output": `{}`,
	"new.export": `{"deployment": {"resources": [` + provider + `bootstrap", "inputs": {"tokenKey": "nil"}}, ` +
		provider + `rancher", "inputs": {"apiUrl": "https://r", "caCerts": "ca", "tokenKey": {"plaintext": "\"t\""}}}]}}`,
}

func TestFindsRancherAndTheBucketInTheRightStack(t *testing.T) {
	folder := t.TempDir()
	for name, text := range project {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o700))
	}
	t.Setenv("PATH", folder)
	hub := collect.Sources{
		RancherURL: "https://r", Token: "t", RancherCACerts: "ca", CACerts: "both", Bucket: "hub's", Clusters: []string{"apps"}, OwnsRancher: true, VaultURL: "https://v",
	}
	for _, test := range []struct {
		stack       string
		environment target.Target
		want        collect.Sources
		fault       string
	}{
		{"dev", target.Target{Name: "dev"}, hub, ""},
		{"near", target.Target{Name: "dev"}, hub, ""},
		{"far", target.Target{Name: "dev-far", Linked: true},
			collect.Sources{RancherURL: "https://r", Token: "t", RancherCACerts: "ca", CACerts: "both", Bucket: "own", Clusters: []string{"shop"}}, ""},
		{"new", target.Target{Name: "new"}, collect.Sources{RancherURL: "https://r", Token: "t", RancherCACerts: "ca", CACerts: "ca"}, "no outputs yet"},
		{"dev", target.Target{Name: "other"}, collect.Sources{}, "that of the environment dev"},
		{"locked", target.Target{Name: "locked"}, collect.Sources{}, "pulumi stack output"},
	} {
		var flags target.Flags
		command := &cobra.Command{}
		flags.Register(command)
		require.NoError(t, command.ParseFlags([]string{"--cwd", folder, "--stack", test.stack}))
		var sources collect.Sources
		faults := readStacks(t.Context(), &flags, test.environment, &sources)
		assert.Equal(t, test.want, sources, test.stack)
		if test.fault == "" {
			assert.Empty(t, faults, test.stack)
		} else if assert.Len(t, faults, 1, test.stack) {
			assert.Contains(t, faults[0].Problem, test.fault)
		}
	}
}
