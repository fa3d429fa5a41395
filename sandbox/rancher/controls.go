package rancher

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Node is an instance that Rancher launched.
type Node struct {
	Cluster, Pool, Name        string
	Account, InstanceID        string
	Zone                       string // in full, such as "us-west-2a"
	Etcd, ControlPlane, Worker bool
}

// Nodes lists a cluster's nodes, oldest first. It takes the cluster's name in Rancher.
func (r *Rancher) Nodes(cluster string) []Node {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var nodes []Node
	if c := r.clusters[cluster]; c != nil {
		for _, n := range c.nodes {
			nodes = append(nodes, n.Node)
		}
	}
	return nodes
}

// Spec returns a cluster's spec as the provider last sent it, or nil if there is no such cluster.
func (r *Rancher) Spec(cluster string) json.RawMessage {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if o := r.objects[objectKey{clusterType, cluster}]; o != nil {
		return o.content["spec"]
	}
	return nil
}

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	Launched   EventKind = "launched"
	Terminated EventKind = "terminated"
	Restored   EventKind = "restored"
)

// Event is something that Rancher did to a cluster.
type Event struct {
	Kind EventKind
	// Node has only its Cluster set in a restore.
	Node
	Snapshot string
}

// Events returns all events so far, in order.
func (r *Rancher) Events() []Event {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.events)
}

// TakeSnapshot records an etcd snapshot in S3, as a cluster's schedule would, and returns the name to restore it by.
func (r *Rancher) TakeSnapshot(cluster string) (string, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	c := r.clusters[cluster]
	if c == nil {
		return "", fmt.Errorf("there is no cluster %s", cluster)
	}
	// A snapshot's file name has a timestamp in seconds, so each snapshot needs a different second.
	taken := newSnapshot(r.installed.Load().version, cluster, time.Now().Add(time.Duration(len(c.snapshots))*time.Second))
	c.snapshots = append(c.snapshots, taken)
	return taken.name, nil
}

// Postpone delays the start of a cluster's next change. Rancher accepts the change, but reports the cluster as ready
// and unchanged until its control plane has been read the given number of times, so a fixed sleep cannot wait it out.
// With 0 reads, Rancher starts at once.
func (r *Rancher) Postpone(cluster string, reads int) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	c := r.clusters[cluster]
	if c == nil {
		return fmt.Errorf("there is no cluster %s", cluster)
	}
	if c.delay = reads; reads == 0 && c.waiting != nil {
		r.begin(c)
	}
	return nil
}

// Version returns the Kubernetes version that Rancher last finished bringing a cluster to.
func (r *Rancher) Version(cluster string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if c := r.clusters[cluster]; c != nil && c.applied != nil {
		return c.applied.KubernetesVersion
	}
	return ""
}

// AddCredential stores an AWS key as a cloud credential, and returns its id. To launch nodes, the key must belong to a
// user in the AWS stand-in whose policies allow the driver's calls.
func (r *Rancher) AddCredential(accessKey, secretKey string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	id, added := newCredentialID(), &credential{}
	added.Key.AccessKey, added.Key.SecretKey = accessKey, secretKey
	r.credentials[id] = added
	return id
}

// TokenLife returns a token's TTL, and whether the token works. A TTL of zero never expires.
func (r *Rancher) TokenLife(bearer string) (life time.Duration, works bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if t := r.authenticate("Bearer " + bearer); t != nil {
		return t.ttl, true
	}
	return 0, false
}

// Fault is an error to return instead of a response. The failed call has no effect.
type Fault struct {
	Method string // such as "POST"
	Path   string // a part of the path, such as "amazonec2config" or "provisioning.cattle.io.cluster"
	Status int    // the provider retries most calls that give 500
	Times  int
	// Instead, if set, runs in place of the error, and the call then takes effect. It must not use the Rancher.
	Instead func()
}

// Inject adds a fault.
func (r *Rancher) Inject(fault Fault) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.faults = append(r.faults, &fault)
}

func (r *Rancher) injected(c call) error {
	for _, fault := range r.faults {
		if fault.Times > 0 && fault.Method == c.Method && strings.Contains(c.URL.Path, fault.Path) {
			fault.Times--
			if fault.Instead != nil {
				fault.Instead()
				return nil
			}
			return refuse(fault.Status, "injected fault")
		}
	}
	return nil
}
