package diagram

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/cli/overview"
)

const nodesName = "nodes"

// key names a box: a role's servers, a load balancer, a cluster's nodes, a CIDR, or a security group without machines.
type key struct{ cluster, name string }

// The boxes of a linked stack's endpoint, and of the Rancher behind it.
var endpointKey, rancherKey = key{name: "VPC endpoint"}, key{name: "Rancher"}

func balancerKey(b overview.LoadBalancer) key {
	if b.Cluster != "" {
		return key{b.Cluster, b.Visibility() + " NLB"}
	}
	return key{name: b.Owner + " " + b.Visibility() + " NLB"}
}

type arrow struct {
	from, to key
	ports    string
}

// traffic is who may connect to whom. Clusters that have the same arrows share boxes, so that a fleet stays readable.
type traffic struct {
	*overview.Overview
	all []arrow
	// within are the ports that the machines of a box open to each other.
	within map[key][]string
	// members are the boxes that a security group stands for.
	members map[string][]key
	others  []*node
	// alike lists, under the first of them, the clusters that share boxes.
	alike map[string][]overview.Cluster
}

func newTraffic(o *overview.Overview) *traffic {
	t := &traffic{Overview: o, within: map[key][]string{}, members: map[string][]key{}, alike: map[string][]overview.Cluster{}}
	for _, server := range o.Servers {
		t.enter(key{name: server.Role}, server.SecurityGroupIDs)
	}
	for _, balancer := range o.LoadBalancers {
		t.enter(balancerKey(balancer), balancer.SecurityGroupIDs)
	}
	for _, cluster := range o.Clusters {
		for _, pool := range cluster.Pools {
			t.enter(key{cluster.Name, nodesName}, pool.SecurityGroupIDs)
		}
	}
	if o.Endpoint != nil {
		t.enter(endpointKey, o.Endpoint.SecurityGroupIDs)
	}
	t.foldCIDRs()
	t.foldAccounts()
	for _, link := range o.Links {
		t.add(link)
	}
	t.foldClusters()
	return t
}

// enter makes a box a member of security groups. The calls for one box follow each other.
func (t *traffic) enter(member key, groupIDs []string) {
	for _, id := range groupIDs {
		if known := t.members[id]; len(known) == 0 || known[len(known)-1] != member {
			t.members[id] = append(known, member)
		}
	}
}

// foldCIDRs gives one box to the CIDRs that may reach the same. All but the first then stand for no box.
func (t *traffic) foldCIDRs() {
	shapes, alike := map[string][]byte{}, map[string][]string{}
	for _, link := range t.Links {
		if link.From.IsCIDR() {
			shapes[link.From.ID] = fmt.Appendln(shapes[link.From.ID], link.To.ID, link.Ports)
		}
	}
	cidrs := slices.Sorted(maps.Keys(shapes))
	for _, id := range cidrs {
		shape := string(shapes[id])
		alike[shape], t.members[id] = append(alike[shape], id), nil
	}
	for _, id := range cidrs {
		if all := alike[string(shapes[id])]; all[0] == id {
			other := otherNode("CIDR", false, all...)
			t.members[id], t.others = []key{other.key}, append(t.others, other)
		}
	}
}

// foldAccounts does the same for the accounts that may use the endpoint service.
func (t *traffic) foldAccounts() {
	if t.EndpointService == nil || len(t.EndpointService.Accounts) == 0 {
		return
	}
	for _, account := range t.EndpointService.Accounts {
		t.members[account] = nil
	}
	other := otherNode("AWS accounts", false, t.EndpointService.Accounts...)
	t.members[t.EndpointService.Accounts[0]], t.others = []key{other.key}, append(t.others, other)
}

func (t *traffic) boxesOf(peer overview.Peer) []key {
	if _, known := t.members[peer.ID]; !known {
		other := t.peerNode(peer)
		t.members[peer.ID], t.others = []key{other.key}, append(t.others, other)
	}
	return t.members[peer.ID]
}

func (t *traffic) add(link overview.Link) {
	for _, from := range t.boxesOf(link.From) {
		for _, to := range t.boxesOf(link.To) {
			if from == to {
				t.within[to] = append(t.within[to], link.Ports...)
			} else {
				t.all = append(t.all, arrow{from, to, strings.Join(link.Ports, ", ")})
			}
		}
	}
}

// cluster returns the one that an arrow touches. None leads from one cluster to another.
func (a arrow) cluster() string { return cmp.Or(a.to.cluster, a.from.cluster) }

// foldClusters gives one set of boxes to the clusters that have the same arrows.
func (t *traffic) foldClusters() {
	shapes, first := map[string][]byte{}, map[string]string{}
	for _, a := range t.all {
		shapes[a.cluster()] = fmt.Appendln(shapes[a.cluster()], a.from.cluster == "", a.from.name, a.to.cluster == "", a.to.name, a.ports)
	}
	for _, cluster := range t.Clusters {
		shape := string(shapes[cluster.Name])
		first[shape] = cmp.Or(first[shape], cluster.Name)
		t.alike[first[shape]] = append(t.alike[first[shape]], cluster)
	}
}

func (t *traffic) isDrawn(cluster string) bool { return cluster == "" || t.alike[cluster] != nil }

func (t *traffic) arrows() []arrow {
	return slices.DeleteFunc(slices.Clone(t.all), func(a arrow) bool { return !t.isDrawn(a.cluster()) })
}
