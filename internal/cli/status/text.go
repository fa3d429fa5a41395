package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mitchellh/go-wordwrap"
)

// The limits that keep a large fleet on one screen.
const (
	screenWidth = 120
	// A table with more rows shows only those that need attention.
	maxClusters, maxNodes = 8, 9
	// maxAlike is for faults with one remedy.
	maxAlike, maxCertificates = 3, 4
	maxProblemLength          = 500
)

// Text returns the report as a screen of text. The faults come last, where the eye is.
func (r Report) Text() string {
	sections := []string{r.serverTable(), r.clusterTable(), r.nodeTable(), r.dates(), r.faultList(), r.verdict()}
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n")
}

// table aligns rows whose cells end at tabs. It returns "" if there are none.
func table(heading string, rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, heading+"\n"+strings.Join(rows, "\n"))
	_ = columns.Flush() // A Builder cannot fail.
	return text.String()
}

func row(cells ...string) string {
	for i := range cells {
		cells[i] = cmp.Or(cells[i], "-")
	}
	return strings.Join(cells, "\t")
}

func (r Report) serverTable() string {
	var rows []string
	for _, server := range r.Servers {
		rows = append(rows, row(server.Name, string(server.State), server.Revision, server.InstanceID))
	}
	return table("SERVER\tSTATE\tREVISION\tINSTANCE", rows)
}

func (c Cluster) readyNodes() (ready int) {
	for _, node := range c.Nodes {
		if node.State == Ready {
			ready++
		}
	}
	return ready
}

func (c Cluster) isFine() bool {
	return c.State == Active && c.readyNodes() == len(c.Nodes) && (c.Snapshot == nil || c.Snapshot.State != Overdue)
}

func (r Report) clusterTable() string {
	var rows []string
	var rest []Cluster
	for _, cluster := range r.Clusters {
		if len(r.Clusters) > maxClusters && (cluster.isFine() || len(rows) == maxClusters) {
			rest = append(rest, cluster)
			continue
		}
		var nodes, instances, snapshot string
		if cluster.Nodes != nil {
			nodes = fmt.Sprintf("%d of %d", cluster.readyNodes(), cluster.WantedNodes)
		}
		if cluster.RunningInstances != nil {
			instances = strconv.Itoa(*cluster.RunningInstances)
		}
		if cluster.Snapshot != nil {
			snapshot = r.age(*cluster.Snapshot)
		}
		rows = append(rows, row(cluster.Name, string(cluster.State), cluster.Version, nodes, instances, snapshot))
	}
	if len(rest) > 0 {
		rows = append(rows, r.summaryRow(rest))
	}
	return table("CLUSTER\tSTATE\tVERSION\tNODES READY\tINSTANCES\tSNAPSHOT", rows)
}

// summaryRow adds clusters up, and shows the oldest of their snapshots.
func (r Report) summaryRow(clusters []Cluster) string {
	var active, ready, wanted, running int
	var oldest time.Time
	var nodes, instances, snapshot string
	for _, cluster := range clusters {
		if cluster.State == Active {
			active++
		}
		if cluster.Nodes != nil {
			ready, wanted = ready+cluster.readyNodes(), wanted+cluster.WantedNodes
			nodes = fmt.Sprintf("%d of %d", ready, wanted)
		}
		if cluster.RunningInstances != nil {
			running += *cluster.RunningInstances
			instances = strconv.Itoa(running)
		}
		if s := cluster.Snapshot; s != nil && !s.Taken.IsZero() && (oldest.IsZero() || s.Taken.Before(oldest)) {
			oldest, snapshot = s.Taken, "up to "+r.age(*s)
		}
	}
	return row(fmt.Sprintf("(%d more)", len(clusters)), fmt.Sprintf("%d active", active), "", nodes, instances, snapshot)
}

