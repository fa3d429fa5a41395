// Package account is the `paddock account` command.
package account

import (
	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/cli/accountfile"
	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/config/stackfile"
)

type accountCommand struct {
	*cobra.Command
	flags   planner.Flags
	against string
}

// Command returns the command.
func Command() *cobra.Command {
	c := &accountCommand{}
	c.Command = &cobra.Command{
		Use:   "account STACKFILE [flags]",
		Short: "Print the account file for a stack, from AWS",
		Long: "Reads from AWS what the stack's checks need, and prints it as JSON for paddock plan --account. It changes nothing.\n" +
			"The region, the profile and the role are those of the stack file.",
		Example: "  paddock account Pulumi.dev.yaml > account.json\n" +
			"  paddock plan Pulumi.dev.yaml --account account.json",
		RunE: func(_ *cobra.Command, arguments []string) error { return c.run(arguments[0]) },
	}
	c.flags.RegisterWithoutAccount(c.Command)
	c.Flags().StringVar(&c.against, "against", "", "an earlier version of the stack `file`, whose needs are read too, for paddock plan --against")
	return c.Command
}

func (c *accountCommand) run(path string) error {
	stack, err := c.prepare(path)
	if err != nil {
		return err
	}
	config, err := target.StackFile(path).AWS(c.Context())
	if err != nil {
		return err
	}
	document, warnings, err := accountfile.Read(c.Context(), config, stack)
	for _, warning := range warnings {
		c.PrintErrln("warning:", warning)
	}
	if err != nil {
		return err
	}
	_, err = c.OutOrStdout().Write(document)
	return err
}

// prepare reads all that is not in AWS.
func (c *accountCommand) prepare(path string) (stack accountfile.Stack, err error) {
	paths := []string{path}
	if c.against != "" {
		paths = append(paths, c.against)
	}
	for _, version := range paths {
		file, err := stackfile.Read(version)
		if err != nil {
			return stack, err
		}
		if version == path {
			stack.Name = file.Name
		}
		file.Name = stack.Name // An earlier version's file may have any name.
		probe, err := c.flags.Probe(file, func(from string) ([]byte, error) { return target.StackFile(path).OutputsOf(c.Context(), from) })
		if err != nil {
			return stack, err
		}
		stack.Versions = append(stack.Versions, probe)
	}
	stack.Project, err = stackfile.ProjectOf(path)
	return stack, err
}
