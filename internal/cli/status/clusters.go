package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/paddock/paddock/internal/cli/terminal"
	"github.com/paddock/paddock/internal/component/rancherapi"
	"github.com/paddock/paddock/internal/names/tagkey"
)

const (
	// joinTime is less than the 20 minutes after which a pool with repair replaces a node that has not joined.
	joinTime = 15 * time.Minute
	// deleteTime is the ten minutes of a drain, and as long again for the volumes and the instance.
	deleteTime = 20 * time.Minute

	nodeRunbook = `Read its console with ` + "`paddock logs NODE`" + `, and see "A node does not come up" in docs/on-call.md.`
)

func (j *judgement) judgeClusters() {
	machines := map[string][]rancherapi.Machine{}
	for _, machine := range j.Rancher.Machines {
		machines[machine.Cluster()] = append(machines[machine.Cluster()], machine)
	}
	for _, name := range j.ClusterNames() {
		inRancher := j.NameInRancher(name)
		cluster := j.judgeCluster(name, inRancher, machines[inRancher])
		if j.HasInstances {
			cluster.RunningInstances = new(j.countRunning(tagkey.KubernetesPrefix + j.clusterID(name)))
		}
		cluster.Snapshot = new(j.judgeClusterSnapshot(name))
		j.report.Clusters = append(j.report.Clusters, cluster)
	}
	for _, name := range j.otherClusters() {
		j.report.Clusters = append(j.report.Clusters, j.judgeCluster(name, name, machines[name]))
	}
}

func (j *judgement) countRunning(tag string) (count int) {
	for _, instance := range j.Instances {
		if instance.IsRunning() && instance.Tags[tag] != "" {
			count++
		}
	}
	return count
}

func (j *judgement) judgeCluster(name, inRancher string, machines []rancherapi.Machine) Cluster {
	found, exists := j.Rancher.Clusters[inRancher]
	cluster := Cluster{Name: terminal.Line(name), State: Active, Version: terminal.Line(found.Spec.KubernetesVersion)}
	fail := func(state State, problem, remedy string) {
		cluster.State = state
		j.fault("cluster "+name, problem, remedy)
	}
	if !j.Rancher.HasClusters {
		cluster.State = Unknown
		return cluster
	}
	if !exists {
		fail(Missing, "Rancher does not have it", "Wait if `pulumi up` is creating or deleting it. Otherwise see docs/disaster-recovery.md.")
		return cluster
	}
	if config := found.Spec.RKEConfig; config != nil {
		for _, pool := range config.MachinePools {
			cluster.WantedNodes += pool.Quantity
		}
	}

	const watch = "Wait if `pulumi up` or the autoscaler is changing it. Otherwise mend its nodes first, and then look for " +
		"[planner] in the log of the rancher pods."
	unmet, isUnmet := found.Status.Conditions.Unmet("Updated", "Ready")
	switch unreachable := j.Rancher.Unreachable[inRancher]; {
	case !found.Metadata.DeletionTimestamp.IsZero():
		fail(Deleting, "Rancher is deleting it", `If this lasts, see "Deleting a Machine" in docs/troubleshooting.md.`)
	case isUnmet:
		fail(NotReady, because("is not ready", cmp.Or(unmet.Message, unmet.Reason)), watch)
	case !slices.ContainsFunc(found.Status.Conditions, func(c rancherapi.Condition) bool { return c.Type == "Updated" }):
		fail(NotReady, "Rancher has not begun to provision it", watch)
	case unreachable != "":
		fail(Unreachable, because("Rancher cannot reach its Kubernetes API", unreachable),
			`Check its control plane nodes and its cattle-cluster-agent pods; see "Reaching a cluster without Rancher" in docs/on-call.md.`)
	case j.Rancher.HasMachines && len(machines) < cluster.WantedNodes:
		fail(NotReady, fmt.Sprintf("has %d of its %d nodes", len(machines), cluster.WantedNodes), watch)
	}

	if j.Rancher.HasMachines {
		cluster.Nodes = []Node{}
		slices.SortFunc(machines, func(a, b rancherapi.Machine) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
		for _, machine := range machines {
			cluster.Nodes = append(cluster.Nodes, j.judgeNode(machine))
		}
	}
	return cluster
}

func (j *judgement) judgeNode(machine rancherapi.Machine) Node {
	name, status := machine.Metadata.Name, machine.Status
	instance := j.instances[name]
	node := Node{Name: terminal.Line(name), State: Ready, Roles: machine.Roles(), InstanceID: terminal.Line(instance.ID)}
	// fail takes the reason from the first of the conditions that is not met.
	fail := func(state State, problem, remedy string, conditions ...string) {
		if instance.ID != "" && !instance.IsRunning() {
			problem += ", and its instance is " + instance.State
		}
		unmet, _ := status.Conditions.Unmet(conditions...)
		node.State = state
		j.fault("node "+name, because(problem, cmp.Or(status.FailureMessage, unmet.Message, unmet.Reason)), remedy)
	}
	deleted, age := machine.Metadata.DeletionTimestamp, j.Time.Sub(machine.Metadata.CreationTimestamp)
	_, unhealthy := status.Conditions.Unmet("NodeHealthy")

	switch {
	case !deleted.IsZero() && j.Time.Sub(deleted) > deleteTime:
		fail(Stuck, "has been deleting for "+duration(j.Time.Sub(deleted)), `See "Deleting a Machine" in docs/troubleshooting.md.`,
			"DrainingSucceeded", "VolumeDetachSucceeded", "InfrastructureReady")
	case status.FailureMessage != "" || status.Phase == "Failed":
		fail(LaunchFailed, "Rancher's node driver failed", nodeRunbook)
	case !deleted.IsZero():
		node.State = Deleting
	case status.Phase != "Running" && age > joinTime:
		fail(Stuck, "has not joined in "+duration(age), nodeRunbook, "BootstrapReady", "InfrastructureReady", "Reconciled", "NodeHealthy")
	case status.Phase != "Running":
		node.State = Joining
	case unhealthy && age <= joinTime && instance.IsRunning():
		node.State = Joining // A Node exists a little before its pod network is ready.
	case unhealthy || instance.ID != "" && !instance.IsRunning():
		fail(NotReady, "is not ready", "Rancher replaces it if its pool has repair. Otherwise read its console with `paddock logs NODE`, "+
			`and see "A dead node" in docs/troubleshooting.md.`, "NodeHealthy")
	}
	return node
}
