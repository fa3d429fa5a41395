package params

import (
	"slices"
	"strings"
)

// SnapshotSchedule is the key, among the versions in the hub's applied state, of a cron schedule that hub.rke2Config gives its
// snapshots. Its value is [None] if they are turned off.
const SnapshotSchedule = "snapshotSchedule"

// IsHealthy reports whether a server's health report, "<revision> <instance id>", names one of its running instances. A dead
// instance leaves its last report behind.
func IsHealthy(report string, runningInstanceIDs []string) bool {
	_, instanceID, _ := strings.Cut(report, " ")
	return slices.Contains(runningInstanceIDs, instanceID)
}
