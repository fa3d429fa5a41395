package planner

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paddock/paddock/environment"
	"github.com/paddock/paddock/internal/config/stackfile"
	"github.com/paddock/paddock/mocks"
)

// RegisterWithoutAccount is [Flags.Register] for the command that writes the account file.
func (f *Flags) RegisterWithoutAccount(command *cobra.Command) {
	var all cobra.Command
	f.Register(&all)
	command.Flags().AddFlag(all.Flags().Lookup("ref"))
	command.Args, command.ValidArgsFunction = all.Args, all.ValidArgsFunction
}

// Probe plans one stack file against any account file. A plan that is refused comes with its error, and has the lookups made so far.
type Probe func(account []byte) (*mocks.Plan, error)

// Probe prepares to plan a stack. Without the flag Ref, it asks outputsOf for the JSON outputs of the stack that `from` names.
func (f *Flags) Probe(stack *stackfile.Stack, outputsOf func(stack string) ([]byte, error)) (Probe, error) {
	options := []mocks.Option{mocks.WithStack(stack.Name), mocks.WithConfig(stack.Config)}
	if from := configOf(stack).Get("from").Text(); from != "" {
		outputs, err := f.hubOutputs(from, outputsOf)
		if err != nil {
			return nil, err
		}
		options = append(options, mocks.WithReference(from, outputs))
	}
	return func(account []byte) (*mocks.Plan, error) {
		return mocks.Run(environment.Program, append(slices.Clip(options), mocks.WithAccount(account))...)
	}, nil
}

func (f *Flags) hubOutputs(from string, outputsOf func(stack string) ([]byte, error)) (outputs mocks.Value, err error) {
	if f.Ref != "" {
		return readOutputs(f.Ref)
	}
	text, err := outputsOf(from)
	if err == nil {
		err = json.Unmarshal(text, &outputs)
	}
	if err != nil {
		return outputs, fmt.Errorf("from: the outputs of that stack cannot be read (%w); log in to Pulumi, or pass them with --ref", err)
	}
	return outputs, nil
}
