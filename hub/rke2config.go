package hub

import (
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/resources/image"
	"github.com/paddock/paddock/internal/resources/rke2"
	"github.com/paddock/paddock/internal/resources/servers"
)

var reservedSettings = rke2.Reserve(boot.ReservedRKE2Keys())

// rke2Cluster describes the hub as far as the Spec alone tells.
func (s Spec) rke2Cluster() rke2.Cluster {
	return rke2.Cluster{
		Config: s.RKE2Config, Version: s.RKE2Version, CNI: "canal", CIDRs: s.cidrs(), Ingress: "traefik", Nodes: servers.QuorumSize, MayPredateChecks: true,
		Hardened: s.isHardened(),
	}
}

func (r *ownRancher) isRunning() bool {
	return r.servers.VersionHistory("rke2Version").Everywhere != ""
}

// mayPredateChecks reports whether the hub may be running with a mistake that is refused today.
func (r *ownRancher) mayPredateChecks() bool { return r.isRunning() && !r.saved.PassedChecks }

// passedChecks is for the declare phase, when all checks have run.
func (r *ownRancher) passedChecks() bool {
	return !r.mayPredateChecks() || !r.site.Field.HasTolerated()
}

// planRKE2Config repeats the Spec's checks of rke2Config with what only planning knows: the AMI, and the hub's age.
func (r *ownRancher) planRKE2Config() {
	cluster := r.args.rke2Cluster()
	cluster.RancherURL, cluster.MayPredateChecks = r.hub.Connection.URL, r.mayPredateChecks()
	cluster.Pools = []rke2.Pool{{ControlPlane: true, CustomAMI: image.Inherit(r.args.Image, r.site.Settings.Image).ID != ""}}
	cluster.Check(r.site.Field)
	cluster.CheckClients(r.site.Field.Root().Key("adminCidrs"), r.site.Settings.AdminCIDRs, false)
	cluster.CheckClients(r.site.Field.Root().Key("rancherCidrs"), r.site.Settings.RancherCIDRs, false)
	cluster.CheckPeers(r.site, r.isRunning())
	r.saveSnapshotSchedule()
}

// saveSnapshotSchedule tells `paddock status` of a schedule that is not the default.
func (r *ownRancher) saveSnapshotSchedule() {
	if off := r.args.RKE2Config["etcd-disable-snapshots"]; off == true || off == "true" {
		r.servers.SaveWithVersions(params.SnapshotSchedule, params.None)
	} else if schedule, given := r.args.RKE2Config["etcd-snapshot-schedule-cron"].(string); given {
		r.servers.SaveWithVersions(params.SnapshotSchedule, schedule)
	}
}
