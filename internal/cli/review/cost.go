package review

import (
	"cmp"
	"slices"

	"github.com/paddock/paddock/internal/cli/cost"
)

func (r *reviewer) cost() []Finding {
	old, edited := cost.Of(r.first()), cost.Of(r.last())
	findings := costChange("", "the stack", old.Sum, edited.Sum)
	if old.AtMax != nil || edited.AtMax != nil {
		findings = append(findings, costChange("", "at max", cmp.Or(old.AtMax, old).Sum, cmp.Or(edited.AtMax, edited).Sum)...)
	}
	shareOf := func(estimate *cost.Estimate, cluster string) cost.Sum {
		if i := slices.IndexFunc(estimate.Clusters, func(share cost.Share) bool { return share.Name == cluster }); i >= 0 {
			return estimate.Clusters[i].Sum
		}
		return cost.Sum{Complete: true}
	}
	for _, cluster := range r.clusterNames() {
		findings = append(findings, costChange(cluster, "its share", shareOf(old, cluster), shareOf(edited, cluster))...)
	}
	if len(findings) == 0 && len(r.Runs[0].Changes) > 0 {
		return []Finding{finding("", "the stack", "stays at %s USD a month%s", edited.Total, priceBasis(old.Sum, edited.Sum))}
	}
	return findings
}

func costChange(cluster, subject string, old, edited cost.Sum) []Finding {
	if old == edited {
		return nil
	}
	change := (edited.Total - old.Total).String()
	if edited.Total >= old.Total {
		change = "+" + change
	}
	return []Finding{finding(cluster, subject, "%s USD a month, from %s to %s%s", change, old.Total, edited.Total, priceBasis(old, edited))}
}

func priceBasis(old, edited cost.Sum) (basis string) {
	if old.AtMost || edited.AtMost {
		basis += ", with spot instances at their on-demand price"
	}
	if !old.Complete || !edited.Complete {
		basis += ", without what has no price"
	}
	return basis
}
