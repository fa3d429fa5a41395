// Package ssh is the command `paddock ssh`.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/cli/tunnel"
	"github.com/paddock/paddock/internal/cli/tunnel/child"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/render/sshconf"
)

const (
	// sshFailed is ssh's exit status for its own failures, as opposed to those of the remote command.
	sshFailed child.Status = 255
	// bastionTimeout is how long to wait for a bastion that is starting.
	bastionTimeout = 5 * time.Minute
	// reconnectPause leaves time for Ctrl-C.
	reconnectPause = 3 * time.Second
)

// noSharing keeps ssh from reusing a connection to the same private address in another environment.
const noSharing = "ControlPath none\n"

// includeUserConfig is needed because ssh skips the user's config when given -F. It comes last, so that it can add keys
// and agents but cannot redirect a host or loosen a check.
const includeUserConfig = "\nMatch all\nInclude ~/.ssh/config\nInclude /etc/ssh/ssh_config\n"

type session struct {
	command        *cobra.Command
	flags          target.Flags
	user, identity string

	environment string
	directory   *tunnel.Directory
	folder      string
	// stopRelay ends the Session Manager session of the current login.
	stopRelay func()
}

// Command returns the command.
func Command() *cobra.Command {
	s := &session{}
	s.command = &cobra.Command{
		Use:   "ssh NAME [flags] [-- COMMAND...]",
		Short: "Log in to the bastion, a server or a node",
		Long: "Runs ssh, with your own key, through the bastion. NAME is bastion, a server such as hub-a or vault-b, or a\n" +
			"node's Name tag or instance ID.",
		Example: "  paddock ssh hub-a\n  paddock ssh bastion -- uptime",
		Args:    target.NameThenCommand("host"),
		RunE: func(command *cobra.Command, arguments []string) error {
			return s.run(command.Context(), arguments[0], arguments[1:])
		},
	}
	s.flags.Register(s.command)
	s.command.Flags().StringVarP(&s.user, "user", "l", "", "the `user` to log in as (default: the one that has the SSH keys)")
	s.command.Flags().StringVarP(&s.identity, "identity", "i", "", "a private key `file`, for the bastion too (default: as for ssh)")
	return s.command
}

func (s *session) run(ctx context.Context, name string, remote []string) error {
	if s.flags.IsLinked(ctx) {
		return errors.New("the hub's bastion has no path to this stack's nodes, which are in a VPC of their own; " +
			"run ssh from a network in the cluster's ssh.cidrs, or for the bastion and the servers, select the hub's stack")
	}
	environment, err := s.flags.Resolve(ctx)
	if err != nil {
		return err
	}
	s.environment, s.directory = environment.Name, tunnel.NewDirectory(environment.Name, environment.AWS)
	if s.folder, err = os.MkdirTemp("", "paddock-ssh-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(s.folder) }()
	ctx, stop := signal.NotifyContext(ctx, child.TerminationSignals()...)
	defer stop()

	// Only an interactive shell is reconnected. A command, or a script on standard input, may have partly run.
	input, isFile := s.command.InOrStdin().(*os.File)
	interactive := len(remote) == 0 && isFile && term.IsTerminal(int(input.Fd()))
	for {
		err := s.login(ctx, name, remote)
		if !errors.Is(err, sshFailed) || ctx.Err() != nil {
			return err
		}
		if os.Remove(s.loginMarker()) != nil {
			s.command.PrintErrln("paddock: if the key was refused: the bastion and the servers accept sshKeys, and a node accepts its cluster's ssh.keys")
			return err
		}
		if !interactive {
			return err
		}
		s.command.PrintErrln("paddock: the connection dropped; connecting again (Ctrl-C stops)")
		select {
		case <-ctx.Done():
			return err
		case <-time.After(reconnectPause):
		}
	}
}

// loginMarker returns the path of a file that ssh creates once it has logged in.
func (s *session) loginMarker() string { return filepath.Join(s.folder, "connected") }

func (s *session) login(ctx context.Context, name string, remote []string) error {
	s.stopRelay = func() {}
	defer func() { s.stopRelay() }()
	alias, config, err := s.sshConfig(ctx, name)
	if err != nil {
		return err
	}
	keys, err := s.identityConfig()
	if err != nil {
		return err
	}
	file := filepath.Join(s.folder, "config")
	if err := os.WriteFile(file, []byte(noSharing+keys+config+includeUserConfig), 0o600); err != nil {
		return err
	}
	commandLine := []string{"ssh", "-F", file, "-o", "PermitLocalCommand=yes", "-o", `LocalCommand=touch "$PADDOCK_SSH_MARKER"`}
	if s.user != "" {
		commandLine = append(commandLine, "-l", s.user)
	}
	program := child.Command(s.command, append(append(commandLine, "--", alias), remote...))
	program.Env = append(os.Environ(), "PADDOCK_SSH_MARKER="+s.loginMarker())
	return child.Run(program)
}

// identityConfig puts the key into the config, since ssh does not pass -i on to a jump host.
func (s *session) identityConfig() (string, error) {
	if s.identity == "" {
		return "", nil
	}
	if _, err := os.Stat(s.identity); err != nil {
		return "", fmt.Errorf("--identity: %w", err)
	}
	if strings.ContainsAny(s.identity, "\r\n") || strings.Contains(s.identity, "${") {
		return "", fmt.Errorf("--identity: ssh cannot be given the path %q; rename the file", s.identity)
	}
	return `IdentityFile "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(s.identity) + "\"\n", nil
}

// sshConfig waits for the bastion, and returns the ssh config for a host and the host's alias in it.
func (s *session) sshConfig(ctx context.Context, name string) (alias, config string, err error) {
	var machines []sshconf.Machine
	if name != sshconf.BastionName {
		machine, err := s.directory.Machine(ctx, name)
		if err != nil {
			return "", "", err
		}
		name, machines = machine.Name, []sshconf.Machine{machine}
	}
	bastion, err := s.directory.Bastion(ctx)
	if err != nil {
		return "", "", err
	}
	if bastion == nil && machines != nil {
		s.command.PrintErrf("paddock: %s has no bastion; connecting directly\n", s.directory)
	} else if bastion, config, err = s.reachBastion(ctx); err != nil {
		return "", "", err
	}
	hosts, err := sshconf.Client(s.environment, bastion, machines)
	return sshconf.Alias(s.environment, name), config + hosts, err
}

// reachBastion waits for the bastion. It returns the bastion as ssh must see it, and settings that must come before its Host block.
func (s *session) reachBastion(ctx context.Context) (*params.Bastion, string, error) {
	ctx, cancel := context.WithTimeout(ctx, bastionTimeout)
	defer cancel()
	way := tunnel.New(s.directory, s.command.ErrOrStderr())
	if err := way.WaitForBastion(ctx); err != nil {
		return nil, "", err
	}
	// The bastion may have been replaced during the wait.
	bastion, err := s.directory.Bastion(ctx)
	if err != nil || bastion == nil || !bastion.UsesSSM() {
		return bastion, "", err
	}
	address, stop, err := way.RelayOnce(ctx, bastion)
	if err != nil {
		return nil, "", err
	}
	s.stopRelay = stop
	// A proxy in the user's config could not reach this computer's loopback.
	return &params.Bastion{Login: bastion.Login, Address: address}, "Host " + sshconf.Alias(s.environment, sshconf.BastionName) + "\n  ProxyCommand none\n", nil
}
