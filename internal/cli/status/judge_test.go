package status

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/component/rancherapi"
	"github.com/paddock/paddock/internal/names/tagkey"
)

type states = map[string]State

// scenario breaks a healthy world. Only the given states may change, and the faults are patterns of "subject: problem -> remedy".
type scenario struct {
	change func(*world)
	states states
	faults []string
}

func run(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			before := statesOf(Judge(&w.Facts))
			s.change(w)
			report := Judge(&w.Facts)
			changed := statesOf(report)
			maps.DeleteFunc(changed, func(name string, state State) bool { return before[name] == state })
			assert.Equal(t, s.states, changed)
			assert.Equal(t, len(s.faults) == 0, report.Healthy)
			require.Len(t, report.Faults, len(s.faults))
			for i, fault := range report.Faults {
				assert.Regexp(t, s.faults[i], fault.Subject+": "+fault.Problem+" -> "+fault.Remedy)
			}
		})
	}
}

func TestServers(t *testing.T) {
	const record = state + "records/hub/hub-a"
	kill := func(w *world, activities ...Activity) {
		w.instance("hub-a").State = "terminated"
		w.Groups[0].Activities = append(activities, w.Groups[0].Activities...)
	}
	terminated := Activity{Description: "Terminating EC2 instance: i-00", Cause: "an EC2 health check failed", StatusCode: "Successful"}
	run(t, map[string]scenario{
		"a dead one has left a healthy report": {
			func(w *world) { kill(w, terminated) }, states{"hub-a": Dead}, []string{"hub-a: has no running instance: an EC2 health check failed -> .*by itself"},
		},
		"its own check fails": {
			func(w *world) { w.State[record] = Parameter{Value: "unhealthy"} }, states{"hub-a": Unhealthy}, []string{"`paddock logs hub-a`"},
		},
		"a hung one has left a healthy report": {
			func(w *world) {
				w.instance("hub-a").PrivateIP, w.FailingTargets = "10.0.0.5", map[string]bool{"10.0.0.5": true}
			},
			states{"hub-a": Unhealthy}, []string{"hub-a: last reported that it is healthy, but fails the NLB's health check.*terminate the instance"},
		},
		"the report is of an instance outside its group": {
			func(w *world) { w.instance("hub-a").Tags[groupTag] = "dev-hub-a-00000000" }, states{"hub-a": Dead}, []string{"no running instance"},
		},
		"EC2 refuses the launch": {
			func(w *world) { kill(w, launch("", "Failed", "You have requested more vCPU capacity"), terminated) },
			states{"hub-a": LaunchFailed}, []string{"its launch failed: You have requested more vCPU capacity -> Remove the cause"},
		},
		"AWS has given up": {
			func(w *world) {
				kill(w, launch("", "Failed", "no capacity"))
				w.Groups[0].LaunchSuspended = true
			},
			states{"hub-a": LaunchFailed}, []string{"resume-processes --auto-scaling-group-name dev-hub-a-1a2b3c4d"},
		},
		"the instance abandons the launch": {
			func(w *world) { kill(w, terminated, launch("i-0f", "Cancelled", "was abandoned")) },
			states{"hub-a": LaunchFailed}, []string{"was abandoned -> .*`paddock logs i-0f`"},
		},
		"the next launch has begun": {
			func(w *world) {
				kill(w, launch("i-0e", "MidLifecycleAction", ""), terminated, launch("i-0f", "Cancelled", "was abandoned"))
				w.Groups[0].Starting = []string{"i-0e"}
			},
			states{"hub-a": Starting}, []string{"the launch before it failed: was abandoned -> .*`paddock logs i-0f`"},
		},
		"a failure before a good launch is over": {
			func(w *world) { kill(w, launch("i-00", "Successful", ""), launch("", "Failed", "in use")) }, states{"hub-a": Dead}, []string{"no running instance -> "},
		},
		"no group":  {func(w *world) { w.Groups = w.Groups[1:] }, states{"hub-a": Dead}, []string{"no Auto Scaling group"}},
		"no report": {func(w *world) { delete(w.State, record) }, states{"hub-a": Unknown}, []string{"paddock recover"}},
		"a restore": {func(w *world) { w.State[record] = Parameter{Value: "restoring"} }, states{"hub-a": Restoring}, []string{"is restoring"}},
		"a stopped bastion": {
			func(w *world) { w.instance("bastion").State = "stopped" }, states{"bastion": Dead}, []string{"bastion: its instance is stopped"},
		},
		"a replaced bastion": {
			func(w *world) {
				w.Instances = append(w.Instances, Instance{ID: "i-old", State: "terminated", Tags: map[string]string{tagkey.Role: "bastion"}})
			},
			states{}, nil,
		},
		"another account": {
			func(w *world) {
				w.Facts = Facts{Environment: "dev", HasState: true, HasGroups: true, HasInstances: true}
			}, states{}, []string{"has no SSM parameters"},
		},
	})
}

