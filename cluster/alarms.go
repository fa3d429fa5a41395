package cluster

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/resources/balancer"
	"github.com/paddock/paddock/internal/resources/rke2"
)

func (p *plan) warnOfNoAlarms() {
	if p.site.AlarmTopic.Value != "" && !p.args.hasBalancer() {
		p.field.Key("balancer").Warnf("is false, so alerts has no alarm for this cluster's API; remove the key, or monitor the cluster in another way")
	}
}

// declareAlarms watches the control plane nodes through the API's NLB, which may be nil.
func (p *plan) declareAlarms(nlb *balancer.Balancer, ready pulumi.Resource) {
	if nlb == nil {
		return
	}
	nodes := 0
	for _, pool := range p.pools {
		if pool.spec.has(ControlPlane) {
			for _, zonePool := range pool.zonePools {
				nodes += zonePool.count
			}
		}
	}
	nlb.DeclareAlarms(balancer.Alarms{
		Port: rke2.APIPort, Name: "api", Targets: "API servers of the cluster " + p.args.Name, Wanted: nodes, Needed: 1, Running: ready,
	})
}
