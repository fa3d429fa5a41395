package cluster

import (
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/internal/resources/balancer"
	"github.com/paddock/paddock/internal/resources/placement"
	"github.com/paddock/paddock/internal/resources/rke2"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/tagging"
)

// rulesPerSecurityGroup is AWS's default quota of inbound rules in a security group.
const rulesPerSecurityGroup = 60

// targetGroups are the ARNs of the target groups that the node agent registers nodes in.
type targetGroups struct {
	controlPlane, workers pulumi.StringArray
	// api is the NLB of the control plane's target group. It is nil without one.
	api *balancer.Balancer
}

func (p *plan) apiHost() string { return p.site.HostName("api." + p.args.Name) }

func (p *plan) planBalancers() {
	if p.args.hasBalancer() {
		p.cluster.APIURL = "https://" + p.apiHost() + ":" + strconv.Itoa(rke2.APIPort)
		p.cluster.AppsDomain = p.site.HostName("apps." + p.args.Name)
	}
	if workers := placement.Zones(p.subnetsOf(Worker)); len(p.args.Ingress.PublicCIDRs) > 0 && len(workers) > 0 {
		p.publicSubnets = placement.Public(p.field.Key("ingress", "publicCidrs"), p.site.Topology, workers, p.lastFinished.Subnets)
	}
	p.next.Subnets = placement.Keys(slices.Concat(p.privateSubnets, p.publicSubnets))

	const ownRules = 6 // three ports, for the nodes and for the bastion
	rules := ownRules + len(p.args.APICIDRs) + 2*len(p.args.Ingress.PrivateCIDRs)
	if p.usesVault() {
		rules += max(1, len(p.args.VaultConnection.CIDRs))
	}
	if rules > rulesPerSecurityGroup {
		p.field.Warnf("its internal load balancer needs about %d rules, and AWS allows %d by default; merge neighbours in apiCidrs and ingress.privateCidrs into wider CIDRs, or raise the quota L-0EA8095F",
			rules, rulesPerSecurityGroup)
	}
}

func (p *plan) declareNodeGroup() {
	// This is a node's only security group with the cluster's tag, so the cloud controller adds its rules here.
	nodes := p.site.NewSecurityGroup("nodes", network.SecurityGroupArgs{
		Name: p.physicalName(naming.EC2, "nodes"), Description: "Paddock: the nodes of " + p.cluster.ID, Tags: tagging.Cluster(p.cluster.ID, tagging.Owned),
	})
	p.cluster.SecurityGroup = nodes
	p.dependOn(nodes.Ready...)
	p.dependOn(rke2.AllowBetweenNodes(p.site, nodes)...)
	p.site.AllowFromGroup("bastion", p.args.Connection.BastionGroup, nodes, network.TCP(rke2.SSHPort), "SSH through the bastion")
	p.site.AllowFromCIDRs(p.args.SSH.CIDRs, nodes, network.TCP(rke2.SSHPort), "SSH to the nodes")
}

func (p *plan) declareBalancers() (targets targetGroups) {
	if !p.args.hasBalancer() {
		return targets
	}
	api, web := network.TCP(rke2.APIPort), network.TCP(rke2.HTTPPort, rke2.HTTPSPort)
	internal := p.declareAppsBalancer(p.privateSubnets, &targets)
	p.cluster.LoadBalancers.Internal, targets.api = internal.Outputs(), internal
	targets.controlPlane = pulumi.StringArray{internal.AddListener(balancer.Listener{Number: rke2.APIPort, Reason: "Kubernetes API"})}
	internal.AddAliasRecord("api", p.apiHost(), p.args.Connection.HostedZones)
	p.site.AllowFromGroup("nodes", p.cluster.SecurityGroup, internal.SecurityGroup, slices.Concat(api, web), "pods reach their own cluster by name")
	p.site.AllowFromGroup("bastion", p.args.Connection.BastionGroup, internal.SecurityGroup, slices.Concat(api, web), "API and apps through the bastion")
	p.site.AllowFromCIDRs(p.args.APICIDRs, internal.SecurityGroup, api, "Kubernetes API")
	p.site.AllowFromCIDRs(p.args.Ingress.PrivateCIDRs, internal.SecurityGroup, web, "apps")
	if p.usesVault() {
		const reason = "Vault checks logins"
		for name, group := range p.args.VaultConnection.SecurityGroups {
			p.site.AllowFromGroup(name, group, internal.SecurityGroup, api, reason)
		}
		p.site.AllowFromCIDRs(p.args.VaultConnection.CIDRs, internal.SecurityGroup, api, reason)
	}
	if len(p.publicSubnets) > 0 {
		public := p.declareAppsBalancer(p.publicSubnets, &targets)
		p.cluster.LoadBalancers.Public = public.Outputs()
		p.site.AllowFromCIDRs(p.args.Ingress.PublicCIDRs, public.SecurityGroup, web, "apps")
	}
	return targets
}

// declareAppsBalancer creates a Network Load Balancer (NLB) and the wildcard DNS record for the apps. Nodes register themselves
// as targets, so Paddock never looks up their instances.
func (p *plan) declareAppsBalancer(subnets []network.Subnet, targets *targetGroups) *balancer.Balancer {
	nlb := balancer.Declare(p.site, balancer.Spec{
		Owner: p.owner(), Subnets: subnets, Targets: p.cluster.SecurityGroup, Tags: tagging.Tags{tagkey.Cluster: p.cluster.ID},
	})
	for _, port := range []int{rke2.HTTPPort, rke2.HTTPSPort} {
		targets.workers = append(targets.workers, nlb.AddListener(balancer.Listener{Number: port, Reason: "apps"}))
	}
	nlb.AddAliasRecord("apps", "*."+p.cluster.AppsDomain, p.args.Connection.HostedZones)
	return nlb
}
