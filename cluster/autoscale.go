package cluster

import (
	"maps"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/versions"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/render/manifest"
	"github.com/paddock/paddock/internal/resources/autoscale"
	"github.com/paddock/paddock/internal/resources/rancher2"
)

// Autoscale holds the bounds of a whole pool. They are shared evenly among its Availability Zones.
type Autoscale struct {
	// Min is the fewest nodes. Default: 0.
	Min int `json:"min,omitempty"`
	// Max is the most nodes.
	Max int `json:"max" jsonschema:"required"`
}

// minCount returns the fewest nodes that the pool can have. count returns the most.
func (p Pool) minCount() int {
	if p.Autoscale != nil {
		return p.Autoscale.Min
	}
	return p.count()
}

// countField returns the key that count comes from, below the pool's field.
func (p Pool) countField(field check.Field) check.Field {
	if p.Autoscale != nil {
		return field.Key("autoscale", "max")
	}
	return field.Key("count")
}

func (s Spec) autoscales() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.pools())), func(pool Pool) bool { return pool.Autoscale != nil })
}

// isPaddockChart reports whether Paddock installs a chart, in the cluster or for it, so that RKE2 does not.
func isPaddockChart(chart string) bool {
	return isAWSChart(chart) || chart == string(manifest.AutoscalerChart) || manifest.AddonKeys[manifest.Chart(chart)] != ""
}

func (p Pool) checkAutoscale(parent check.Field) {
	field, bounds := parent.Key("autoscale"), p.Autoscale
	if bounds == nil {
		return
	}
	if p.Count != nil {
		parent.Key("count").Refusef("is given beside autoscale, which decides the number of nodes; remove one of the two")
	}
	if p.has(Etcd) || p.has(ControlPlane) {
		field.Refusef("is for pools of workers only, since the autoscaler removes nodes without regard to etcd or the control plane; " +
			"use count, and autoscale a separate pool of workers")
	}
	field.Key("min").NotNegative(bounds.Min)
	switch {
	case bounds.Max == 0:
		field.Key("max").Refusef("is required, and must be at least 1; give the most nodes that the pool may have, or use count: 0")
	case bounds.Max > 0 && bounds.Min > bounds.Max:
		field.Key("min").Refusef("%d is more than max, which is %d; lower min, or raise max", bounds.Min, bounds.Max)
	}
}

// checkFewestWorkers refuses a cluster that could be left without workers. Rancher does nothing for such a cluster
// (rancher/rancher, pkg/capr/planner/planner.go, clusterIsSane), so it would not become ready.
func (s Spec) checkFewestWorkers(pools check.Field) {
	specs := s.pools()
	if slices.ContainsFunc(s.poolNames(), func(name string) bool { return specs[name].has(Worker) && specs[name].minCount() > 0 }) {
		return
	}
	if at := slices.IndexFunc(s.poolNames(), func(name string) bool { return specs[name].Autoscale != nil }); at >= 0 {
		pools.Key(s.poolNames()[at], "autoscale", "min").Refusef("is 0 in every pool of workers, and Rancher would wait for a worker for ever; " +
			"raise it to 1 in one of them")
	}
}

func (p *plan) planAutoscaler() {
	var first *pool
	for _, pool := range slices.Backward(p.pools) {
		if pool.spec.Autoscale != nil {
			first = pool
			versions.CheckAutoscaling(pool.field.Key("autoscale"), p.args.Connection.RancherVersion)
		}
	}
	if first == nil {
		if p.args.ChartValues[string(manifest.AutoscalerChart)] != nil {
			p.field.Key("chartValues", string(manifest.AutoscalerChart)).Warnf("does nothing, since no pool has autoscale; remove it")
		}
		return
	}
	p.checkAutoscalerValues()
	untainted := slices.DeleteFunc(slices.Clone(p.pools), func(pool *pool) bool { return !pool.spec.has(Worker) || pool.spec.repelsPods() })
	if len(untainted) > 0 && !slices.ContainsFunc(untainted, func(pool *pool) bool { return pool.spec.minCount() > 0 }) {
		untainted[0].field.Key("autoscale", "min").Warnf("is 0 in every pool of workers without taints, so DNS and the ingress controller may find no node; raise it to 1")
	}
	// Rancher downloads a chart from the URL in the index (rancher/rancher v2.13.3, pkg/catalogv2/http/download.go).
	if p.hubEgress().Mirror != "" && len(p.lastFinished.Autoscaled) == 0 {
		first.field.Key("autoscale").Warnf("has Rancher read %s/index.yaml, and the original of that file points to github.com; "+
			"unless Rancher can reach that host, have the mirror rewrite the index's URLs", p.hubEgress().Download(manifest.AutoscalerRepository))
	}
}

