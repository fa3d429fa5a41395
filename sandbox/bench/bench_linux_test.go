package bench

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/internal/fixture"
	"github.com/paddock/paddock/sandbox/internal/tools"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

var clusterCount = flag.Int("clusters", 10, "the size of the fleet; the previews also take half as many, and 2.5 times as many")

// hubWith returns the stack file of the smallest case, with so many default clusters.
func hubWith(b *testing.B, clusters int) string {
	text, _, _ := strings.Cut(fixture.Case(b, "stacks/smallest.yaml"), "    clusters:")
	text += "    clusters:\n"
	for i := range clusters {
		text += clusterEntry(i)
	}
	return text
}

func clusterEntry(i int) string { return fmt.Sprintf("      c%d: {version: v1.34.10+rke2r1}\n", i) }

func BenchmarkFirstPreview(b *testing.B) {
	cache, err := tools.CacheDir()
	require.NoError(b, err)
	paddock, err := tools.Build(b.Context(), testkit.Root("cmd", "paddock"), cache)
	require.NoError(b, err)
	stack := sandboxtest.Start(b, sandbox.Options{}).Stack(b, "dev", hubWith(b, 1))
	preview := func(clusters int, wrapper ...string) float64 {
		stack.SetConfig(b, hubWith(b, clusters))
		return cpuSeconds(b, stack, wrapper, "preview")
	}
	paddockExec := []string{paddock, "exec", "--"}
	preview(1, paddockExec...) // The sandbox caches the providers' schemas on its first run.

	few, some, many := *clusterCount/2, *clusterCount, *clusterCount*5/2
	for b.Loop() {
		plain, cpu := preview(some), map[int]float64{}
		for _, clusters := range []int{few, some, many} {
			cpu[clusters] = preview(clusters, paddockExec...)
			b.ReportMetric(cpu[clusters], fmt.Sprintf("exec-%d-cpu-s", clusters))
		}
		b.ReportMetric(plain, fmt.Sprintf("plain-%d-cpu-s", some))
		b.ReportMetric(cpu[some]/plain, "exec/plain")
		b.ReportMetric((cpu[many]/float64(many))/(cpu[few]/float64(few)), fmt.Sprintf("per-cluster-%d/%d", many, few))
	}
}

// runs holds the CPU seconds of a first `pulumi up`, with its preview, and of a preview that then finds no change.
type runs struct{ up, preview float64 }

// upAndPreview runs plain pulumi: the sandbox has no bastion to tunnel through, and `paddock exec` leaves an up as it is.
func upAndPreview(b *testing.B, stack *sandboxtest.Stack) (cpu runs) {
	if cpu.up = cpuSeconds(b, stack, nil, "up", "--yes"); !b.Failed() {
		cpu.preview = cpuSeconds(b, stack, nil, "preview", "--expect-no-changes")
	}
	return cpu
}

func (r runs) report(b *testing.B, name string) {
	b.ReportMetric(r.up, name+"-up-cpu-s")
	b.ReportMetric(r.preview, name+"-preview-cpu-s")
}

// fromStacks takes up a hub's stack, and a stack for each cluster. It returns the hub's runs, and the sum of the others'.
func fromStacks(b *testing.B) (hub, clusters runs) {
	box := sandboxtest.Start(b, sandbox.Options{})
	hubStack := box.Stack(b, "dev", hubWith(b, 0))
	if hub = upAndPreview(b, hubStack); b.Failed() {
		return hub, clusters
	}

	var running sync.WaitGroup
	slots, results := make(chan struct{}, 5), make([]runs, *clusterCount)
	for i := range results {
		stack := box.Stack(b, fmt.Sprint("c", i),
			"config:\n  aws:region: us-east-1\n  paddock:environment:\n    from: "+hubStack.Reference()+"\n    clusters:\n"+clusterEntry(i))
		running.Go(func() {
			slots <- struct{}{}
			results[i] = upAndPreview(b, stack)
			<-slots
		})
	}
	running.Wait()
	for _, result := range results {
		clusters.up += result.up
		clusters.preview += result.preview
	}
	return hub, clusters
}

func BenchmarkOneStackAgainstFromStacks(b *testing.B) {
	for b.Loop() {
		// An up mostly waits for the provider, so the two layouts go up side by side, each in its own sandbox.
		oneStack, done := sandboxtest.Start(b, sandbox.Options{}).Stack(b, "dev", hubWith(b, *clusterCount)), make(chan runs, 1)
		go func() { done <- upAndPreview(b, oneStack) }()
		hub, clusters := fromStacks(b)
		one := <-done
		one.report(b, "one-stack")
		hub.report(b, "hub")
		runs{clusters.up / float64(*clusterCount), clusters.preview / float64(*clusterCount)}.report(b, "each-from-stack")
		b.ReportMetric((hub.up+clusters.up)/one.up, "up-from/one")
		b.ReportMetric((hub.preview+clusters.preview)/one.preview, "preview-from/one")
	}
}
