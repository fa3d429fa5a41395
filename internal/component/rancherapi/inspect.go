package rancherapi

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"time"
)

// NewInspector returns a client for a person who is waiting. It connects with dial, retries nothing, and waits as long as
// each call's context allows.
func NewInspector(rancherURL, token, caCerts string, dial func(ctx context.Context, network, address string) (net.Conn, error)) (*Client, error) {
	c, err := New(rancherURL, token, caCerts)
	if err != nil {
		return nil, err
	}
	transport := c.http.Transport.(*http.Transport)
	transport.Proxy, transport.DialContext, transport.MaxIdleConnsPerHost = nil, dial, 32
	c.http.Timeout, c.maxOutage = 0, -1
	return c, nil
}

// Condition is an entry of an object's status.conditions.
type Condition struct{ Type, Status, Reason, Message string }

// Conditions are an object's status.conditions.
type Conditions []Condition

// Unmet returns the first of the named conditions that the object has, and that is not True.
func (c Conditions) Unmet(types ...string) (Condition, bool) {
	for _, name := range types {
		for _, condition := range c {
			if condition.Type == name && condition.Status != "True" {
				return condition, true
			}
		}
	}
	return Condition{}, false
}

// ObjectMeta is the metadata of a [Cluster] or a [Machine].
type ObjectMeta struct {
	Name                                 string
	Labels                               map[string]string
	CreationTimestamp, DeletionTimestamp time.Time
}

// Cluster is a cluster of provisioning.cattle.io/v1.
type Cluster struct {
	Metadata ObjectMeta
	Spec     struct {
		KubernetesVersion string
		// RKEConfig is nil for an imported cluster.
		RKEConfig *RKEConfig
	}
	Status struct {
		// ClusterName is the cluster's ID in Rancher's URLs, such as c-m-abcd1234.
		ClusterName string
		// Updated is a copy of the control plane's Ready, which says what the planner waits for. So is Ready in Rancher 2.15.
		// Before that, a cluster that has once been ready gets Ready from Rancher's health check (rancher/rancher v2.13.3 and
		// v2.15.0, pkg/controllers/provisioningv2/provisioningcluster/controller.go).
		Conditions Conditions
	}
}

// RKEConfig is the spec of a cluster whose nodes Rancher manages.
type RKEConfig struct {
	MachinePools []struct{ Quantity int }
	Etcd         struct {
		DisableSnapshots     bool
		SnapshotScheduleCron string
	}
	MachineGlobalConfig struct {
		// DisableSnapshots is a bool or a string, as the user wrote it.
		DisableSnapshots any `json:"etcd-disable-snapshots"`
	}
}

// TakesSnapshots reports whether the cluster's schedule of etcd snapshots is on.
func (r *RKEConfig) TakesSnapshots() bool {
	off := r.MachineGlobalConfig.DisableSnapshots
	return !r.Etcd.DisableSnapshots && off != true && off != "true"
}

// Machine is Cluster API's object for a node. Its name is also the Name tag of its instance (rancher/rancher,
// pkg/controllers/capr/machineprovision/args.go, getInstanceName).
type Machine struct {
	Metadata ObjectMeta
	Status   struct {
		// Phase stays Running once the node has joined, even if it dies. Only the condition NodeHealthy tells that. Failed exists
		// up to Cluster API 1.10, in Rancher 2.13 (cluster-api v1.10.6 and v1.12.2, setMachinePhaseAndLastUpdated).
		Phase          string
		FailureMessage string
		Conditions     Conditions
	}
}

// Cluster returns the name of the Machine's cluster.
func (m Machine) Cluster() string { return m.Metadata.Labels["cluster.x-k8s.io/cluster-name"] }

// Roles returns the Machine's roles, by their names in a stack file.
func (m Machine) Roles() []string {
	roles := []string{}
	for _, role := range [][2]string{{"etcd", "etcd"}, {"control-plane", "controlPlane"}, {"worker", "worker"}} {
		if m.Metadata.Labels["rke.cattle.io/"+role[0]+"-role"] == "true" {
			roles = append(roles, role[1])
		}
	}
	return roles
}

// Clusters lists Rancher's clusters. If the token may not list them, as is usual unless it is an administrator's, it
// returns those of the named ones that exist.
func (c *Client) Clusters(ctx context.Context, names []string) ([]Cluster, error) {
	found, err := readPages[Cluster](ctx, c, clusters.plural, clusters.path(), nil)
	if !errors.Is(err, ErrForbidden) {
		return found, err
	}
	for _, name := range names {
		if cluster, err := get[Cluster](ctx, c, clusters, name); err == nil {
			found = append(found, cluster)
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return found, nil
}

// Machines lists the Machines of all clusters.
func (c *Client) Machines(ctx context.Context) ([]Machine, error) {
	return readPages[Machine](ctx, c, machines.plural, machines.path(), nil)
}

// Expiry is when the first of a node's RKE2 certificates expires.
type Expiry struct {
	Node string
	Time time.Time
}

var expiryTime = regexp.MustCompile(`(?:expired|days) at (\d{4}-\d\d-\d\dT[\d:]{8}Z)`)

// FirstExpiry returns the first expiry of RKE2's certificates in the cluster with this ID, or the zero value if no node warns of one.
//
// Rancher itself knows the certificates of RKE1 only (pkg/controllers/management/certsexpiration). But from 120 days before an
// expiry on, each node renews an event every half hour (k3s-io/k3s, pkg/certmonitor/certmonitor.go).
func (c *Client) FirstExpiry(ctx context.Context, clusterID string) (first Expiry, err error) {
	events, err := readPages[struct {
		InvolvedObject struct{ Name string }
		Message        string
	}](ctx, c, "events", "/k8s/clusters/"+url.PathEscape(clusterID)+"/api/v1/namespaces/default/events",
		url.Values{"fieldSelector": {"reason=CertificateExpirationWarning"}})
	for _, event := range events {
		for _, match := range expiryTime.FindAllStringSubmatch(event.Message, -1) {
			if end, err := time.Parse(time.RFC3339, match[1]); err == nil && (first.Time.IsZero() || end.Before(first.Time)) {
				first = Expiry{event.InvolvedObject.Name, end}
			}
		}
	}
	return first, err
}

// readPages reads a whole list. A page may be short or empty without being the last.
func readPages[T any](ctx context.Context, c *Client, what, path string, filter url.Values) (items []T, err error) {
	query := url.Values{"limit": {"250"}}
	maps.Copy(query, filter)
	for {
		page, err := readPath[struct {
			Metadata struct{ Continue string }
			Items    []T
		}](ctx, c, what, path+"?"+query.Encode())
		if err != nil {
			return nil, err
		}
		if items = append(items, page.Items...); page.Metadata.Continue == "" {
			return items, nil
		}
		query.Set("continue", page.Metadata.Continue)
	}
}