// checkAutoscalerValues refuses values that look right, and with which Helm would fail once the cluster is up.
func (p *plan) checkAutoscalerValues() {
	field, values := p.field.Key("chartValues", string(manifest.AutoscalerChart)), p.args.ChartValues[string(manifest.AutoscalerChart)]
	if flags, given := values["extraArgs"]; given && reflect.ValueOf(flags).Kind() != reflect.Map {
		field.Key("extraArgs").Refusef("must be an object in this chart; write each flag without its dashes, like {scale-down-unneeded-time: 30m}")
	}
	// The chart's ConfigMap has a constant name, and the autoscaler reads it with the cluster's kubeconfig (expander_factory.go).
	if values["expanderPriorities"] != nil {
		field.Key("expanderPriorities").Refusef("would go into Rancher's own cluster, where the autoscaler does not look; " +
			"put the ConfigMap cluster-autoscaler-priority-expander into the cluster's manifests, in kube-system")
	}
}

// annotateForAutoscaler tells the autoscaler the bounds of one zone of a pool, and what its nodes are like.
func (p *plan) annotateForAutoscaler(pool *pool, index int, args *rancher2.ClusterV2RkeConfigMachinePoolArgs) {
	zonePool := pool.zonePools[index]
	node := autoscale.Node{
		Hardware: p.builder.Account.Hardware(pool.spec.instanceType()), InstanceType: pool.spec.instanceType(),
		Region: p.site.Identity.Region, Zone: zonePool.subnet.Zone, DiskGiB: zonePool.machine.RootGiB, Labels: pool.spec.Labels,
	}
	for _, taint := range pool.spec.Taints {
		node.Taints = append(node.Taints, taint.Key+"="+taint.Value+":"+taint.effect())
	}
	args.Annotations = pulumi.ToStringMap(node.Annotations(autoscale.Bounds(*pool.spec.Autoscale).Share(len(pool.zonePools), index)))
	if labels := autoscale.Labels(node.Labels, node.Hardware); len(labels) > 0 {
		args.MachineLabels = pulumi.ToStringMap(labels)
	}
}

// declareAutoscaler installs the cluster's autoscaler in Rancher's own cluster. It may update any Machine there, so its
// credential must not be inside a cluster. It depends on the ready cluster, and so is deleted before it.
func (p *plan) declareAutoscaler(ready pulumi.Resource) {
	if !p.args.autoscales() {
		return
	}
	const longestRelease = 53
	name := naming.Fit(longestRelease, "autoscaler-"+p.cluster.ID)
	provider := pulumi.Provider(p.args.Connection.Provider)
	// Each cluster has its own repository, since clusters of several stacks may share a Rancher.
	repository := component.NewChild(p.builder, rancher2.NewCatalogV2, "autoscaler", &rancher2.CatalogV2Args{
		ClusterId: pulumi.String("local"),
		Name:      pulumi.String(name),
		Url:       pulumi.String(p.hubEgress().Download(manifest.AutoscalerRepository)),
	}, provider, component.DependsOn(p.args.Connection.Ready))
	component.NewChild(p.builder, rancher2.NewAppV2, "autoscaler", &rancher2.AppV2Args{
		ClusterId:    pulumi.String("local"),
		Namespace:    pulumi.String(manifest.AutoscalerNamespace),
		Name:         pulumi.String(name),
		RepoName:     repository.Name,
		ChartName:    pulumi.String(manifest.AutoscalerChart),
		ChartVersion: pulumi.String(versions.AutoscalerChart),
		Values: pulumi.String(component.Must(manifest.AutoscalerValues(manifest.AutoscalerArgs{
			Release: name, Cluster: p.rancherName(), Version: p.args.Version, Values: p.args.ChartValues[string(manifest.AutoscalerChart)],
		}))),
		// A wait that timed out would leave a failed release that Pulumi does not know, and Helm would refuse the next install.
		Wait: pulumi.Bool(false),
	}, provider, pulumi.DependsOn([]pulumi.Resource{ready}))
}
