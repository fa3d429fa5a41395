// Package kubeconfig is the command `paddock kubeconfig`.
package kubeconfig

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/cli/tunnel"
	"github.com/paddock/paddock/internal/cli/tunnel/child"
)

// Command returns the command.
func Command() *cobra.Command {
	var flags target.Flags
	command := &cobra.Command{
		Use:   "kubeconfig CLUSTER [flags] [-- COMMAND...]",
		Short: "Print a cluster's kubeconfig, or run a command with it",
		Long: "Prints the kubeconfig that reaches a cluster through Rancher. Given a command, it runs that instead, with\n" +
			"the kubeconfig in KUBECONFIG and with the proxy of `paddock exec`.",
		Example: "  paddock kubeconfig apps -- kubectl get nodes",
		Args:    target.NameThenCommand("cluster"),
		RunE: func(command *cobra.Command, arguments []string) error {
			kubeconfig, err := readKubeconfig(command.Context(), &flags, arguments[0])
			if err != nil {
				return err
			}
			if len(arguments) > 1 {
				return runWithKubeconfig(command, &flags, kubeconfig, arguments[1:])
			}
			_, err = io.WriteString(command.OutOrStdout(), kubeconfig)
			return err
		},
	}
	flags.RegisterWithHub(command)
	return command
}

func readKubeconfig(ctx context.Context, flags *target.Flags, name string) (string, error) {
	encoded, err := flags.Outputs(ctx)
	if err != nil {
		return "", err
	}
	var outputs struct {
		Clusters map[string]struct{ Kubeconfig string }
	}
	if err := json.Unmarshal(encoded, &outputs); err != nil {
		return "", fmt.Errorf("the stack's output clusters is not Paddock's: %w", err)
	}
	cluster, found := outputs.Clusters[name]
	if !found {
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(outputs.Clusters)), ", "), "none")
		return "", fmt.Errorf("the stack has no cluster %q (it has %s); choose the stack that declares it, and run `pulumi up`", name, known)
	}
	if cluster.Kubeconfig == "" {
		return "", fmt.Errorf("cluster %s has no kubeconfig yet; let `pulumi up` finish", name)
	}
	return cluster.Kubeconfig, nil
}

func runWithKubeconfig(command *cobra.Command, flags *target.Flags, kubeconfig string, commandLine []string) error {
	environment, err := flags.ResolveHub(command.Context())
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "paddock-kubeconfig-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	file := filepath.Join(folder, "config")
	if err := os.WriteFile(file, []byte(kubeconfig), 0o600); err != nil {
		return err
	}
	program := child.Command(command, commandLine)
	program.Env = append(os.Environ(), "KUBECONFIG="+file)
	return tunnel.New(tunnel.NewDirectory(environment.Name, environment.AWS), command.ErrOrStderr()).Run(program)
}
