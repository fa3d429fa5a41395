package status

import (
	"regexp"
	"slices"
	"time"

	"github.com/paddock/paddock/internal/cli/terminal"
)

// Report is the result of `paddock status`. Its JSON is that of --json. None of its strings has a control character.
type Report struct {
	Environment string    `json:"environment"`
	Region      string    `json:"region"`
	Time        time.Time `json:"time"`
	// Healthy is set if there is no fault.
	Healthy bool `json:"healthy"`
	// RancherURL is empty if the stack does not say where Rancher is.
	RancherURL string `json:"rancherUrl"`
	// Servers start with the bastion, if there is one.
	Servers  []Server  `json:"servers"`
	Clusters []Cluster `json:"clusters"`
	// Snapshots are the hub's and Vault's.
	Snapshots    []Snapshot    `json:"snapshots"`
	Certificates []Certificate `json:"certificates"`
	Faults       []Fault       `json:"faults"`
}

// State is the condition of something, in a word or two.
type State string

// The states. docs/on-call.md says what each means.
const (
	Unknown State = "unknown"

	Healthy      State = "healthy"
	Running      State = "running"
	Starting     State = "starting"
	Restoring    State = "restoring"
	Unhealthy    State = "unhealthy"
	LaunchFailed State = "launch failed"
	Dead         State = "dead"

	Active      State = "active"
	Unreachable State = "unreachable"
	Missing     State = "missing"

	Ready    State = "ready"
	NotReady State = "not ready"
	Joining  State = "joining"
	Deleting State = "deleting"
	Stuck    State = "stuck"

	Current State = "current"
	NotDue  State = "none due yet"
	Off     State = "off"
	Overdue State = "overdue"

	Valid    State = "valid"
	Expiring State = "expiring"
	Expired  State = "expired"
)

// Server is the bastion, or a hub or Vault server.
type Server struct {
	Name       string `json:"name"`
	State      State  `json:"state"`
	Revision   string `json:"revision,omitempty"`
	InstanceID string `json:"instanceId,omitempty"`
}

// Cluster is a cluster as Rancher sees it.
type Cluster struct {
	Name    string `json:"name"`
	State   State  `json:"state"`
	Version string `json:"version,omitempty"`
	// WantedNodes is the sum of its pools' sizes. Nodes is nil if they could not be read.
	WantedNodes int    `json:"wantedNodes"`
	Nodes       []Node `json:"nodes"`
	// RunningInstances is EC2's count. It and Snapshot are nil for a cluster of another environment, such as one in another account.
	RunningInstances *int      `json:"runningInstances,omitempty"`
	Snapshot         *Snapshot `json:"snapshot,omitempty"`
}

// Node is a Machine of a cluster.
type Node struct {
	Name       string   `json:"name"`
	State      State    `json:"state"`
	Roles      []string `json:"roles"`
	InstanceID string   `json:"instanceId,omitempty"`
}

// Snapshot is the newest snapshot in the bucket of the hub, Vault or a cluster.
type Snapshot struct {
	Of    string    `json:"of"`
	State State     `json:"state"`
	Taken time.Time `json:"taken,omitzero"`
}

// Certificate says when a certificate expires.
type Certificate struct {
	Of      string    `json:"of"`
	State   State     `json:"state"`
	Expires time.Time `json:"expires"`
}

// Fault is something that is wrong, and what to do about it.
type Fault struct {
	Subject string `json:"subject"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
	// Unchecked is set if the subject may be fine, but could not be read.
	Unchecked bool `json:"unchecked,omitempty"`
}

// judgement is a report in the making.
type judgement struct {
	*Facts
	report Report
	// instances holds the running instance of each name, or else its newest.
	instances map[string]Instance
}

// Judge says what the facts mean.
func Judge(facts *Facts) Report {
	j := &judgement{Facts: facts, instances: map[string]Instance{}, report: Report{
		Environment: terminal.Line(facts.Environment), Region: terminal.Line(facts.Region), Time: facts.Time, RancherURL: terminal.Line(facts.Rancher.URL),
		Servers: []Server{}, Clusters: []Cluster{}, Snapshots: []Snapshot{}, Certificates: []Certificate{}, Faults: []Fault{},
	}}
	for _, instance := range facts.Instances {
		if other := j.instances[instance.Name()]; !other.IsRunning() && (instance.IsRunning() || !instance.Launched.Before(other.Launched)) {
			j.instances[instance.Name()] = instance
		}
	}
	if facts.HasState && len(facts.State) == 0 {
		j.fault("environment "+facts.Environment, "has no SSM parameters in this AWS account and region",
			"Check the stack, the region and your AWS credentials. A new stack needs `pulumi up`.")
	}
	j.judgeBastion()
	j.judgeServers()
	for _, fault := range facts.Faults {
		j.add(fault)
	}
	j.judgeClusters()
	j.judgeServerSnapshots()
	j.judgeCertificates()
	j.report.Healthy = len(j.report.Faults) == 0
	return j.report
}

func (j *judgement) fault(subject, problem, remedy string) {
	j.add(Fault{Subject: subject, Problem: problem, Remedy: remedy})
}

// rancherSecret matches the secret of a Rancher API token, and a node's registration token. Rancher quotes the logs of its node
// driver, which may hold either. Both are 54 characters without vowels (rancher/wrangler, pkg/randomtoken).
var rancherSecret = regexp.MustCompile(`\b[bcdfghjklmnpqrstvwxz2456789]{54}`)

func (j *judgement) add(fault Fault) {
	fault.Subject, fault.Remedy = terminal.Line(fault.Subject), terminal.Line(fault.Remedy)
	fault.Problem = rancherSecret.ReplaceAllString(terminal.Line(fault.Problem), "[secret]")
	if !slices.Contains(j.report.Faults, fault) {
		j.report.Faults = append(j.report.Faults, fault)
	}
}

// because appends another system's reason, if it gives one.
func because(problem, reason string) string {
	if reason == "" {
		return problem
	}
	return problem + ": " + reason
}
