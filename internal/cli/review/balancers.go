package review

import (
	"github.com/paddock/paddock/internal/cli/diff"
	"github.com/paddock/paddock/internal/cli/overview"
)

// balancers reports the NLBs that are replaced, as when a zone is removed. The old one goes first, so that is an outage.
func (r *reviewer) balancers() []Finding {
	var findings []Finding
	for _, run := range r.Runs {
		for _, change := range run.Changes {
			if change.Type != "aws:lb/loadBalancer:LoadBalancer" || change.Op != diff.Replace {
				continue
			}
			subject := "the " + lastSegment(change.Before.Name) + " balancer"
			owner, cluster := overview.OwnerOf(run.Before, change.Before)
			if cluster == "" {
				subject += " of " + owner
			}
			findings = append(findings, finding(cluster, subject, "is deleted and created again, and its DNS names do not answer meanwhile"))
		}
	}
	if len(findings) > 0 {
		r.say("replaces %s", counted(len(findings), "load balancer"))
	}
	return findings
}
