// Package sandbox runs `pulumi up` without an AWS account. The engine, the providers and Rancher's node driver are real;
// AWS and the rest of Rancher are stand-ins on loopback ports.
package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/paddock/paddock/sandbox/awsfront"
	"github.com/paddock/paddock/sandbox/internal/plugins"
	"github.com/paddock/paddock/sandbox/internal/tools"
	"github.com/paddock/paddock/sandbox/rancher"
)

// Options says how to start a Sandbox.
type Options struct {
	// Account is the path of an account file, whose contents exist from the start. It is optional.
	Account string
	// OtherAccounts has the account files of other accounts, by account ID. An account needs none to be used.
	OtherAccounts map[string]string
	// Log receives a line for each call that a stand-in refuses. It is optional.
	Log io.Writer
}

// Sandbox is AWS accounts, the Ranchers in them and a Pulumi state backend. All of it is gone after Close.
type Sandbox struct {
	AWS     *awsfront.Front
	Rancher *rancher.Server

	dir     string
	pulumi  string
	env     []string
	closers []func() error
	close   func() error

	// initialising serializes `pulumi stack init`, because the first one sets up the state backend.
	initialising sync.Mutex
}

// Install puts every tool that a Sandbox runs into the cache. Start does the same.
func Install(ctx context.Context) error {
	// The quick ones come first, so that a missing micromamba is reported before minutes of compiling.
	for _, tool := range slices.Concat([]tools.Tool{tools.MotoPython}, plugins.Tools(), []tools.Tool{tools.NodeDriver, tools.Pulumi}) {
		if _, err := tools.Program(ctx, tool); err != nil {
			return err
		}
	}
	return nil
}

// Start runs a Sandbox until Close is called or this process ends. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	if err := Install(ctx); err != nil {
		return nil, err
	}
	s := &Sandbox{}
	s.close = sync.OnceValue(func() (err error) {
		for _, closer := range slices.Backward(s.closers) {
			err = errors.Join(err, closer())
		}
		return err
	})
	if err := s.startStandIns(ctx, options); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if err := s.preparePulumi(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sandbox) startStandIns(ctx context.Context, options Options) (err error) {
	if options.Log == nil {
		options.Log = io.Discard
	}
	if s.AWS, err = awsfront.Start(ctx, awsfront.Options{Account: options.Account, OtherAccounts: options.OtherAccounts, Log: options.Log}); err != nil {
		return err
	}
	s.closers = append(s.closers, s.AWS.Close)
	if s.Rancher, err = rancher.Start(ctx, rancher.Options{AWS: s.AWS, Log: options.Log}); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Rancher.Close)
	return nil
}

func (s *Sandbox) preparePulumi(ctx context.Context) (err error) {
	if s.pulumi, err = tools.Program(ctx, tools.Pulumi); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "paddock-sandbox-"); err != nil {
		return err
	}
	s.closers = append(s.closers, func() error { return os.RemoveAll(s.dir) })
	if s.env, err = s.environment(); err != nil {
		return err
	}
	return errors.Join(
		os.Mkdir(s.StateDir(), 0o700),
		os.WriteFile(s.path(publicCAFile), []byte(s.Rancher.PublicCA), 0o600),
		plugins.Link(s.path(pulumiHomeFolder)),
	)
}

const (
	pulumiHomeFolder = "pulumi"
	publicCAFile     = "public-ca.pem"
)

func (s *Sandbox) path(name string) string { return filepath.Join(s.dir, name) }

// StateDir is the folder of the state backend.
func (s *Sandbox) StateDir() string { return s.path("state") }

// Close stops the stand-ins and removes the state.
func (s *Sandbox) Close() error { return s.close() }