func TestWhatCouldNotBeReadIsNeitherHealthyNorBroken(t *testing.T) {
	without := func(change func(*world)) func(*world) {
		return func(w *world) {
			change(w)
			w.Faults = []Fault{{Subject: "unread", Unchecked: true}, {Subject: "unread", Unchecked: true}}
		}
	}
	unread := []string{"^unread"}
	run(t, map[string]scenario{
		"state": {
			without(func(w *world) { w.State, w.HasState, w.StackClusters = nil, false, []string{"apps"} }),
			states{"hub-a": Unknown, "hub-b": Unknown, "vault-a": Unknown}, unread,
		},
		"groups": {without(func(w *world) { w.Groups, w.HasGroups = nil, false }), states{}, unread},
		"instances": {
			without(func(w *world) { w.Instances, w.HasInstances = nil, false }),
			states{"bastion": Unknown, "hub-a": Unknown, "hub-b": Unknown, "vault-a": Unknown}, unread,
		},
		"bucket": {
			without(func(w *world) { w.NewestSnapshots = nil }), states{"hub snapshot": Unknown, "vault snapshot": Unknown, "apps snapshot": Unknown}, unread,
		},
		"Rancher":  {without(func(w *world) { w.Rancher = RancherFacts{} }), states{"apps": Unknown}, unread},
		"Machines": {without(func(w *world) { w.Rancher.Machines, w.Rancher.HasMachines = nil, false }), states{}, unread},
	})
}

func TestClustersAndNodes(t *testing.T) {
	const node = "dev-apps-0"
	run(t, map[string]scenario{
		"the planner waits": {
			func(w *world) {
				w.editCluster(func(c *rancherapi.Cluster) { c.Status.Conditions[0] = unmet("Updated", "waiting for probes: etcd") })
			},
			states{"apps": NotReady}, []string{"cluster apps: is not ready: waiting for probes: etcd"},
		},
		"no conditions yet": {
			func(w *world) { w.editCluster(func(c *rancherapi.Cluster) { c.Status.Conditions = nil }) }, states{"apps": NotReady}, []string{"not begun"},
		},
		"ready, but out of reach": {
			func(w *world) { w.Rancher.Unreachable = map[string]string{"dev-apps": "503"} }, states{"apps": Unreachable}, []string{"Kubernetes API: 503"},
		},
		"being deleted": {
			func(w *world) { w.editCluster(func(c *rancherapi.Cluster) { c.Metadata.DeletionTimestamp = now }) }, states{"apps": Deleting}, []string{"deleting it"},
		},
		"not in Rancher": {func(w *world) { clear(w.Rancher.Clusters) }, states{"apps": Missing}, []string{"does not have it"}},
		"too few Machines": {
			func(w *world) { w.Rancher.Machines = w.Rancher.Machines[1:] }, states{"apps": NotReady}, []string{"has 1 of its 2 nodes"},
		},
		"of another account": {
			func(w *world) {
				w.addCluster("far-shop", 1)
				delete(w.State, state+"applied/clusters/far-shop")
			},
			states{"dev-far-shop": Active, "dev-far-shop-0": Ready}, nil,
		},
		"a new node": {func(w *world) { w.setNode("Provisioning", 14*time.Minute) }, states{node: Joining}, nil},
		"a new node without its pod network": {
			func(w *world) { w.setNode("Running", 5*time.Minute, unmet("NodeHealthy", "")) }, states{node: Joining}, nil,
		},
		"a node that does not join": {
			func(w *world) {
				w.setNode("Provisioning", 16*time.Minute, unmet("NodeHealthy", ""), unmet("Reconciled", "waiting for agent"))
			},
			states{node: Stuck}, []string{"node dev-apps-0: has not joined in 16 min: waiting for agent -> .*does not come up"},
		},
		"the driver fails, and Rancher deletes the Machine at once": {
			func(w *world) {
				machine := w.setNode("Deleting", time.Minute)
				machine.Metadata.DeletionTimestamp, machine.Status.FailureMessage = now, "InsufficientInstanceCapacity"
			},
			states{node: LaunchFailed}, []string{"InsufficientInstanceCapacity"},
		},
		"a dead node stays Running": {
			func(w *world) { w.setNode("Running", day, unmet("NodeHealthy", "Node condition Ready is Unknown")) },
			states{node: NotReady}, []string{"is not ready: Node condition Ready is Unknown"},
		},
		"EC2 knows before Rancher": {
			func(w *world) { w.instance(node).State = "stopped" }, states{node: NotReady}, []string{"and its instance is stopped"},
		},
		"a drain": {
			func(w *world) { w.setNode("Deleting", day).Metadata.DeletionTimestamp = ago(11 * time.Minute) }, states{node: Deleting}, nil,
		},
		"a deletion that hangs": {
			func(w *world) {
				w.setNode("Deleting", day, unmet("VolumeDetachSucceeded", "Waiting for node volumes")).Metadata.DeletionTimestamp = ago(3 * time.Hour)
			},
			states{node: Stuck}, []string{"has been deleting for 3 h: Waiting for node volumes"},
		},
	})
}

