package network

import (
	"slices"
	"strconv"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
)

// checkNetworkACL refuses a subnet whose network ACL blocks what every instance needs, and warns about one that blocks what
// some need. An ACL is stateless, and does not filter traffic within its subnet.
func (p *plan) checkNetworkACL(field check.Field, subnet Subnet, all []Subnet) {
	id, acl := p.customACL(subnet.Key)
	if acl == nil {
		return
	}
	const blocks = "%s has the network ACL %s, which allows no %s; have its owner add a rule for that, or choose another subnet"
	refuse := field.RefuseUnless(p.builder.HasRun(p.settings.Name)) // The environment may work without this subnet.
	switch downloads := !subnet.Public && !p.hasProxyOrMirrors(); {
	case !acl.inbound.allowsSome(tcp, allPorts, anyAddress) && !acl.outbound.allowsSome(tcp, allPorts, anyAddress):
		refuse(blocks, subnet.Key, id, "traffic")
	case !acl.outbound.allowsSome(tcp, allPorts, anyAddress):
		refuse(blocks, subnet.Key, id, "outbound TCP")
	case !acl.inbound.allowsSome(tcp, allPorts, anyAddress):
		refuse(blocks, subnet.Key, id, "inbound TCP")
	case downloads && !acl.outbound.allowsSome(tcp, aclPorts{443, 443}, internet):
		refuse(blocks, subnet.Key, id, "HTTPS to the internet, from which instances install RKE2")
	case downloads && !acl.inbound.allowsSome(tcp, replyPorts, internet):
		refuse(blocks, subnet.Key, id, "replies from the internet, on ports 1024-65535")
	case !subnet.Public && !acl.inbound.allowsSome(tcp, replyPorts, anyAddress):
		refuse(blocks, subnet.Key, id, "replies, on ports 1024-65535")
	default:
		p.warnOfBlockedPeers(id, acl, subnet, all)
	}
}

func (p *plan) warnOfBlockedPeers(id string, acl *networkACL, subnet Subnet, all []Subnet) {
	field := p.field.Key("existing")
	for _, other := range all {
		cidr := peersIn(other.CIDR)
		if other.Key == subnet.Key {
			continue
		}
		for _, protocol := range []string{tcp, udp} {
			// Only nodes use UDP, for the overlay network.
			if (protocol == tcp || !subnet.Public && !other.Public) &&
				(!acl.inbound.allowsAll(protocol, clusterPorts, cidr) || !acl.outbound.allowsAll(protocol, clusterPorts, cidr)) {
				field.Warnf("the network ACL %s blocks some traffic between the listed subnets; have its owner allow all TCP and UDP between them, in both directions", id)
			}
		}
	}
	if p.settings.Access.UsesSSM() { // adminCidrs then open only Rancher.
		p.warnOfBlockedRancherClients(id, acl, subnet, "adminCidrs", p.settings.AdminCIDRs)
	} else {
		p.warnOfBlockedAdmins(id, acl, subnet)
	}
	p.warnOfBlockedRancherClients(id, acl, subnet, "rancherCidrs", p.settings.RancherCIDRs)
}

func (p *plan) warnOfBlockedAdmins(id string, acl *networkACL, subnet Subnet) {
	for _, text := range p.settings.AdminCIDRs {
		if admins := peersIn(text); len(admins) > 0 && subnet.Public && !acl.admits(admins, 22) && !acl.admits(admins, 443) {
			p.field.Key("existing").Warnf("the network ACL %s keeps %s of adminCidrs out of the public subnets; "+
				"have its owner allow SSH and HTTPS in, and ports 1024-65535 out", id, text)
		}
	}
}

