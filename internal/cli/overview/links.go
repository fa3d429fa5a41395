package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/paddock/paddock/mocks"
)

// Peer is one end of a [Link]. Most are a security group, created or existing, or a CIDR.
type Peer struct {
	// ID is the security group's ID, or the CIDR.
	ID string
	// Owner is hub, vault, bastion or a cluster's name, and Cluster is set only in the last case. Both are empty for a
	// CIDR or an existing security group.
	Owner, Cluster string
	// Name distinguishes an owner's security groups, such as "nodes" or "internal balancer". Without an owner it is the
	// ID.
	Name     string
	Existing bool
	Kind     PeerKind
}

// PeerKind sets apart the peers that appear in no security group rule.
type PeerKind int

// The kinds of peer.
const (
	// RulePeer is a security group or a CIDR.
	RulePeer PeerKind = iota
	SessionManagerPeer
	// AccountPeer may connect to the EndpointServicePeer.
	AccountPeer
	EndpointServicePeer
	// RancherPeer is the hub's Rancher, as a linked stack sees it.
	RancherPeer
)

// Label returns the name to display.
func (p Peer) Label() string {
	if p.Owner == p.Name && p.Cluster == "" { // The security group of a linked stack's endpoint.
		return p.Name
	}
	return strings.TrimSpace(p.Owner + " " + p.Name)
}

// IsCIDR reports whether the peer is a CIDR.
func (p Peer) IsCIDR() bool { return strings.Contains(p.ID, "/") }

// Link is all the inbound traffic that one security group allows from one source.
type Link struct {
	From, To Peer
	// Ports are sorted, and look like "443", "2379-2381" or "8472/udp".
	Ports []string
	// Reasons are the rules' descriptions, in the order of the ports, each once.
	Reasons []string
}

// IsRule reports whether the link is made of security group rules, one for each of its ports.
func (l Link) IsRule() bool { return l.From.Kind == RulePeer && l.To.Kind == RulePeer }

const securityGroupType = "aws:ec2/securityGroup:SecurityGroup"

// peers returns a function that resolves an ID in a rule to a security group that the plan creates, a CIDR, or else an
// existing security group.
func (r reader) peers() func(id string) Peer {
	created := map[string]Peer{}
	for _, group := range r.plan.OfType(securityGroupType) {
		name := strings.ReplaceAll(lastSegment(r.plan.ByURN(group.Parent).Name), "-", " ")
		created[group.ID] = Peer{ID: group.ID, Owner: r.ownerOf(group), Cluster: r.clusterOf(group), Name: name}
	}
	return func(id string) Peer {
		other := Peer{ID: id, Name: id}
		other.Existing = !other.IsCIDR()
		return cmp.Or(created[id], other)
	}
}

func (r reader) links() []Link {
	peer := r.peers()
	rules := slices.DeleteFunc(r.plan.Rules(), func(rule mocks.Rule) bool { return rule.Egress })
	slices.SortStableFunc(rules, func(a, b mocks.Rule) int {
		return cmp.Or(comparePeers(peer(a.Group), peer(b.Group)), comparePeers(peer(a.Peer), peer(b.Peer)), a.FromPort-b.FromPort)
	})

	var links []Link
	for _, rule := range rules {
		if len(links) == 0 || links[len(links)-1].From.ID != rule.Peer || links[len(links)-1].To.ID != rule.Group {
			links = append(links, Link{From: peer(rule.Peer), To: peer(rule.Group)})
		}
		link := &links[len(links)-1]
		link.Ports = append(link.Ports, ports(rule))
		if !slices.Contains(link.Reasons, rule.Reason) {
			link.Reasons = append(link.Reasons, rule.Reason)
		}
	}
	return links
}

func comparePeers(a, b Peer) int {
	return cmp.Or(strings.Compare(a.Cluster, b.Cluster), strings.Compare(a.Owner, b.Owner), strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
}

func ports(rule mocks.Rule) string {
	span := strconv.Itoa(rule.FromPort)
	if rule.ToPort != rule.FromPort {
		span = fmt.Sprintf("%d-%d", rule.FromPort, rule.ToPort)
	}
	switch rule.Protocol {
	case "tcp":
		return span
	case "udp":
		return span + "/udp"
	case "-1":
		return "all"
	}
	return rule.Protocol
}
