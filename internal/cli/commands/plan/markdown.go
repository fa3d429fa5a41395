package plan

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"

	"github.com/paddock/paddock/internal/cli/review"
)

// With these limits, all nine sections fit into the 65,536 characters of a comment on GitHub.
const (
	sectionBytes = 7000
	findingRunes = 700
	namedAtMost  = 10
)

func writeMarkdown(out *bufio.Writer, report *review.Review) {
	_, _ = fmt.Fprintf(out, "**%s**\n", report.Headline)
	for _, section := range withRefusals(report) {
		_, _ = fmt.Fprintf(out, "\n#### %s\n\n", section.Title)
		written := 0
		for i, finding := range section.Findings {
			line := markdownItem(finding)
			if written += len(line); written > sectionBytes {
				_, _ = fmt.Fprintf(out, "- **And %d more.** Run `paddock plan` without `--markdown` to see all.\n", len(section.Findings)-i)
				break
			}
			_, _ = out.WriteString(line)
		}
	}
}

func markdownItem(finding review.Finding) string {
	text := []rune(printable(strings.TrimSpace(finding.Subject + " " + finding.Text)))
	line := asText(string(text[:min(len(text), findingRunes)]))
	if len(text) > findingRunes {
		line += " **(cut short)**"
	}
	if len(finding.Clusters) > 0 {
		var names []string
		for _, name := range finding.Clusters[:min(len(finding.Clusters), namedAtMost)] {
			names = append(names, codeSpan(name))
		}
		where := list(names)
		if more := len(finding.Clusters) - len(names); more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		line = "In " + where + ": " + line
	}
	return "- " + line + "\n"
}

var (
	// plainWord matches a word or an amount, with the punctuation of a sentence. A hyphen is left out, since GitHub links GH-1.
	plainWord = regexp.MustCompile(`^\(?([A-Za-z0-9]+('s)?|[+-]?\d+\.\d\d|on-demand|sign-on)\)?[.,;:]?$`)
	// listMarker matches the plain words that start a list if they start a line.
	listMarker = regexp.MustCompile(`^\d+[.)]$`)
	backticks  = regexp.MustCompile("`+")
)

// asText puts all but plain words into code spans. Backslashes would not do: GitHub would still link @names, #numbers and hosts.
func asText(text string) string {
	var words []string
	for i, word := range strings.Fields(text) {
		if plainWord.MatchString(word) && (i > 0 || !listMarker.MatchString(word)) {
			words = append(words, word)
			continue
		}
		bare := strings.TrimRight(word, ",;:")
		if bare == "" {
			bare = word
		}
		words = append(words, codeSpan(bare)+word[len(bare):])
	}
	return strings.Join(words, " ")
}

// codeSpan uses a longer run of backticks than the text has.
func codeSpan(text string) string {
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
