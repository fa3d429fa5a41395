package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/paddock/paddock/sandbox/internal/tools"
)

// Project is a Pulumi project whose program has been compiled.
type Project struct {
	Name    string
	Program string
}

// Compile builds the program of the project in a folder. It is kept in the tools' cache, and linked again only if its
// source has changed.
func Compile(ctx context.Context, dir string) (Project, error) {
	var file struct{ Name, Main string }
	if err := readYAML(filepath.Join(dir, "Pulumi.yaml"), &file); err != nil {
		return Project{}, err
	}
	cache, err := tools.CacheDir()
	if err != nil {
		return Project{}, err
	}
	program, err := tools.Build(ctx, filepath.Join(dir, file.Main), cache)
	return Project{Name: file.Name, Program: program}, err
}

// Stack is a stack in a folder of the sandbox, so that Pulumi writes nothing into the project's own.
type Stack struct {
	Project Project
	Name    string
	// Dir holds the project file and the stack file. Commands run there.
	Dir string
	// AccountID is the AWS account that commands act in. If it is empty, that is awsfront.AccountID.
	AccountID string
	// Env is added to the sandbox's environment.
	Env []string
	// Wrapper goes before `pulumi` in each command, as {"paddock", "exec", "--"} would.
	Wrapper []string

	sandbox *Sandbox
	salt    string
}

// NewStack initialises a stack, and gives it the text of a stack file.
func (s *Sandbox) NewStack(ctx context.Context, project Project, name, stackFile string) (*Stack, error) {
	dir, err := os.MkdirTemp(s.dir, "stack-")
	if err != nil {
		return nil, err
	}
	projectFile := fmt.Sprintf("name: %q\nruntime: {name: go, options: {binary: %q}}\n", project.Name, project.Program)
	if err := os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte(projectFile), 0o600); err != nil {
		return nil, err
	}
	// Pulumi then writes the state once, at the end of a run, even of one that failed or was interrupted.
	stack := &Stack{Project: project, Name: name, Dir: dir, sandbox: s, Env: []string{"PULUMI_SKIP_CHECKPOINTS=true"}}
	s.initialising.Lock()
	defer s.initialising.Unlock()
	if output, err := stack.Command(ctx, "stack", "init", name).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("pulumi stack init: %w\n%s", err, output)
	}
	var initial struct {
		Salt string `yaml:"encryptionsalt"`
	}
	if err := readYAML(stack.File(), &initial); err != nil {
		return nil, err
	}
	stack.salt = initial.Salt
	return stack, stack.Write(stackFile)
}

// File is the path of the stack file.
func (s *Stack) File() string { return filepath.Join(s.Dir, "Pulumi."+s.Name+".yaml") }

// Reference is the name by which another stack reads this one.
func (s *Stack) Reference() string { return "organization/" + s.Project.Name + "/" + s.Name }

// Write replaces the stack file with the text, and the stack's encryption salt.
func (s *Stack) Write(stackFile string) error {
	text := strings.TrimRight(stackFile, "\n") + "\nencryptionsalt: " + s.salt + "\n"
	return os.WriteFile(s.File(), []byte(text), 0o600)
}

// Command returns a pulumi command for this stack. See Sandbox.Command.
func (s *Stack) Command(ctx context.Context, args ...string) *exec.Cmd {
	line := slices.Concat(s.Wrapper, []string{"pulumi", "--non-interactive"}, args)
	command := s.sandbox.Command(ctx, line[0], line[1:]...)
	command.Dir = s.Dir
	command.Env = slices.Concat(command.Env, []string{"PULUMI_STACK=" + s.Name}, s.Env)
	if s.AccountID != "" {
		command.Env = append(command.Env, "AWS_ACCESS_KEY_ID="+s.AccountID)
	}
	return command
}

func readYAML(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
