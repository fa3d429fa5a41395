package network

import (
	"cmp"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/vpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
)

// LinkArgs describe ingress rules: who may reach a security group, on which ports, and why.
type LinkArgs struct {
	// From is the source security group. Set it, FromCIDRs or both.
	From *SecurityGroup
	// FromName identifies From in the rules' URNs. Default: that security group's logical name. After renaming the security group, set
	// its old name here, since EC2 would refuse the new rules as duplicates.
	FromName string
	// FromCIDRs are the source IPv4 CIDRs.
	FromCIDRs []string
	// To is the security group that gets the ingress rules.
	To *SecurityGroup
	// Ports are the ports to open.
	Ports Ports
	// Reason becomes the rules' description.
	Reason string
}

// Link declares one ingress rule for each source and port range, as a child of To, and returns the rules to depend on. A rule
// that an earlier Link declared is returned again and keeps its reason, since EC2 refuses a duplicate.
func Link(ctx *pulumi.Context, args LinkArgs) ([]pulumi.Resource, error) {
	if err := check.Run(args.check); err != nil {
		return nil, err
	}
	var sources []source
	for _, cidr := range check.SortedSet(args.FromCIDRs) {
		sources = append(sources, source{cidr: cidr})
	}
	args.To.mutex.Lock()
	defer args.To.mutex.Unlock()
	if args.From != nil {
		sources = append(sources, source{group: args.From})
		if err := args.To.nameSource(args.From, cmp.Or(args.FromName, args.From.name)); err != nil {
			return nil, err
		}
	}
	var rules []pulumi.Resource
	for _, from := range sources {
		for _, ports := range args.Ports {
			rule, err := args.To.allowIngress(ctx, from, ports, args.Reason)
			if err != nil {
				return nil, err
			}
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

func (a LinkArgs) check(root check.Field) {
	const remedy = "pass a security group from network.NewSecurityGroup, network.BorrowSecurityGroup or a component"
	if a.To == nil || a.To.builder == nil {
		root.Key("to").Refuse("is required", remedy)
	}
	if a.From == nil && len(a.FromCIDRs) == 0 || a.From != nil && a.From.builder == nil {
		root.Key("from").Refuse("is required, unless FromCIDRs is given", remedy)
	}
	root.RefuseUnused("names From, which is not given", map[string]bool{"fromName": a.FromName != "" && a.From == nil})
	root.Key("fromCidrs").CIDRs(a.FromCIDRs)
	a.Ports.check(root.Key("ports"))
	checkEC2Text(root.Key("reason"), a.Reason)
}

// source is a security group or a CIDR.
type source struct {
	group *SecurityGroup
	cidr  string
}

// nameSource chooses the name of a source security group in the rules' URNs. The first name that it is given stays.
func (g *SecurityGroup) nameSource(from *SecurityGroup, name string) error {
	if g.sourceNames[from] != "" {
		return nil
	}
	if g.takenNames[name] {
		return check.Run(func(root check.Field) {
			root.Key("fromName").Refusef("%s already allows another security group named %s; give this one a name of its own", g.name, check.Quote(name))
		})
	}
	g.sourceNames[from], g.takenNames[name] = name, true
	return nil
}

func (g *SecurityGroup) allowIngress(ctx *pulumi.Context, from source, ports portRange, reason string) (pulumi.Resource, error) {
	name := g.builder.ChildName(ports.String(), "from", cmp.Or(from.cidr, g.sourceNames[from.group]))
	if declared, ok := g.rules[name]; ok {
		return declared, nil
	}
	rule := &vpc.SecurityGroupIngressRuleArgs{
		SecurityGroupId: g.ID, IpProtocol: pulumi.String(ports.protocol),
		CidrIpv4: component.OptionalString(from.cidr), Description: pulumi.String(reason), Tags: component.Tags(g.tags),
	}
	if ports.protocol != allProtocols { // The provider accepts no ports with protocol -1.
		rule.FromPort, rule.ToPort = pulumi.Int(ports.from), pulumi.Int(ports.to)
	}
	if from.group != nil {
		rule.ReferencedSecurityGroupId = from.group.ID
	}
	declared, err := component.WithShortTrace(ctx, vpc.NewSecurityGroupIngressRule, name, rule, g.builder.Parent())
	if err != nil {
		return nil, err
	}
	g.rules[name] = declared
	return declared, nil
}
