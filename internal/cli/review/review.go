// Package review says what an edit of a stack file does, in the terms of those who must approve it.
package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/cli/planner"
)

// Review is the report on an edit. Its texts may quote the stack file, but never a secret.
type Review struct {
	// Headline is one sentence on what matters most.
	Headline string
	// Refusals say why the edit cannot be made, one mistake in each.
	Refusals []string
	// Sections are those that have findings.
	Sections []Section
}

// Section holds the findings on one topic.
type Section struct {
	Title    string
	Findings []Finding
}

// Finding is one statement about a subject, such as a pool or a CIDR. The subject may be empty.
type Finding struct {
	Subject, Text string
	// Clusters are those in which it holds. There are none if it is about the rest of the stack.
	Clusters []string
}

// reviewer collects the review of an edit that has at least one run.
type reviewer struct {
	*planner.Edit
	// states are the stack before the first run and after each.
	states []*overview.Overview
	// clauses complete "The edit ...".
	clauses []string
	// replacesNodes is set if the last clause is about that.
	replacesNodes bool
}

// Of reviews an edit.
func Of(edit *planner.Edit) *Review {
	review := &Review{Refusals: refusals(edit)}
	if len(edit.Runs) > 0 {
		r := &reviewer{Edit: edit, states: []*overview.Overview{overview.Of(edit.Runs[0].Before)}}
		for _, run := range edit.Runs {
			r.states = append(r.states, overview.Of(run.After))
		}
		data, access := r.data(), r.access() // The headline has its clauses in the order of these calls.
		review.Sections = []Section{
			{"Data lost", data}, {"Servers", r.servers()}, {"Load balancers", r.balancers()}, {"Nodes", r.nodes()}, {"Access", access},
			{"Cost", r.cost()}, {"Warnings", r.warnings()}, {"Resources", r.resources()},
		}
		review.Sections = slices.DeleteFunc(review.Sections, func(s Section) bool { return len(s.Findings) == 0 })
		for i, section := range review.Sections {
			review.Sections[i].Findings = mergeClusters(section.Findings)
		}
		review.Headline = r.headline()
	}
	if len(review.Refusals) > 0 {
		review.Headline = "The edit is refused."
	}
	return review
}

func refusals(edit *planner.Edit) []string {
	var lines []string
	for _, run := range edit.Runs {
		var blocked []string
		for _, change := range run.Changes {
			if change.Blocked() {
				blocked = append(blocked, fmt.Sprintf("%s the %s %s", change.Op, shortType(change.Type), change.Before.Name))
			}
		}
		if blocked != nil {
			lines = append(lines, "protect: Pulumi refuses to "+enumerate(blocked)+"; undo the edit, or set protect to false in an earlier run")
		}
	}
	if edit.Refusal == nil {
		return lines
	}
	for line := range strings.Lines(edit.Refusal.Error()) {
		if line = strings.TrimSpace(line); len(edit.Runs) > 0 {
			line = fmt.Sprintf("in run %d, %s", len(edit.Runs)+1, line)
		}
		lines = append(lines, line)
	}
	return lines
}

func (r *reviewer) say(format string, values ...any) {
	if clause := fmt.Sprintf(format, values...); !slices.Contains(r.clauses, clause) {
		r.clauses = append(r.clauses, clause)
	}
}

func (r *reviewer) headline() string {
	runs, clauses := len(r.Runs)-1, slices.Clone(r.clauses)
	if r.IsPartlyUnseen {
		clauses = slices.Insert(clauses, 0, "changes config that a review cannot follow")
	}
	switch {
	case len(clauses) == 0 && runs == 0:
		return "The edit changes nothing."
	case len(clauses) == 0:
		clauses = []string{"replaces no server or node", "loses no data"}
	}
	if last := &clauses[len(clauses)-1]; runs > 1 && r.replacesNodes {
		*last += " over " + spelled(runs) + " runs"
	} else if runs > 1 {
		clauses = append(clauses, "takes "+spelled(runs)+" runs")
	}
	return "The edit " + enumerate(clauses) + "."
}

func (r *reviewer) first() *overview.Overview { return r.states[0] }

func (r *reviewer) last() *overview.Overview { return r.states[len(r.states)-1] }

// finding returns a finding about one cluster, or about none if the name is empty.
func finding(cluster, subject, format string, values ...any) Finding {
	return Finding{Subject: subject, Text: fmt.Sprintf(format, values...), Clusters: strings.Fields(cluster)}
}

// mergeClusters makes one finding of those that differ only in their cluster, so that many clusters need hardly more lines than one.
func mergeClusters(findings []Finding) []Finding {
	type key struct {
		subject, text string
		inCluster     bool
	}
	var merged []Finding
	positions := map[key]int{}
	for _, f := range findings {
		k := key{f.Subject, f.Text, len(f.Clusters) > 0}
		if at, seen := positions[k]; seen {
			merged[at].Clusters = append(merged[at].Clusters, f.Clusters...)
		} else {
			positions[k], merged = len(merged), append(merged, f)
		}
	}
	return merged
}

// warnings returns those that the old file does not have, but for what the section on nodes says for all runs at once.
func (r *reviewer) warnings() []Finding {
	var findings []Finding
	seen := slices.Clone(r.Runs[0].Before.Warnings)
	for i, run := range r.Runs {
		for _, warning := range run.After.Warnings {
			if slices.Contains(seen, warning) || strings.Contains(warning, ".pools: this run replaces ") || strings.Contains(warning, ".pools: etcd nodes change one zone") {
				continue
			}
			if seen = append(seen, warning); i > 0 {
				warning = fmt.Sprintf("in run %d, %s", i+1, warning)
			}
			findings = append(findings, Finding{Text: warning})
		}
	}
	return findings
}
