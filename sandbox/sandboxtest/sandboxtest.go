// Package sandboxtest runs real Pulumi commands in a sandbox, for tests.
//
//	box := sandboxtest.Start(t, sandbox.Options{})
//	stack := box.Stack(t, "dev", stackFile)
//	stack.Up(t).Must(t)
//	assert.Empty(t, stack.Preview(t, "--refresh").Must(t).Changes())
//
// Each method takes the test that calls it, so that subtests can share one stack.
package sandboxtest

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/awsfront"
)

// Sandbox is a running sandbox that is closed when its test ends.
type Sandbox struct {
	*sandbox.Sandbox
	log *lockedText
}

// Start starts a sandbox. If the test fails, it shows what the stand-ins refused.
func Start(t testing.TB, options sandbox.Options) *Sandbox {
	t.Helper()
	log := &lockedText{}
	if options.Log == nil {
		options.Log = log
	}
	started, err := sandbox.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, started.Close())
		if t.Failed() {
			t.Log("the stand-ins' log:\n" + log.String())
		}
	})
	return &Sandbox{started, log}
}

// Log returns what the stand-ins have logged so far.
func (s *Sandbox) Log() string { return s.log.String() }

// Snapshot lists all that exists in AWS, in every account.
func (s *Sandbox) Snapshot(t testing.TB) awsfront.Snapshot {
	t.Helper()
	snapshot, err := s.AWS.Snapshot()
	require.NoError(t, err)
	return snapshot
}

// Calls returns every mutating call to AWS so far.
func (s *Sandbox) Calls(t testing.TB) []awsfront.Call {
	t.Helper()
	calls, err := s.AWS.Calls()
	require.NoError(t, err)
	return calls
}

// AWSConfig returns settings for any client of the AWS SDK.
func (s *Sandbox) AWSConfig(region string) aws.Config {
	key := aws.Credentials{AccessKeyID: "any", SecretAccessKey: "any"}
	return aws.Config{
		Region:       region,
		BaseEndpoint: &s.AWS.URL,
		Credentials:  aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return key, nil }),
	}
}

// rootProject finds the Paddock that the test's module uses.
var rootProject = sync.OnceValues(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/paddock/paddock").Output)

// Stack creates a stack of Paddock's root project from the contents of a stack file.
func (s *Sandbox) Stack(t testing.TB, name, stackFile string) *Stack {
	t.Helper()
	dir, err := rootProject()
	require.NoError(t, err, "finding Paddock with go list")
	return s.StackOf(t, strings.TrimSpace(string(dir)), name, stackFile)
}

// compiled holds a func() (sandbox.Project, error) for each project folder.
var compiled sync.Map

// StackOf creates a stack of the project in a folder. Its program is compiled once for all tests.
func (s *Sandbox) StackOf(t testing.TB, projectDir, name, stackFile string) *Stack {
	t.Helper()
	compile, _ := compiled.LoadOrStore(projectDir, sync.OnceValues(func() (sandbox.Project, error) {
		return sandbox.Compile(context.Background(), projectDir)
	}))
	project, err := compile.(func() (sandbox.Project, error))()
	require.NoError(t, err)
	stack, err := s.NewStack(t.Context(), project, name, stackFile)
	require.NoError(t, err)
	return &Stack{Stack: stack}
}

type lockedText struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}
