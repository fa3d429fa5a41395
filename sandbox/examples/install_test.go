package examples

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/internal/fixture"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

const module = "github.com/paddock/paddock"

const usersProgram = `package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/environment"
	"github.com/paddock/paddock/mocks"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		config, _ := ctx.GetConfig("paddock:environment")
		plan, err := mocks.Run(environment.Program, mocks.WithConfig(map[string]string{"paddock:environment": config}))
		if err != nil {
			return err
		}
		ctx.Export("plannedUrl", pulumi.String(plan.Outputs.Get("rancherUrl").Text()))
		return environment.Program(ctx)
	})
}
`

func run(t *testing.T, dir string, env []string, line ...string) string {
	t.Helper()
	command := exec.Command(line[0], line[1:]...)
	var problems strings.Builder
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &problems
	output, err := command.Output()
	require.NoError(t, err, "%s\n%s", line, &problems)
	return strings.TrimSpace(string(output))
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	require.NoError(t, os.MkdirAll(dir, 0o750))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

// release commits the work tree, without the other modules in it, to a new repository. The same files give the same
// commit, so Go's caches serve the next run.
func release(t *testing.T) (repository, commit string) {
	repository = t.TempDir()
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}
	for _, who := range []string{"AUTHOR", "COMMITTER"} {
		env = append(env, "GIT_"+who+"_NAME=test", "GIT_"+who+"_EMAIL=test@example.com", "GIT_"+who+"_DATE=2026-01-01T00:00:00Z")
	}
	run(t, repository, env, "git", "init", "--quiet")
	run(t, testkit.Root(), env, "git", "--git-dir", filepath.Join(repository, ".git"), "--work-tree", ".", "add", "--", ".", ":!sandbox")
	run(t, repository, env, "git", "commit", "--quiet", "--message", "release")
	return repository, run(t, repository, env, "git", "rev-parse", "HEAD")
}

func TestANewModuleGetsPaddock(t *testing.T) {
	t.Parallel()
	repository, commit := release(t)
	// Every other module comes from the cache. go get reads more of them than a build has put there.
	run(t, testkit.Root(), nil, "go", "mod", "download")
	cache := "file://" + run(t, ".", nil, "go", "env", "GOMODCACHE") + "/cache/download"

	fromGit := []string{"GOPROXY=" + cache, "GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module}
	version, cloned := download(t, commit, fromGit...)

	// A proxy's zip gives Go the same files, so one build shows that both work.
	proxy := t.TempDir()
	versions := filepath.Join(proxy, module, "@v")
	writeFiles(t, versions, map[string]string{
		"list": version, version + ".info": fmt.Sprintf(`{"Version": %q}`, version), version + ".mod": fixture.Read(t, "go.mod"),
	})
	run(t, repository, nil, "git", "archive", "--prefix", module+"@"+version+"/", "--output", filepath.Join(versions, version+".zip"), commit)
	_, unzipped := download(t, version, "GOPROXY=file://"+proxy, "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw")
	require.NotEqual(t, cloned, unzipped)
	run(t, ".", nil, "diff", "-r", cloned, unzipped)

	use(t, commit, fromGit...)
}

// download returns the version that Go gives a commit or version of Paddock, and the folder in which it puts the files.
func download(t *testing.T, query string, env ...string) (version, dir string) {
	var downloaded struct{ Version, Dir string }
	printed := run(t, t.TempDir(), append(env, "GOSUMDB=off"), "go", "mod", "download", "-json", module+"@"+query)
	require.NoError(t, json.Unmarshal([]byte(printed), &downloaded))
	return downloaded.Version, downloaded.Dir
}

// use installs the command, and builds a program that plans an environment on mocks and then takes it up.
func use(t *testing.T, commit string, env ...string) {
	dir, stackFile := t.TempDir(), read(t, "separate-stacks", "Pulumi.hub.yaml")
	env = append(env, "GOSUMDB=off", "GOBIN="+dir)
	writeFiles(t, dir, map[string]string{
		"go.mod": strings.Replace(fixture.Read(t, "go.mod"), module, "example.com/platform", 1), "go.sum": fixture.Read(t, "go.sum"),
		"main.go": usersProgram, "dev.yaml": stackFile,
	})
	run(t, dir, env, "go", "install", module+"/cmd/paddock@"+commit)
	assert.Contains(t, run(t, dir, nil, filepath.Join(dir, "paddock"), "plan", "dev.yaml"), "rancher.dev.example.com")
	assert.Equal(t, "paddock version "+commit[:12], run(t, dir, nil, filepath.Join(dir, "paddock"), "--version"))

	run(t, dir, env, "go", "get", module+"@"+commit)
	run(t, dir, env, "go", "build", "-o", "program", ".")
	box := sandboxtest.Start(t, sandbox.Options{})
	made, err := box.NewStack(t.Context(), sandbox.Project{Name: "platform", Program: filepath.Join(dir, "program")}, "dev", stackFile)
	require.NoError(t, err)
	stack := &sandboxtest.Stack{Stack: made}
	stack.Up(t).Must(t)

	var outputs struct{ RancherURL, PlannedURL string }
	stack.Outputs(t, &outputs)
	assert.Equal(t, struct{ RancherURL, PlannedURL string }{"https://rancher.dev.example.com", "https://rancher.dev.example.com"}, outputs)
}
