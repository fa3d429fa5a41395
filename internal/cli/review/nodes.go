package review

import (
	"slices"
	"strconv"

	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/resources/nodeplan"
)

// replacement is what the runs do to the running nodes of one pool.
type replacement struct {
	nodes int
	runs  []string
}

func (r *reviewer) nodes() []Finding {
	var findings []Finding
	running, replaced, deleted, upgraded, atMost := 0, 0, 0, 0, ""
	for _, name := range r.clusterNames() {
		old, edited := clusterIn(r.first(), name), clusterIn(r.last(), name)
		if edited.Name == "" { // The section on data has it.
			continue
		}
		if old.Name != "" && old.Version != edited.Version {
			upgraded++
			findings = append(findings, finding(name, "all pools", "go from %s to %s in place, one node at a time", old.Version, edited.Version))
		} else if old.Name != "" && r.changesRKE2Settings(name) {
			findings = append(findings, finding(name, "all pools", "restart RKE2 where its settings change, one node at a time"))
		}
		replacements := r.replacementsIn(name)
		for _, pool := range old.Pools {
			nodes, upTo := sizeOf(pool)
			running += nodes
			now := poolIn(edited, pool.Name)
			if now.Name == "" {
				deleted++
				findings = append(findings, finding(name, "pool "+pool.Name, "is deleted with %s%s, without waiting for new ones", upTo, counted(nodes, "node")))
			} else if now.Size() != pool.Size() {
				findings = append(findings, finding(name, "pool "+pool.Name, "goes from %s to %s", pool.Size(), now.Size()))
			}
			if change := replacements[pool.Name]; change.nodes > 0 {
				replaced += min(change.nodes, nodes)
				if upTo != "" {
					atMost = upTo
				}
				findings = append(findings, finding(name, "pool "+pool.Name, "%s", change.describe(pool)))
			}
		}
		for _, pool := range edited.Pools {
			if poolIn(old, pool.Name).Name == "" {
				findings = append(findings, finding(name, "pool "+pool.Name, "is added, with %s", pool.Size()))
			}
		}
	}
	if upgraded > 0 {
		r.say("upgrades %s", counted(upgraded, "cluster"))
	}
	if deleted > 0 {
		r.say("deletes %s", counted(deleted, "pool"))
	}
	if r.replacesNodes = replaced > 0; r.replacesNodes && replaced == running {
		r.say("replaces every node")
	} else if r.replacesNodes {
		r.say("replaces %s%s", atMost, counted(replaced, "node"))
	}
	return findings
}

// changesRKE2Settings reports whether RKE2's config.yaml or registries.yaml changes, on which Rancher restarts it.
func (r *reviewer) changesRKE2Settings(cluster string) bool {
	old, edited := r.rkeConfigs(cluster)
	return slices.ContainsFunc([]string{"machineGlobalConfig", "registries"}, func(key string) bool { return !old.Get(key).Equal(edited.Get(key)) })
}

func (c replacement) describe(pool overview.Pool) string {
	nodes, upTo := sizeOf(pool)
	what := "has " + upTo + strconv.Itoa(c.nodes) + " of its nodes replaced"
	if c.nodes >= nodes {
		what = "has every node replaced (" + upTo + strconv.Itoa(nodes) + ")"
	}
	if len(c.runs) == 1 {
		return what + ", in run " + c.runs[0]
	}
	return what + ", one zone in each of the runs " + enumerate(c.runs)
}

func (r *reviewer) replacementsIn(cluster string) map[string]replacement {
	byPool := map[string]replacement{}
	for i := range r.Runs {
		for _, change := range nodeplan.Compare(machinePools(clusterIn(r.states[i], cluster)), machinePools(clusterIn(r.states[i+1], cluster))) {
			if sofar := byPool[change.Pool]; change.Replaced > 0 {
				byPool[change.Pool] = replacement{sofar.nodes + change.Replaced, append(sofar.runs, strconv.Itoa(i+1))}
			}
		}
	}
	return byPool
}

// machinePools counts an autoscaled pool at its maximum, as the warnings of a preview do.
func machinePools(cluster overview.Cluster) map[string]nodeplan.Pool {
	pools := map[string]nodeplan.Pool{}
	for _, pool := range cluster.Pools {
		pools[pool.Name] = nodeplan.Pool{}
		for _, nodes := range pool.Nodes {
			pools[pool.Name][nodes.Zone] = nodeplan.MachinePool{Count: nodes.Count + nodes.Headroom, ConfigDigest: nodes.MachineConfig}
		}
	}
	return pools
}

// sizeOf returns the most nodes that a pool has, and "up to " if it may have fewer.
func sizeOf(pool overview.Pool) (nodes int, upTo string) {
	for _, zone := range pool.Nodes {
		if nodes += zone.Count + zone.Headroom; zone.Headroom > 0 {
			upTo = "up to "
		}
	}
	return nodes, upTo
}
