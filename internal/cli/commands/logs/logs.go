// Package logs is the command `paddock logs`.
package logs

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/cli/status/collect"
	"github.com/paddock/paddock/internal/cli/terminal"
)

// Command returns the command.
func Command() *cobra.Command {
	var flags target.Flags
	command := &cobra.Command{
		Use:   "logs NAME [flags]",
		Short: "Print the console output of the bastion, a server or a node",
		Long: "Prints the latest output of an instance's serial console, which needs neither the bastion nor Rancher. NAME is bastion,\n" +
			"a server such as hub-a, a node's Name tag, or an instance ID. EC2 keeps a terminated instance for about an hour.",
		Example: "  paddock logs hub-a | grep paddock:",
		Args: func(command *cobra.Command, arguments []string) error {
			if len(arguments) != 1 {
				return fmt.Errorf("name one machine; see %s --help", command.CommandPath())
			}
			return nil
		},
		RunE: func(command *cobra.Command, arguments []string) error {
			environment, err := flags.Resolve(command.Context())
			if err == nil {
				err = printConsole(command.Context(), environment, arguments[0], command.OutOrStdout(), command.ErrOrStderr())
			}
			if err != nil {
				return errors.New(terminal.Text(err.Error()))
			}
			return nil
		},
	}
	flags.Register(command)
	return command
}

// printConsole prints the console of the newest instance with the name. If that has none yet, it takes the one before, which is
// the launch that failed.
func printConsole(ctx context.Context, environment target.Target, name string, out, notes io.Writer) error {
	all, err := collect.Instances(ctx, environment.AWS, environment.Name)
	if err != nil {
		return explain("ec2:DescribeInstances", err)
	}
	matches := slices.DeleteFunc(slices.Clone(all), func(i status.Instance) bool { return name == "" || name != i.ID && name != i.Name() })
	if len(matches) == 0 {
		return unknownName(environment, name, all)
	}
	slices.SortStableFunc(matches, func(a, b status.Instance) int { return b.Launched.Compare(a.Launched) })
	note := func(text string) { _, _ = fmt.Fprintln(notes, "paddock:", terminal.Line(text)) }
	for i, instance := range matches {
		console, err := readConsole(ctx, ec2.NewFromConfig(environment.AWS), instance.ID)
		if err != nil {
			return explain("ec2:GetConsoleOutput", err)
		}
		if console == "" {
			note(describe(instance) + " has no console output")
			continue
		}
		if _, err := fmt.Fprintln(out, console); err != nil {
			return err
		}
		note("that was " + describe(instance))
		if i+1 < len(matches) {
			note("before it came " + describe(matches[i+1]) + "; read that with `paddock logs " + matches[i+1].ID + "`")
		}
		return nil
	}
	return fmt.Errorf("EC2 has no console output of %s; that of a new instance can take a few minutes", name)
}

func describe(instance status.Instance) string {
	return fmt.Sprintf("%s (%s, launched %s)", instance.ID, instance.State, instance.Launched.UTC().Format(time.RFC3339))
}

// readConsole asks for the latest output. Only a Nitro instance has that, so it falls back on what EC2 saved at the instance's
// last start or stop.
func readConsole(ctx context.Context, client *ec2.Client, id string) (string, error) {
	console, err := client.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &id, Latest: new(true)})
	if awserror.Code(err) != "" && !awserror.IsDenied(err) || err == nil && aws.ToString(console.Output) == "" {
		console, err = client.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &id})
	}
	if err != nil {
		return "", err
	}
	text, err := base64.StdEncoding.DecodeString(aws.ToString(console.Output))
	return strings.TrimSpace(terminal.Text(string(text))), err
}

func explain(action string, err error) error {
	if awserror.IsDenied(err) {
		return fmt.Errorf("AWS denied %s; allow it for your AWS credentials, as docs/on-call-policy.json does", action)
	}
	return fmt.Errorf("%s failed: %w", action, err)
}

func unknownName(environment target.Target, name string, all []status.Instance) error {
	var known []string
	for _, instance := range all {
		known = append(known, "\n  "+terminal.Line(instance.Name()+" "+instance.ID+" "+instance.State))
	}
	slices.Sort(known)
	hint := "a launch that EC2 refused leaves none, and `paddock status` says why"
	if environment.Linked {
		hint = "for the bastion and the servers, choose the hub's stack"
	}
	if len(known) > 0 {
		hint += ". It has these:"
	}
	return fmt.Errorf("environment %s in %s has no instance %q; %s%s", environment.Name, environment.AWS.Region, name, hint, strings.Join(known, ""))
}
