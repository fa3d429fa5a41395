package rancher

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// CheckHealth expires the timeouts of a cluster's machine health checks, so that every node whose instance is not
// running becomes unhealthy. It waits for Rancher's replacements, and returns any problem that the cluster then has.
func (r *Rancher) CheckHealth(cluster string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	c := r.clusters[cluster]
	if c == nil {
		return fmt.Errorf("there is no cluster %s", cluster)
	}
	for _, n := range c.nodes {
		var found struct{ Reservations []fields }
		filters := []fields{{"Name": "instance-id", "Values": []string{n.InstanceID}}, {"Name": "instance-state-name", "Values": []string{"running"}}}
		if err := r.server.aws.In(n.Account).Do(n.config.Region, "ec2:DescribeInstances", fields{"Filters": filters}, &found); err != nil {
			return err
		}
		n.unhealthy = len(found.Reservations) == 0
	}
	r.reconcileSoon(c)
	done := c.done
	if err := r.unlocked(func() error { <-done; return nil }); err != nil {
		return err
	}
	return c.problem
}

// remediate removes unhealthy nodes, which their pools then launch anew. Only a pool with a positive timeout has a
// health check (rancher v2.14.3, provisioningcluster/template.go, deploymentHealthChecks). That does nothing while more
// than maxUnhealthy of the pool's nodes are unhealthy, by default 100%, rounded down (cluster-api v1.12.2,
// machinehealthcheck_controller.go, isAllowedRemediation).
func (r *Rancher) remediate(c *cluster) error {
	var given struct {
		Spec struct {
			RKEConfig struct {
				MachinePools []struct{ Name, UnhealthyNodeTimeout, MaxUnhealthy string }
			}
		}
	}
	if err := r.objects[objectKey{clusterType, c.name}].as(&given); err != nil {
		return err
	}
	for _, p := range given.Spec.RKEConfig.MachinePools {
		timeout, err := time.ParseDuration(cmp.Or(p.UnhealthyNodeTimeout, "0s"))
		if err != nil {
			return fmt.Errorf("pool %s: %w", p.Name, err)
		}
		nodes := slices.Concat(c.members(p.Name))
		size := len(nodes)
		unhealthy := slices.DeleteFunc(nodes, func(n *node) bool { return !n.unhealthy })
		if timeout <= 0 || len(unhealthy) > amount(cmp.Or(p.MaxUnhealthy, "100%")).of(size, 0) {
			continue
		}
		if err := r.removeNodes(c, func(n *node) bool { return slices.Contains(unhealthy, n) }); err != nil {
			return err
		}
	}
	return nil
}
