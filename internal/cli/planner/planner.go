// Package planner runs the root project's program on the mocks, for the commands that take a stack file.
package planner

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paddock/paddock/environment"
	"github.com/paddock/paddock/internal/config/stackfile"
	"github.com/paddock/paddock/internal/config/stackformat"
	"github.com/paddock/paddock/internal/config/textfile"
	"github.com/paddock/paddock/mocks"
)

// Flags name the files that describe what exists outside the stack.
type Flags struct {
	// Account is the path of an account file.
	Account string
	// Ref is the path of a file with the outputs of the stack that `from` names.
	Ref string
}

// Register adds the flags to a command, and makes it take one stack file as its argument.
func (f *Flags) Register(command *cobra.Command) {
	command.Flags().StringVar(&f.Account, "account", "", "a `file` that says what exists in the account already, in the AWS CLI's JSON")
	command.Flags().StringVar(&f.Ref, "ref", "", "a `file` with the \"pulumi stack output --json\" of the stack that \"from\" names")
	command.Args = func(command *cobra.Command, arguments []string) error {
		if len(arguments) != 1 {
			return fmt.Errorf("give one stack file, as in: %s Pulumi.dev.yaml", command.CommandPath())
		}
		return nil
	}
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
}

// Plan plans a stack file. Mistakes in it come as validation.Errors.
func (f *Flags) Plan(path string, options ...mocks.Option) (*mocks.Plan, error) {
	stack, err := stackfile.Read(path)
	if err != nil {
		return nil, err
	}
	outside, err := f.outside(stack)
	if err != nil {
		return nil, err
	}
	return f.run(stack, slices.Concat(options, outside)...)
}

// outside returns the options that describe what exists outside a stack, given one or more versions of its file.
func (f *Flags) outside(stacks ...*stackfile.Stack) ([]mocks.Option, error) {
	var options []mocks.Option
	if f.Account != "" {
		options = append(options, mocks.WithAccountFile(f.Account))
	}
	account := accountOfRole(stacks[len(stacks)-1])
	if account != "" {
		options = append(options, mocks.WithAccountID(account))
	}
	if f.Ref == "" {
		return options, nil
	}
	outputs, err := readOutputs(f.Ref)
	if err != nil {
		return nil, err
	}
	if hubs := outputs.Get(stackformat.RefOutput, "account").Text(); hubs != "" && account == "" {
		options = append(options, mocks.WithAccountID(hubs))
	}
	for _, stack := range stacks {
		from := configOf(stack).Get("from").Text()
		options = append(options, mocks.WithReference(from, outputs))
		if from == "" {
			stack.Warnings = append(stack.Warnings, "from: is not set, so --ref has no effect; set it, or leave the flag out")
		}
	}
	return options, nil
}

var roleARN = regexp.MustCompile(`^arn:[a-z-]+:iam::(\d{12}):role/`)

// accountOfRole returns the account of the stack's aws:assumeRole, or "". A stack in the hub's VPC can only be in the hub's account.
func accountOfRole(stack *stackfile.Stack) string {
	if config := configOf(stack); config.Get("from").IsSet() && !config.Get("network").IsSet() {
		return ""
	}
	var assumed struct{ RoleARN string }
	_ = json.Unmarshal([]byte(stack.Config["aws:assumeRole"]), &assumed) // The AWS provider reports one that cannot be read.
	if match := roleARN.FindStringSubmatch(assumed.RoleARN); match != nil {
		return match[1]
	}
	return ""
}

// run runs the program once.
func (f *Flags) run(stack *stackfile.Stack, options ...mocks.Option) (*mocks.Plan, error) {
	options = append([]mocks.Option{mocks.WithStack(stack.Name), mocks.WithConfig(stack.Config)}, options...)
	plan, err := mocks.Run(environment.Program, options...)
	if err != nil {
		if f.Account == "" && plan != nil && slices.ContainsFunc(plan.Lookups, missedExisting) {
			err = fmt.Errorf("%w\n--account: is not given, so the plan's account is empty; write the file with paddock account", err)
		}
		return nil, err
	}
	plan.Warnings = append(plan.Warnings, stack.Warnings...)
	plan.Warnings = append(plan.Warnings, stackSizeWarnings(plan)...)
	slices.Sort(plan.Warnings)
	return plan, nil
}

// missedExisting reports whether a lookup failed to find something that the stack file names as existing.
func missedExisting(lookup mocks.Lookup) bool {
	switch lookup.Token {
	case "aws:ec2/getVpc:getVpc", "aws:ec2/getSecurityGroup:getSecurityGroup", "aws:iam/getRole:getRole":
		return !lookup.Result.IsSet()
	case "aws:route53/getZone:getZone":
		// A lookup by name only checks for a conflicting hosted zone, so finding none is normal.
		return !lookup.Result.IsSet() && lookup.Args.Get("zoneId").IsSet()
	}
	return false
}

// configOf returns the value of paddock:environment. The program itself reports config that cannot be read.
func configOf(stack *stackfile.Stack) mocks.Value {
	var config mocks.Value
	if json.Unmarshal([]byte(stack.Config[stackformat.EnvironmentKey]), &config) != nil {
		return mocks.Value{}
	}
	return config
}

func readOutputs(path string) (mocks.Value, error) {
	const limitMB = 64
	var outputs mocks.Value
	text, err := textfile.Read(path, "--ref file", limitMB)
	if err != nil {
		return outputs, err
	}
	if json.Unmarshal(text, &outputs) != nil || outputs.String()[0] != '{' {
		return outputs, fmt.Errorf("%s: is not a JSON object; write it with `pulumi stack output --json`", path)
	}
	return outputs, nil
}
