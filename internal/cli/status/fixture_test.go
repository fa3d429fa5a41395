package status

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/component/rancherapi"
	"github.com/paddock/paddock/internal/names/tagkey"
)

// now is 45 minutes after a turn of the default snapshot schedule.
var now = time.Date(2027, 3, 4, 6, 45, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return now.Add(-d) }

const state = "/paddock/dev/state/"

// world holds the facts of a healthy environment, for a test to break.
type world struct {
	Facts
	t *testing.T
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, Facts: Facts{
		Environment: "dev", Region: "us-east-1", Time: now, HasState: true, HasGroups: true, HasInstances: true,
		State: map[string]Parameter{
			state + "applied/bastion": {}, state + "applied/hub": {"{}", ago(30 * day)}, state + "applied/vault": {"{}", ago(30 * day)},
		},
		Instances:       []Instance{{ID: "i-0ba", State: "running", Tags: map[string]string{tagkey.Role: "bastion", "Name": "dev-bastion"}}},
		NewestSnapshots: map[string]time.Time{"hub": ago(44 * time.Minute), "vault": ago(44 * time.Minute)},
		Rancher:         RancherFacts{HasClusters: true, HasMachines: true, Clusters: map[string]rancherapi.Cluster{}},
		Certificates: []Validity{
			{Kind: CACertificate, NotBefore: ago(30 * day), NotAfter: now.AddDate(30, 0, 0)},
			{Kind: RancherCertificate, NotBefore: ago(30 * day), NotAfter: now.Add(700 * day)},
		},
	}}
	for i, server := range [][2]string{{"hub", "hub-a"}, {"hub", "hub-b"}, {"vault", "vault-a"}} {
		name, id := server[1], fmt.Sprintf("i-0%d", i)
		group := "dev-" + name + "-1a2b3c4d"
		w.State[state+"records/"+server[0]+"/"+name] = Parameter{Value: "1a2b3c4d " + id}
		w.Groups = append(w.Groups, Group{Name: group, Server: name, Activities: []Activity{launch(id, "Successful", "")}})
		w.Instances = append(w.Instances, Instance{ID: id, State: "running", Tags: map[string]string{tagkey.Server: name, groupTag: group}})
	}
	w.addCluster("apps", 2)
	return w
}

func launch(id, code, message string) Activity {
	description := "Launching a new EC2 instance"
	if id != "" {
		description += ": " + id
	}
	return Activity{Description: description, StatusCode: code, StatusMessage: message}
}

func decode[T any](t *testing.T, format string, arguments ...any) (value T) {
	require.NoError(t, json.Unmarshal(fmt.Appendf(nil, format, arguments...), &value))
	return value
}

// addCluster adds nodes with the names dev-<name>-0 and so on.
func (w *world) addCluster(name string, nodes int) {
	id := "dev-" + name
	w.State[state+"applied/clusters/"+name] = Parameter{"{}", ago(30 * day)}
	w.NewestSnapshots["clusters/"+id] = ago(44 * time.Minute)
	w.Rancher.Clusters[id] = decode[rancherapi.Cluster](w.t, `{"metadata": {"name": %q}, "spec": {"kubernetesVersion": "v1.34.10+rke2r1",
		"rkeConfig": {"machinePools": [{"quantity": %d}], "etcd": {"snapshotScheduleCron": "0 */6 * * *"}}},
		"status": {"conditions": [{"type": "Updated", "status": "True"}, {"type": "Ready", "status": "True"}, {"type": "Stalled", "status": "False"}]}}`, id, nodes)
	for i := range nodes {
		node := fmt.Sprintf("%s-%d", id, i)
		w.Rancher.Machines = append(w.Rancher.Machines, decode[rancherapi.Machine](w.t, `{"metadata": {"name": %q, "creationTimestamp": "2027-01-01T00:00:00Z",
			"labels": {"cluster.x-k8s.io/cluster-name": %q, "rke.cattle.io/worker-role": "true"}},
			"status": {"phase": "Running", "conditions": [{"type": "NodeHealthy", "status": "True"}]}}`, node, id))
		w.Instances = append(w.Instances, Instance{
			ID: fmt.Sprintf("i-1%d", len(w.Instances)), State: "running", Tags: map[string]string{"Name": node, tagkey.KubernetesPrefix + id: "owned"},
		})
	}
}

func (w *world) instance(name string) *Instance {
	for i := range w.Instances {
		if w.Instances[i].Name() == name {
			return &w.Instances[i]
		}
	}
	panic("no instance " + name)
}

func (w *world) editCluster(edit func(*rancherapi.Cluster)) {
	cluster := w.Rancher.Clusters["dev-apps"]
	edit(&cluster)
	w.Rancher.Clusters["dev-apps"] = cluster
}

// setNode changes the Machine dev-apps-0.
func (w *world) setNode(phase string, age time.Duration, conditions ...rancherapi.Condition) *rancherapi.Machine {
	machine := &w.Rancher.Machines[0]
	machine.Status.Phase, machine.Metadata.CreationTimestamp, machine.Status.Conditions = phase, ago(age), conditions
	return machine
}

func unmet(name, message string) rancherapi.Condition {
	return rancherapi.Condition{Type: name, Status: "Unknown", Reason: "Reason", Message: message}
}

// statesOf gives the state of all that a report shows, by name.
func statesOf(report Report) map[string]State {
	states := map[string]State{}
	for _, server := range report.Servers {
		states[server.Name] = server.State
	}
	for _, snapshot := range report.Snapshots {
		states[snapshot.Of+" snapshot"] = snapshot.State
	}
	for _, certificate := range report.Certificates {
		states[certificate.Of] = certificate.State
	}
	for _, cluster := range report.Clusters {
		states[cluster.Name] = cluster.State
		if cluster.Snapshot != nil {
			states[cluster.Name+" snapshot"] = cluster.Snapshot.State
		}
		for _, node := range cluster.Nodes {
			states[node.Name] = node.State
		}
	}
	return states
}
