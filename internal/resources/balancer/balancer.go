// Package balancer declares a Network Load Balancer (NLB) with its security group, listeners and DNS records.
package balancer

import (
	"slices"
	"strconv"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/lb"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/resources/placement"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/tagging"
)

// Spec describes an NLB.
type Spec struct {
	// Owner is the prefix of its physical names.
	Owner []string
	// Subnets are all public or all private, one in each zone.
	Subnets []network.Subnet
	// Targets is the security group of the instances behind it.
	Targets *network.SecurityGroup
	Tags    tagging.Tags
	// OpenToPrivateLink exempts an endpoint service's traffic from the NLB's ingress rules. They would be matched against the client's
	// private address in its own VPC, which may be any. The provider changes this in place.
	OpenToPrivateLink bool
}

// Balancer is a declared NLB.
type Balancer struct {
	// SecurityGroup has no ingress rule until the caller adds one.
	SecurityGroup *network.SecurityGroup
	// Ready is what must exist before clients connect. It grows with each listener, target and DNS record.
	Ready []pulumi.Resource

	site     *site.Site
	spec     Spec
	side     string
	resource *lb.LoadBalancer
	// targetGroups are by port.
	targetGroups map[int]*lb.TargetGroup
}

// Declare declares an NLB, which is public if its subnets are.
func Declare(s *site.Site, spec Spec) *Balancer {
	spec.Tags = s.Settings.Tags.With(spec.Tags)
	b := &Balancer{site: s, spec: spec, side: "internal", targetGroups: map[int]*lb.TargetGroup{}}
	var waitFor []pulumi.Resource
	if b.public() {
		// ELB refuses a public NLB in a VPC without an internet gateway.
		b.side, waitFor = "public", s.Topology.Ready
	}
	b.SecurityGroup = s.NewSecurityGroup(b.side+"-balancer", network.SecurityGroupArgs{
		Name: b.physical(naming.EC2, "balancer"), Description: "Paddock: " + b.side + " load balancer", Tags: spec.Tags,
	})
	var subnets pulumi.StringArray
	for _, key := range placement.Keys(spec.Subnets) {
		subnets = append(subnets, s.SubnetID(key))
	}
	args := &lb.LoadBalancerArgs{
		Name:                         pulumi.String(b.physical(naming.Balancer)),
		LoadBalancerType:             pulumi.String("network"),
		Internal:                     pulumi.Bool(!b.public()),
		Subnets:                      subnets,
		SecurityGroups:               pulumi.StringArray{b.SecurityGroup.ID},
		EnableCrossZoneLoadBalancing: pulumi.Bool(true),
		Tags:                         component.Tags(spec.Tags),
	}
	if spec.OpenToPrivateLink {
		args.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic = pulumi.String("off")
	}
	b.resource = component.NewChild(s.Builder, lb.NewLoadBalancer, b.side, args, component.DependsOn(waitFor), pulumi.DeleteBeforeReplace(true))
	b.Ready = append(b.Ready, b.SecurityGroup.Ready...)
	return b
}

// Outputs returns the NLB as a component's caller sees it.
func (b *Balancer) Outputs() *network.LoadBalancer {
	return &network.LoadBalancer{ARN: b.resource.Arn, DNSName: b.resource.DnsName, ZoneID: b.resource.ZoneId, SecurityGroup: b.SecurityGroup}
}

func (b *Balancer) public() bool { return b.spec.Subnets[0].Public }

func (b *Balancer) physical(limit int, parts ...string) string {
	return b.site.PhysicalName(limit, slices.Concat(b.spec.Owner, []string{b.side}, parts)...)
}

// Listener describes a TCP listener and its target group.
type Listener struct {
	Number int
	// Reason says what the targets serve on it.
	Reason string
	// Addresses are the fixed targets by name. Without them, the targets are instances that register themselves.
	Addresses []Address
	// HealthPath is checked over HTTPS. Without it, an open port counts as healthy.
	HealthPath string
}

// Address is a fixed target.
type Address struct {
	Name string
	IP   pulumi.StringInput
}

// AddListener forwards a TCP port to the targets, and returns the target group's ARN.
func (b *Balancer) AddListener(port Listener) pulumi.StringOutput {
	s, number := b.site, strconv.Itoa(port.Number)
	name := b.side + "-" + number
	targetType := "instance"
	if len(port.Addresses) > 0 {
		targetType = "ip"
	}
	health := lb.TargetGroupHealthCheckArgs{
		Protocol: pulumi.String("TCP"), Interval: pulumi.Int(10), HealthyThreshold: pulumi.Int(2), UnhealthyThreshold: pulumi.Int(2),
		Timeout: pulumi.Int(5),
	}
	if port.HealthPath != "" {
		health.Protocol, health.Path, health.Matcher = pulumi.String("HTTPS"), pulumi.String(port.HealthPath), pulumi.String("200")
	}
	targets := component.NewChild(s.Builder, lb.NewTargetGroup, name, &lb.TargetGroupArgs{
		Name:       pulumi.String(b.physical(naming.Balancer, number)),
		VpcId:      s.Topology.VpcID.ToStringOutput(),
		Protocol:   pulumi.String("TCP"),
		Port:       pulumi.Int(port.Number),
		TargetType: pulumi.String(targetType),
		// With the client IP preserved, an instance that the NLB routes back to itself gets no answer.
		PreserveClientIp:    pulumi.String(strconv.FormatBool(b.public())),
		DeregistrationDelay: pulumi.Int(30),
		HealthCheck:         health,
		Tags:                component.Tags(b.spec.Tags),
	})
	b.targetGroups[port.Number] = targets
	for _, address := range port.Addresses {
		b.Ready = append(b.Ready, component.NewChild(s.Builder, lb.NewTargetGroupAttachment, name+"."+address.Name, &lb.TargetGroupAttachmentArgs{
			TargetGroupArn: targets.Arn, TargetId: address.IP, Port: pulumi.Int(port.Number),
		}))
	}
	b.Ready = append(b.Ready, component.NewChild(s.Builder, lb.NewListener, name, &lb.ListenerArgs{
		LoadBalancerArn: b.resource.Arn,
		Protocol:        pulumi.String("TCP"),
		Port:            pulumi.Int(port.Number),
		DefaultActions:  lb.ListenerDefaultActionArray{lb.ListenerDefaultActionArgs{Type: pulumi.String("forward"), TargetGroupArn: targets.Arn}},
		Tags:            component.Tags(b.spec.Tags),
	}))
	b.Ready = append(b.Ready, s.AllowFromGroup(b.side+"-balancer", b.SecurityGroup, b.spec.Targets, network.TCP(port.Number), port.Reason)...)
	return targets.Arn
}

// AddAliasRecord points a DNS name at the NLB, in the public or the private hosted zone.
func (b *Balancer) AddAliasRecord(name, host string, zones *network.HostedZones) {
	zone := zones.PrivateID
	if b.public() {
		zone = zones.Public()
	} else {
		b.Ready = append(b.Ready, zones.Ready...)
	}
	b.Ready = append(b.Ready, component.NewChild(b.site.Builder, route53.NewRecord, b.side+"."+name, &route53.RecordArgs{
		ZoneId: zone,
		Name:   pulumi.String(host),
		Type:   pulumi.String("A"),
		Aliases: route53.RecordAliasArray{route53.RecordAliasArgs{
			Name: b.resource.DnsName, ZoneId: b.resource.ZoneId, EvaluateTargetHealth: pulumi.Bool(false),
		}},
	}, pulumi.DeleteBeforeReplace(true)))
}
