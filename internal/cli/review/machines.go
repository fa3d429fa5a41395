package review

import (
	"slices"
	"strconv"

	"github.com/paddock/paddock/internal/cli/diff"
	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/resources/nodeplan"
)

const clusterType = "rancher2:index/clusterV2:ClusterV2"

func (r *reviewer) servers() []Finding {
	var findings []Finding
	for _, role := range []struct{ owner, title string }{{"hub", "the hub"}, {"vault", "Vault"}, {"bastion", "the bastion"}} {
		names := r.changedServers(role.owner)
		switch rolled := names[diff.Replace]; {
		case rolled == nil:
		case role.owner == "bastion":
			r.say("replaces the bastion")
			findings = append(findings, finding("", role.title, "is replaced, and open tunnels drop"))
		case len(rolled) == 1:
			r.say("rolls %s", role.title)
			findings = append(findings, finding("", role.title, "rolls, and is down meanwhile: %s gets a new instance, and keeps its data", rolled[0]))
		default:
			r.say("rolls %s", role.title)
			findings = append(findings, finding("", role.title, "rolls: %s get new instances one at a time, and keep their data", enumerate(rolled)))
		}
		if role.owner == "bastion" {
			findings = append(findings, r.bastionInPlace(names)...)
			continue
		}
		if added := names[diff.Create]; added != nil {
			findings = append(findings, finding("", role.title, "gets %s", enumerate(added)))
		}
		if deleted := names[diff.Delete]; deleted != nil {
			findings = append(findings, finding("", role.title, "loses %s", enumerate(deleted)))
		}
	}
	return findings
}

// bastionInPlace reports what happens to a bastion that is not replaced.
func (r *reviewer) bastionInPlace(names map[diff.Op][]string) []Finding {
	instanceType := func(o *overview.Overview) string {
		return find(o.Servers, func(server overview.Server) bool { return server.Role == "bastion" }).InstanceType
	}
	switch {
	case names[diff.Create] != nil:
		return []Finding{finding("", "the bastion", "is added")}
	case names[diff.Delete] != nil:
		r.say("deletes the bastion")
		return []Finding{finding("", "the bastion", "is deleted")}
	case names[diff.Update] != nil && instanceType(r.first()) != instanceType(r.last()):
		return []Finding{finding("", "the bastion", "restarts as a %s, and open tunnels drop", instanceType(r.last()))}
	}
	return nil
}

// changedServers returns the names of a component's servers, by what any of the runs does to them.
func (r *reviewer) changedServers(owner string) map[diff.Op][]string {
	names := map[diff.Op][]string{}
	for _, run := range r.Runs {
		for _, change := range run.Changes {
			if change.Type != "aws:autoscaling/group:Group" && change.Type != "aws:ec2/instance:Instance" {
				continue
			}
			plan, resource := run.After, change.After
			if resource == nil {
				plan, resource = run.Before, change.Before
			}
			name := lastSegment(resource.Name)
			if of, _ := overview.OwnerOf(plan, resource); of == owner && !slices.Contains(names[change.Op], name) {
				names[change.Op] = append(names[change.Op], name)
			}
		}
	}
	return names
}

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

// clusterNames returns the clusters of both files, sorted.
func (r *reviewer) clusterNames() []string {
	var names []string
	for _, cluster := range slices.Concat(r.first().Clusters, r.last().Clusters) {
		names = append(names, cluster.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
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
