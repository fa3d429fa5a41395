package status

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/component/rancherapi"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/internal/names/tagkey"
)

func TestTheDocsShowTheRealScreen(t *testing.T) {
	w := newWorld(t)
	w.instance("hub-b").State = "terminated"
	w.Groups[1].Activities = []Activity{launch("", "Failed", "We currently do not have sufficient t3.xlarge capacity.")}
	page, err := os.ReadFile(testkit.Root("docs", "on-call.md"))
	require.NoError(t, err)
	screen := Judge(&w.Facts).Text()
	assert.Contains(t, string(page), "```text\n"+screen+"```", "docs/on-call.md should have:\n%s", screen)
}

func TestALargeFleetFitsAScreen(t *testing.T) {
	w := newWorld(t)
	for i := range 100 {
		w.addCluster(fmt.Sprintf("team%02d", i), 10)
	}
	assert.Regexp(t, `\(101 more\) +101 active +- +1002 of 1002 +1002 +up to 44 min ago\n`, Judge(&w.Facts).Text())

	for i := range 500 {
		w.Rancher.Machines[i].Status.Conditions[0].Status = "False"
	}
	w.NewestSnapshots["clusters/dev-team99"] = ago(day)
	report := Judge(&w.Facts)
	assert.Len(t, report.Faults, 501)
	text := report.Text()
	assert.Less(t, strings.Count(text, "\n"), 45, text)
	for _, part := range []string{"node dev-apps-0: is not ready", "and 497 more like these", "snapshots of cluster team99", ": 501 fault(s), 0 unchecked\n"} {
		assert.Contains(t, text, part)
	}
	for line := range strings.Lines(text) {
		assert.LessOrEqual(t, len(line), screenWidth+1, line)
	}
}

func TestTextOfOtherSystemsStaysText(t *testing.T) {
	const odd = "\x1b[2J\u009b2J\r\t"
	secret := strings.Repeat("bcd456", 9)
	w := newWorld(t)
	w.Region, w.Rancher.URL, w.StackClusters = odd, odd, []string{"c" + odd}
	w.Faults = []Fault{{Subject: odd, Problem: odd, Remedy: odd}}
	w.Certificates = []Validity{{Kind: RKE2Certificate, Node: odd}}
	w.Groups = append(w.Groups, Group{Name: "g" + odd, Server: "hub-" + odd, Starting: []string{odd}, Activities: []Activity{launch("", "Failed", odd)}})
	w.Instances = append(w.Instances, Instance{ID: odd, State: odd, Tags: map[string]string{"Name": "n" + odd}}, Instance{Tags: map[string]string{tagkey.Server: odd}})
	w.editCluster(func(c *rancherapi.Cluster) {
		c.Spec.KubernetesVersion, c.Status.Conditions[0] = odd, unmet("Updated", odd)
	})
	w.setNode("Failed", time.Hour, unmet("Reconciled", odd)).Metadata.Name = "n" + odd
	w.Rancher.Machines[0].Status.FailureMessage = odd + strings.Repeat("long ", 500) + "token-abcde:" + secret + " the cause"

	report := Judge(&w.Facts)
	encoded, err := json.Marshal(report)
	require.NoError(t, err)
	for _, output := range []string{report.Text(), string(encoded)} {
		assert.NotRegexp(t, `[\x00-\x09\x0b-\x1f\x{80}-\x{9f}]|\\(u00[01]|[rt])|`+secret, output)
		assert.Regexp(t, `token-abcde:\[secret\]\s+the\s+cause`, output)
	}
	assert.Less(t, strings.Count(report.Text(), "long"), 100)
}
