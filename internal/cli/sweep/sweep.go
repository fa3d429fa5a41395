// Package sweep finds and deletes the AWS resources that a cluster's controllers created, which Pulumi does not manage.
package sweep

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/internal/cli/awspages"
	"github.com/paddock/paddock/internal/names/clusterid"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/internal/render/manifest"
)

// Kind is a type of resource.
type Kind string

// The kinds of resource that a sweep finds.
const (
	DNSRecord           Kind = "DNS record"
	ClassicLoadBalancer Kind = "classic load balancer"
	LoadBalancer        Kind = "load balancer"
	TargetGroup         Kind = "target group"
	Rule                Kind = "rule"
	SecurityGroup       Kind = "security group"
	Volume              Kind = "volume"
)

// Tags that Kubernetes' controllers write.
const (
	csiTag     = "ebs.csi.aws.com/cluster"
	serviceTag = "kubernetes.io/service-name"
)

// controllerTagPrefixes begin the tags with which the AWS Load Balancer Controller tracks what it creates (v3.5.0,
// pkg/deploy/tracking/provider.go and pkg/networking/backend_sg_provider.go).
var controllerTagPrefixes = []string{"ingress.k8s.aws", "service.k8s.aws", "gateway.k8s.aws.alb", "gateway.k8s.aws.nlb", "elbv2.k8s.aws"}

// Item is one resource that the cluster created.
type Item struct {
	Kind Kind
	ID   string
	// VPC is empty for a volume and a DNS record.
	VPC string
	// Detail helps a person to recognise it.
	Detail string
	// Attached is set for a volume that is still attached to a node, and so cannot be deleted.
	Attached bool
	// Creator is the chart of the controller that created it.
	Creator manifest.Chart

	remove func(context.Context) error
}

// Sweeper sweeps one cluster. It needs only the cluster's name, so the cluster may be gone.
type Sweeper struct {
	name                 clusterid.Name
	clusterTag, dnsOwner string
	ec2                  *ec2.Client
	elb                  *elb.Client
	elbv2                *elbv2.Client
	route53              *route53.Client
	ssm                  *ssm.Client
	// AWS releases a load balancer's dependencies only minutes after its deletion, so Remove retries.
	retryInterval, timeout time.Duration
}

// New returns the sweeper of a cluster.
func New(account aws.Config, name clusterid.Name) *Sweeper {
	return &Sweeper{
		name: name, clusterTag: tagkey.KubernetesPrefix + name.ID(), dnsOwner: naming.DNSOwner(account.Region, name.ID()),
		ec2: ec2.NewFromConfig(account), elb: elb.NewFromConfig(account), elbv2: elbv2.NewFromConfig(account), route53: route53.NewFromConfig(account),
		ssm:           ssm.NewFromConfig(account),
		retryInterval: 5 * time.Second, timeout: 10 * time.Minute,
	}
}

// Find lists what the cluster created in its region, in an order in which it can be deleted. Ask [Owner.Doubt] about each item.
func (s *Sweeper) Find(ctx context.Context) ([]Item, error) {
	var items []Item
	for _, find := range []func(context.Context) ([]Item, error){s.classicLoadBalancers, s.loadBalancers, s.targetGroups, s.securityGroupsAndRules, s.volumes} {
		found, err := find(ctx)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	return items, nil
}

// Remove deletes an item, and retries while AWS says that it is in use. An item that is already gone is not an error.
func (s *Sweeper) Remove(ctx context.Context, item Item) error {
	deadline := time.Now().Add(s.timeout)
	for {
		err := item.remove(ctx)
		code := awserror.Code(err)
		if err == nil || strings.HasSuffix(code, "NotFound") {
			return nil
		}
		if inUse := code == "DependencyViolation" || code == "ResourceInUse"; !inUse || time.Now().After(deadline) {
			return fmt.Errorf("%s %s: %w", item.Kind, item.ID, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(s.retryInterval):
		}
	}
}

type tags map[string]string

// ownedExclusively reports whether the tags name this cluster as the owner, and name no other cluster.
func (s *Sweeper) ownedExclusively(found tags) bool {
	for key := range found {
		if strings.HasPrefix(key, tagkey.KubernetesPrefix) && key != s.clusterTag {
			return false
		}
	}
	return found[s.clusterTag] == "owned"
}

// createdByCluster excludes what Paddock declared and what Rancher launched. Both also have the environment's tag.
func (s *Sweeper) createdByCluster(found tags) bool {
	_, declared := found[tagkey.Environment]
	return !declared && s.ownedExclusively(found)
}

// balancerCreator returns the chart of the controller that created a load balancer, a target group or a security group for this
// cluster, or "". It also returns the Service or Ingress that the resource serves.
func (s *Sweeper) balancerCreator(found tags) (creator manifest.Chart, serves string) {
	if _, declared := found[tagkey.Environment]; !declared && found[tagkey.LoadBalancerController] == s.name.ID() {
		// A user's target group for a TargetGroupBinding has the cluster's tag too, but none of these.
		for _, prefix := range controllerTagPrefixes {
			if found[prefix+"/resource"] != "" {
				return manifest.LoadBalancerControllerChart, found[prefix+"/stack"]
			}
		}
	}
	if s.createdByCluster(found) {
		return manifest.CloudControllerChart, found[serviceTag]
	}
	return "", ""
}

func collect[Page, Options, Entry any](ctx context.Context, pages awspages.Paginator[Page, Options], entries func(Page) []Entry) ([]Entry, error) {
	var all []Entry
	if err := awspages.Each(ctx, pages, func(page Page) { all = append(all, entries(page)...) }); err != nil {
		return nil, err
	}
	return all, nil
}

// deleter binds an SDK call to its input.
func deleter[Input, Output, Options any](call func(context.Context, Input, ...func(*Options)) (Output, error), input Input) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := call(ctx, input)
		return err
	}
}
