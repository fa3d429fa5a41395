package rancher

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/paddock/paddock/internal/config/versions"
)

// Scale stands in for cluster-autoscaler, and sets the replicas of a machine pool's MachineDeployment. It waits for the
// nodes, and returns any problem that the cluster then has.
func (r *Rancher) Scale(cluster, pool string, replicas int) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	o, c := r.objects[objectKey{clusterType, cluster}], r.clusters[cluster]
	if o == nil {
		return fmt.Errorf("there is no cluster %s", cluster)
	}
	var given struct {
		Spec struct {
			RKEConfig struct{ MachinePools []scalablePool }
		}
	}
	var whole struct{ Spec fields }
	if err := cmp.Or(o.as(&given), o.as(&whole), r.checkAutoscalerRuns(cluster)); err != nil {
		return err
	}
	pools := given.Spec.RKEConfig.MachinePools
	index := slices.IndexFunc(pools, func(p scalablePool) bool { return p.Name == pool })
	if index < 0 {
		return fmt.Errorf("there is no pool %s", pool)
	}
	if err := pools[index].checkSize(replicas); err != nil {
		return err
	}
	// From rancher/webhook v0.9.2, which came with Rancher 2.13.2, the replicas are copied into the pool's quantity
	// (pkg/resources/cluster.x-k8s.io/v1beta1/machinedeployment/validator.go). An older Rancher copies the other way.
	if version, _ := versions.Rancher.Parse(r.installed.Load().version); version.Before(versions.Version{2, 13, 2}) {
		return fmt.Errorf("this Rancher puts %s back to its quantity", pool)
	}
	whole.Spec["rkeConfig"].(fields)["machinePools"].([]any)[index].(fields)["quantity"] = replicas
	o.content["spec"], _ = json.Marshal(whole.Spec) // It was decoded from JSON.
	if _, err := r.storeObject(o); err != nil {
		return err
	}
	done := c.done
	if err := r.unlocked(func() error { <-done; return nil }); err != nil {
		return err
	}
	return c.problem
}

// checkAutoscalerRuns looks for a release that discovers the cluster, and can mount its kubeconfig
// (pkg/provisioningv2/kubeconfig/manager.go, getKubeConfigSecretName).
func (r *Rancher) checkAutoscalerRuns(cluster string) error {
	for _, app := range r.catalog.apps {
		var values struct {
			ClusterAPIKubeconfigSecret string
			AutoDiscovery              struct{ ClusterName, Namespace string }
		}
		if json.Unmarshal(app.Values, &values) == nil && app.Namespace == workspace && values.ClusterAPIKubeconfigSecret == cluster+"-kubeconfig" &&
			values.AutoDiscovery.ClusterName == cluster && values.AutoDiscovery.Namespace == workspace {
			return nil
		}
	}
	return fmt.Errorf("no autoscaler runs for %s", cluster)
}

// scalablePool is a machine pool as the autoscaler sees it. Rancher puts these annotations on the MachineDeployment
// (pkg/controllers/provisioningv2/provisioningcluster/template.go).
type scalablePool struct {
	Name                         string
	Quantity                     int
	MachineDeploymentAnnotations map[string]string
}

// checkSize follows newNodeGroupFromScalableResource, CanScaleFromZero and SetSize in kubernetes/autoscaler 1.34.5,
// cluster-autoscaler/cloudprovider/clusterapi. A missing bound counts as 0.
func (p scalablePool) checkSize(replicas int) error {
	const size, capacity = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-", "capacity.cluster-autoscaler.kubernetes.io/"
	annotations := p.MachineDeploymentAnnotations
	fewest, _ := strconv.Atoi(annotations[size+"min-size"])
	most, _ := strconv.Atoi(annotations[size+"max-size"])
	switch {
	case most == 0, p.Quantity == 0 && (annotations[capacity+"cpu"] == "" || annotations[capacity+"memory"] == ""):
		return fmt.Errorf("the autoscaler ignores the pool %s", p.Name)
	case replicas < fewest || replicas > most:
		return fmt.Errorf("the autoscaler keeps the pool %s between %d and %d", p.Name, fewest, most)
	default:
		return nil
	}
}

// routeClusterList serves a list of all clusters, or of those with a name. That is empty and not an error if there is none
// (k8s.io/apiserver, pkg/registry/generic/registry/store.go, ListPredicate).
func (r *Rancher) routeClusterList() {
	r.route("GET "+kubernetesPath("provisioning.cattle.io/v1", "clusters"), func(c call) (any, error) {
		selector := c.URL.Query().Get("fieldSelector")
		name, byName := strings.CutPrefix(selector, "metadata.name=")
		if selector != "" && !byName {
			return nil, refuse(http.StatusBadRequest, "the stand-in selects clusters only by metadata.name")
		}
		items := []fields{}
		for key, o := range r.objects {
			if key.typ == clusterType && (!byName || o.name == name) {
				items = append(items, r.describeObject(o))
			}
		}
		return page(c, items, func(o fields) string { return o["metadata"].(metadata).Name })
	})
}
