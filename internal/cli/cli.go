// Package cli puts the paddock command together from its subcommands.
package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/cli/commands/account"
	"github.com/paddock/paddock/internal/cli/commands/diagram"
	"github.com/paddock/paddock/internal/cli/commands/exec"
	"github.com/paddock/paddock/internal/cli/commands/initcmd"
	"github.com/paddock/paddock/internal/cli/commands/kubeconfig"
	"github.com/paddock/paddock/internal/cli/commands/logs"
	"github.com/paddock/paddock/internal/cli/commands/plan"
	"github.com/paddock/paddock/internal/cli/commands/purge"
	"github.com/paddock/paddock/internal/cli/commands/recovercmd"
	"github.com/paddock/paddock/internal/cli/commands/ssh"
	"github.com/paddock/paddock/internal/cli/commands/status"
	"github.com/paddock/paddock/internal/cli/commands/sweep"
	"github.com/paddock/paddock/internal/cli/commands/vaultsync"
	"github.com/paddock/paddock/internal/cli/tunnel/child"
	"github.com/paddock/paddock/internal/config/release"
)

// Run runs the command with these arguments, which exclude the program's name, and returns the exit status.
func Run(arguments []string, stdout, stderr io.Writer) int {
	root := command()
	// With nil, cobra would read os.Args.
	root.SetArgs(append([]string{}, arguments...))
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.Execute()
	if status, is := errors.AsType[child.Status](err); is {
		return int(status)
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}

func command() *cobra.Command {
	root := &cobra.Command{
		Use:   "paddock",
		Short: "Plan, access and clean up Rancher and RKE2 environments on AWS",
		Example: "  paddock init platform\n" +
			"  paddock plan Pulumi.dev.yaml\n" +
			"  paddock diagram Pulumi.dev.yaml > dev.svg\n" +
			"  paddock exec -- pulumi up\n" +
			"  paddock ssh hub-a",
		Version:       release.Running().String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.AddCommand(initcmd.Command(release.Running()))
	root.AddCommand(plan.Command(), account.Command(), diagram.Command(), exec.Command(), ssh.Command(), kubeconfig.Command(), sweep.Command(), vaultsync.Command())
	root.AddCommand(status.Command(), logs.Command(), recovercmd.Command(), purge.Command())
	return root
}
