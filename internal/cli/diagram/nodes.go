package diagram

import (
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/cli/overview"
)

// nodes returns what arrows may join. Load balancers come last, so the machines give the order from top to bottom.
func (t *traffic) nodes() []*node {
	nodes := slices.Clone(t.others)
	for i, server := range t.Servers {
		if i == 0 || t.Servers[i-1].Role != server.Role {
			nodes = append(nodes, t.serversNode(server))
		}
	}
	for _, cluster := range t.Clusters {
		if t.isDrawn(cluster.Name) {
			nodes = append(nodes, t.clustersNode(t.alike[cluster.Name]))
		}
	}
	for _, balancer := range t.LoadBalancers {
		if t.isDrawn(balancer.Cluster) {
			nodes = append(nodes, t.balancerNode(balancer))
		}
	}
	if t.Endpoint != nil {
		nodes = append(nodes, t.endpointNode())
	}
	return nodes
}

// peerNode stands for a peer that is none of this stack's machines or load balancers.
func (t *traffic) peerNode(peer overview.Peer) *node {
	n := otherNode("security group", peer.Existing, peer.Label())
	switch peer.Kind {
	case overview.SessionManagerPeer:
		n = otherNode("AWS service, no open port", false, peer.Label())
	case overview.EndpointServicePeer:
		n.column, n.box = bastionColumn, box{fill: balancerFill}
		n.box.add(bold(peer.Label()))
		n.box.add(plain("PrivateLink, for VPCs in"))
		for _, region := range append([]string{t.Region}, t.EndpointService.OtherRegions...) {
			n.box.add(faint(region))
		}
	case overview.RancherPeer:
		n = otherNode("the hub's endpoint service", true, peer.Label())
		n.key, n.band, n.column = rancherKey, rancherKey, machineColumn
	case overview.RulePeer, overview.AccountPeer:
	}
	return n
}

func (t *traffic) endpointNode() *node {
	b := box{fill: balancerFill}
	b.add(bold(endpointKey.name))
	b.add(plain("PrivateLink, in " + count(len(t.Endpoint.SubnetIDs), "zone")))
	b.add(faint(t.Endpoint.Host))
	return &node{key: endpointKey, band: rancherKey, column: balancerColumn, box: b}
}

// otherNode stands for CIDRs, or for a security group that no machine of this stack is in.
func otherNode(kind string, existing bool, names ...string) *node {
	own, b := key{name: names[0]}, box{fill: white, existing: existing}
	for _, name := range names {
		b.add(plain(name))
	}
	b.add(faint(kind))
	return &node{key: own, band: own, column: sourceColumn, box: b}
}

func (t *traffic) serversNode(first overview.Server) *node {
	var names []string
	for _, server := range t.Servers {
		if server.Role == first.Role {
			names = append(names, server.Name)
		}
	}
	own, b := key{name: first.Role}, box{fill: machineFill}
	b.add(bold(strings.Join(names, ", ")))
	b.add(plain(first.InstanceType))
	t.addWithin(&b, own)
	if first.Role == "bastion" {
		return &node{key: own, band: own, column: bastionColumn, box: b}
	}
	return &node{key: own, band: own, column: machineColumn, box: b}
}

func (t *traffic) addWithin(b *box, own key) {
	const portsPerRow = 4
	start := "to each other: "
	for ports := range slices.Chunk(t.within[own], portsPerRow) {
		b.add(faint(start + strings.Join(ports, ", ")))
		start = ""
	}
}

func (t *traffic) balancerNode(balancer overview.LoadBalancer) *node {
	kind, names, b := "internal NLB", balancer.Names, box{fill: balancerFill}
	if balancer.Public {
		kind = "public NLB"
	}
	if alike := t.alike[balancer.Cluster]; len(alike) > 1 {
		b.add(bold(count(len(alike), kind)))
		b.add(plain("one for each cluster"))
		names = balancer.SharedNames()
	} else {
		b.add(bold(balancer.Owner + " " + kind))
	}
	for _, name := range names {
		b.add(faint(name))
	}
	targets := key{name: balancer.Owner}
	if balancer.Cluster != "" {
		targets = key{balancer.Cluster, nodesName}
	}
	return &node{key: balancerKey(balancer), band: targets, column: balancerColumn, box: b}
}

func (t *traffic) clustersNode(clusters []overview.Cluster) *node {
	own, b := key{clusters[0].Name, nodesName}, box{fill: machineFill}
	if len(clusters) == 1 {
		b = t.pools(clusters[0])
	} else {
		b.add(bold("each of " + count(len(clusters), "cluster")))
		b.add(faint("their pools are below"))
		for _, cluster := range clusters {
			b.add(plain(cluster.Name))
		}
	}
	return &node{key: own, band: own, column: machineColumn, box: b}
}

func (t *traffic) pools(cluster overview.Cluster) box {
	b := box{fill: machineFill}
	b.add(bold("cluster " + cluster.Name))
	b.add(faint(cluster.Version + ", " + cluster.CNI))
	for _, pool := range cluster.Pools {
		b.add(plain(pool.Name), plain(pool.Size()), plain(pool.Spread(t.Region)), faint(strings.Join(pool.Roles, ", ")))
	}
	t.addWithin(&b, key{cluster.Name, nodesName})
	return b
}

// sharedPools returns the pools of the clusters that share a box. In that box they would crowd out the arrows.
func (t *traffic) sharedPools() grid {
	var boxes []box
	for _, first := range t.Clusters {
		if alike := t.alike[first.Name]; len(alike) > 1 {
			for _, cluster := range alike {
				boxes = append(boxes, t.pools(cluster))
			}
		}
	}
	const columns = 2
	return slices.Collect(slices.Chunk(boxes, columns))
}
