package review

import (
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/cli/diff"
	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/resources/chartcheck"
	"github.com/paddock/paddock/mocks"
)

// data reports what is deleted or restored and cannot be built again from the stack file.
func (r *reviewer) data() []Finding {
	var findings []Finding
	var clusters []string
	for _, run := range r.Runs {
		for _, change := range run.Changes {
			if !change.Destroys() {
				continue
			}
			owner, cluster := overview.OwnerOf(run.Before, change.Before)
			subject, contents := contentsOf(change.Before)
			switch {
			case subject == "":
				continue
			case cluster != "":
				clusters = append(clusters, cluster)
			case owner == "vault":
				r.say("deletes Vault")
			default:
				r.say("deletes data")
			}
			verb := "deleted, with"
			if change.Op == diff.Replace {
				verb = "replaced, and loses"
			}
			findings = append(findings, finding(cluster, subject, "is %s %s", verb, contents))
		}
	}
	if len(clusters) == 1 {
		r.say("deletes the cluster %s", clusters[0])
	} else if len(clusters) > 1 {
		r.say("deletes %s", counted(len(clusters), "cluster"))
	}
	return slices.Concat(findings, r.removedObjects(), r.prunedSnapshots(), r.restores(), r.riskedEtcd(), r.liftedProtection())
}

// contentsOf names a resource that holds data, and the data. Both are empty for any other resource.
func contentsOf(resource *mocks.Resource) (subject, contents string) {
	name := lastSegment(resource.Name)
	switch resource.Type {
	case clusterType:
		return "the cluster", "its nodes and all that runs on them; its snapshots cannot bring it back"
	case "aws:ebs/volume:Volume":
		return "the volume of " + name, "all that the server has stored"
	case "aws:kms/key:Key":
		return "Vault's KMS key", "the means to read Vault's data and snapshots"
	case "aws:s3/bucketV2:BucketV2":
		if name != "issuer" { // That one holds only public documents, which Paddock writes.
			return "the bucket " + name, "all its objects"
		}
	case "aws:secretsmanager/secret:Secret":
		if name == "recovery" {
			return "Vault's secret", "the recovery keys"
		}
	case signOnType:
		return "the sign-on", "its users in Rancher, with their tokens and role bindings"
	}
	return "", ""
}

// removedObjects reports what is gone from the manifests, since Fleet and RKE2 delete it. Fleet keeps a CustomResourceDefinition.
func (r *reviewer) removedObjects() []Finding {
	var findings []Finding
	check := func(cluster, whose string, path ...string) {
		kept := chartcheck.ObjectsIn(r.NewConfig.Get(path...).Get("manifests").Texts())
		for _, object := range chartcheck.ObjectsIn(r.OldConfig.Get(path...).Get("manifests").Texts()) {
			if !slices.Contains(kept, object) && (cluster != "" || !strings.HasPrefix(object, "CustomResourceDefinition ")) {
				r.say("deletes Kubernetes objects")
				findings = append(findings, finding(cluster, object, "is gone from %s manifests, and is deleted with what it owns", whose))
			}
		}
	}
	check("", "the hub's", "hub")
	for _, cluster := range r.keptClusters() {
		check(cluster, "the cluster's", "clusters", cluster)
	}
	return findings
}

func (r *reviewer) prunedSnapshots() []Finding {
	var findings []Finding
	for _, cluster := range r.keptClusters() {
		old, edited := r.rkeConfigs(cluster)
		was, is := old.Get("etcd", "snapshotRetention").Int(), edited.Get("etcd", "snapshotRetention").Int()
		switch {
		case r.OldConfig.Get("clusters", cluster, "snapshots").IsSet() && !r.NewConfig.Get("clusters", cluster, "snapshots").IsSet():
			findings = append(findings, finding(cluster, "older snapshots", "may be deleted from the bucket, since the key snapshots is gone"))
		case is < was:
			findings = append(findings, finding(cluster, "older snapshots", "are deleted, since each etcd node keeps %d instead of %d", is, was))
		}
	}
	if findings != nil {
		r.say("keeps fewer snapshots")
	}
	return findings
}

// riskedEtcd reports riskEtcd where it is turned on, or was left on and the etcd nodes change.
func (r *reviewer) riskedEtcd() []Finding {
	var findings []Finding
	for _, cluster := range r.keptClusters() {
		etcdNodes := func(o *overview.Overview) (nodes []overview.Nodes) {
			for _, pool := range clusterIn(o, cluster).Pools {
				if slices.Contains(pool.Roles, "etcd") {
					nodes = append(nodes, pool.Nodes...)
				}
			}
			return nodes
		}
		was, is := isTrue(r.OldConfig.Get("clusters", cluster, "riskEtcd")), isTrue(r.NewConfig.Get("clusters", cluster, "riskEtcd"))
		if is && (!was || !slices.Equal(etcdNodes(r.first()), etcdNodes(r.last()))) {
			r.say("puts etcd at risk")
			findings = append(findings, finding(cluster, "riskEtcd", "is on, so nothing stops a change that can lose the cluster; take a snapshot first"))
		}
	}
	return findings
}

func (r *reviewer) restores() []Finding {
	var findings []Finding
	check := func(cluster, subject string, path ...string) {
		if snapshot := r.NewConfig.Get(path...).Get("restore").Text(); snapshot != "" && snapshot != r.OldConfig.Get(path...).Get("restore").Text() {
			r.say("restores a snapshot")
			findings = append(findings, finding(cluster, subject, "goes back to the snapshot %s, and loses all later changes", snapshot))
		}
	}
	check("", "the hub", "hub")
	check("", "Vault", "vault")
	for _, cluster := range r.NewConfig.Get("clusters").Keys() {
		check(cluster, "the cluster", "clusters", cluster)
	}
	return findings
}

func (r *reviewer) liftedProtection() []Finding {
	isProtected := func(resource *mocks.Resource) bool { return resource.Protect }
	switch was, is := slices.ContainsFunc(r.Runs[0].Before.Resources, isProtected), slices.ContainsFunc(r.Runs[0].After.Resources, isProtected); {
	case was && !is:
		r.say("lifts the protection")
		return []Finding{{Subject: "protect", Text: "is turned off, so nothing stops a later run or a destroy from deleting data"}}
	case is && !was:
		r.say("turns the protection on")
	}
	return nil
}

func lastSegment(name string) string { return name[strings.LastIndex(name, ".")+1:] }
