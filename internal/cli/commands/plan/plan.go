// Package plan is the `paddock plan` command.
package plan

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/cli/cost"
	"github.com/paddock/paddock/internal/cli/diff"
	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/cli/quota"
	"github.com/paddock/paddock/mocks"
)

// format holds the flags that choose another output than text.
type format struct{ json, markdown bool }

// Command returns the command.
func Command() *cobra.Command {
	var (
		flags   planner.Flags
		against string
		as      format
	)
	command := &cobra.Command{
		Use:   "plan STACKFILE [flags]",
		Short: "Check a stack file and show what it builds and costs, or what an edit does, without AWS",
		Long: "Runs the real components on mocks, with no credentials and no network. It prints what they would build and\n" +
			"exits with 0, or prints every mistake on standard error and exits with 1.\n\n" +
			"With --against, it prints what the edit from that file to STACKFILE does to a running stack, and exits with 1\n" +
			"if the edit is refused.",
		Example: "  paddock plan Pulumi.dev.yaml\n" +
			"  paddock plan Pulumi.dev.yaml --against <(git show main:./Pulumi.dev.yaml)\n" +
			"  paddock plan Pulumi.dev.yaml --account account.json --json\n" +
			"  paddock plan Pulumi.apps.yaml --ref hub-outputs.json",
		RunE: func(command *cobra.Command, arguments []string) error {
			switch {
			case command.Flags().Changed("against"):
				edit, err := flags.PlanEdit(against, arguments[0])
				if err != nil {
					return err
				}
				return writeEdit(command.OutOrStdout(), edit, as)
			case as.markdown:
				return errors.New("--markdown: is for the review of an edit; add --against with the old stack file")
			}
			plan, err := flags.Plan(arguments[0])
			if err != nil {
				return err
			}
			out := bufio.NewWriter(command.OutOrStdout())
			if !as.json {
				writeText(out, plan)
			} else if err := writeJSON(out, documentOf(plan)); err != nil {
				return err
			}
			return out.Flush()
		},
	}
	flags.Register(command)
	command.Flags().StringVar(&against, "against", "", "the stack `file` before an edit, to review the edit")
	command.Flags().BoolVar(&as.json, "json", false, "print every resource, the outputs, warnings, cost and quotas as JSON, and an edit's changes")
	command.Flags().BoolVar(&as.markdown, "markdown", false, "print the review of an edit as a comment for a pull request")
	command.MarkFlagsMutuallyExclusive("json", "markdown")
	return command
}

// document is what --json prints.
type document struct {
	*mocks.Plan
	Cost      *cost.Estimate  `json:"cost"`
	Quotas    []quota.Need    `json:"quotas"`
	Changes   []diff.Change   `json:"changes,omitzero"`
	LaterRuns [][]diff.Change `json:"laterRuns,omitzero"`
}

func documentOf(plan *mocks.Plan) document {
	o := overview.Of(plan)
	return document{Plan: plan, Cost: cost.Of(o), Quotas: quota.Of(o)}
}

func writeJSON(out io.Writer, d document) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}
