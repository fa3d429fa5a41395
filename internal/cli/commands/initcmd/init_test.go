package initcmd

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/config/release"
	"github.com/paddock/paddock/internal/config/stackfile"
	"github.com/paddock/paddock/internal/config/stackformat"
	"github.com/paddock/paddock/internal/config/versions"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/mocks"
)

// commit is a version that YAML would read as a number.
const commit = "012345678901"

var required = []string{"--region", "eu-west-1", "--domain", "prod.example.com", "--admin-cidr", "203.0.113.7/32"}

func execute(version string, input io.Reader, arguments ...string) (printed string, err error) {
	var output strings.Builder
	command := Command(release.Build{Version: version})
	command.SilenceUsage, command.SilenceErrors = true, true
	command.SetArgs(arguments)
	command.SetIn(input)
	command.SetOut(&output)
	command.SetErr(&output)
	err = command.Execute()
	return output.String(), err
}

func initialise(folder string, flags ...string) (string, error) {
	return execute(commit, strings.NewReader(""), slices.Concat(required, flags, []string{"--", folder})...)
}

// newProject returns the folder of a new project.
func newProject(t *testing.T, flags ...string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "platform")
	_, err := initialise(folder, flags...)
	require.NoError(t, err)
	return folder
}

func environmentOf(t *testing.T, path string) (environment mocks.Value) {
	t.Helper()
	stack, err := stackfile.Read(path)
	require.NoError(t, err)
	require.Empty(t, stack.Warnings)
	require.NoError(t, json.Unmarshal([]byte(stack.Config[stackformat.EnvironmentKey]), &environment))
	return environment
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// rewrite changes a stack file with the code that `pulumi stack init` and `pulumi config set` use.
func rewrite(t *testing.T, path string) {
	t.Helper()
	stack, err := workspace.LoadProjectStack(nil, &workspace.Project{Name: "platform"}, path)
	require.NoError(t, err)
	stack.EncryptionSalt = "v1:salt"
	require.NoError(t, stack.Config.Set(config.MustMakeKey("paddock", "environment.tags.team"), config.NewValue("shop"), true))
	require.NoError(t, stack.Save(path))
}

func TestTheStackIsFitForProductionInEveryPartition(t *testing.T) {
	for _, region := range []string{"eu-west-1", "us-gov-west-1", "cn-northwest-1"} {
		path := filepath.Join(newProject(t, "--region", region), "Pulumi.prod.yaml")
		plan, err := new(planner.Flags).Plan(path)
		require.NoError(t, err)
		for _, warning := range plan.Warnings {
			assert.Regexp(t, "Rancher has no public name|in China S3", warning)
		}

		counts, protected := map[string]int{}, map[string]int{}
		for _, resource := range plan.Resources {
			counts[resource.Type]++
			if resource.Protect {
				protected[resource.Type]++
			}
		}
		assert.Equal(t, 3, counts["aws:autoscaling/group:Group"], "hub servers")
		assert.Equal(t, 3, counts["aws:ec2/natGateway:NatGateway"])
		assert.Equal(t, 3, protected["aws:ebs/volume:Volume"])
		assert.Equal(t, 1, protected["rancher2:index/clusterV2:ClusterV2"])

		environment := environmentOf(t, path)
		assert.Equal(t, "3", environment.Get("clusters", "main", "pools", "control", "count").String())
		public := versions.PublicRanchers()
		assert.Equal(t, public[len(public)-1], environment.Get("hub", "rancherVersion").Text())
	}
}

func TestTheProjectRunsThePrebuiltProgramOfThisVersion(t *testing.T) {
	for _, name := range []string{"platform", "paddock", "2024", "true"} {
		folder := newProject(t, "--project", name)
		project, err := workspace.LoadProject(filepath.Join(folder, "Pulumi.yaml"))
		require.NoError(t, err)
		assert.EqualValues(t, name, project.Name)
		assert.Equal(t, map[string]any{"binary": "paddock-program"}, project.Runtime.Options())
		assert.Equal(t, commit, project.Config[release.VersionKey].Value)
		assert.Contains(t, readText(t, testkit.Root("go.mod")), fmt.Sprintf("pulumi-random/sdk/v4 v%s\n", project.Config["random:version"].Value))

		root, err := workspace.LoadProject(testkit.Root("Pulumi.yaml"))
		require.NoError(t, err)
		assert.Equal(t, root.RequiredPulumiVersion, project.RequiredPulumiVersion)
	}
}

func TestABuildWithoutAVersionPinsNoneAndSaysSo(t *testing.T) {
	folder := t.TempDir()
	printed, err := execute(release.Unknown, strings.NewReader(""), append([]string{folder}, required...)...)
	require.NoError(t, err)
	assert.Contains(t, printed, "warning: this paddock does not know its version")
	project, err := workspace.LoadProject(filepath.Join(folder, "Pulumi.yaml"))
	require.NoError(t, err)
	assert.NotContains(t, project.Config, release.VersionKey)
}

func TestPulumisRewriteKeepsTheValuesAndTheComments(t *testing.T) {
	comments := regexp.MustCompile(`(?m)^ *#.*$`)
	for _, cluster := range []string{"main", "010", "1e3", "no", "null", "2024-01-02"} {
		path := filepath.Join(newProject(t, "--cluster", cluster, "--admin-cidr", "198.51.100.0/24"), "Pulumi.prod.yaml")
		before, commented := environmentOf(t, path), comments.FindAllString(readText(t, path), -1)
		assert.Equal(t, []string{cluster}, before.Get("clusters").Keys())
		assert.JSONEq(t, `["203.0.113.7/32", "198.51.100.0/24"]`, before.Get("adminCidrs").String())

		rewrite(t, path)
		after := environmentOf(t, path)
		assert.Equal(t, "shop", after.Get("tags", "team").Text())
		for _, key := range before.Keys() {
			assert.JSONEq(t, before.Get(key).String(), after.Get(key).String())
		}
		assert.Equal(t, commented, comments.FindAllString(readText(t, path), -1))
	}
}

func TestTheKeysThatCommentsOfferArePlanned(t *testing.T) {
	path := filepath.Join(newProject(t), "Pulumi.prod.yaml")
	require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(readText(t, path), "#   ", "")), 0o600))
	assert.Subset(t, environmentOf(t, path).Keys(), []string{"access", "dns"})

	plan, err := (&planner.Flags{Account: testkit.Root("examples", "production", "account.json")}).Plan(path)
	require.NoError(t, err)
	assert.Len(t, plan.Outputs.Get("clusters", "main", "loadBalancers").Keys(), 2)
}

