// Package status judges an environment's health, and writes the result. It calls nothing: package collect reads the facts.
package status

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paddock/paddock/internal/component/rancherapi"
	"github.com/paddock/paddock/internal/names/clusterid"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/render/policy"
)

// Facts are what AWS and Rancher said about an environment.
type Facts struct {
	Environment, Region string
	Time                time.Time
	// Faults are those met while reading. There is one for whatever could not be read.
	Faults []Fault

	// HasState, HasGroups and HasInstances say which of the following could be read.
	HasState, HasGroups, HasInstances bool
	// State holds the SSM parameters of the environment's state, by name.
	State     map[string]Parameter
	Groups    []Group
	Instances []Instance
	// FailingTargets are the IP addresses of the servers that fail their NLB's health check.
	FailingTargets map[string]bool
	// NewestSnapshots has the zero time for an empty folder of the bucket, and no entry for one that could not be read.
	NewestSnapshots map[string]time.Time

	// StackClusters are the names of the clusters in the stack's outputs.
	StackClusters []string
	Rancher       RancherFacts
	Certificates  []Validity
}

// Parameter is an SSM parameter.
type Parameter struct {
	Value    string
	Modified time.Time
}

// Group is a server's Auto Scaling group (ASG).
type Group struct {
	Name, Server string
	// Starting are the IDs of the instances that have not completed the launch lifecycle hook.
	Starting []string
	// LaunchSuspended is set if someone has suspended the process Launch, as AWS does after a day of failed launches.
	LaunchSuspended bool
	// Activities are the latest scaling activities, newest first.
	Activities []Activity
}

// Activity is a scaling activity.
type Activity struct{ Description, Cause, StatusCode, StatusMessage string }

// Instance is an EC2 instance, which may have been terminated.
type Instance struct {
	ID, State, PrivateIP string
	Launched             time.Time
	Tags                 map[string]string
}

// Name returns the name by which the commands know the instance: bastion, a server's name, or a node's Name tag.
func (i Instance) Name() string {
	switch {
	case i.Tags[tagkey.Server] != "":
		return i.Tags[tagkey.Server]
	case i.Tags[tagkey.Role] == string(boot.Bastion):
		return string(boot.Bastion)
	default:
		return i.Tags["Name"]
	}
}

// IsRunning reports whether EC2 runs the instance.
func (i Instance) IsRunning() bool { return i.State == "running" }

// RancherFacts are what Rancher said.
type RancherFacts struct {
	URL string
	// HasClusters and HasMachines say which of the following could be read.
	HasClusters, HasMachines bool
	// Clusters are those to show, by their names in Rancher.
	Clusters map[string]rancherapi.Cluster
	Machines []rancherapi.Machine
	// Unreachable holds why Rancher could not pass a request on to a cluster, by the cluster's name in Rancher.
	Unreachable map[string]string
}

// Validity is a certificate's period of validity. NotBefore is zero if it is not known.
type Validity struct {
	Kind CertificateKind
	// Node is the node that has an RKE2 certificate.
	Node                string
	NotBefore, NotAfter time.Time
}

func (f *Facts) layout() params.Layout { return params.Layout(f.Environment) }

// namesBelow returns the rest of each parameter's name that starts with the prefix.
func (f *Facts) namesBelow(prefix string) (names []string) {
	for parameter := range f.State {
		if name, found := strings.CutPrefix(parameter, prefix); found {
			names = append(names, name)
		}
	}
	return names
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// ServerNames returns the names of a role's servers, from whichever sources could be read.
func (f *Facts) ServerNames(role boot.Role) []string {
	names := f.namesBelow(f.layout().HealthReports(string(role)) + "/")
	for _, group := range f.Groups {
		names = append(names, group.Server)
	}
	for _, instance := range f.Instances {
		if instance.IsRunning() {
			names = append(names, instance.Tags[tagkey.Server])
		}
	}
	return slices.DeleteFunc(sortedSet(names), func(name string) bool { return !strings.HasPrefix(name, string(role)+"-") })
}

// ClusterNames returns the names of the environment's clusters in all its stacks, including those that are not ready yet.
func (f *Facts) ClusterNames() []string {
	return sortedSet(f.StackClusters, f.namesBelow(f.layout().AppliedState(clusterid.StartedKey)), f.namesBelow(f.layout().AppliedState(clusterid.FinishedKey)))
}

func (f *Facts) clusterID(cluster string) string {
	return clusterid.Name{Environment: f.Environment, Cluster: cluster}.ID()
}

// NameInRancher returns what Rancher calls one of the environment's clusters.
func (f *Facts) NameInRancher(cluster string) string {
	return naming.Fit(naming.Label, f.clusterID(cluster))
}

// SnapshotFolders returns the folders of the bucket that should hold snapshots.
func (f *Facts) SnapshotFolders() (folders []string) {
	for _, role := range serverRoles {
		if len(f.ServerNames(role)) > 0 {
			folders = append(folders, string(role))
		}
	}
	for _, cluster := range f.ClusterNames() {
		folders = append(folders, policy.ClusterFolder(f.clusterID(cluster)))
	}
	return folders
}

// hubSnapshotSchedule returns a cron schedule, or params.None.
func (f *Facts) hubSnapshotSchedule() string {
	var applied struct{ Versions map[string]string }
	if json.Unmarshal([]byte(f.State[f.layout().AppliedState(string(boot.Hub))].Value), &applied) == nil && applied.Versions[params.SnapshotSchedule] != "" {
		return applied.Versions[params.SnapshotSchedule]
	}
	return boot.HubSnapshotSchedule
}

// otherClusters returns the names in Rancher of the clusters that are not among [Facts.ClusterNames].
func (f *Facts) otherClusters() []string {
	others := maps.Clone(f.Rancher.Clusters)
	for _, name := range f.ClusterNames() {
		delete(others, f.NameInRancher(name))
	}
	return slices.Sorted(maps.Keys(others))
}
