package balancer

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/cloudwatch"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/names/naming"
)

// These are the minutes for which too few targets must be healthy before an alarm starts.
const (
	downMinutes = 3
	// degradedMinutes is longer than a rollout waits for one server, so a planned change notifies nobody.
	degradedMinutes = 30
)

// Alarms describes the CloudWatch alarms of one listener.
type Alarms struct {
	Port int
	// Name follows the NLB's owner in the alarms' names. It may be empty.
	Name string
	// Targets says what they are, in the plural.
	Targets string
	// Wanted is the number of targets, and Needed the fewest with which the service works.
	Wanted, Needed int
	// Running is what waits for the targets. The alarms are created after it and deleted before it, so that neither a first
	// run nor a destroy sets them off.
	Running pulumi.Resource
}

// DeclareAlarms declares the alarm "down", and "degraded" if the service has targets to spare. Without alerts it does nothing.
func (b *Balancer) DeclareAlarms(alarms Alarms) {
	if b.site.AlarmTopic.Value == "" {
		return
	}
	b.declareAlarm(alarms, "down", alarms.Needed, downMinutes)
	if alarms.Wanted > alarms.Needed {
		b.declareAlarm(alarms, "degraded", alarms.Wanted, degradedMinutes)
	}
}

// declareAlarm counts the healthy targets, since a terminated instance leaves its target group and never counts as unhealthy.
// Each of the NLB's nodes reports a count, of which AWS advises the maximum. A target group with no target reports nothing
// ("CloudWatch metrics for your Network Load Balancer").
func (b *Balancer) declareAlarm(alarms Alarms, state string, least, minutes int) {
	s := b.site
	topic := pulumi.Array{component.String(s.AlarmTopic.Value)}
	component.NewChild(s.Builder, cloudwatch.NewMetricAlarm, "alarm."+state, &cloudwatch.MetricAlarmArgs{
		Name: pulumi.String(s.PhysicalName(naming.EC2, slices.Concat(b.spec.Owner, []string{alarms.Name, state})...)),
		AlarmDescription: pulumi.String(fmt.Sprintf("Healthy %s in the environment %s: fewer than %d of %d for %d minutes. Run paddock status.",
			alarms.Targets, s.Settings.Name, least, alarms.Wanted, minutes)),
		Namespace:          pulumi.String("AWS/NetworkELB"),
		MetricName:         pulumi.String("HealthyHostCount"),
		Dimensions:         pulumi.StringMap{"LoadBalancer": b.resource.ArnSuffix, "TargetGroup": b.targetGroups[alarms.Port].ArnSuffix},
		Statistic:          pulumi.String("Maximum"),
		ComparisonOperator: pulumi.String("LessThanThreshold"),
		Threshold:          pulumi.Float64(least),
		Period:             pulumi.Int(60),
		EvaluationPeriods:  pulumi.Int(minutes),
		TreatMissingData:   pulumi.String("breaching"),
		AlarmActions:       topic,
		OkActions:          topic,
		Tags:               component.Tags(b.spec.Tags),
	}, component.DependsOn(b.Ready, s.AlarmTopic.Sources, []pulumi.Resource{alarms.Running}))
}
