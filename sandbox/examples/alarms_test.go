package examples

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/inventory"
	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/awsfront"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

func findAlarms(t *testing.T, box *sandboxtest.Sandbox, environment string) []inventory.Item {
	items, err := inventory.New(box.AWSConfig("eu-west-1"), environment).Find(t.Context())
	require.NoError(t, err)
	return slices.DeleteFunc(items, func(item inventory.Item) bool { return inventory.Kind(item.Type) != "cloudwatch:MetricAlarm" })
}

// checkAlarms holds the dimensions of the example production against the ARNs that AWS gave, since CloudWatch accepts any.
func checkAlarms(t *testing.T, box *sandboxtest.Sandbox) {
	made := box.Snapshot(t)
	var watched []string
	for _, resource := range made.Of("cloudwatch:alarm") {
		var alarm struct {
			Dimensions              []struct{ Name, Value string }
			Threshold               float64
			ActionsEnabled          bool
			AlarmActions, OKActions []string
		}
		require.NoError(t, json.Unmarshal(resource.Detail, &alarm))
		assert.True(t, alarm.ActionsEnabled)
		assert.Equal(t, slices.Repeat([]string{"arn:aws:sns:eu-west-1:123456789012:on-call"}, 2), slices.Concat(alarm.AlarmActions, alarm.OKActions))
		dimensions := map[string]string{}
		for _, dimension := range alarm.Dimensions {
			dimensions[dimension.Name] = dimension.Value
		}
		for _, target := range made.Of("elbv2:target-group") {
			var group struct {
				Port             int
				LoadBalancerArns []string
			}
			require.NoError(t, json.Unmarshal(target.Detail, &group))
			if strings.HasSuffix(target.ID, ":"+dimensions["TargetGroup"]) && strings.HasSuffix(group.LoadBalancerArns[0], ":loadbalancer/"+dimensions["LoadBalancer"]) {
				watched = append(watched, fmt.Sprintf("%d < %.0f", group.Port, alarm.Threshold))
			}
		}
	}
	assert.ElementsMatch(t, []string{"443 < 2", "443 < 3", "6443 < 1", "6443 < 3"}, watched)

	var clusters []string
	for _, item := range findAlarms(t, box, "live") {
		clusters = append(clusters, item.ClusterID)
	}
	assert.ElementsMatch(t, []string{"", "", "live-shop", "live-shop"}, clusters)
}

func TestPurgeRemovesOnlyItsOwnAlarms(t *testing.T) {
	t.Parallel()
	box := sandboxtest.Start(t, sandbox.Options{})
	leave := func(environment string) {
		require.NoError(t, box.AWS.Do("eu-west-1", "cloudwatch:PutMetricAlarm", json.RawMessage(fmt.Sprintf(`{
			"AlarmName": "%s-hub-down", "Namespace": "AWS/NetworkELB", "MetricName": "HealthyHostCount", "Statistic": "Maximum", "Period": 60,
			"EvaluationPeriods": 3, "ComparisonOperator": "LessThanThreshold", "Threshold": 2,
			"Tags": [{"Key": "paddock:environment", "Value": %[1]q}]}`, environment)), nil))
	}
	leave("live-2")
	neighbours := box.Snapshot(t)
	leave("live")

	items := findAlarms(t, box, "live")
	assert.Len(t, items, 1)
	require.NoError(t, inventory.Remove(t.Context(), items, func(inventory.Item) {}))
	assert.Empty(t, box.Snapshot(t).Changes(neighbours))

	// A role from before alerts existed has no rights in CloudWatch.
	require.NoError(t, box.AWS.Inject(awsfront.Fault{Action: "cloudwatch:DescribeAlarms", Code: "AccessDenied"}))
	assert.Empty(t, findAlarms(t, box, "live-2"))
}