func TestSnapshotsAreDueByTheirSchedule(t *testing.T) {
	const apps = "clusters/dev-apps"
	midnight := ago(6*time.Hour + 44*time.Minute)
	hubSchedule := func(schedule string) func(*world) {
		return func(w *world) {
			w.NewestSnapshots["hub"] = midnight
			w.State[state+"applied/hub"] = Parameter{Value: `{"versions": {"snapshotSchedule": "` + schedule + `"}}`}
		}
	}
	run(t, map[string]scenario{
		"one turn missed": {
			func(w *world) {
				w.NewestSnapshots = map[string]time.Time{"hub": midnight, "vault": ago(104 * time.Minute), apps: midnight}
			},
			states{"hub snapshot": Overdue, "vault snapshot": Overdue, "apps snapshot": Overdue},
			[]string{"cluster apps: the newest is 6 h old, and one was due 45 min ago", "of the hub", "of Vault"},
		},
		"time to upload": {
			func(w *world) { w.NewestSnapshots[apps], w.Time = midnight, ago(16*time.Minute) }, states{}, nil,
		},
		"a cluster's own schedule": {
			func(w *world) {
				w.NewestSnapshots[apps], w.Rancher.Clusters["dev-apps"].Spec.RKEConfig.Etcd.SnapshotScheduleCron = midnight, "0 */12 * * *"
			},
			states{}, nil,
		},
		"without Rancher, midnight counts": {
			func(w *world) { w.NewestSnapshots[apps], w.Rancher = midnight.Add(-time.Hour), RancherFacts{} },
			states{"apps": Unknown, "apps snapshot": Overdue}, []string{"due 6 h ago"},
		},
		"turned off in a cluster": {
			func(w *world) {
				w.NewestSnapshots[apps], w.Rancher.Clusters["dev-apps"].Spec.RKEConfig.MachineGlobalConfig.DisableSnapshots = time.Time{}, true
			},
			states{"apps snapshot": Off}, nil,
		},
		"never one": {func(w *world) { w.NewestSnapshots[apps] = time.Time{} }, states{"apps snapshot": Overdue}, []string{"the bucket has none"}},
		"a new cluster": {
			func(w *world) {
				w.NewestSnapshots[apps], w.State[state+"applied/clusters/apps"] = time.Time{}, Parameter{"{}", ago(40 * time.Minute)}
			},
			states{"apps snapshot": NotDue}, nil,
		},
		"the hub's own schedule": {hubSchedule("@daily"), states{}, nil},
		"turned off in the hub":  {hubSchedule("none"), states{"hub snapshot": Off}, nil},
		"no schedule at all":     {hubSchedule("0 25 * * *"), states{"hub snapshot": Unknown}, []string{"is not valid"}},
	})
}

func TestCertificates(t *testing.T) {
	rancher := func(life, left time.Duration) func(*world) {
		return func(w *world) {
			w.Certificates[1].NotBefore, w.Certificates[1].NotAfter = now.Add(left-life), now.Add(left)
		}
	}
	run(t, map[string]scenario{
		"31 days":                      {rancher(730*day, 31*day), states{}, nil},
		"29 days":                      {rancher(730*day, 29*day), states{"Rancher": Expiring}, []string{"expires on 2027-04-02, in 29 days"}},
		"cert-manager is about to act": {rancher(90*day, 29*day), states{}, nil},
		"cert-manager has not":         {rancher(90*day, 20*day), states{"Rancher": Expiring}, []string{"cert-manager"}},
		"expired":                      {rancher(730*day, -day), states{"Rancher": Expired}, []string{"expired on 2027-03-03"}},
		"RKE2": {
			func(w *world) {
				w.Certificates = []Validity{{Kind: RKE2Certificate, Node: "a", NotAfter: now.Add(100 * day)}, {Kind: RKE2Certificate, Node: "b", NotAfter: now.Add(day)}}
			},
			states{"RKE2 on a": Valid, "RKE2 on b": Expiring}, []string{"Restart rke2-server"},
		},
	})
}