func TestAnyTextStaysText(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"", "<<", "~", "on", "1:30", "a: b", "a #b", "*a", "- a", "a\nb: c", " a", "---", "=", "\u2028", "\ufeff"})
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.OneOf(awkward, rapid.String()).Draw(t, "text")
		var read map[any][]any
		require.NoError(t, yaml.Unmarshal([]byte(yamlText(text)+":\n  - "+yamlText(text)+"\n"), &read))
		assert.Equal(t, map[any][]any{text: {text}}, read)
	})
}

func TestAMistakeNamesItsFlagAndWritesNothing(t *testing.T) {
	for _, c := range []struct{ flag, value string }{
		{"--region", "ireland"},
		{"--region", "eu-wset-1"},
		{"--region", "il-central-1"},
		{"--region", ""},
		{"--domain", "a.example.com\n    protect: false"},
		{"--admin-cidr", "203.0.113.9"},
		{"--admin-cidr", "*alias"},
		{"--cluster", "Shop: {}"},
		{"--cluster", ""},
		{"--stack", "../prod"},
		{"--stack", ""},
		{"--project", "my platform"},
	} {
		folder := filepath.Join(t.TempDir(), "platform")
		_, err := initialise(folder, c.flag, c.value)
		if assert.Error(t, err, c) {
			assert.Regexp(t, `\A(`+c.flag+`: .+; .+\n?)+\z`, err.Error())
		}
		assert.NoDirExists(t, folder)
	}
}

