package rancher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const basicAuth = "kubernetes.io/basic-auth"

// cluster is what Rancher's controllers know about a cluster.
type cluster struct {
	name, id, joinToken string
	// spec is what the controllers work on, and applied what they last finished.
	spec    clusterSpec
	applied *clusterSpec
	// waiting is a spec that the controllers have not started on, and delay is the number of reads before they do.
	waiting *clusterSpec
	delay   int
	nodes   []*node
	// templates hold the machine template that each pool last rolled to. A paused pool still scales up from it.
	templates map[string]template
	// templateConfigs name the machine config that each machine template was last created from.
	templateConfigs map[string]string
	snapshots       []snapshot
	restored        restoreRequest
	// lostEtcd is set when etcd's data is lost, and stays set until a restore.
	lostEtcd bool

	// done closes when the latest reconciliation has ended, and problem is its result.
	done    chan struct{}
	problem error

	deleting bool
	// deleterWaits is set until whoever asked for the deletion has been told that it is stuck.
	deleterWaits bool
}

func (c *cluster) busy() bool {
	select {
	case <-c.done:
		return false
	default:
		return true
	}
}

// conditions has Updated as a copy of the control plane's Ready, so it stays true until the planner begins
// (pkg/controllers/provisioningv2/provisioningcluster/controller.go, OnRancherClusterChange).
func (c *cluster) conditions() []fields {
	return []fields{condition("Created", nil), c.progress("Updated")}
}

func (c *cluster) progress(name string) fields {
	if c.busy() {
		return fields{"type": name, "status": "Unknown", "message": "configuring nodes"}
	}
	if message := c.waitingFor(); message != "" {
		return fields{"type": name, "status": "Unknown", "reason": "Waiting", "message": message}
	}
	return condition(name, c.problem)
}

// condition backdates a failure, so that the provider reports it at once. With a real Rancher, the provider would wait
// until its own timeout.
func condition(name string, problem error) fields {
	if problem == nil {
		return fields{"type": name, "status": "True"}
	}
	since := time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
	return fields{"type": name, "status": "False", "message": problem.Error(), "lastUpdateTime": since}
}

// begin hands the waiting spec to the controllers.
func (r *Rancher) begin(c *cluster) {
	c.spec, c.waiting = *c.waiting, nil
	r.reconcileSoon(c)
}

// countDown counts one read towards the start of a postponed change.
func (r *Rancher) countDown(c *cluster) {
	if c.waiting == nil {
		return
	}
	if c.delay--; c.delay <= 0 {
		c.delay = 0
		r.begin(c)
	}
}

// reconcileSoon queues a reconciliation behind the cluster's running one.
func (r *Rancher) reconcileSoon(c *cluster) {
	previous, done := c.done, make(chan struct{})
	c.done = done
	r.server.work.Go(func() {
		if previous != nil {
			<-previous
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		defer close(done)
		if r.clusters[c.name] != c {
			return
		}
		if c.problem = r.reconcile(c); c.problem != nil {
			r.server.log.Printf("cluster %s: %v", c.name, c.problem)
		}
	})
}

// await blocks a read while the cluster changes, which saves the provider's five-second polling interval. Rancher never
// stops retrying, so a read of a failed cluster starts another attempt.
func (r *Rancher) await(ctx context.Context, c *cluster) error {
	if !c.busy() && c.problem != nil {
		r.reconcileSoon(c)
	}
	done := c.done
	_ = r.unlocked(func() error {
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(20 * time.Second):
		}
		return nil
	})
	if c.deleterWaits && !c.busy() && c.problem != nil {
		c.deleterWaits = false
		return refuse(http.StatusUnprocessableEntity, "the deletion would never finish: %v", c.problem)
	}
	return nil
}

// unlocked runs slow work without the mutex, so that other calls can proceed.
func (r *Rancher) unlocked(work func() error) error {
	r.mutex.Unlock()
	defer r.mutex.Lock()
	if err := r.server.closed.Err(); err != nil {
		return err
	}
	return work()
}

func (r *Rancher) reconcile(c *cluster) error {
	if c.deleting {
		if err := r.removeNodes(c, func(*node) bool { return true }); err != nil {
			return err
		}
		r.forget(c)
		return nil
	}
	spec := c.spec
	pools, err := r.readPools(c)
	if err := cmp.Or(err, r.checkPlan(c.spec), r.checkFiles(c.name, c.spec.RKEConfig.MachineSelectorFiles)); err != nil {
		return err
	}
	for _, p := range pools {
		c.templateConfigs[c.templateName(p.Name, p.template)] = p.MachineConfigRef.Name
	}
	if err := r.converge(c, pools); err != nil {
		return err
	}
	if err := r.restore(c); err != nil {
		return err
	}
	if err := c.readiness(); err != nil {
		return err
	}
	c.applied = &spec
	return nil
}

// checkPlan reports a problem that would keep every node from becoming ready.
func (r *Rancher) checkPlan(spec clusterSpec) error {
	installed := r.installed.Load()
	switch {
	// pkg/capr/planner/planner.go, Process: without release data the planner waits.
	case !supports(installed.version, spec.KubernetesVersion):
		return fmt.Errorf("version %s of Rancher has no release %s", installed.version, spec.KubernetesVersion)
	// pkg/capr/installer/installer.go: nodes get that address.
	case r.settings[serverURL] != r.URL:
		return fmt.Errorf("nodes cannot register at the server-url %q", r.settings[serverURL])
	// cmd/agent/main.go: the agent stops.
	case installed.distrust != nil:
		return fmt.Errorf("nodes do not trust Rancher: %w", installed.distrust)
	}
	for _, registry := range spec.RKEConfig.Registries.Configs {
		if err := r.checkRegistrySecret(registry.AuthConfigSecretName); err != nil {
			return err
		}
	}
	return nil
}

// checkRegistrySecret follows pkg/capr/planner/registry.go.
func (r *Rancher) checkRegistrySecret(name string) error {
	if name == "" {
		return nil
	}
	stored := r.objects[objectKey{secretType, name}]
	if stored == nil {
		return fmt.Errorf("secret %q not found", name)
	}
	var found secret
	if err := stored.as(&found); err != nil {
		return err
	}
	if found.Type != basicAuth && found.Type != "rke.cattle.io/auth-config" {
		return fmt.Errorf("secret %q must be of type %s", name, basicAuth)
	}
	return nil
}

// readiness follows Process and clusterIsSane in pkg/capr/planner/planner.go.
func (c *cluster) readiness() error {
	switch {
	case c.lostEtcd:
		return errors.New("etcd's data is gone, so the cluster must be restored from a snapshot")
	case !c.has(isEtcd) || !c.has(func(n *node) bool { return n.ControlPlane }) || !c.has(func(n *node) bool { return n.Worker }):
		return errors.New("waiting for at least one control plane, etcd and worker node")
	default:
		return nil
	}
}

func (c *cluster) has(match func(*node) bool) bool { return slices.ContainsFunc(c.nodes, match) }

func isEtcd(n *node) bool { return n.Etcd }
