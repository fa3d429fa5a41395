package plan

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/cli/cost"
	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/mocks"
)

func writeText(out *bufio.Writer, plan *mocks.Plan) {
	o := overview.Of(plan)
	estimate := cost.Of(o)
	_, _ = out.WriteString(headline(plan, o) + "\n")
	for _, section := range []table{subnets(o), servers(o), pools(o), names(o), links(o), costs(o, estimate), clusterCosts(estimate), quotas(o), warnings(plan)} {
		section.write(out)
	}
}

func headline(plan *mocks.Plan, o *overview.Overview) string {
	resources := 0
	for _, resource := range plan.Resources {
		if resource.ID != "" {
			resources++
		}
	}
	network := "a new VPC"
	if o.VPC.Existing {
		network = "the existing " + o.VPC.ID
	}
	if o.VPC.CIDR != "" {
		network += " (" + o.VPC.CIDR + ")"
	}
	if o.VPC.ID == "" {
		return fmt.Sprintf("%d resources in %s", resources, o.Region)
	}
	return fmt.Sprintf("%d resources in %s, in %s", resources, o.Region, network)
}

func subnets(o *overview.Overview) table {
	t := table{{"ZONE", "PRIVATE SUBNETS", "PUBLIC SUBNETS"}}
	for _, zone := range chunkBy(o.Subnets, func(s overview.Subnet) string { return s.Zone }) {
		byPublic := map[bool][]string{}
		for _, subnet := range zone {
			label := subnet.CIDR
			if subnet.Existing {
				label = strings.TrimSpace(subnet.ID + " " + subnet.CIDR)
			}
			if subnet.NAT {
				label += " with a NAT gateway"
			}
			byPublic[subnet.Public] = append(byPublic[subnet.Public], label)
		}
		t.add(zone[0].Zone, list(byPublic[false]), cmp.Or(list(byPublic[true]), "-"))
	}
	return t
}

func servers(o *overview.Overview) table {
	t := table{{"SERVERS", "TYPE", "ZONES", "DISKS OF EACH"}}
	for _, role := range chunkBy(o.Servers, func(s overview.Server) string { return s.Role }) {
		var names, zones, disks []string
		for _, server := range role {
			names, zones = append(names, server.Name), append(zones, strings.TrimPrefix(server.Zone, o.Region))
		}
		for _, disk := range role[0].Disks {
			disks = append(disks, diskLabel(disk))
		}
		t.add(list(names), role[0].InstanceType, strings.Join(zones, " "), list(disks))
	}
	return t
}

func diskLabel(disk overview.Disk) string { return fmt.Sprintf("%d GiB %s", disk.GiB, disk.Type) }

func pools(o *overview.Overview) table {
	t := table{{"CLUSTER", "POOL", "NODES", "ZONES", "ROLES"}}
	for _, cluster := range o.Clusters {
		// The cluster's name, version and CNI run down the first column, beside its pools.
		facts := []string{cluster.Name, "  " + cluster.Version + ", " + cluster.CNI}
		for i := range max(len(facts), len(cluster.Pools)) {
			row := make([]string, len(t[0]))
			if i < len(facts) {
				row[0] = facts[i]
			}
			if i < len(cluster.Pools) {
				pool := cluster.Pools[i]
				copy(row[1:], []string{pool.Name, pool.Size(), pool.Spread(o.Region), list(pool.Roles)})
			}
			t.add(row...)
		}
	}
	return t
}

func names(o *overview.Overview) table {
	rows := newSharedRows(o)
	for _, balancer := range o.LoadBalancers {
		shown := balancer.Names
		if rows.mayShare(balancer.Cluster) {
			shown = balancer.SharedNames()
		}
		for _, name := range shown {
			rows.add(balancer.Cluster, name, balancer.Visibility())
		}
	}
	return rows.table("NAME", "DNS AND LOAD BALANCER")
}

func links(o *overview.Overview) table {
	rows := newSharedRows(o)
	label := func(peer overview.Peer) string {
		if rows.mayShare(peer.Cluster) {
			peer.Owner = overview.AnyCluster
		}
		return peer.Label()
	}
	// Sort matching rows of different clusters next to each other.
	sortKey := func(link overview.Link) string {
		return fmt.Sprint(link.To.Cluster != "", label(link.To), "\n", label(link.From))
	}
	for _, link := range slices.SortedStableFunc(slices.Values(o.Links), func(a, b overview.Link) int { return strings.Compare(sortKey(a), sortKey(b)) }) {
		why := list(link.Ports) + ": " + list(link.Reasons)
		rows.add(cmp.Or(link.To.Cluster, link.From.Cluster), label(link.From), label(link.To), why)
	}
	return rows.table("FROM", "MAY REACH", "ON PORTS: WHY")
}

func warnings(plan *mocks.Plan) table {
	t := table{{"", "WARNINGS"}}
	for _, warning := range plan.Warnings {
		t.add("!", warning)
	}
	return t
}

func list(entries []string) string { return strings.Join(entries, ", ") }

// chunkBy splits a sorted list where its key changes.
func chunkBy[T any](sorted []T, key func(T) string) [][]T {
	var all [][]T
	for len(sorted) > 0 {
		end := slices.IndexFunc(sorted, func(entry T) bool { return key(entry) != key(sorted[0]) })
		if end < 0 {
			end = len(sorted)
		}
		all, sorted = append(all, sorted[:end]), sorted[end:]
	}
	return all
}
