package mocks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/paddock/paddock/internal/config/stackfile"
	"github.com/paddock/paddock/internal/config/textfile"
)

// Option changes how [Run] runs a program.
type Option func(*settings) error

type settings struct {
	project, stack string
	config         map[string]string
	warnings       []string
	preview        bool
	account        *account
	accountID      string
	references     map[string]Value
	previous       *state
	parameters     map[string]string
	unhealthy      []string
	replaced       []string
	replaces       func(before, after *Resource) bool
	newerImages    bool
	resources      map[string]func(*Resource) (Value, error)
	lookups        map[string]func(Value) (Value, error)
}

const (
	regionKey      = "aws:region"
	accountLimitMB = 64
)

func newSettings() *settings {
	return &settings{
		project:    "paddock",
		stack:      "dev",
		config:     map[string]string{regionKey: "us-east-1"},
		account:    &account{},
		accountID:  "123456789012",
		references: map[string]Value{},
		previous:   &state{world: &world{untouched: &cloud{}}},
		parameters: map[string]string{},
		resources:  map[string]func(*Resource) (Value, error){},
		lookups:    map[string]func(Value) (Value, error){},
	}
}

func settingsOf(options []Option) (*settings, error) {
	s := newSettings()
	for i, option := range options {
		if option == nil {
			return nil, fmt.Errorf("mocks.Run: option %d is nil; leave it out", i+1)
		}
		if err := option(s); err != nil {
			return nil, err
		}
	}
	for _, urn := range s.replaced {
		if s.previous.resources[urn] == nil {
			return nil, fmt.Errorf("mocks.WithReplaced: the stack has no resource %q; give a URN of the plan in mocks.WithPrevious", urn)
		}
	}
	return s, nil
}

func set(change func(*settings)) Option {
	return func(s *settings) error {
		change(s)
		return nil
	}
}

// WithProject names the project. The default is "paddock".
func WithProject(name string) Option { return set(func(s *settings) { s.project = name }) }

// WithStack names the stack. The default is "dev".
func WithStack(name string) Option { return set(func(s *settings) { s.stack = name }) }

// WithRegion sets aws:region, and with it the partition. The default is us-east-1. An explicit provider's region wins.
func WithRegion(region string) Option { return WithConfig(map[string]string{regionKey: region}) }

// WithConfig adds to the stack's config. Keys have their namespace, and an object is given as JSON.
func WithConfig(config map[string]string) Option {
	return set(func(s *settings) { maps.Copy(s.config, config) })
}

// WithStackFile takes the stack's name and config from a file such as Pulumi.dev.yaml, and the project's name from the
// nearest Pulumi.yaml at or above it. Later options override them. Nothing is decrypted, so a secure value reads as its
// ciphertext. Defaults in Pulumi.yaml and ESC environments are not read.
func WithStackFile(path string) Option {
	return func(s *settings) error {
		project, err := stackfile.ProjectOf(path)
		if err != nil {
			return fmt.Errorf("mocks.WithStackFile: %w", err)
		}
		s.project = cmp.Or(project, s.project)
		stack, err := stackfile.ReadFor(s.project, path)
		if err != nil {
			return fmt.Errorf("mocks.WithStackFile: %w", err)
		}
		s.stack, s.warnings = stack.Name, append(s.warnings, stack.Warnings...)
		maps.Copy(s.config, stack.Config)
		return nil
	}
}

// WithPreview runs the program as `pulumi preview` does: ids and computed outputs of new resources are unknown.
func WithPreview() Option { return set(func(s *settings) { s.preview = true }) }

// WithAccount says what already exists in the account, as the JSON outputs of `aws` commands merged into one object. The
// default is an empty account.
func WithAccount(document []byte) Option {
	return func(s *settings) (err error) {
		s.account, err = parseAccount(document)
		return err
	}
}

// WithAccountFile is [WithAccount] for a file of at most 64 MB.
func WithAccountFile(path string) Option {
	return func(s *settings) error {
		document, err := textfile.Read(path, "account file", accountLimitMB)
		if err != nil {
			return err
		}
		if err := WithAccount(document)(s); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
}

// WithAccountID gives the account's id, where [WithAccount] gives none. The default is 123456789012.
func WithAccountID(id string) Option { return set(func(s *settings) { s.accountID = id }) }

// WithReference gives the outputs of another stack, such as those of its [Plan], to a StackReference of that name.
func WithReference(stack string, outputs Value) Option {
	return set(func(s *settings) { s.references[stack] = outputs })
}

// WithPrevious simulates the run after an earlier one. A Stash keeps its value, and lookups find the earlier run's SSM
// parameters, Auto Scaling groups, instances, hosted zones and subnet tags. Nothing is ever deleted, except an Auto
// Scaling group that has been replaced and an SSM parameter that the same stack no longer declares. A failed run passes on
// the old state of what it did not reach, and a preview passes on its starting state.
func WithPrevious(plan *Plan) Option {
	return func(s *settings) error {
		if plan == nil || plan.left == nil {
			return errors.New("mocks.WithPrevious: the plan holds no run; give one that mocks.Run returned, not nil or one read from JSON")
		}
		s.previous = plan.left
		return nil
	}
}

// WithReplaced simulates `pulumi up --replace URN` in a run [WithPrevious]. [Run] refuses a URN that the stack does not have.
func WithReplaced(urns ...string) Option {
	return set(func(s *settings) { s.replaced = append(s.replaced, urns...) })
}

// WithParameters gives the values of existing SSM parameters, by name and in every region. They override those of
// [WithPrevious]. Set a server's health report to "unhealthy" to simulate a broken instance that a replacement fixes.
func WithParameters(values map[string]string) Option {
	return set(func(s *settings) { maps.Copy(s.parameters, values) })
}

// WithUnhealthy names servers, such as "hub-b", whose instances never report healthy, even after a replacement. A run
// fails at its end if there is no such server.
func WithUnhealthy(servers ...string) Option {
	return set(func(s *settings) { s.unhealthy = append(s.unhealthy, servers...) })
}

// WithResource answers for a type of resource or remote component, known to the mocks or not. The answer is an object
// of computed outputs, which may hold an "id". With a nil function the type is accepted and computes nothing but an id.
func WithResource(token string, answer func(*Resource) (Value, error)) Option {
	if answer == nil {
		answer = func(*Resource) (Value, error) { return Value{}, nil }
	}
	return set(func(s *settings) { s.resources[token] = answer })
}

// WithLookup answers a lookup, known to the mocks or not, such as "aws:rds/getEngineVersion:getEngineVersion".
// The answer is an object.
func WithLookup(token string, answer func(args Value) (Value, error)) Option {
	return func(s *settings) error {
		if answer == nil {
			return fmt.Errorf("mocks.WithLookup: the function for %s is nil; give one that answers", token)
		}
		s.lookups[token] = answer
		return nil
	}
}
