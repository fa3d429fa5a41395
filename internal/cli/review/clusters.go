package review

import (
	"slices"

	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/mocks"
)

const clusterType = "rancher2:index/clusterV2:ClusterV2"

// clusterNames returns the clusters of both files, sorted.
func (r *reviewer) clusterNames() []string {
	var names []string
	for _, cluster := range slices.Concat(r.first().Clusters, r.last().Clusters) {
		names = append(names, cluster.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// keptClusters returns the clusters that are in the old file and in the new one, sorted.
func (r *reviewer) keptClusters() []string {
	return slices.DeleteFunc(r.clusterNames(), func(name string) bool {
		return clusterIn(r.first(), name).Name == "" || clusterIn(r.last(), name).Name == ""
	})
}

// rkeConfigs returns what Rancher is told about a kept cluster, before the first run and after the last.
func (r *reviewer) rkeConfigs(cluster string) (old, edited mocks.Value) {
	in := func(plan *mocks.Plan) mocks.Value {
		return find(plan.OfType(clusterType), func(resource *mocks.Resource) bool {
			_, name := overview.OwnerOf(plan, resource)
			return name == cluster
		}).Inputs.Get("rkeConfig")
	}
	return in(r.Runs[0].Before), in(r.Runs[len(r.Runs)-1].After)
}

func clusterIn(o *overview.Overview, name string) overview.Cluster {
	return find(o.Clusters, func(cluster overview.Cluster) bool { return cluster.Name == name })
}

func poolIn(cluster overview.Cluster, name string) overview.Pool {
	return find(cluster.Pools, func(pool overview.Pool) bool { return pool.Name == name })
}

// find returns the first match, or the zero value.
func find[T any](list []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return found
}
