// Package inventory finds an environment's AWS resources without Pulumi's state, by their tags and names, and deletes them.
package inventory

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"

	"github.com/paddock/paddock/internal/cli/awspages"
	"github.com/paddock/paddock/internal/names/tagkey"
)

// Item is one resource of the environment.
type Item struct {
	// Type and ID are those that Pulumi's state would have.
	Type, ID string
	// Name helps a person to recognise it.
	Name string
	// Inputs are those that tell it from others of its type, by a path such as "tags.Name". They are nil if none do.
	Inputs map[string]string
	// Data is set if the resource holds data, or is needed to read it.
	Data bool
	// ClusterID is set if the resource belongs to one cluster.
	ClusterID string
	// Doubt says why it may belong to somebody else, or be needed by them.
	Doubt string
	// Owner is set for an SSM parameter that claims a name. It is the stack that saved the claim, as "project/stack".
	Owner string

	remove step
}

// Kind returns a short form of a Pulumi type, such as "ec2:Vpc".
func Kind(pulumiType string) string {
	return typeNoise.ReplaceAllString(pulumiType, "")
}

var typeNoise = regexp.MustCompile(`^aws:|(:index)?/\w+`)

// Inventory reads one environment in one account and region.
type Inventory struct {
	environment string
	account     aws.Config
	ec2         *ec2.Client
	autoscaling *autoscaling.Client
	elbv2       *elbv2.Client
	iam         *iam.Client
	route53     *route53.Client
	ssm         *ssm.Client
}

// New returns the inventory of the environment with this name.
func New(account aws.Config, environment string) *Inventory {
	return &Inventory{
		environment: environment, account: account,
		ec2: ec2.NewFromConfig(account), autoscaling: autoscaling.NewFromConfig(account), elbv2: elbv2.NewFromConfig(account),
		iam: iam.NewFromConfig(account), route53: route53.NewFromConfig(account), ssm: ssm.NewFromConfig(account),
	}
}

// search is one pass over the account. It keeps the first error, so that the finders need no error paths.
type search struct {
	*Inventory
	items []Item
	err   error
	// addresses are the servers' IP addresses and the load balancers' DNS names, which identify the DNS records.
	addresses map[string]address
	// natInterfaces are the IDs of the NAT gateways' network interfaces.
	natInterfaces []string
	// networkInUse says what else uses the environment's own VPC, or is empty.
	networkInUse string
}

// Find lists the resources, including those of `from` stacks and the nodes, in an order in which they can be deleted.
func (i *Inventory) Find(ctx context.Context) ([]Item, error) {
	s := &search{Inventory: i, addresses: map[string]address{}}
	for _, find := range []func(context.Context){
		s.alarms, s.autoScalingGroups, s.instances, s.endpointServices, s.loadBalancers, s.interfaceEndpoints, s.launchTemplatesAndInterfaces,
		s.securityGroups, s.network, s.dns, s.identities, s.volumes, s.secrets, s.kmsKeys, s.buckets, s.parameters,
	} {
		if find(ctx); s.err != nil {
			return nil, s.err
		}
	}
	// DNS records and hosted zones are recognised by the other resources, so they are found later and deleted earlier.
	isDNS := func(item Item) bool { return strings.HasPrefix(item.Type, "aws:route53/") }
	dns := slices.DeleteFunc(slices.Clone(s.items), func(item Item) bool { return !isDNS(item) })
	return append(dns, slices.DeleteFunc(s.items, isDNS)...), nil
}

func (s *search) add(item Item, steps ...step) {
	item.remove = func(ctx context.Context) error {
		for _, step := range steps {
			if err := retry(ctx, step); err != nil {
				return err
			}
		}
		return nil
	}
	s.items = append(s.items, item)
}

// ok records an error, and reports whether there was none. A resource that has gone meanwhile is no error.
func (s *search) ok(err error) bool {
	if s.err == nil && !hasCode(err, gone) {
		s.err = err
	}
	return err == nil
}

// Remove deletes items in the given order, and calls removed for each. Neighbours of one type are deleted in parallel.
func Remove(ctx context.Context, items []Item, removed func(Item)) error {
	for len(items) > 0 {
		const parallel = 8
		size := 1
		for size < min(len(items), parallel) && items[size].Type == items[0].Type {
			size++
		}
		errs := make([]error, size)
		var group sync.WaitGroup
		for i, item := range items[:size] {
			group.Go(func() { errs[i] = item.remove(ctx) })
		}
		group.Wait()
		for i, item := range items[:size] {
			if errs[i] != nil {
				errs[i] = fmt.Errorf("%s %s: %w", Kind(item.Type), item.ID, errs[i])
			} else {
				removed(item)
			}
		}
		if err := errors.Join(errs...); err != nil {
			return err
		}
		items = items[size:]
	}
	return nil
}

// step is one call of a deletion.
type step func(context.Context) error

// The error codes of all the services, for a resource that does not exist and for one that is not free yet.
var (
	gone  = regexp.MustCompile(`NotFound|^NoSuch|NotAttached$`)
	inUse = regexp.MustCompile(`DependencyViolation|InUse$|InProgress$|^PriorRequestNotComplete$`)

	errStillThere = errors.New("AWS has not finished deleting it")
)

func hasCode(err error, codes *regexp.Regexp) bool {
	apiErr, is := errors.AsType[smithy.APIError](err)
	return is && codes.MatchString(apiErr.ErrorCode())
}

// retry repeats a step while the resource is in use, since AWS releases what a deleted one held only minutes later.
func retry(ctx context.Context, step step) error {
	const interval, timeout = 5 * time.Second, 10 * time.Minute
	for deadline := time.Now().Add(timeout); ; {
		err := step(ctx)
		if hasCode(err, gone) {
			return nil
		}
		if !hasCode(err, inUse) && !errors.Is(err, errStillThere) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval):
		}
	}
}

// call binds an SDK call to its input.
func call[Input, Output, Options any](send func(context.Context, Input, ...func(*Options)) (Output, error), input Input) step {
	return until(send, input, func(Output) bool { return true })
}

// until is a step that is repeated until the call's output shows that a deletion has finished.
func until[Input, Output, Options any](send func(context.Context, Input, ...func(*Options)) (Output, error), input Input, done func(Output) bool) step {
	return func(ctx context.Context) error {
		output, err := send(ctx, input)
		if err == nil && !done(output) {
			return errStillThere
		}
		return err
	}
}

func pages[Page, Options any](ctx context.Context, s *search, source awspages.Paginator[Page, Options]) (all []Page) {
	s.ok(awspages.Each(ctx, source, func(page Page) { all = append(all, page) }))
	return all
}

// isOwnTag reports whether a tag marks a resource as this environment's.
func (s *search) isOwnTag(key, value *string) bool {
	return aws.ToString(key) == tagkey.Environment && aws.ToString(value) == s.environment
}

// named returns an item whose input "name" identifies it.
func named(pulumiType string, id, name *string) Item {
	return Item{Type: pulumiType, ID: aws.ToString(id), Name: aws.ToString(name), Inputs: map[string]string{"name": aws.ToString(name)}}
}

func normalizeDNSName(name *string) string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSuffix(aws.ToString(name), ".")), "dualstack.")
}
