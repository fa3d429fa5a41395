// Package collect reads the facts for `paddock status` from AWS, Rancher and Vault. It changes nothing. Whatever it cannot read
// becomes a fault, and does not keep it from reading the rest.
package collect

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/cli/tunnel"
	"github.com/paddock/paddock/internal/render/boot"
)

// Sources say where to look. What is empty is left out.
type Sources struct {
	Environment string
	AWS         aws.Config
	// Bucket holds the snapshots.
	Bucket string
	// Clusters are the names of clusters that the environment is known to have.
	Clusters []string

	// Hub finds the bastion. If it is nil, there is none.
	Hub *tunnel.Directory
	// CACerts are trusted for Vault, and RancherCACerts for Rancher. Without the latter, the public CAs are.
	CACerts, RancherCACerts string
	RancherURL, Token       string
	// OwnsRancher says that the environment runs Rancher, so that all its clusters are of interest.
	OwnsRancher bool
	// VaultURL is set if the environment runs Vault.
	VaultURL string

	// Timeout bounds each step, such as reaching the bastion or listing the snapshots.
	Timeout time.Duration
}

// parallelCalls bounds the calls of which there is one for each cluster.
const parallelCalls = 16

type collector struct {
	Sources
	facts  *status.Facts
	tunnel *tunnel.Tunnel
}

// Facts reads all that it can.
func Facts(ctx context.Context, sources Sources) *status.Facts {
	c := &collector{Sources: sources, facts: &status.Facts{Environment: sources.Environment, Region: sources.AWS.Region, StackClusters: sources.Clusters}}
	c.tunnel = tunnel.New(sources.Hub, io.Discard)
	defer c.tunnel.Close()

	// Each reader writes fields of its own, and the second round reads what the first wrote.
	var rancher, vault endpoint
	c.together(ctx, c.readState, c.readGroups, c.readInstances,
		func(ctx context.Context) []status.Fault { return c.reachRancher(ctx, &rancher) },
		func(ctx context.Context) []status.Fault { return c.reachVault(ctx, &vault) })
	c.OwnsRancher = c.OwnsRancher || len(c.facts.ServerNames(boot.Hub)) > 0
	c.noteCertificates(rancher, vault)
	c.together(ctx, c.readTargets, c.readSnapshots, func(ctx context.Context) []status.Fault { return c.readRancher(ctx, rancher) })
	c.facts.Time = time.Now().UTC().Truncate(time.Second)
	return c.facts
}

// together runs readers side by side, and keeps their faults in the order of the readers.
func (c *collector) together(ctx context.Context, readers ...func(context.Context) []status.Fault) {
	faults := make([][]status.Fault, len(readers))
	var running sync.WaitGroup
	for i, read := range readers {
		running.Go(func() { faults[i] = read(ctx) })
	}
	running.Wait()
	c.facts.Faults = append(c.facts.Faults, slices.Concat(faults...)...)
}

// result is the outcome of one of the calls of [each].
type result[T any] struct {
	value T
	err   error
}

// each makes a call for each key, several at once and each within the timeout. The results are in the order of the keys.
func each[T any](ctx context.Context, timeout time.Duration, keys []string, call func(context.Context, string) (T, error)) []result[T] {
	results, slots := make([]result[T], len(keys)), make(chan struct{}, parallelCalls)
	var running sync.WaitGroup
	for i, key := range keys {
		slots <- struct{}{}
		running.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			results[i].value, results[i].err = call(ctx, key)
			<-slots
		})
	}
	running.Wait()
	return results
}
