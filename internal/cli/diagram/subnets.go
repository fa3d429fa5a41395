package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/cli/overview"
)

// With more clusters, a subnet counts their nodes and load balancers, and names no pool.
const mostInDetail = 3

// drawVPC draws the subnets, with a column for each availability zone.
func drawVPC(c *canvas, o *overview.Overview) {
	var zones []string
	for _, subnet := range o.Subnets {
		zones = append(zones, subnet.Zone)
	}
	zones = slices.Compact(zones)
	name := "VPC " + o.VPC.CIDR
	if o.VPC.Existing {
		name = "Existing VPC " + o.VPC.ID + " " + o.VPC.CIDR
	}
	title := bold(strings.TrimSpace(name) + " in " + o.Region)
	subnets := append(subnetRows(o, zones, true), subnetRows(o, zones, false)...)
	width, heights := subnets.cells()

	const x, zonesY = margin + gap, margin + padding + lineHeight + gap/2
	tops := starts(zonesY+lineHeight+gap/2, heights)
	c.frame(rect{margin, margin, gap + max(len(zones)*width, title.width()+gap), tops[len(heights)] - margin}, white, o.VPC.Existing)
	c.text(x, margin+padding, title)
	for i, zone := range zones {
		c.text(x+i*width, zonesY, plain(zone))
	}
	c.grid(x, tops[0], subnets)
}

// subnetRows returns as many rows as the fullest zone has public subnets, or private ones.
func subnetRows(o *overview.Overview, zones []string, public bool) (rows grid) {
	filled := make([]int, len(zones))
	for _, subnet := range o.Subnets {
		if subnet.Public != public {
			continue
		}
		at := slices.Index(zones, subnet.Zone)
		if filled[at] == len(rows) {
			rows = append(rows, make([]box, len(zones)))
		}
		rows[filled[at]][at] = subnetBox(o, subnet)
		filled[at]++
	}
	return rows
}

func subnetBox(o *overview.Overview, subnet overview.Subnet) box {
	// The zone's name stands above the box, and may be wider than all that is in it.
	b := box{fill: privateFill, existing: subnet.Existing, minWidth: plain(subnet.Zone).width()}
	if subnet.Public {
		b.fill = publicFill
	}
	b.add(bold(strings.TrimSpace(subnet.Visibility() + " subnet " + subnet.CIDR)))
	if subnet.Existing {
		b.add(faint(subnet.ID))
	}
	for _, thing := range contents(o, subnet) {
		b.add(plain(thing))
	}
	return b
}

func contents(o *overview.Overview, subnet overview.Subnet) []string {
	var things, balancers []string
	if subnet.NAT {
		things = append(things, "NAT gateway")
	}
	if o.Endpoint != nil && slices.Contains(o.Endpoint.SubnetIDs, subnet.ID) {
		things = append(things, endpointKey.name)
	}
	for _, server := range o.Servers {
		if server.SubnetID == subnet.ID {
			things = append(things, server.Name)
		}
	}
	for _, cluster := range o.Clusters {
		things = append(things, nodesIn(cluster, subnet.ID, len(o.Clusters) <= mostInDetail)...)
	}
	for _, balancer := range o.LoadBalancers {
		if slices.Contains(balancer.SubnetIDs, subnet.ID) {
			balancers = append(balancers, balancer.Owner+" NLB")
		}
	}
	if len(o.Clusters) > mostInDetail && len(balancers) > mostInDetail {
		return append(things, count(len(balancers), "NLB"))
	}
	return append(things, balancers...)
}

func nodesIn(cluster overview.Cluster, subnetID string, byPool bool) []string {
	var pools []string
	total := 0
	for _, pool := range cluster.Pools {
		for _, nodes := range pool.Nodes {
			if nodes.SubnetID == subnetID {
				pools, total = append(pools, fmt.Sprintf("%s/%s: %s", cluster.Name, pool.Name, count(nodes.Count, "node"))), total+nodes.Count
			}
		}
	}
	if byPool || total == 0 {
		return pools
	}
	return []string{cluster.Name + ": " + count(total, "node")}
}
