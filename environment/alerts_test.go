package environment_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/mocks"
	"github.com/paddock/paddock/settings"
)

func TestComponentsUsedOneByOneAlertATopicOfTheSameProgram(t *testing.T) {
	const topicType, alarmType = "aws:sns/topic:Topic", "aws:cloudwatch/metricAlarm:MetricAlarm"
	run := func(arn string, options ...mocks.Option) (*mocks.Plan, error) {
		return mocks.Run(func(ctx *pulumi.Context) error {
			var topic pulumi.CustomResourceState
			if err := ctx.RegisterResource(topicType, "on-call", nil, &topic); err != nil {
				return err
			}
			program := newOneByOne()
			program.hub.Settings.Alerts = &settings.Alerts{TopicARNInput: topic.ID().ApplyT(func(pulumi.ID) string { return arn }).(pulumi.StringOutput)}
			return program.run(ctx)
		}, append(options, mocks.WithResource(topicType, nil))...)
	}
	const arn = "arn:aws:sns:us-east-1:123456789012:on-call"

	plan, err := run(arn)
	require.NoError(t, err)
	var names []string
	for _, alarm := range plan.OfType(alarmType) {
		names = append(names, alarm.Name)
		assert.Equal(t, []string{arn}, alarm.Inputs.Get("alarmActions").Texts())
		assert.True(t, plan.DependsOn(alarm, plan.Find(topicType, "on-call")))
	}
	assert.ElementsMatch(t, []string{"rancher.alarm.down", "rancher.alarm.degraded", "apps.alarm.down", "apps.alarm.degraded"}, names)

	preview, err := run(arn, mocks.WithPreview())
	require.NoError(t, err)
	assert.Len(t, preview.OfType(alarmType), len(names))

	_, err = run("arn:aws:sns:eu-west-1:123456789012:on-call")
	assert.ErrorContains(t, err, "alerts.topicArnInput: arn:aws:sns:eu-west-1:123456789012:on-call cannot be used from us-east-1")
}
