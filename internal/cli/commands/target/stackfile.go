package target

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/paddock/paddock/internal/config/textfile"
)

// StackFile is the path of a stack file, for a command that takes one in place of a selected stack. It need not be in a project.
type StackFile string

func (s StackFile) flags() *Flags { return &Flags{folder: filepath.Dir(string(s))} }

// AWS returns the file's region and credentials. The region must be in the file itself, since a plan takes it from nowhere else.
func (s StackFile) AWS(ctx context.Context) (aws.Config, error) {
	const limitMB = 1
	text, err := textfile.Read(string(s), "stack file", limitMB)
	if err != nil {
		return aws.Config{}, err
	}
	// YAML's loader reads JSON too.
	stack, err := workspace.LoadProjectStackBytes(nil, &workspace.Project{Name: "paddock"}, text, string(s), encoding.YAML)
	if err != nil {
		return aws.Config{}, fmt.Errorf("%s: %w", s, err)
	}
	if region, _ := stack.Config[config.MustMakeKey("aws", "region")].Value(config.NopDecrypter); region == "" {
		return aws.Config{}, errors.New("aws:region: is not set, and a plan takes the region only from the stack file; set it there")
	}
	project, _, err := s.flags().findProject()
	if err == nil {
		err = addProjectConfig(stack.Config, project)
	}
	if err != nil && !errors.Is(err, errNoStack) {
		return aws.Config{}, err
	}
	delete(stack.Config, config.MustMakeKey("paddock", "environment")) // The plan reports its mistakes.
	settings, err := pickSettings(stack.Config, string(s))
	if err != nil {
		return aws.Config{}, err
	}
	return loadAWSConfig(ctx, settings.region, settings)
}

// OutputsOf returns another stack's outputs as a JSON object, without its secrets.
func (s StackFile) OutputsOf(ctx context.Context, stack string) ([]byte, error) {
	return s.flags().pulumi(ctx, "stack", "output", "--json", "--stack", stack)
}
