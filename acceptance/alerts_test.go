package acceptance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/mocks"
)

const (
	alarmType = "aws:cloudwatch/metricAlarm:MetricAlarm"
	onCall    = "arn:aws:sns:us-east-1:123456789012:on-call"
)

func alertsTo(topic string) string { return fmt.Sprintf("alerts: {topicArn: %q}", topic) }

// alarms describes each alarm by the target group that its dimensions name, which must be behind the NLB that they name.
func (p *planned) alarms(t *testing.T) []string {
	measured := func(token, dimension string, alarm *mocks.Resource) *mocks.Resource {
		return only(t, where(p.OfType(token), func(r *mocks.Resource) bool {
			return strings.HasSuffix(strings.Replace(r.ID, ":loadbalancer/", ":", 1), ":"+text(alarm, "dimensions", dimension))
		}))
	}
	return collect(p.OfType(alarmType), func(alarm *mocks.Resource) string {
		nlb, group := measured("aws:lb/loadBalancer:LoadBalancer", "LoadBalancer", alarm), measured("aws:lb/targetGroup:TargetGroup", "TargetGroup", alarm)
		assert.Equal(t, nlb.ID, text(p.Find("aws:lb/listener:Listener", group.Name), "loadBalancerArn"))
		return fmt.Sprintf("%s < %s for %s", group.Name, alarm.Inputs.Get("threshold"), alarm.Inputs.Get("evaluationPeriods"))
	})
}

func TestAlertsWatchTheServersAndEachClustersAPI(t *testing.T) {
	without := withOptions(t, "{vault: {}, dns: {publicZoneId: "+publicZoneID+"}, clusters: {"+
		"small: {version: "+rke2+", pools: {control: {roles: [etcd, controlPlane], count: 1}, workers: {}}}, bare: {version: "+rke2+", balancer: false}}}")
	before := without.plan(t)
	before.none(t, alarmType)

	p := without.plus(t, alertsTo(onCall)).plan(t, mocks.WithPrevious(before.Plan))
	assertSound(t, p)
	assert.ElementsMatch(t, []string{
		"env.hub.internal-443 < 2 for 3", "env.hub.internal-443 < 3 for 30",
		"env.vault.internal-8200 < 2 for 3", "env.vault.internal-8200 < 3 for 30",
		"env.clusters.main.internal-6443 < 1 for 3", "env.clusters.main.internal-6443 < 3 for 30",
		"env.clusters.small.internal-6443 < 1 for 3",
	}, p.alarms(t))
	assert.Len(t, p.warningsOf("clusters.bare.balancer: is false, so alerts has no alarm"), 1)
	assert.Len(t, set(texts(p.OfType(alarmType), "name")), 7)
	for _, alarm := range p.OfType(alarmType) {
		assert.Equal(t, []string{onCall}, alarm.Inputs.Get("alarmActions").Texts())
		assert.Equal(t, []string{onCall}, alarm.Inputs.Get("okActions").Texts())
	}

	t.Run("and change nothing else", func(t *testing.T) {
		steady := without.plan(t, mocks.WithPrevious(before.Plan))
		sameResources(t, steady.Resources, where(p.Resources, func(r *mocks.Resource) bool { return r.Type != alarmType }))
		sameText(t, steady.Outputs.String(), p.Outputs.String())
	})
	t.Run("once those run", func(t *testing.T) {
		for _, server := range some(t, p.OfType(scalingType)) {
			assert.True(t, p.DependsOn(p.Find(alarmType, "env."+strings.Split(server.Name, ".")[1]+".alarm.down"), server), server.Name)
		}
		assert.True(t, p.DependsOn(p.Find(alarmType, "env.clusters.main.alarm.down"), p.cluster(t, "main")))
	})
}

func TestAFromStackHasOnlyItsOwnAlerts(t *testing.T) {
	const own = "arn:aws:sns:us-east-1:210987654321:team"
	joining := stack{name: "extra", text: "config: {'aws:region': us-east-1, 'paddock:environment': {from: acme/paddock/hub}}"}.plus(t, onCluster("version: "+rke2))
	joining.Ref = write(t, "ref.json", withOptions(t, alertsTo(onCall)).plan(t).Outputs.String())
	joining.plan(t).none(t, alarmType)

	p := joining.plus(t, alertsTo(own)).plan(t)
	require.Len(t, p.alarms(t), 2)
	assert.Equal(t, []string{own}, p.OfType(alarmType)[0].Inputs.Get("alarmActions").Texts())
	assert.Regexp(t, `^alerts.topicArn: "team" is not[^\n]*\n?$`, joining.plus(t, alertsTo("team")).refusal(t))
	assert.Contains(t, joining.plus(t, alertsTo(strings.Replace(own, "east", "west", 1))).refusal(t), "cannot be used from us-east-1")
}

func TestAlertsRefuseWhatCloudWatchCannotNotify(t *testing.T) {
	for options, want := range map[string]string{
		"alerts: {}": "is required",
		alertsTo("arn:aws:sqs:us-east-1:123456789012:on-call"):     "is not the ARN of an SNS topic",
		alertsTo("arn:aws:sns::123456789012:on-call"):              "is not the ARN of an SNS topic",
		alertsTo(onCall + ":8a21d249-4329-4871-acc6-7be709c6ea7f"): "is not the ARN of an SNS topic",
		alertsTo(onCall + ".fifo"):                                 "is a FIFO topic",
		alertsTo("arn:aws:sns:eu-west-1:123456789012:on-call"):     "cannot be used from us-east-1",
		alertsTo("arn:aws-cn:sns:us-east-1:123456789012:on-call"):  "cannot be used from us-east-1",
	} {
		assert.Regexp(t, `^alerts.topicArn: [^\n]*`+want+`[^\n]*\n?$`, withOptions(t, options).refusal(t), options)
	}
}
