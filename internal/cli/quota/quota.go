// Package quota compares what a planned stack needs with the default quotas of a new AWS account.
package quota

import (
	"maps"
	"slices"

	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/component/account"
)

// Need is how much of one quota the stack itself uses.
type Need struct {
	Name     string `json:"name"`
	Needed   int    `json:"needed"`
	Default  int    `json:"default"`
	Exceeded bool   `json:"exceeded"`
	// Service and Code name the quota in Service Quotas. Code is empty if it is not known.
	Service string `json:"service"`
	Code    string `json:"code"`
	// NeededAtMin is set if the stack autoscales. Needed is then for every pool at its maximum.
	NeededAtMin *int `json:"neededAtMin,omitempty"`
}

// Of returns the quotas that the stack uses.
func Of(o *overview.Overview) []Need {
	needs := all(o)
	if grown := o.AtMax(); grown != nil {
		for i, need := range all(grown) {
			need.NeededAtMin = new(needs[i].Needed)
			needs[i] = need
		}
	}
	return slices.DeleteFunc(needs, func(need Need) bool { return need.Needed == 0 })
}

// all returns every quota, in a fixed order.
func all(o *overview.Overview) []Need {
	needs := append(vCPUs(o),
		Need{Name: "Elastic IPs", Needed: o.ElasticIPs, Default: 5, Service: "ec2", Code: "L-0263D0A3"},
		Need{Name: "network load balancers", Needed: len(o.LoadBalancers), Default: 50, Service: "elasticloadbalancing", Code: "L-69A177A2"},
		Need{Name: "targets of the fullest balancer", Needed: mostTargets(o), Default: 500, Service: "elasticloadbalancing", Code: "L-B211E961"},
		Need{Name: "inbound rules in the fullest group", Needed: mostRules(o.Links), Default: 60, Service: "vpc", Code: "L-0EA8095F"},
	)
	for i, need := range needs {
		needs[i].Exceeded = need.Needed > need.Default
	}
	return needs
}

func vCPUs(o *overview.Overview) []Need {
	needed := map[account.VCPUQuota]int{}
	for _, instances := range o.Instances() {
		needed[account.VCPUQuotaOf(instances.InstanceType, instances.Spot)] += instances.Count * o.VCPUs[instances.InstanceType]
	}
	var needs []Need
	for _, quota := range account.VCPUQuotas() {
		needs = append(needs, Need{Name: quota.Name, Needed: needed[quota], Default: quota.Default, Service: "ec2", Code: quota.Code})
	}
	return needs
}

// mostTargets counts across all zones. The quota is per Availability Zone, but with cross-zone load balancing, which
// every NLB here has, it applies to the whole NLB.
func mostTargets(o *overview.Overview) (most int) {
	for _, balancer := range o.LoadBalancers {
		most = max(most, balancer.Targets)
	}
	return most
}

func mostRules(links []overview.Link) int {
	rules := map[string]int{}
	for _, link := range links {
		if link.IsRule() {
			rules[link.To.ID] += len(link.Ports)
		}
	}
	return slices.Max(append(slices.Collect(maps.Values(rules)), 0))
}
