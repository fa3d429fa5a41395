package status

import (
	"cmp"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/paddock/paddock/internal/cli/terminal"
	"github.com/paddock/paddock/internal/names/clusterid"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/render/policy"
)

const (
	// uploadTime is how long after its turn a snapshot must be in the bucket.
	uploadTime = 30 * time.Minute
	// vaultSchedule is that of take_snapshot in the boot program's vault.py.
	vaultSchedule = "0 * * * *"
	// everyMidnight is part of every schedule that a cluster can have, so it serves when Rancher cannot tell the cluster's own.
	everyMidnight = "0 0 * * *"
)

// series is the snapshots of the hub, Vault or a cluster.
type series struct {
	name, subject, folder string
	// schedule is a cron schedule, or params.None.
	schedule string
	// stateKey names the state that is saved once the snapshots' source runs.
	stateKey string
	remedy   string
}

func (j *judgement) judgeServerSnapshots() {
	const hub, vault = string(boot.Hub), string(boot.Vault)
	all := map[boot.Role]series{
		boot.Hub: {hub, "snapshots of the hub", hub, j.hubSnapshotSchedule(), hub,
			"Look for the cause with `journalctl -u rke2-server | grep -i snapshot` on a hub server."},
		boot.Vault: {vault, "snapshots of Vault", vault, vaultSchedule, vault,
			"Look for the cause with `journalctl -u paddock | grep snapshot` on the active Vault server."},
	}
	for _, role := range serverRoles {
		if len(j.ServerNames(role)) > 0 {
			j.report.Snapshots = append(j.report.Snapshots, j.judgeSnapshot(all[role]))
		}
	}
}

func (j *judgement) judgeClusterSnapshot(name string) Snapshot {
	schedule := everyMidnight
	if config := j.Rancher.Clusters[j.NameInRancher(name)].Spec.RKEConfig; config != nil && config.TakesSnapshots() {
		schedule = cmp.Or(config.Etcd.SnapshotScheduleCron, schedule)
	} else if config != nil {
		schedule = params.None
	}
	return j.judgeSnapshot(series{name, "snapshots of cluster " + name, policy.ClusterFolder(j.clusterID(name)), schedule, clusterid.FinishedKey + name,
		"Look for the cause with `journalctl -u rke2-server | grep -i snapshot` on an etcd node."})
}

func (j *judgement) judgeSnapshot(s series) Snapshot {
	newest, isRead := j.NewestSnapshots[s.folder]
	snapshot := Snapshot{Of: terminal.Line(s.name), State: Current, Taken: newest}
	since, problem := newest, "the newest is "+duration(j.Time.Sub(newest))+" old"
	if newest.IsZero() {
		snapshot.State, since, problem = NotDue, j.State[j.layout().AppliedState(s.stateKey)].Modified, "the bucket has none"
	}
	// RKE2 reads its schedule with this parser, by the node's clock, which is UTC on the AMIs that Paddock chooses.
	schedule, err := cron.ParseStandard(s.schedule)
	switch {
	case s.schedule == params.None:
		snapshot.State = Off
	case !isRead || since.IsZero() && !j.HasState:
		snapshot.State = Unknown
	case err != nil:
		snapshot.State = Unknown
		j.fault(s.subject, because("the schedule "+s.schedule+" is not valid", err.Error()), "Correct it, since RKE2 cannot follow it either.")
	case since.IsZero(): // The first `pulumi up` has not finished.
	default:
		if due := schedule.Next(since.UTC()); j.Time.Sub(due) > uploadTime {
			snapshot.State = Overdue
			j.fault(s.subject, problem+", and one was due "+duration(j.Time.Sub(due))+" ago", s.remedy)
		}
	}
	return snapshot
}
