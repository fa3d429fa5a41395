package awsfront

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// Resource is one AWS resource in a Snapshot.
type Resource struct {
	// Type is one of: ec2:vpc, subnet, route-table, internet-gateway, natgateway, elastic-ip, vpc-endpoint, flow-log,
	// vpc-endpoint-service, security-group, security-group-rule, network-interface, volume, instance, key-pair,
	// launch-template; autoscaling:group; elbv2:balancer, listener, target-group; elb:balancer; route53:zone, record;
	// iam:role, user, policy, instance-profile; ssm:parameter; secretsmanager:secret; kms:key, alias; s3:bucket; logs:group;
	// cloudwatch:alarm.
	Type    string
	Account string
	Region  string // empty for IAM, Route 53 and S3
	ID      string
	Name    string // its own name, or else its Name tag
	Tags    map[string]string
	// Gone marks what AWS still lists after deletion: a terminated instance, a deleted NAT gateway or VPC endpoint, or
	// a KMS key that is pending deletion.
	Gone bool
	// Detail is AWS's description, in the shape of the CLI's JSON.
	Detail json.RawMessage
}

// String gives the type, the id and the name.
func (r Resource) String() string { return fmt.Sprintf("%s %s (%s)", r.Type, r.ID, r.Name) }

// Snapshot is what exists at one time, ordered by type and id.
type Snapshot []Resource

// Snapshot lists everything in all accounts and regions that were used or that an account file names.
func (f *Front) Snapshot() (snapshot Snapshot, err error) {
	err = f.control("snapshot", nil, &snapshot)
	return snapshot, err
}

// Live leaves out what is Gone.
func (s Snapshot) Live() Snapshot {
	return slices.DeleteFunc(slices.Clone(s), func(r Resource) bool { return r.Gone })
}

// Of keeps the live resources of one type.
func (s Snapshot) Of(resourceType string) Snapshot {
	return slices.DeleteFunc(s.Live(), func(r Resource) bool { return r.Type != resourceType })
}

// In keeps the live resources of one account.
func (s Snapshot) In(accountID string) Snapshot {
	return slices.DeleteFunc(s.Live(), func(r Resource) bool { return r.Account != accountID })
}

// Counts returns the number of live resources of each type. Unlike IDs, these can be compared between runs.
func (s Snapshot) Counts() map[string]int {
	counts := map[string]int{}
	for _, resource := range s.Live() {
		counts[resource.Type]++
	}
	return counts
}

// Changes describes, one line each, the live resources that were added, removed or changed since an earlier snapshot.
// Tags with the given keys are not compared.
func (s Snapshot) Changes(earlier Snapshot, ignoredTags ...string) []string {
	type key struct{ resourceType, account, region, id string }
	before := map[key]Resource{}
	for _, r := range earlier.Live() {
		before[key{r.Type, r.Account, r.Region, r.ID}] = r
	}
	var changes []string
	for _, r := range s.Live() {
		old, existed := before[key{r.Type, r.Account, r.Region, r.ID}]
		delete(before, key{r.Type, r.Account, r.Region, r.ID})
		switch was, is := old.tagsWithout(ignoredTags), r.tagsWithout(ignoredTags); {
		case !existed:
			changes = append(changes, "added "+r.String())
		case !bytes.Equal(old.Detail, r.Detail):
			changes = append(changes, fmt.Sprintf("changed %s: from %s to %s", r, old.Detail, r.Detail))
		case !slices.Equal(was, is):
			changes = append(changes, fmt.Sprintf("retagged %s: from %q to %q", r, was, is))
		}
	}
	for _, r := range before {
		changes = append(changes, "removed "+r.String())
	}
	slices.Sort(changes)
	return changes
}

func (r Resource) tagsWithout(keys []string) []string {
	var tags []string
	for key, value := range r.Tags {
		if !slices.Contains(keys, key) {
			tags = append(tags, key+"="+value)
		}
	}
	slices.Sort(tags)
	return tags
}
