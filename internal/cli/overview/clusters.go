package overview

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/paddock/paddock/mocks"
)

// Cluster is one RKE2 cluster.
type Cluster struct {
	Name, Version, CNI string
	Pools              []Pool
}

// Pool is a pool as the stack file describes it, across all its zones.
type Pool struct {
	Name string
	// Roles are among etcd, controlPlane and worker, in that order.
	Roles        []string
	InstanceType string
	Spot         bool
	// Disk is the root volume of each node.
	Disk             Disk
	SecurityGroupIDs []string
	Nodes            []Nodes
}

// Nodes are a pool's nodes in one zone.
type Nodes struct {
	Zone, SubnetID string
	// MachineConfig is the name of their machine config. With a new one, Rancher replaces them.
	MachineConfig string
	// Count is an autoscaled pool's minimum, and Headroom is how many nodes the autoscaler may add to that.
	Count, Headroom int
}

// Count returns the number of the pool's nodes.
func (p Pool) Count() (count int) {
	for _, nodes := range p.Nodes {
		count += nodes.Count
	}
	return count
}

// Size describes the pool's nodes, such as "3 x t3.large spot".
func (p Pool) Size() string {
	size := Span(p.Count(), p.headroom()) + " x " + p.InstanceType
	if p.Spot {
		size += " spot"
	}
	return size
}

// Spread returns the nodes by zone, such as "a:2 b:1".
func (p Pool) Spread(region string) string {
	return strings.Join(mapSlice(p.Nodes, func(n Nodes) string { return strings.TrimPrefix(n.Zone, region) + ":" + Span(n.Count, n.Headroom) }), " ")
}

const machineConfigType = "rancher2:index/machineConfigV2:MachineConfigV2"

func (r reader) clusters() []Cluster {
	configs, securityGroupIDs := map[string]*mocks.Resource{}, map[string]string{}
	for _, config := range r.plan.OfType(machineConfigType) {
		configs[config.Outputs.Get("name").Text()] = config
	}
	for _, group := range r.plan.OfType(securityGroupType) {
		securityGroupIDs[input(group, "name")] = group.ID
	}
	clusters := mapSlice(r.plan.OfType("rancher2:index/clusterV2:ClusterV2"), func(declared *mocks.Resource) Cluster {
		cluster := Cluster{Name: r.clusterOf(declared), Version: input(declared, "kubernetesVersion"), CNI: cniOf(declared)}
		for _, entry := range declared.Inputs.Get("rkeConfig", "machinePools").List() {
			cluster.add(entry, configs[entry.Get("machineConfig", "name").Text()], securityGroupIDs)
		}
		return cluster
	})
	slices.SortFunc(clusters, func(a, b Cluster) int { return strings.Compare(a.Name, b.Name) })
	return clusters
}

func cniOf(cluster *mocks.Resource) string {
	var settings struct{ CNI string }
	if yaml.Unmarshal([]byte(input(cluster, "rkeConfig", "machineGlobalConfig")), &settings) != nil {
		return ""
	}
	return settings.CNI
}

// add merges one of Rancher's machine pools, which covers one zone, into the [Pool] that it comes from.
func (c *Cluster) add(entry mocks.Value, config *mocks.Resource, securityGroupIDs map[string]string) {
	ec2 := config.Inputs.Get("amazonec2Config")
	name := strings.TrimSuffix(entry.Get("name").Text(), "-"+zoneLetter(ec2))
	at := slices.IndexFunc(c.Pools, func(pool Pool) bool { return pool.Name == name })
	if at < 0 {
		at, c.Pools = len(c.Pools), append(c.Pools, newPool(name, entry, ec2, securityGroupIDs))
	}
	c.Pools[at].Nodes = append(c.Pools[at].Nodes, Nodes{
		Zone: zoneOf(ec2), SubnetID: ec2.Get("subnetId").Text(), Count: entry.Get("quantity").Int(), Headroom: headroom(entry),
		MachineConfig: entry.Get("machineConfig", "name").Text(),
	})
}

func newPool(name string, entry, ec2 mocks.Value, securityGroupIDs map[string]string) Pool {
	// The node driver takes its numbers as strings, and the library writes only valid ones.
	size, _ := strconv.Atoi(ec2.Get("rootSize").Text())
	pool := Pool{
		Name: name, InstanceType: ec2.Get("instanceType").Text(),
		Spot: ec2.Get("requestSpotInstance").Bool(), Disk: Disk{size, ec2.Get("volumeType").Text()},
	}
	for _, role := range []string{"etcd", "controlPlane", "worker"} {
		if entry.Get(role + "Role").Bool() {
			pool.Roles = append(pool.Roles, role)
		}
	}
	for _, group := range ec2.Get("securityGroups").Texts() {
		if id, declared := securityGroupIDs[group]; declared {
			pool.SecurityGroupIDs = append(pool.SecurityGroupIDs, id)
		}
	}
	return pool
}

func zoneOf(ec2 mocks.Value) string { return ec2.Get("region").Text() + zoneLetter(ec2) }

// zoneLetter returns a machine config's zone without the region. A config with a custom endpoint has the full name.
func zoneLetter(ec2 mocks.Value) string {
	return strings.TrimPrefix(ec2.Get("zone").Text(), ec2.Get("region").Text())
}
