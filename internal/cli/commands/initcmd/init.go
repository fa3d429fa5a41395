// Package initcmd is the command `paddock init`.
package initcmd

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/config/release"
	"github.com/paddock/paddock/internal/config/versions"
)

// Command returns the command. The project that it writes accepts only this build's version.
func Command(build release.Build) *cobra.Command {
	var c choices
	c.Rancher, c.RKE2 = versions.Newest()
	if build.Version != release.Unknown {
		c.Version = build.Version
	}
	command := &cobra.Command{
		Use:   "init [FOLDER] [flags]",
		Short: "Write a Pulumi project with a stack file for production",
		Long: "Writes Pulumi.yaml and a commented stack file into FOLDER, or into the current folder. The project runs the\n" +
			"prebuilt paddock-program. It needs no credentials, and overwrites nothing. On a terminal, it asks for the region,\n" +
			"the domain and the admin CIDRs unless flags give them.",
		Example: "  paddock init platform\n" +
			"  paddock init platform --region eu-west-1 --domain prod.example.com --admin-cidr 203.0.113.7/32",
		Args: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) > 1 {
				return errors.New("give at most one folder, as in: paddock init platform")
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, arguments []string) error {
			folder := "."
			if len(arguments) == 1 {
				folder = filepath.Clean(arguments[0])
			}
			return run(command, folder, &c)
		},
	}
	flags := command.Flags()
	flags.StringVar(&c.Region, "region", "", "the AWS `region`, such as eu-west-1")
	flags.StringVar(&c.Domain, "domain", "", "the DNS `domain` for the environment's names, such as prod.example.com")
	flags.StringSliceVar(&c.AdminCIDRs, "admin-cidr", nil, "a `CIDR` that may reach the bastion and Rancher; repeat it for more")
	flags.StringVar(&c.Stack, "stack", "prod", "the stack's `name`, which is also the environment's")
	flags.StringVar(&c.Cluster, "cluster", "main", "the first cluster's `name`")
	flags.StringVar(&c.Project, "project", "", "the Pulumi project's `name` (default: the folder's)")
	return command
}

func run(command *cobra.Command, folder string, c *choices) error {
	// These come first, so that nobody answers questions in vain.
	if err := c.checkNames(folder); err != nil {
		return err
	}
	if err := checkFree(folder, c.Stack); err != nil {
		return err
	}
	if err := complete(command, c); err != nil {
		return err
	}
	if err := create(folder, c.files()); err != nil {
		return err
	}
	_, err := fmt.Fprint(command.OutOrStdout(), nextSteps(folder, c))
	return err
}
