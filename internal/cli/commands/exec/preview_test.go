package exec

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paddock/paddock/internal/dev/testkit"
)

func TestRecognizesPreviews(t *testing.T) {
	for _, commandLine := range []string{
		"pulumi preview",
		"pulumi pre --diff",
		"/opt/bin/pulumi.exe preview --refresh --stack up",
		"pulumi --non-interactive -C infra --color=never -v 3 preview",
		"pulumi --stack up preview",
		"pulumi destroy --preview-only",
		"pulumi refresh --stack prod --preview-only --diff",
		"pulumi import --file=resources.json --preview-only",
	} {
		assert.True(t, isPreview(strings.Fields(commandLine)), commandLine)
	}
}

func TestTakesNothingElseForAPreview(t *testing.T) {
	for _, commandLine := range []string{
		"pulumi",
		"pulumi up",
		"pulumi update --yes",
		"pulumi destroy",
		"pulumi refresh",
		"pulumi import",
		"pulumi watch",
		"pulumi up --stack preview",
		"pulumi --stack preview up",
		"pulumi -C preview up",
		"pulumi -m preview up",
		"pulumi -es up preview", // Cobra reads this as an up of the stack "preview".
		"pulumi --flag-of-a-later-release preview up",
		"pulumi --stack",
		"pulumi stack rm preview",
		"pulumi up --preview-only",
		"pulumi destroy --yes --message --preview-only",
		"pulumi destroy --preview-only --preview-only=false",
		"pulumi import -- type name --preview-only",
		"sh -c pulumi preview",
		"env pulumi preview",
		"make preview",
		"./pulumi-deploy preview",
	} {
		assert.False(t, isPreview(strings.Fields(commandLine)), commandLine)
	}
}

// changesAnything runs the arguments through Cobra, which is Pulumi's parser, with a sample of Pulumi's commands and flags.
func changesAnything(arguments []string) (changes bool) {
	root := &cobra.Command{Use: "pulumi", SilenceErrors: true, SilenceUsage: true}
	root.PersistentFlags().StringP("cwd", "C", "", "")
	root.PersistentFlags().BoolP("emoji", "e", false, "")
	for name, alias := range map[string]string{"preview": "pre", "up": "update", "destroy": "down"} {
		previewOnly := name == "preview"
		command := &cobra.Command{Use: name, Aliases: []string{alias}, Run: func(*cobra.Command, []string) { changes = !previewOnly }}
		command.Flags().StringP("stack", "s", "", "")
		command.Flags().StringP("message", "m", "", "")
		command.Flags().BoolP("yes", "y", false, "")
		if name == "destroy" {
			command.Flags().BoolVar(&previewOnly, "preview-only", false, "")
		}
		root.AddCommand(command)
	}
	root.SetOut(io.Discard)
	root.SetArgs(arguments)
	return root.Execute() == nil && changes
}

func TestNoOrderOfWordsMakesAChangeLookLikeAPreview(t *testing.T) {
	require.True(t, changesAnything(strings.Fields("-es up preview")))
	word := rapid.SampledFrom([]string{
		"preview", "up", "destroy", "--preview-only", "--preview-only=false", "--", "-", "",
		"-e", "-C", "-s", "-es", "-m", "-y", "--stack", "--stack=preview", "-s=up",
	})
	testkit.Property(t, func(t *rapid.T) {
		for _, arguments := range rapid.SliceOfN(rapid.SliceOfN(word, 1, 5), 200, 200).Draw(t, "command lines") {
			if isPreview(append([]string{"pulumi"}, arguments...)) {
				require.False(t, changesAnything(arguments), "%q", arguments)
			}
		}
	})
}

// variableSeenBy runs `paddock exec` with a stand-in for pulumi, and returns the value that the stand-in was given.
func variableSeenBy(t *testing.T, commandLine ...string) string {
	var output strings.Builder
	command := Command()
	command.SetOut(&output)
	command.SetArgs(append([]string{"--environment", "dev", "--region", "us-east-1", "--"}, commandLine...))
	require.NoError(t, command.Execute())
	return strings.TrimSpace(output.String())
}

func TestOnlyAPreviewSkipsCheckpoints(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for pulumi is a shell script")
	}
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "pulumi"), []byte("#!/bin/sh\necho \"${PULUMI_SKIP_CHECKPOINTS-unset}\"\n"), 0o700))
	aws := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(aws.Close)
	for name, value := range map[string]string{
		"PATH": folder, "AWS_ACCESS_KEY_ID": "x", "AWS_SECRET_ACCESS_KEY": "x", "AWS_PROFILE": "", "AWS_ENDPOINT_URL": aws.URL,
		"AWS_CONFIG_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true", skipCheckpointsVariable: "",
	} {
		t.Setenv(name, value)
	}
	require.NoError(t, os.Unsetenv(skipCheckpointsVariable))
	t.Chdir(folder)

	assert.Equal(t, "true", variableSeenBy(t, "pulumi", "preview"))
	assert.Equal(t, "unset", variableSeenBy(t, "pulumi", "up", "--stack", "preview"))
	assert.Equal(t, "unset\nunset", variableSeenBy(t, "/bin/sh", "-c", "pulumi preview && pulumi up"))

	t.Setenv(skipCheckpointsVariable, "false")
	assert.Equal(t, "false", variableSeenBy(t, "pulumi", "preview"))
	t.Setenv(skipCheckpointsVariable, "1")
	assert.Equal(t, "1", variableSeenBy(t, "pulumi", "up"))
}
