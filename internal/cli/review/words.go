package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// enumerate returns "a, b and c".
func enumerate(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// counted returns "1 node" or "3 nodes".
func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func spelled(number int) string {
	if words := strings.Fields("no one two three four five six seven eight nine"); number < len(words) {
		return words[number]
	}
	return strconv.Itoa(number)
}

// tally returns "2 a" and "1 b" for a, b, a.
func tally(items []string) []string {
	counts := map[string]int{}
	for _, item := range items {
		counts[item]++
	}
	var parts []string
	for _, item := range slices.Compact(slices.Sorted(slices.Values(items))) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[item], item))
	}
	return parts
}