// warnOfBlockedRancherClients takes a private CIDR for a client of the internal load balancer, and any other for one of the public one.
func (p *plan) warnOfBlockedRancherClients(id string, acl *networkACL, subnet Subnet, key string, cidrs []string) {
	kind := "private"
	if subnet.Public {
		kind = "public"
	}
	for _, text := range cidrs {
		if clients := peersIn(text); len(clients) > 0 && clients[0].Addr().IsPrivate() != subnet.Public && !acl.admits(clients, 443) {
			p.field.Key("existing").Warnf("the network ACL %s keeps %s of %s out of the %s subnets; "+
				"have its owner allow HTTPS in, and ports 1024-65535 out", id, text, key, kind)
		}
	}
}

// admits reports whether some of the clients can connect to a TCP port, and get the replies.
func (acl *networkACL) admits(clients peers, port int) bool {
	return acl.inbound.allowsSome(tcp, aclPorts{port, port}, clients) && acl.outbound.allowsSome(tcp, replyPorts, clients)
}

// customACL returns a subnet's network ACL, with its rules if they differ from a new VPC's, whose rule 100 allows everything. The
// filters of DescribeNetworkAcls tell only whether some rule has a property, so they miss a rule 100 that was narrowed.
func (p *plan) customACL(subnetID string) (id string, acl *networkACL) {
	var failure error
	matching := func(filter string, values ...string) []string {
		found, err := account.Lookup(p.builder.Account, "ACLs "+p.spec.Existing.VpcID+" "+filter+" "+values[0], ec2.GetNetworkAcls, &ec2.GetNetworkAclsArgs{
			VpcId: &p.spec.Existing.VpcID, Filters: []ec2.GetNetworkAclsFilter{{Name: filter, Values: values}},
		})
		if err != nil {
			failure = err
			return nil
		}
		return found.Ids
	}
	own, allowing := matching("association.subnet-id", subnetID), matching("entry.rule-action", "allow")
	customized := slices.Concat(matching("default", "false"), matching("entry.protocol", tcp, udp), matching("entry.rule-number", numbersBelow(100)...))
	if failure != nil {
		p.field.Key("existing").Warnf("the network ACLs cannot be read (%s); allow ec2:DescribeNetworkAcls to have them checked", account.ErrorSummary(failure))
	}
	switch {
	case failure != nil || len(own) == 0:
		return "", nil
	case !slices.Contains(allowing, own[0]):
		return own[0], &networkACL{}
	case !slices.Contains(customized, own[0]):
		return own[0], nil
	}
	if acl = p.readACL(own[0]); acl == nil {
		p.field.Key("existing").Warnf("the rules of the network ACL %s are not known in this preview; make sure that they allow what docs/existing.md lists", own[0])
	}
	return own[0], acl
}

func numbersBelow(limit int) []string {
	var numbers []string
	for number := 1; number < limit; number++ {
		numbers = append(numbers, strconv.Itoa(number))
	}
	return numbers
}

// readACL reads an ACL as an external resource, which Pulumi never changes or deletes, since no lookup returns its rules.
// DefaultNetworkAcl reads any ACL, whereas NetworkAcl refuses a default one (terraform-provider-aws, internal/service/ec2).
func (p *plan) readACL(id string) *networkACL {
	type key struct {
		builder *component.Builder
		id      string
	}
	read, first := component.PerRun[*networkACL](p.builder, key{p.builder, id})
	if first {
		resource := component.Must(ec2.GetDefaultNetworkAcl(p.builder.Ctx, p.builder.ChildName(id), pulumi.ID(id), nil, p.builder.Parent()))
		rules := pulumi.All(resource.Ingress, resource.Egress).ApplyT(func(both []any) *networkACL {
			found := &networkACL{}
			for _, rule := range both[0].([]ec2.DefaultNetworkAclIngress) {
				found.inbound = found.inbound.with(ec2.DefaultNetworkAclEgress(rule))
			}
			for _, rule := range both[1].([]ec2.DefaultNetworkAclEgress) {
				found.outbound = found.outbound.with(rule)
			}
			return found
		})
		*read, _ = component.Must(internals.UnsafeAwaitOutput(p.builder.Ctx.Context(), rules)).Value.(*networkACL)
	}
	return *read
}
