package target

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
)

// RunPulumi runs a pulumi command on the stack, with the given standard input, and returns its standard output.
func (f *Flags) RunPulumi(ctx context.Context, input []byte, arguments ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "pulumi", append(arguments, "--non-interactive")...)
	if f.stack != "" {
		command.Args = append(command.Args, "--stack", f.stack)
	}
	if f.configFile != "" && arguments[0] == "refresh" {
		command.Args = append(command.Args, "--config-file", f.configFile)
	}
	var stderr bytes.Buffer
	command.Dir, command.Stdin, command.Stderr = f.folder, bytes.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("pulumi %s: %w\n%s", arguments[0], err, strings.TrimSpace(string(output)+stderr.String()))
	}
	return output, nil
}

// OtherStacks returns the flags that select each of the project's other stacks, by the stack's name.
func (f *Flags) OtherStacks(ctx context.Context) (map[string]*Flags, error) {
	output, err := f.pulumi(ctx, "stack", "ls", "--json")
	if err != nil {
		return nil, err
	}
	var stacks []struct{ Name string }
	if err := json.Unmarshal(output, &stacks); err != nil {
		return nil, fmt.Errorf("reading the output of pulumi stack ls: %w", err)
	}
	selected, _ := f.stackName(ctx) // none may be selected
	others := map[string]*Flags{}
	for _, stack := range stacks {
		if stack.Name != selected {
			others[stack.Name] = &Flags{stack: stack.Name, folder: f.folder}
		}
	}
	return others, nil
}

// From returns the stack whose environment this stack joins, or "" if it joins none or there is no stack.
func (f *Flags) From(ctx context.Context) string {
	stack, _ := f.readStack(ctx)
	return stack.from
}

// IsLinked reports whether the stack has `from` and a network of its own. Unlike [Flags.Resolve], it needs no credentials.
func (f *Flags) IsLinked(ctx context.Context) bool {
	stack, _ := f.readStack(ctx)
	return stack.isLinked()
}

// ProjectAndStack returns the selected stack as "project/stack", or "" if there is none.
func (f *Flags) ProjectAndStack(ctx context.Context) string {
	project, _, err := f.findProject()
	if err != nil {
		return ""
	}
	name, err := f.stackName(ctx)
	if err != nil {
		return ""
	}
	return string(project.Name) + "/" + name
}