func TestWithoutATerminalAllMissingFlagsAreNamed(t *testing.T) {
	input, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer input.Close()
	folder := filepath.Join(t.TempDir(), "platform")

	printed, err := execute(commit, input, folder, "--domain", "prod.example.com")
	require.Error(t, err)
	assert.Regexp(t, `\A--admin-cidr: is missing.*\n--region: is missing.*\z`, err.Error())
	assert.Empty(t, printed)
	assert.NoDirExists(t, folder)
}

// typing returns a terminal on which the text has been typed.
func typing(t *testing.T, text string) *os.File {
	keyboard, terminal, err := pty.Open()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	_, err = keyboard.WriteString(text)
	require.NoError(t, err)
	return terminal
}

func TestATerminalIsAskedForWhatIsMissingAndAgainForWhatIsWrong(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "platform")
	printed, err := execute(commit, typing(t, "\n prod.example.com \n203.0.113.7\n203.0.113.7/32, 198.51.100.0/24\n\x04"), folder, "--region", "eu-west-1")
	require.NoError(t, err, printed)
	assert.Regexp(t, `\A(DNS domain[^:]+: ){2}Your public[^:]+: --admin-cidr: 203.0.113.7 is .+\nYour public[^:]+: Wrote`, printed)
	assert.Equal(t, readText(t, filepath.Join(newProject(t, "--admin-cidr", "198.51.100.0/24"), "Pulumi.prod.yaml")),
		readText(t, filepath.Join(folder, "Pulumi.prod.yaml")))
}

func TestEndingTheInputWritesNothing(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "platform")
	_, err := execute(commit, typing(t, "eu-west-1\n\x04"), folder)
	assert.ErrorContains(t, err, "nothing was written; answer the question, or give --domain")
	assert.NoDirExists(t, folder)
}

func TestNothingIsWrittenIfAFileIsInTheWay(t *testing.T) {
	for _, name := range []string{"Pulumi.yaml", "Pulumi.yml", "Pulumi.json", "Pulumi.prod.yaml", "Pulumi.prod.json"} {
		folder := t.TempDir()
		path := filepath.Join(folder, name)
		require.NoError(t, os.WriteFile(path, []byte("mine"), 0o600))

		_, err := initialise(folder)
		assert.ErrorContains(t, err, path+": exists already")
		_, err = initialise(path)
		assert.ErrorContains(t, err, path+": is not a folder")
		// The file may also appear while the questions are asked.
		assert.ErrorIs(t, create(folder, []file{{"first", "ours"}, {name, "ours"}}), os.ErrExist)

		entries, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Len(t, entries, 1)
		assert.Equal(t, "mine", readText(t, path))
	}
}

func TestThePrintedCommandsLeadToTheFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, folder := range []string{"teams/platform", "-", "it's $HOME `here`"} {
		printed, err := initialise(folder, "--project", "platform", "--stack", "live")
		require.NoError(t, err)
		commands := strings.Split(strings.Split(printed, "\n\n")[1], "\n")
		assert.Equal(t, []string{"  paddock plan Pulumi.live.yaml", "  pulumi stack init live", "  paddock exec -- pulumi up"}, commands[1:4])
		listed, err := exec.Command("sh", "-c", commands[0]+" && ls").Output()
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{"Pulumi.live.yaml", "Pulumi.yaml"}, strings.Fields(string(listed)))
	}
}

func TestAMissingProgramIsAWarning(t *testing.T) {
	t.Chdir(t.TempDir())
	programs := t.TempDir()
	t.Setenv("PATH", programs)
	t.Setenv("GOPATH", "")
	require.NoError(t, os.WriteFile(filepath.Join(programs, "pulumi"), nil, 0o700))

	printed, err := execute(commit, strings.NewReader(""), required...)
	require.NoError(t, err)
	assert.Regexp(t, `up\n\nwarning: paddock-program is not on PATH.*\nwarning: go is not on PATH.*\n\z`, printed)
	assert.NotContains(t, printed, "  cd ")
	assert.FileExists(t, "Pulumi.prod.yaml")
}
