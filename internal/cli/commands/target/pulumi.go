package target

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"strings"

	"github.com/paddock/paddock/internal/config/stackformat"
	"github.com/paddock/paddock/settings"
)

// stackName returns the stack's name without its organization and project.
func (f *Flags) stackName(ctx context.Context) (string, error) {
	if f.stack != "" {
		return path.Base(f.stack), nil
	}
	selected, err := f.pulumi(ctx, "stack", "--show-name")
	if err != nil {
		return "", fmt.Errorf("%w is selected; select one, or give --stack (%w)", errNoStack, err)
	}
	return path.Base(strings.TrimSpace(string(selected))), nil
}

// hubRef is the part of a hub stack's output ref that the commands need.
type hubRef struct {
	Version                         int
	Account, Region, BastionGroupID string
	Settings                        struct {
		Name, Domain string
		Access       settings.Access
	}
}

// readRef describes the environment that another stack built.
func (f *Flags) readRef(ctx context.Context, stack string) (ref hubRef, err error) {
	output, err := f.pulumi(ctx, "stack", "output", stackformat.RefOutput, "--json", "--stack", stack)
	if err != nil {
		return ref, fmt.Errorf("from: cannot read the output ref of %s; bring that stack up, or give --environment (%w)", stack, err)
	}
	if err := json.Unmarshal(output, &ref); err != nil || ref.Version < 1 || ref.Version > stackformat.RefVersion || ref.Settings.Name == "" {
		return ref, fmt.Errorf("from: the output ref of %s is not a reference of version 1 to %d; "+
			"use the paddock command of the release that built it, or give --environment", stack, stackformat.RefVersion)
	}
	return ref, nil
}

// Outputs returns the stack's outputs as a JSON object, secrets included.
func (f *Flags) Outputs(ctx context.Context) ([]byte, error) {
	arguments := []string{"stack", "output", "--json", "--show-secrets"}
	if f.stack != "" {
		arguments = append(arguments, "--stack", f.stack)
	}
	return f.pulumi(ctx, arguments...)
}

func (f *Flags) pulumi(ctx context.Context, arguments ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "pulumi", append(arguments, "--non-interactive")...)
	command.Dir = f.folder
	output, err := command.Output()
	if failed := (*exec.ExitError)(nil); errors.As(err, &failed) {
		return nil, fmt.Errorf("pulumi %s: %s", strings.Join(arguments, " "), bytes.TrimSpace(failed.Stderr))
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("pulumi is not on PATH; install it")
	}
	return output, err
}
