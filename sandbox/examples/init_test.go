package examples

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

// unpackedArchive runs `make dist`, checks what it wrote, and returns the version and a folder with the archive's files.
func unpackedArchive(t *testing.T) (version, programs string) {
	dist, programs := t.TempDir(), t.TempDir()
	// A release's own values for these two would compile every package again.
	cached := []string{"TRIMPATH=false", "CGO_ENABLED=" + run(t, ".", nil, "go", "env", "CGO_ENABLED")}
	archive := run(t, testkit.Root(), cached, "make", "--silent", "--no-print-directory", "dist", "DIST="+dist)
	assert.Equal(t, []string{"LICENSE", "paddock", "paddock-program"}, strings.Fields(run(t, dist, nil, "tar", "-tzf", archive)))
	run(t, programs, nil, "tar", "-xzf", archive)

	commit := run(t, testkit.Root(), nil, "git", "rev-parse", "HEAD")
	for _, name := range []string{"paddock", "paddock-program"} {
		printed := run(t, programs, nil, filepath.Join(programs, name), "--version")
		require.Regexp(t, "^"+name+" version .*"+commit[:12], printed)
		version = strings.Fields(printed)[2]
		if runtime.GOOS == "linux" {
			program, err := elf.Open(filepath.Join(programs, name))
			require.NoError(t, err)
			assert.Nil(t, program.Section(".symtab"), "%s is not stripped", name)
			assert.NoError(t, program.Close())
		}
	}
	name := fmt.Sprintf("paddock-%s-%s-%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
	assert.Equal(t, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(readIn(t, dist, name))), name), readIn(t, dist, name+".sha256"))
	return version, programs
}

func readIn(t *testing.T, dir, name string) string {
	text, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(text)
}

// goWithoutCompiler returns a folder with a go command that only tells its version.
func goWithoutCompiler(t *testing.T) string {
	installed, err := exec.LookPath("go")
	require.NoError(t, err)
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\n[ \"$*\" = version ] && exec %q version\necho \"refused: go $*\" >&2\nexit 1\n", installed)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go"), []byte(script), 0o700))
	return dir
}

// workstation is a folder outside the checkout, and the PATH of whoever runs Pulumi there.
type workstation struct {
	box  *sandboxtest.Sandbox
	dir  string
	path []string
}

func (w workstation) pulumi(t *testing.T, line string) sandboxtest.Result {
	command := w.box.Command(t.Context(), "pulumi", append([]string{"--non-interactive", "--color=never"}, strings.Fields(line)...)...)
	command.Dir = w.dir
	command.Env = append(command.Env, "PATH="+strings.Join(w.path, ":"), "GOPATH=", "PULUMI_SKIP_CHECKPOINTS=true")
	output, err := command.CombinedOutput()
	return sandboxtest.Result{Output: string(output), Err: err}
}

func TestAProjectFromInitGoesUpWithTheArchiveAndNoCompiler(t *testing.T) {
	t.Parallel()
	version, programs := unpackedArchive(t)
	box, goCommand, dir := sandboxtest.Start(t, sandbox.Options{}), goWithoutCompiler(t), filepath.Join(t.TempDir(), "platform")
	mine := workstation{box, dir, []string{programs, goCommand, "/usr/bin", "/bin"}}

	run(t, filepath.Dir(dir), []string{"PATH=" + programs}, filepath.Join(programs, "paddock"),
		"init", "platform", "--region", "eu-west-1", "--domain", "prod.example.com", "--admin-cidr", "203.0.113.7/32")
	written := readIn(t, dir, "Pulumi.prod.yaml")
	mine.pulumi(t, "stack init prod").Must(t)
	mine.pulumi(t, "config set --path paddock:environment.tags.team shop").Must(t)
	assert.Subset(t, strings.Split(readIn(t, dir, "Pulumi.prod.yaml"), "\n"), strings.Split(written, "\n"), "Pulumi's rewrite lost a line")
	assert.Contains(t, run(t, dir, nil, filepath.Join(programs, "paddock"), "plan", "Pulumi.prod.yaml"), "rancher.prod.example.com")

	mine.pulumi(t, "up --yes --skip-preview").Must(t)
	hub, err := box.Rancher.At("rancher.prod.example.com")
	require.NoError(t, err)
	assert.Len(t, hub.Nodes("prod-main"), 3+3)
	assert.Len(t, box.Snapshot(t).Of("autoscaling:group"), 3)

	// With no go.mod to read, Pulumi installs each plugin when it is first needed, and the newest one unless a version is named.
	t.Run("every provider names its plugin's version", func(t *testing.T) {
		var state struct{ Deployment apitype.DeploymentV3 }
		require.NoError(t, json.Unmarshal([]byte(mine.pulumi(t, "stack export").Must(t).Output), &state))
		var plugins []string
		for _, resource := range state.Deployment.Resources {
			if name, is := strings.CutPrefix(string(resource.Type), "pulumi:providers:"); is && name != "pulumi" {
				assert.NotEmpty(t, resource.Inputs["version"], resource.URN)
				plugins = append(plugins, name)
			}
		}
		assert.Subset(t, plugins, []string{"aws", "rancher2", "random", "tls"})
	})

	t.Run("without a program that it needs, Pulumi stops", func(t *testing.T) {
		for missing, path := range map[string]string{"go": programs, "paddock-program": goCommand} {
			refused := workstation{box, dir, []string{path}}.pulumi(t, "preview")
			assert.Error(t, refused.Err)
			assert.Contains(t, refused.Output, "unable to find program: "+missing)
		}
	})

	t.Run("another version of Paddock is refused", func(t *testing.T) {
		other := mine
		other.dir = t.TempDir()
		writeFiles(t, other.dir, map[string]string{
			"Pulumi.yaml": strings.Replace(readIn(t, dir, "Pulumi.yaml"), version, "v0.0.1", 1), "Pulumi.prod.yaml": readIn(t, dir, "Pulumi.prod.yaml"),
		})
		refused := other.pulumi(t, "up --yes --skip-preview --stack prod")
		assert.Error(t, refused.Err)
		assert.Contains(t, refused.Output, `paddock:version: is "v0.0.1", but this paddock-program is `+version)
	})

	// It also shows that the refused run changed nothing.
	t.Run("a colleague with other folders finds no change", func(t *testing.T) {
		theirPrograms, theirDir := filepath.Join(t.TempDir(), "bin"), filepath.Join(t.TempDir(), "clone")
		require.NoError(t, os.Rename(programs, theirPrograms))
		require.NoError(t, os.Rename(dir, theirDir))
		theirs := workstation{box, theirDir, append([]string{theirPrograms}, mine.path[1:]...)}
		theirs.pulumi(t, "preview --expect-no-changes --stack prod").Must(t)
	})
}
