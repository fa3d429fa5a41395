package environment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/clusterid"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/internal/resources/roster"
	"github.com/paddock/paddock/tagging"
)

// removals finds what a run deletes. Pulumi does not tell a program that, so this compares the config with the saved state.
type removals struct {
	env     *Environment
	builder *component.Builder
	name    string
	// isWholeProgram is whether the program has no component beside the environment.
	isWholeProgram bool
	// marks are the values of roster.Cluster's Parent, or else its Owner, that mean this component.
	marks []string
	// deleted are the names of the clusters that this run deletes.
	deleted []string
}

// watchRemovals warns of a run that deletes a cluster, Vault or the backups, and refuses one that seems to rename a cluster.
// Call it after the clusters are planned.
func (e *Environment) watchRemovals(builder *component.Builder, args Args, isWholeProgram bool) {
	if e.Connection == nil {
		return
	}
	r := &removals{env: e, builder: builder, name: e.Connection.Settings.Name, isWholeProgram: isWholeProgram}
	var firstRegion, firstName string
	builder.PinWithID("id", e.Connection.Region+"/"+r.name, func(first, id string) {
		firstRegion, firstName, _ = strings.Cut(first, "/")
		roster.Of(builder).Parent = id
	})
	builder.OnConfirm(func() {
		r.checkClusters()
		if e.Hub != nil && (args.Vault == nil || args.Vault.Existing != nil) {
			r.warnOfVault()
		}
		r.warnOfForcedMove(firstRegion, firstName)
	})
	builder.OnDeclare(r.saveFormerClusters)
}

func (r *removals) stack() string { return r.builder.Ctx.Project() + "/" + r.builder.Ctx.Stack() }

func (r *removals) isSaved(environment, key string) bool {
	_, found := r.builder.Account.StateParameters(check.New(), environment)[params.Layout(environment).AppliedState(key)]
	return found
}

// hubOwner returns the first name of the stack that has an environment's hub.
func (r *removals) hubOwner(environment string) string {
	type claim struct {
		Owner string `json:"owner"`
	}
	return component.LoadState[claim](r.builder, environment, "environment").Owner
}

func markOf(cluster roster.Cluster) string { return cmp.Or(cluster.Parent, cluster.Owner) }

func (r *removals) isOwn(cluster roster.Cluster) bool {
	return cluster.Parent != roster.Standalone && markOf(cluster) != "" && slices.Contains(r.marks, markOf(cluster))
}

func (r *removals) checkClusters() {
	run, saved := roster.Of(r.builder), roster.Saved(r.builder, r.name)
	// The clusters that stay and the hub know the stack's earlier names.
	r.marks = []string{run.Parent, r.stack()}
	if r.env.Hub != nil {
		r.marks = append(r.marks, r.hubOwner(r.name))
	}
	for name := range run.Planned {
		r.marks = append(r.marks, markOf(saved[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		if _, stays := r.env.Clusters[name]; stays || !r.isOwn(saved[name]) {
			continue
		}
		r.deleted = append(r.deleted, name)
		r.builder.Field.Key("clusters", name).Warnf("%sthis run deletes the cluster %s with its nodes and all that runs on them, and its snapshots cannot bring it back; "+
			"put the key back to keep it", r.unlessStandalone(saved[name].Parent == "", "NewRke2Cluster"), name)
		for _, added := range slices.Sorted(maps.Keys(run.Planned)) {
			if saved[name].Finished && !saved[added].Finished && run.Planned[added].IsLike(saved[name]) {
				r.refuseRename(name, added, saved[name])
			}
		}
	}
}

func (r *removals) refuseRename(removed, added string, saved roster.Cluster) {
	remedy := fmt.Sprintf("keep the name %s, or use two runs: first add %s and move the workloads, then remove %[1]s", removed, added)
	if saved.Parent == "" && !r.isWholeProgram { // The first release did not save whether a cluster is standalone.
		remedy += fmt.Sprintf(" (if the program creates %s with NewRke2Cluster, run it once without %s)", removed, added)
	}
	r.builder.Field.Key("clusters", added).Refuse(fmt.Sprintf("looks like a new name for the cluster %s, but a cluster cannot be renamed: "+
		"this run would delete %[1]s with all that runs on it, and create an empty %s", removed, added), remedy)
}

// unlessStandalone starts a warning about saved state that may be that of a component which the program declares later.
func (r *removals) unlessStandalone(possible bool, constructor string) string {
	if r.isWholeProgram || !possible {
		return ""
	}
	return "unless the program creates it with " + constructor + ", "
}

func (r *removals) warnOfVault() {
	if r.isSaved(r.name, "vault-started") && !r.isSaved(r.name, params.StandaloneVault) {
		r.builder.Field.Key("vault").Warnf("%sthis run deletes Vault with all its secrets, and the KMS key without which its snapshots cannot be read; "+
			"undo the edit to keep it", r.unlessStandalone(true, "NewVault"))
	}
}

// warnOfForcedMove is for a run with --replace on the pin of the name, the region or the kind of network.
func (r *removals) warnOfForcedMove(firstRegion, firstName string) {
	const undo = "; leave out --replace and undo the edit to keep it"
	everything := "this run deletes the environment %s in %s with Rancher, its clusters, any Vault, and the bucket of all their backups" + undo
	if r.env.Hub == nil {
		everything = "this run deletes all that this stack has of the environment %s in %s: its clusters, and any bucket of its own with their backups" + undo
	}
	switch root := r.builder.Field; {
	case firstRegion != r.env.Connection.Region:
		if !r.builder.HasRun(r.name) {
			root.Key("aws:region").Warnf(everything, firstName, firstRegion)
		}
	case firstName == r.name:
	case pinvalue.StackOf(r.hubOwner(firstName)) == r.stack():
		root.Key("name").Warnf(everything, firstName, firstRegion)
	default:
		for name, cluster := range roster.Saved(r.builder, firstName) {
			if cluster.Parent == roster.Of(r.builder).Parent {
				root.Key("clusters", name).Warnf("this run deletes %s with all that runs on it; leave out --replace and undo the edit to keep it",
					clusterid.Name{Environment: firstName, Cluster: name})
			}
		}
	}
}

// saveFormerClusters lets paddock sweep tell a deleted cluster from one that was never there.
func (r *removals) saveFormerClusters() {
	const most = params.MaxBytes / 70 // a name has up to 63 characters
	key := clusterid.FormerKey + roster.Of(r.builder).Parent
	former := slices.DeleteFunc(component.LoadState[[]string](r.builder, r.name, key), func(name string) bool { return slices.Contains(r.deleted, name) })
	if former = append(former, r.deleted...); len(former) > 0 {
		r.builder.SaveState(r.name, key, component.JSONInput(former[max(0, len(former)-most):]), r.env.Connection.Settings.Tags.With(tagging.Environment(r.name)))
	}
}
