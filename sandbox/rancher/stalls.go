package rancher

import (
	"fmt"
	"net/http"
	"time"
)

// Stall makes a node look as if it had been launched half an hour ago and had never joined, with the planner's message, such as
// "waiting for agent to check in and apply initial plan". An empty message lets the node join.
func (r *Rancher) Stall(cluster, node, message string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if c := r.clusters[cluster]; c != nil {
		for _, n := range c.nodes {
			if n.Name == node {
				n.waitsFor, n.created = message, time.Now().Add(-30*time.Minute)
				return nil
			}
		}
	}
	return fmt.Errorf("there is no node %s in the cluster %s", node, cluster)
}

// waitingFor follows setMachineConditionStatus in pkg/capr/planner/planner.go.
func (c *cluster) waitingFor() string {
	for _, n := range c.nodes {
		if n.waitsFor != "" {
			return "configuring node(s) " + n.Name + ": " + n.waitsFor
		}
	}
	return ""
}

// machineStatus is that of Cluster API's v1beta1. A Machine gets its provider ID from its Node, so until it joins it stays in
// Provisioning. It stays Running when its Node dies (cluster-api v1.10.6, internal/controllers/machine,
// setMachinePhaseAndLastUpdated and reconcileNode). Reconciled is the planner's.
func (n *node) machineStatus() fields {
	phase, reconciled, healthy := "Running", condition("Reconciled", nil), condition("NodeHealthy", nil)
	switch {
	case n.waitsFor != "":
		phase = "Provisioning"
		reconciled = fields{"type": "Reconciled", "status": "Unknown", "reason": "Waiting", "message": n.waitsFor}
		healthy = fields{"type": "NodeHealthy", "status": "False", "reason": "WaitingForNodeRef"}
	case n.unhealthy:
		healthy = fields{"type": "NodeHealthy", "status": "False", "reason": "NodeNotFound"}
	}
	return fields{"phase": phase, "conditions": []fields{condition("BootstrapReady", nil), condition("InfrastructureReady", nil), healthy, reconciled}}
}

// routeEvents serves the events of each cluster and of Rancher's own. No node runs, so there are none.
func (r *Rancher) routeEvents() {
	const events = "/api/v1/namespaces/default/events"
	none := fields{"items": []fields{}}
	r.route("GET /k8s/clusters/local"+events, func(call) (any, error) { return none, nil })
	r.routeManaged("GET /k8s/clusters/{id}"+events, func(c *cluster) (any, error) {
		if c.readiness() != nil {
			return nil, refuse(http.StatusServiceUnavailable, "cluster agent disconnected")
		}
		return none, nil
	})
}
