package acceptance_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/baseline"
	"github.com/paddock/paddock/internal/dev/testkit"
)

// filesMatching returns the texts of the checkout's files, by their paths.
func filesMatching(t *testing.T, patterns ...string) map[string]string {
	texts, checkout := map[string]string{}, os.DirFS(testkit.Root())
	for _, pattern := range patterns {
		paths, err := fs.Glob(checkout, pattern)
		require.NoError(t, err)
		for _, path := range some(t, paths) {
			text, err := fs.ReadFile(checkout, path)
			require.NoError(t, err)
			texts[path] = string(text)
		}
	}
	return texts
}

func docPages(t *testing.T) map[string]string {
	return filesMatching(t, "*.md", "docs/*.md", "examples/*.md", "examples/*/*.md")
}

type docBlock struct{ page, text string }

func docBlocks(t *testing.T, language string) (blocks []docBlock) {
	fenced := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for page, text := range docPages(t) {
		for _, match := range fenced.FindAllStringSubmatch(text, -1) {
			blocks = append(blocks, docBlock{page, match[1]})
		}
	}
	return some(t, blocks)
}

func TestEachGoBlockOfTheDocsIsCodeThatRuns(t *testing.T) {
	unindented := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var code string
	for _, text := range filesMatching(t, "examples/*/*.go", "acceptance/docs_code_test.go") {
		code += unindented(text)
	}
	for _, block := range docBlocks(t, "go") {
		// This module cannot compile the sandbox's code.
		if block.page != "docs/sandbox.md" && !strings.Contains(code, unindented(block.text)) {
			t.Errorf("%s: this block is neither in an example nor in docs_code_test.go:\n%s", block.page, block.text)
		}
	}
}

func TestEachYAMLBlockOfTheDocsIsPlanned(t *testing.T) {
	for _, block := range docBlocks(t, "yaml") {
		if block.page == "docs/options.md" {
			continue // TestTheExamplesOfOptionsArePlanned has the accounts that these need.
		}
		if fromYAML(t, block.text)["jobs"] != nil {
			continue // It is a workflow, which make lint gives to actionlint.
		}
		t.Run(block.page, func(t *testing.T) {
			s := stack{name: "dev", text: block.text}
			if fromYAML(t, block.text)["config"] == nil {
				s = readCase(t, "stacks/smallest").plus(t, block.text)
			} else if strings.Contains(block.text, " from: ") && strings.Contains(block.text, " network: ") {
				s.Ref = examples(t)["company.prod"].Ref
			} else if strings.Contains(block.text, " from: ") {
				s.Ref = baseline.Path("ref-v1.json")
			}
			assertSound(t, s.plan(t))
		})
	}
}

func TestTheLinksOfTheDocsLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	pages := docPages(t)
	for page, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(page), match[1]))
			}
			_, err := os.Stat(testkit.Root(target))
			require.NoError(t, err, page)
			if anchor != "" {
				assert.Contains(t, collect(heading.FindAllStringSubmatch(pages[target], -1), func(title []string) string {
					return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
				}), anchor, "%s links to %s", page, target)
			}
		}
	}
}
