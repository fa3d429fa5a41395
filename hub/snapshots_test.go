package hub_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASnapshotScheduleOfTheUsersIsSavedForTheStatusCommand(t *testing.T) {
	saved := func(config map[string]any) string {
		return edits{"hub.rke2Config": config}.up(t).Find("aws:ssm/parameter:Parameter", "env.hub.applied.hub").Inputs.Get("insecureValue").Text()
	}
	assert.NotContains(t, saved(map[string]any{}), "snapshotSchedule")
	assert.Contains(t, saved(map[string]any{"etcd-snapshot-schedule-cron": "@daily"}), `"snapshotSchedule":"@daily"`)
	assert.Contains(t, saved(map[string]any{"etcd-disable-snapshots": true}), `"snapshotSchedule":"none"`)
}
