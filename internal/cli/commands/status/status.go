// Package status is the command `paddock status`.
package status

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/cli/status/collect"
	"github.com/paddock/paddock/internal/cli/terminal"
	"github.com/paddock/paddock/internal/cli/tunnel"
	"github.com/paddock/paddock/internal/cli/tunnel/child"
)

// defaultTimeout outlasts the ten seconds after which the tunnel can say why the bastion does not answer.
const defaultTimeout = 15 * time.Second

// Command returns the command.
func Command() *cobra.Command {
	var flags target.Flags
	var asJSON bool
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "status [flags]",
		Short: "Show the health of the servers, clusters, snapshots and certificates",
		Long: "Shows the environment's servers, its clusters and their nodes, the age of the newest snapshots, and when certificates\n" +
			"expire. It says what to do about each fault, and exits with 1 if there is one or if something could not be checked.\n" +
			"It changes nothing.",
		Example: "  paddock status\n  paddock status --stack prod --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if timeout <= 0 {
				return errors.New("--timeout: is not a time to wait; give one such as 30s")
			}
			report, err := check(command.Context(), &flags, timeout)
			if err != nil {
				return errors.New(terminal.Text(err.Error()))
			}
			if err := write(command.OutOrStdout(), report, asJSON); err != nil || report.Healthy {
				return err
			}
			return child.Status(1)
		},
	}
	flags.RegisterWithHub(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every node and every fault")
	command.Flags().DurationVar(&timeout, "timeout", defaultTimeout, "how long to wait for each answer of AWS, the bastion, Rancher or Vault")
	return command
}

func check(ctx context.Context, flags *target.Flags, timeout time.Duration) (status.Report, error) {
	environment, err := flags.Resolve(ctx)
	if err != nil {
		return status.Report{}, err
	}
	sources := collect.Sources{Environment: environment.Name, AWS: environment.AWS, Timeout: timeout}
	faults := readStacks(ctx, flags, environment, &sources)
	hub := environment
	if environment.Linked {
		hub, err = flags.ResolveHub(ctx)
	}
	if err == nil {
		sources.Hub = tunnel.NewDirectory(hub.Name, hub.AWS)
	} else {
		faults = append(faults, status.Fault{
			Subject: "the hub's bastion", Problem: err.Error(), Remedy: "Give --hub-role or --hub-profile for the hub's account.", Unchecked: true,
		})
	}
	facts := collect.Facts(ctx, sources)
	facts.Faults = append(faults, facts.Faults...)
	return status.Judge(facts), nil
}

func write(out io.Writer, report status.Report, asJSON bool) error {
	if !asJSON {
		_, err := io.WriteString(out, report.Text())
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
