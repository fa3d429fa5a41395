package plan

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/paddock/paddock/internal/cli/cost"
	"github.com/paddock/paddock/internal/cli/diff"
	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/cli/review"
	"github.com/paddock/paddock/internal/cli/tunnel/child"
)

// writeEdit prints the review of an edit, and fails if the edit is refused.
func writeEdit(stdout io.Writer, edit *planner.Edit, as format) error {
	report, out := review.Of(edit), bufio.NewWriter(stdout)
	switch {
	case as.markdown:
		writeMarkdown(out, report)
	case !as.json:
		writeReview(out, report)
	case len(report.Refusals) == 0:
		if err := writeJSON(out, editAsJSON(edit)); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil || len(report.Refusals) == 0 {
		return err
	}
	if file, ok := stdout.(*os.File); ok && !as.json && term.IsTerminal(int(file.Fd())) {
		return child.Status(1) // The user sees the refusals already.
	}
	return errors.New(strings.Join(report.Refusals, "\n"))
}

// editAsJSON has the resources and changes of the next run, and the cost and quotas after the last.
func editAsJSON(edit *planner.Edit) document {
	next, last := edit.Runs[0], len(edit.Runs)-1
	d := documentOf(edit.Runs[last].After)
	d.Cost.Since(cost.Of(overview.Of(next.Before)))
	d.Plan, d.Changes, d.LaterRuns = next.After, next.Changes, [][]diff.Change{}
	for i := 1; i < last; i++ {
		d.LaterRuns = append(d.LaterRuns, edit.Runs[i].Changes)
	}
	return d
}

func writeReview(out *bufio.Writer, report *review.Review) {
	_, _ = out.WriteString(report.Headline + "\n")
	for _, section := range withRefusals(report) {
		title := strings.ToUpper(section.Title)
		if section.Findings[0].Subject == "" {
			t := table{{"", title}}
			for _, finding := range section.Findings {
				t.add("!", printable(finding.Text))
			}
			t.write(out)
			continue
		}
		t := table{{title, "", ""}}
		for _, finding := range section.Findings {
			clusters, text := list(finding.Clusters), printable(finding.Text)
			if count := len(finding.Clusters); count > 1 {
				clusters, text = fmt.Sprintf("%d clusters", count), text+" (in "+clusters+")"
			}
			if clusters != "" {
				t[0][1] = "CLUSTER"
			}
			const widestSubject = 48
			if subject := printable(finding.Subject); len(subject) > widestSubject {
				t.add("", clusters, subject+" "+text)
			} else {
				t.add(subject, clusters, text)
			}
		}
		if t[0][1] == "" {
			for i, row := range t {
				t[i] = slices.Delete(row, 1, 2)
			}
		}
		t.write(out)
	}
}

// withRefusals returns the review's sections, after one for its refusals if it has any.
func withRefusals(report *review.Review) []review.Section {
	if len(report.Refusals) == 0 {
		return report.Sections
	}
	refused := review.Section{Title: "Refused"}
	for _, refusal := range report.Refusals {
		refused.Findings = append(refused.Findings, review.Finding{Text: refusal})
	}
	return append([]review.Section{refused}, report.Sections...)
}

// printable spells out the characters that would move the cursor, start a line or reorder the text.
func printable(text string) string {
	var shown strings.Builder
	for _, character := range text {
		if unicode.IsPrint(character) {
			shown.WriteRune(character)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(character), "'"))
		}
	}
	return shown.String()
}
