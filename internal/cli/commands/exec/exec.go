// Package exec is the command `paddock exec`.
package exec

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/cli/tunnel"
	"github.com/paddock/paddock/internal/cli/tunnel/child"
	"github.com/paddock/paddock/internal/cli/tunnel/ssmsession"
)

// Command returns the command.
func Command() *cobra.Command {
	var flags target.Flags
	command := &cobra.Command{
		Use:   "exec [flags] -- COMMAND...",
		Short: "Run a command that reaches Rancher and Vault through the bastion",
		Long: "Runs a command with a local proxy in HTTPS_PROXY, which sends connections to the environment's Rancher and\n" +
			"Vault through the bastion. If the command is pulumi, its --stack and --cwd also choose the environment,\n" +
			"and a preview runs without checkpoints, which is much faster for a large stack.",
		Example: "  paddock exec -- pulumi up",
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) == 0 {
				return errors.New("no command to run; try `paddock exec -- pulumi up`")
			}
			if err := flags.InheritPulumiFlags(arguments); err != nil {
				return err
			}
			environment, err := flags.ResolveHub(command.Context())
			if err != nil {
				return err
			}
			// A first `pulumi up` would otherwise miss the plugin only once the hub is up.
			if _, err := ssmsession.FindPlugin(); err != nil && environment.UsesSSM {
				return err
			}
			program := child.Command(command, arguments)
			skipCheckpointsInPreview(program)
			return tunnel.New(tunnel.NewDirectory(environment.Name, environment.AWS), command.ErrOrStderr()).Run(program)
		},
	}
	flags.RegisterWithHub(command)
	command.Flags().SetInterspersed(false)
	return command
}
