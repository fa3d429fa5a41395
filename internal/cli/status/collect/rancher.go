package collect

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"

	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/component/rancherapi"
)

// localCluster is the ID of the cluster that Rancher runs on.
const localCluster = "local"

func rancherFault(subject string, err error) status.Fault {
	fault := status.Fault{Subject: subject, Problem: err.Error(), Unchecked: true}
	switch {
	case errors.Is(err, rancherapi.ErrUnauthorized):
		fault.Remedy = `Rancher does not accept the stack's token; see "Access keys and tokens" and "Refresh" in docs/operations.md.`
	case errors.Is(err, rancherapi.ErrForbidden):
		fault.Remedy = "Give the stack the token of a Rancher user who may read that, such as an administrator."
	default:
		fault.Remedy = `Try again, perhaps with a longer --timeout. If it lasts, see "Rancher is down" in docs/on-call.md.`
	}
	return fault
}

func (c *collector) readRancher(ctx context.Context, rancher endpoint) (faults []status.Fault) {
	if rancher.dial == nil {
		return nil
	}
	client, err := rancherapi.NewInspector(c.RancherURL, c.Token, c.RancherCACerts, func(ctx context.Context, _, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, c.Timeout) // An HTTP client lets a dial outlive its request.
		defer cancel()
		return rancher.dial(ctx, address)
	})
	if err == nil {
		err = c.readClusters(ctx, client)
	}
	if err != nil {
		return []status.Fault{rancherFault("clusters", err)}
	}
	if err := c.readMachines(ctx, client); err != nil {
		faults = append(faults, rancherFault("nodes", err))
	}
	return append(faults, c.askClusters(ctx, client)...)
}

func (c *collector) readClusters(ctx context.Context, client *rancherapi.Client) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var names []string
	for _, name := range c.facts.ClusterNames() {
		names = append(names, c.facts.NameInRancher(name))
	}
	all, err := client.Clusters(ctx, names)
	if err != nil {
		return err
	}
	facts := &c.facts.Rancher
	facts.Clusters, facts.HasClusters = map[string]rancherapi.Cluster{}, true
	for _, cluster := range all {
		if slices.Contains(names, cluster.Metadata.Name) || c.OwnsRancher && cluster.Spec.RKEConfig != nil {
			facts.Clusters[cluster.Metadata.Name] = cluster
		}
	}
	return nil
}

func (c *collector) readMachines(ctx context.Context, client *rancherapi.Client) (err error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	facts := &c.facts.Rancher
	if len(facts.Clusters) > 0 {
		facts.Machines, err = client.Machines(ctx)
	}
	facts.HasMachines = err == nil
	return err
}

// askClusters asks each cluster for the warnings of its certificates. That also shows whether Rancher reaches it, which the
// conditions of Rancher 2.15 do not.
func (c *collector) askClusters(ctx context.Context, client *rancherapi.Client) (faults []status.Fault) {
	ids := map[string]string{}
	for name, cluster := range c.facts.Rancher.Clusters {
		if cluster.Status.ClusterName != "" {
			ids[name] = cluster.Status.ClusterName
		}
	}
	if c.OwnsRancher {
		ids[localCluster] = localCluster
	}
	names := slices.Sorted(maps.Keys(ids))
	c.facts.Rancher.Unreachable = map[string]string{}
	for i, expiry := range each(ctx, c.Timeout, names, func(ctx context.Context, name string) (rancherapi.Expiry, error) {
		return client.FirstExpiry(ctx, ids[name])
	}) {
		switch name := names[i]; {
		case expiry.err != nil && (name == localCluster || errors.Is(expiry.err, rancherapi.ErrForbidden)):
			faults = append(faults, rancherFault("RKE2's certificates in "+name, expiry.err))
		case expiry.err != nil:
			c.facts.Rancher.Unreachable[name] = expiry.err.Error()
		case !expiry.value.Time.IsZero():
			c.facts.Certificates = append(c.facts.Certificates,
				status.Validity{Kind: status.RKE2Certificate, Node: expiry.value.Node + " in " + name, NotAfter: expiry.value.Time})
		}
	}
	return faults
}
