//go:build linux

package acceptance_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
)

// buildProgram builds a main package as `make build` does.
func buildProgram(b *testing.B, mainPackage string) string {
	program := filepath.Join(b.TempDir(), filepath.Base(mainPackage))
	build := exec.CommandContext(b.Context(), "go", "build", "-o", program, mainPackage)
	build.Dir = testkit.Root()
	output, err := build.CombinedOutput()
	require.NoError(b, err, string(output))
	return program
}

// usage sums the CPU time of a command's runs, and keeps their highest peak of memory.
type usage struct{ seconds, mebibytes float64 }

func (u *usage) run(b *testing.B, program string, arguments ...string) string {
	command := exec.CommandContext(b.Context(), program, arguments...)
	output, err := command.CombinedOutput()
	require.NoError(b, err, string(output))
	state := command.ProcessState
	u.seconds += (state.UserTime() + state.SystemTime()).Seconds()
	u.mebibytes = max(u.mebibytes, float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	return string(output)
}

func fleetFile(b *testing.B, clusters int) string {
	text, _, _ := strings.Cut(readCase(b, "stacks/smallest").text, "    clusters:")
	text += "    network: {subnetTags: roles}\n    clusters:\n"
	for i := range clusters {
		text += fmt.Sprintf("      c%d: {version: %s}\n", i, rke2)
	}
	path := filepath.Join(b.TempDir(), "fleet.yaml")
	require.NoError(b, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func BenchmarkPlanOf100ClustersAgainstABareProgram(b *testing.B) {
	command, bareProgram := buildProgram(b, "./cmd/paddock"), buildProgram(b, "./internal/dev/bareprogram")
	stackFile := fleetFile(b, 100)
	var resources int
	_, err := fmt.Sscan(new(usage).run(b, command, "plan", stackFile), &resources)
	require.NoError(b, err)

	var plan, bare usage
	for b.Loop() {
		plan.run(b, command, "plan", stackFile)
		bare.run(b, bareProgram, "-resources", strconv.Itoa(resources))
	}
	b.ReportMetric(float64(resources), "resources")
	b.ReportMetric(plan.seconds/float64(b.N), "plan-cpu-s")
	b.ReportMetric(bare.seconds/float64(b.N), "bare-cpu-s")
	b.ReportMetric(plan.seconds/bare.seconds, "plan/bare")
	b.ReportMetric(plan.mebibytes, "plan-peak-MiB")
}