func (r Report) nodeTable() string {
	var nodes []Node
	for _, cluster := range r.Clusters {
		nodes = append(nodes, cluster.Nodes...)
	}
	if len(nodes) > maxNodes {
		nodes = slices.DeleteFunc(nodes, func(node Node) bool { return node.State == Ready })
	}
	var rows []string
	for _, node := range nodes[:min(len(nodes), maxNodes)] {
		rows = append(rows, row(node.Name, string(node.State), strings.Join(node.Roles, ","), node.InstanceID))
	}
	if len(nodes) > maxNodes {
		rows = append(rows, fmt.Sprintf("(%d more that are not ready)", len(nodes)-maxNodes))
	}
	return table("NODE\tSTATE\tROLES\tINSTANCE", rows)
}

func (r Report) age(snapshot Snapshot) string {
	switch age := duration(r.Time.Sub(snapshot.Taken)) + " ago"; {
	case snapshot.Taken.IsZero():
		return string(snapshot.State)
	case snapshot.State == Current:
		return age
	default:
		return age + " (" + string(snapshot.State) + ")"
	}
}

func (r Report) dates() string {
	var snapshots, certificates []string
	for _, snapshot := range r.Snapshots {
		snapshots = append(snapshots, snapshot.Of+" "+r.age(snapshot))
	}
	for _, certificate := range r.Certificates[:min(len(r.Certificates), maxCertificates)] {
		certificates = append(certificates, certificate.Of+" "+certificate.Expires.UTC().Format(time.DateOnly))
	}
	if more := len(r.Certificates) - maxCertificates; more > 0 {
		certificates = append(certificates, fmt.Sprintf("and %d more", more))
	}
	return wrap("Newest snapshots:  ", strings.Join(snapshots, ", ")) + wrap("Certificates end:  ", strings.Join(certificates, ", "))
}

// wrap breaks a text into lines, which it aligns behind the label. It returns "" for an empty text.
func wrap(label, text string) string {
	if text == "" {
		return ""
	}
	wrapped := wordwrap.WrapString(text, uint(screenWidth-len(label)))
	return label + strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", len(label))) + "\n"
}

// faultList groups the faults by remedy, so that many of one kind cannot push another kind off the screen.
func (r Report) faultList() (text string) {
	var remedies []string
	alike := map[string][]Fault{}
	for _, fault := range r.Faults {
		if alike[fault.Remedy] == nil {
			remedies = append(remedies, fault.Remedy)
		}
		alike[fault.Remedy] = append(alike[fault.Remedy], fault)
	}
	for _, remedy := range remedies {
		faults := alike[remedy]
		for _, fault := range faults[:min(len(faults), maxAlike)] {
			label := "FAULT      "
			if fault.Unchecked {
				label = "UNCHECKED  "
			}
			text += wrap(label, fault.Subject+": "+shorten(fault.Problem))
		}
		if more := len(faults) - maxAlike; more > 0 {
			text += fmt.Sprintf("           and %d more like these, which --json lists\n", more)
		}
		text += wrap("        -> ", remedy)
	}
	return text
}

// shorten drops the middle of a long problem. A log that Rancher quotes has the cause at its end.
func shorten(problem string) string {
	characters := []rune(problem)
	if len(characters) <= maxProblemLength {
		return problem
	}
	return string(characters[:maxProblemLength/2]) + " [...] " + string(characters[len(characters)-maxProblemLength/2:])
}

func (r Report) verdict() string {
	verdict, unchecked := "healthy", 0
	for _, fault := range r.Faults {
		if fault.Unchecked {
			unchecked++
		}
	}
	if !r.Healthy {
		verdict = fmt.Sprintf("%d fault(s), %d unchecked", len(r.Faults)-unchecked, unchecked)
	}
	return fmt.Sprintf("%s in %s at %s: %s\n", r.Environment, r.Region, r.Time.UTC().Format("2006-01-02 15:04 MST"), verdict)
}

// duration rounds down to one unit.
func duration(d time.Duration) string {
	switch {
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", max(d, 0)/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d days", d/day)
	}
}
