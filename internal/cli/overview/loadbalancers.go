package overview

import (
	"slices"
	"strings"

	"github.com/paddock/paddock/mocks"
)

// LoadBalancer is one Network Load Balancer (NLB).
type LoadBalancer struct {
	// Owner is hub, vault or a cluster's name. Cluster is set only in the last case.
	Owner, Cluster   string
	Public           bool
	SubnetIDs        []string
	SecurityGroupIDs []string
	// Names are the DNS names that point at it.
	Names []string
	// Targets counts each instance behind it once for each port.
	Targets int
}

// Visibility returns "public" or "private".
func (b LoadBalancer) Visibility() string { return visibility(b.Public) }

// AnyCluster stands for a cluster's name in what several clusters have in common.
const AnyCluster = "<cluster>"

// SharedNames returns the DNS names of a cluster's NLB, with [AnyCluster] in place of the cluster's name.
func (b LoadBalancer) SharedNames() []string {
	return mapSlice(b.Names, func(name string) string {
		// The cluster's label is found by position, as in api.<cluster> and *.apps.<cluster>, since a cluster may be
		// named "apps".
		labels, at := strings.Split(name, "."), 1
		if labels[0] == "*" {
			at = 2
		}
		labels[at] = AnyCluster
		return strings.Join(labels, ".")
	})
}

const (
	loadBalancerType = "aws:lb/loadBalancer:LoadBalancer"
	recordType       = "aws:route53/record:Record"
)

func (r reader) loadBalancers() []LoadBalancer {
	names := map[string][]string{}
	for _, record := range r.plan.OfType(recordType) {
		for _, alias := range record.Inputs.Get("aliases").List() {
			target := alias.Get("name").Text()
			names[target] = append(names[target], input(record, "name"))
		}
	}
	balancers := mapSlice(r.plan.OfType(loadBalancerType), func(balancer *mocks.Resource) LoadBalancer {
		return LoadBalancer{
			Owner: r.ownerOf(balancer), Cluster: r.clusterOf(balancer), Public: !balancer.Inputs.Get("internal").Bool(),
			SubnetIDs: balancer.Inputs.Get("subnets").Texts(), SecurityGroupIDs: balancer.Inputs.Get("securityGroups").Texts(),
			Names: names[balancer.Outputs.Get("dnsName").Text()],
		}
	})
	slices.SortStableFunc(balancers, func(a, b LoadBalancer) int { return strings.Compare(a.Cluster, b.Cluster) })
	return balancers
}

// targetsOf counts an NLB's targets from the pools' roles, since nodes register themselves. Workers register for HTTP
// and HTTPS. Control plane nodes register for the Kubernetes API, on the internal NLB only.
func (o *Overview) targetsOf(balancer LoadBalancer) (targets int) {
	for _, server := range o.Servers {
		if balancer.Cluster == "" && server.Role == balancer.Owner {
			targets++
		}
	}
	for _, cluster := range o.Clusters {
		if cluster.Name != balancer.Cluster {
			continue
		}
		for _, pool := range cluster.Pools {
			if slices.Contains(pool.Roles, "worker") {
				targets += 2 * pool.Count()
			}
			if slices.Contains(pool.Roles, "controlPlane") && !balancer.Public {
				targets += pool.Count()
			}
		}
	}
	return targets
}
