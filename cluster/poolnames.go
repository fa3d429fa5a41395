package cluster

import (
	"strings"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/pinvalue"
)

// machineDeployment is the name of a Rancher pool's MachineDeployment. All clusters share one namespace.
type machineDeployment string

// claimPoolNames refuses two pools that get the same name in Rancher, which joins a cluster's name and a pool's with a
// hyphen (rancher/rancher, pkg/controllers/provisioningv2/provisioningcluster/template.go).
func (p *plan) claimPoolNames(pool *pool) {
	for _, zonePool := range pool.zonePools {
		name := p.rancherName() + "-" + zonePool.name
		owner, first := component.PerRun[string](p.builder, machineDeployment(name))
		if !first {
			pool.field.Refusef("would be called %s in Rancher, and so would %s; rename the newer of the two pools", name, *owner)
			return
		}
		*owner = pool.field.Path()
	}
	if !p.isRunning(pool) {
		p.builder.OnConfirm(func() { p.checkOtherStacksPools(pool) })
	}
}

// checkOtherStacksPools tries each other way to split the joined name into a cluster and a pool. The saved state does not
// have a pool's zones, so the collision is certain only if this pool is in all of them.
func (p *plan) checkOtherStacksPools(pool *pool) {
	words := strings.Split(p.args.Name+"-"+pool.name, "-")
	for i := 1; i < len(words); i++ {
		cluster, name := strings.Join(words[:i], "-"), strings.Join(words[i:], "-")
		other := component.LoadState[clusterState](p.builder, p.site.Settings.Name, "clusters/"+cluster)
		if cluster != p.args.Name && other.Owner != p.next.Owner && other.Roles[naming.Digest(name)] != "" {
			pool.field.RefuseUnless(len(pool.zonePools) < len(p.privateSubnets))(
				"gets the same name in Rancher as the pool %s of the cluster %s in the stack %s, in each zone that they share; rename this pool",
				name, cluster, pinvalue.StackOf(other.Owner))
		}
	}
}
