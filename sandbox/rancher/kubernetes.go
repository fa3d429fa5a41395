package rancher

import (
	"net/http"
	"strings"
	"time"
)

func kubernetesPath(groupVersion, plural string) string {
	return "/k8s/clusters/local/apis/" + groupVersion + "/namespaces/" + workspace + "/" + plural
}

// routeKubernetes serves clusters, and the objects that Rancher's controllers create for them, through the Kubernetes
// API of Rancher's own cluster (RewriteLocalCluster in pkg/api/steve/proxy/proxy.go). They are read-only.
func (r *Rancher) routeKubernetes() {
	r.route("GET "+kubernetesPath("provisioning.cattle.io/v1", "clusters")+"/{name}", func(request call) (any, error) {
		if o := r.objects[objectKey{clusterType, request.PathValue("name")}]; o != nil {
			return r.describeObject(o), nil
		}
		return nil, notFound(request)
	})
	r.routeEvents()
	r.routeKind("rke.cattle.io/v1", "rkecontrolplanes", (*cluster).controlPlanes)
	r.routeKind("rke.cattle.io/v1", "etcdsnapshots", (*cluster).etcdSnapshots)
	r.routeKind("cluster.x-k8s.io/v1beta1", "machines", (*cluster).machines)
	r.routeKind("rke-machine.cattle.io/v1", "amazonec2machines", (*cluster).ec2Machines)
	r.routeKind("rke-machine.cattle.io/v1", "amazonec2machinetemplates", (*cluster).ec2MachineTemplates)
}

// derived is an object that a controller has created for a cluster.
type derived struct {
	Metadata     metadata `json:"metadata"`
	Spec         fields   `json:"spec,omitempty"`
	Status       fields   `json:"status,omitempty"`
	SnapshotFile fields   `json:"snapshotFile,omitempty"`
}

func (r *Rancher) routeKind(groupVersion, plural string, of func(*cluster) []derived) {
	collection := "GET " + kubernetesPath(groupVersion, plural)
	r.route(collection+"/{name}", func(request call) (any, error) {
		for _, c := range r.clusters {
			for _, o := range of(c) {
				if o.Metadata.Name == request.PathValue("name") {
					if plural == "rkecontrolplanes" {
						r.countDown(c)
					}
					return o, nil
				}
			}
		}
		return nil, notFound(request)
	})
	r.route(collection, func(request call) (any, error) {
		selector := request.URL.Query().Get("labelSelector")
		if strings.ContainsAny(selector, "!() ") {
			return nil, refuse(http.StatusBadRequest, "the stand-in knows only selectors of the form key=value")
		}
		items := []derived{}
		for _, c := range r.clusters {
			for _, o := range of(c) {
				if o.matches(selector) {
					items = append(items, o)
				}
			}
		}
		return page(request, items, func(o derived) string { return o.Metadata.Name })
	})
}

func (o derived) matches(selector string) bool {
	for term := range strings.SplitSeq(selector, ",") {
		if key, value, _ := strings.Cut(term, "="); o.Metadata.Labels[key] != value {
			return false
		}
	}
	return true
}

// controlPlanes has appliedSpec only once the planner has finished with a spec (pkg/controllers/capr/planner/controller.go).
func (c *cluster) controlPlanes() []derived {
	describe := func(spec clusterSpec) fields {
		described := fields{"kubernetesVersion": spec.KubernetesVersion, "machineGlobalConfig": spec.RKEConfig.MachineGlobalConfig}
		if request := spec.RKEConfig.EtcdSnapshotRestore; request.Name != "" {
			described["etcdSnapshotRestore"] = request
		}
		return described
	}
	status := fields{"conditions": []fields{c.progress("Ready")}}
	if c.applied != nil {
		status["appliedSpec"] = describe(*c.applied)
	}
	return []derived{{Metadata: metadata{Name: c.name}, Spec: describe(c.spec), Status: status}}
}

// etcdSnapshots follows pkg/controllers/managementuser/snapshotbackpopulate.
func (c *cluster) etcdSnapshots() (all []derived) {
	for _, s := range c.snapshots {
		all = append(all, derived{
			Metadata:     metadata{Name: s.name, Labels: map[string]string{"rke.cattle.io/cluster-name": c.name}},
			Spec:         fields{"clusterName": c.name},
			SnapshotFile: fields{"name": s.file, "status": "successful", "createdAt": s.taken.UTC().Format(time.RFC3339)},
		})
	}
	return all
}

// machines have the labels of pkg/controllers/provisioningv2/provisioningcluster/template.go.
func (c *cluster) machines() (all []derived) {
	for _, n := range c.nodes {
		labels := map[string]string{"cluster.x-k8s.io/cluster-name": c.name, "rke.cattle.io/rke-machine-pool-name": n.Pool}
		for role, has := range map[string]bool{"etcd": n.Etcd, "control-plane": n.ControlPlane, "worker": n.Worker} {
			if has {
				labels["rke.cattle.io/"+role+"-role"] = "true"
			}
		}
		all = append(all, derived{
			Metadata: metadata{Name: n.Name, Labels: labels, CreationTimestamp: n.created.UTC().Format(time.RFC3339)},
			Spec:     fields{"infrastructureRef": fields{"name": n.Name}}, Status: n.machineStatus(),
		})
	}
	return all
}

// ec2Machines name their templates, like every object that Cluster API clones (controllers/external/util.go,
// GenerateTemplate).
func (c *cluster) ec2Machines() (all []derived) {
	for _, n := range c.nodes {
		annotations := map[string]string{"cluster.x-k8s.io/cloned-from-name": c.templateName(n.Pool, n.template)}
		all = append(all, derived{Metadata: metadata{Name: n.Name, Annotations: annotations}})
	}
	return all
}

// ec2MachineTemplates follow toMachineTemplate in pkg/controllers/provisioningv2/provisioningcluster/template.go.
func (c *cluster) ec2MachineTemplates() (all []derived) {
	for name, config := range c.templateConfigs {
		all = append(all, derived{Metadata: metadata{Name: name, Annotations: map[string]string{"rke.cattle.io/cloned-from-name": config}}})
	}
	return all
}

func (c *cluster) templateName(pool string, t template) string {
	return c.name + "-" + pool + "-" + digest(t.fingerprint)[:8]
}
