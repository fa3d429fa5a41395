package review

import (
	"fmt"
	"strings"

	"github.com/paddock/paddock/internal/cli/diff"
)

// resources counts each run's steps, and names the types of what goes.
func (r *reviewer) resources() []Finding {
	var findings []Finding
	for i, run := range r.Runs {
		var steps, retained []string
		for _, op := range []diff.Op{diff.Create, diff.Update, diff.Replace, diff.Delete} {
			var types []string
			for _, change := range run.Changes {
				switch {
				case change.Op != op:
				case op == diff.Delete && !change.Destroys():
					retained = append(retained, shortType(change.Type))
				default:
					types = append(types, shortType(change.Type))
				}
			}
			// A whole cluster has some thirty types, which nobody would read.
			const mostTypes = 10
			switch counts := tally(types); {
			case len(types) == 0:
			case op == diff.Create || op == diff.Update || len(counts) > mostTypes:
				steps = append(steps, fmt.Sprintf("%ss %d", op, len(types)))
			default:
				steps = append(steps, fmt.Sprintf("%ss %s", op, enumerate(counts)))
			}
		}
		if retained != nil {
			steps = append(steps, "leaves behind "+enumerate(tally(retained)))
		}
		if steps != nil {
			findings = append(findings, finding("", fmt.Sprintf("run %d", i+1), "%s", strings.Join(steps, "; ")))
		}
	}
	return findings
}

// shortType turns aws:lb/listener:Listener into "lb Listener", and the types of other providers into their last part.
func shortType(token string) string {
	parts := strings.Split(token, ":")
	module, _, _ := strings.Cut(parts[1], "/")
	if parts[0] == "aws" {
		return module + " " + parts[2]
	}
	return parts[2]
}
