// Package overview summarizes a plan: its network, instances and load balancers, and the traffic that its security
// groups allow. The text output, the diagram, the cost and the quotas all start from it.
//
// It reads only what the plan declared and looked up, so it shows what Pulumi would build.
package overview

import (
	"strings"

	"github.com/paddock/paddock/mocks"
)

// Overview summarizes one stack. The order of every list is deterministic.
type Overview struct {
	Region string
	VPC    VPC
	// Subnets are ordered by zone, private ones first.
	Subnets       []Subnet
	Servers       []Server
	Clusters      []Cluster
	LoadBalancers []LoadBalancer
	Links         []Link
	// EndpointService is set for a hub with privateLink, and Endpoint for a stack that is linked to one.
	EndpointService *EndpointService
	Endpoint        *Endpoint
	// ElasticIPs is the number of Elastic IPs.
	ElasticIPs int
	// VCPUs is the number of vCPUs of each instance type in use.
	VCPUs map[string]int
}

// Of summarizes a plan that succeeded.
func Of(plan *mocks.Plan) *Overview {
	r := reader{plan: plan, byID: map[string]*mocks.Resource{}}
	for _, resource := range plan.Resources {
		// Types whose ID is their name can collide here. The types that are read from this map have unique IDs.
		r.byID[resource.ID] = resource
	}
	o := &Overview{Clusters: r.clusters(), LoadBalancers: r.loadBalancers()}
	if len(plan.Lookups) > 0 {
		o.Region = plan.Lookups[0].Region
	}
	o.VPC, o.Subnets = r.network()
	o.Servers = r.servers()
	for i, balancer := range o.LoadBalancers {
		o.LoadBalancers[i].Targets = o.targetsOf(balancer)
	}
	o.Links = append(r.sessionLinks(), r.links()...)
	r.addEndpointService(o)
	r.addEndpoint(o)
	o.ElasticIPs, o.VCPUs = len(r.plan.OfType("aws:ec2/eip:Eip")), map[string]int{}
	for _, found := range r.lookupResults("aws:ec2/getInstanceType:getInstanceType") {
		o.VCPUs[found.Get("instanceType").Text()] = found.Get("defaultVcpus").Int()
	}
	return o
}

type reader struct {
	plan *mocks.Plan
	byID map[string]*mocks.Resource
}

// lookupResults returns the results of the plan's successful lookups with this token.
func (r reader) lookupResults(token string) []mocks.Value {
	var results []mocks.Value
	for _, lookup := range r.plan.Lookups {
		if lookup.Token == token && lookup.Result.IsSet() {
			results = append(results, lookup.Result)
		}
	}
	return results
}

// OwnerOf returns the component that a resource belongs to: hub, vault, bastion or a cluster's name. The second result is
// set only in the last case.
func OwnerOf(plan *mocks.Plan, resource *mocks.Resource) (owner, cluster string) {
	r := reader{plan: plan}
	return r.ownerOf(resource), r.clusterOf(resource)
}

// clusterOf returns the name of the cluster that a resource belongs to, or "".
func (r reader) clusterOf(resource *mocks.Resource) string {
	for ; resource != nil; resource = r.plan.ByURN(resource.Parent) {
		if resource.Type == "paddock:cluster:Rke2Cluster" {
			return lastSegment(resource.Name)
		}
	}
	return ""
}

// ownerOf returns the name of the environment's component that a resource belongs to: hub, vault, bastion or a cluster.
func (r reader) ownerOf(resource *mocks.Resource) string {
	for parent := r.plan.ByURN(resource.Parent); parent != nil && r.plan.ByURN(parent.Parent) != nil; parent = r.plan.ByURN(parent.Parent) {
		resource = parent
	}
	return lastSegment(resource.Name)
}

func lastSegment(name string) string { return name[strings.LastIndex(name, ".")+1:] }

func input(resource *mocks.Resource, keys ...string) string {
	return resource.Inputs.Get(keys...).Text()
}

func mapSlice[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, entry := range list {
		converted[i] = convert(entry)
	}
	return converted
}
