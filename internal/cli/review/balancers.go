package review

import (
	"slices"

	"github.com/paddock/paddock/internal/cli/diff"
	"github.com/paddock/paddock/internal/cli/overview"
)

// balancers reports the NLBs that are deleted, or replaced, as when a zone is removed. The old one goes first, so both are outages.
func (r *reviewer) balancers() []Finding {
	return slices.Concat(
		r.balancersWith(diff.Delete, "is deleted, and its DNS names no longer answer"),
		r.balancersWith(diff.Replace, "is deleted and created again, and its DNS names do not answer meanwhile"))
}

func (r *reviewer) balancersWith(op diff.Op, text string) []Finding {
	var findings []Finding
	for _, run := range r.Runs {
		for _, change := range run.Changes {
			if change.Type != "aws:lb/loadBalancer:LoadBalancer" || change.Op != op {
				continue
			}
			subject := "the " + lastSegment(change.Before.Name) + " balancer"
			owner, cluster := overview.OwnerOf(run.Before, change.Before)
			if cluster == "" {
				subject += " of " + owner
			}
			// That of a deleted cluster or Vault needs no saying.
			hasServers := slices.ContainsFunc(r.last().Servers, func(server overview.Server) bool { return server.Role == owner })
			if cluster == "" && hasServers || clusterIn(r.last(), cluster).Name != "" {
				findings = append(findings, finding(cluster, subject, "%s", text))
			}
		}
	}
	if len(findings) > 0 {
		r.say("%ss %s", op, counted(len(findings), "load balancer"))
	}
	return findings
}
