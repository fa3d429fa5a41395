package plan

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/paddock/paddock/internal/cli/cost"
	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/cli/quota"
)

func costs(o *overview.Overview, estimate *cost.Estimate) table {
	t := table{{"COST", amount("USD A MONTH"), "FOR"}}
	for _, category := range chunkBy(estimate.Lines, func(line cost.Line) string { return line.Part }) {
		var (
			onDemand, spot        cost.Cents
			exact, bound, unknown []string
		)
		for _, line := range category {
			switch {
			case line.Monthly == nil:
				unknown = append(unknown, item(line))
			case line.AtMost:
				spot, bound = spot+*line.Monthly, append(bound, item(line))
			default:
				onDemand, exact = onDemand+*line.Monthly, append(exact, item(line))
			}
		}
		if exact != nil {
			t.add(category[0].Part, amount(onDemand.String()), list(exact))
		}
		if bound != nil {
			t.add(category[0].Part, amount("at most "+spot.String()), list(bound)+", at the on-demand price")
		}
		if unknown != nil {
			t.add(category[0].Part, amount("unknown"), list(unknown))
		}
	}
	basis := "list prices of " + estimate.Region
	if o.Region != estimate.Region {
		basis += " (Paddock has none for " + o.Region + ")"
	}
	t.add("total", total(estimate.Sum), fmt.Sprintf("%d hours at %s: instances as of %s, the rest %s", estimate.Hours, basis, estimate.Date, estimate.OtherDate))
	if estimate.AtMax != nil {
		t.add("total at max", total(estimate.AtMax.Sum), "every autoscaled pool at its maximum; the rows above are for its minimum")
	}
	t.add("left out", "", strings.Join(estimate.LeftOut, "; "))
	return t
}

// clusterCosts has one row for all the clusters that cost the same.
func clusterCosts(estimate *cost.Estimate) table {
	t := table{{"BY CLUSTER", amount("USD A MONTH"), "FOR"}}
	if len(estimate.Clusters) == 0 {
		return t
	}
	type price struct{ atMin, atMax cost.Sum }
	var prices []price
	names, shared := map[price][]string{}, estimate.Total
	for i, share := range estimate.Clusters {
		p := price{share.Sum, cmp.Or(estimate.AtMax, estimate).Clusters[i].Sum}
		if names[p] == nil {
			prices = append(prices, p)
		}
		names[p], shared = append(names[p], share.Name), shared-share.Total
	}
	for _, p := range prices {
		label, what := names[p][0], "its nodes, disks and load balancers"
		if count := len(names[p]); count > 1 {
			label, what = fmt.Sprintf("%d clusters", count), "each of "+list(names[p])
		}
		if p.atMax != p.atMin {
			what += "; " + strings.TrimSpace(total(p.atMax)) + " at max"
		}
		t.add(label, total(p.atMin), what)
	}
	// Each share is rounded by itself, which leaves a few cents of a stack that has nothing but clusters.
	if shared >= 100 {
		t.add("the rest", amount(shared.String()), "the servers and the network")
	}
	return t
}

func total(sum cost.Sum) string {
	switch {
	case sum.AtMost && !sum.Complete:
		return amount("about " + sum.Total.String())
	case sum.AtMost:
		return amount("at most " + sum.Total.String())
	case !sum.Complete:
		return amount("over " + sum.Total.String())
	}
	return amount(sum.Total.String())
}

func amount(text string) string { return fmt.Sprintf("%16s", text) }

func item(line cost.Line) string {
	if line.Part == "disks" {
		return diskLabel(overview.Disk{GiB: line.Quantity, Type: line.Item})
	}
	return fmt.Sprintf("%d x %s", line.Quantity, line.Item)
}

func quotas(o *overview.Overview) table {
	t := table{{"QUOTA", "NEEDED", "AWS'S DEFAULT"}}
	for _, need := range quota.Of(o) {
		byDefault := strconv.Itoa(need.Default)
		if need.Exceeded {
			byDefault += fmt.Sprintf(", too few: check the %s quota %s", need.Service, cmp.Or(need.Code, "of this class"))
		}
		least := *cmp.Or(need.NeededAtMin, &need.Needed)
		t.add(need.Name, overview.Span(least, need.Needed-least), byDefault)
	}
	return t
}
