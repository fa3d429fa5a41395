package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/paddock/paddock/sandbox/sandboxtest"
)

// meterArgument makes this test binary the meter. The file for the result and a command line follow it.
const meterArgument = "meter"

func TestMain(m *testing.M) {
	if len(os.Args) < 4 || os.Args[1] != meterArgument {
		m.Run()
	} else if err := meter(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// meter runs a command, and writes the CPU seconds of all its processes to a file. Pulumi does not wait for every plugin,
// so the command's own usage would miss some. As a subreaper, the meter inherits those and waits for them.
func meter(resultFile string, commandLine []string) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	command := exec.Command(commandLine[0], commandLine[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	for {
		if _, err := unix.Wait4(-1, nil, 0, nil); errors.Is(err, unix.ECHILD) {
			break
		}
	}
	var usage unix.Rusage
	if err := unix.Getrusage(unix.RUSAGE_CHILDREN, &usage); err != nil {
		return err
	}
	return os.WriteFile(resultFile, fmt.Append(nil, time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Seconds()), 0o600)
}

// cpuSeconds runs a pulumi command behind a wrapper, which may be empty. It counts the wrapper, the engine, the program and
// the providers, but not the stand-ins for AWS and Rancher. Several goroutines may call it, each for its own stack.
func cpuSeconds(b *testing.B, stack *sandboxtest.Stack, wrapper []string, arguments ...string) (seconds float64) {
	resultFile := filepath.Join(stack.Dir, "cpu-seconds")
	stack.Wrapper = slices.Concat([]string{os.Args[0], meterArgument, resultFile}, wrapper)
	stack.Env = nil // The sandbox's stacks skip checkpoints by default.
	output, err := stack.Command(b.Context(), arguments...).CombinedOutput()
	if assert.NoError(b, err, string(output)) {
		result, err := os.ReadFile(resultFile)
		assert.NoError(b, err)
		_, err = fmt.Sscan(string(result), &seconds)
		assert.NoError(b, err)
	}
	return seconds
}
