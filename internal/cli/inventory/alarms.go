package inventory

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/internal/names/tagkey"
)

// alarms come first, so that deleting what they watch notifies nobody.
func (s *search) alarms(ctx context.Context) {
	client := cloudwatch.NewFromConfig(s.account)
	for listing := cloudwatch.NewDescribeAlarmsPaginator(client, nil); listing.HasMorePages(); {
		page, err := listing.NextPage(ctx)
		// Only alerts needs CloudWatch, and the provider cannot create an alarm without this permission.
		if awserror.IsDenied(err) || !s.ok(err) {
			return
		}
		for _, alarm := range page.MetricAlarms {
			if aws.ToString(alarm.Namespace) == "AWS/NetworkELB" { // This spares a call for each of the account's other alarms.
				s.addAlarmIfOwn(ctx, client, alarm.AlarmName, alarm.AlarmArn)
			}
		}
	}
}

func (s *search) addAlarmIfOwn(ctx context.Context, client *cloudwatch.Client, name, arn *string) {
	found, err := client.ListTagsForResource(ctx, &cloudwatch.ListTagsForResourceInput{ResourceARN: arn})
	if !s.ok(err) {
		return
	}
	item, own := named("aws:cloudwatch/metricAlarm:MetricAlarm", name, name), false
	for _, tag := range found.Tags {
		own = own || s.isOwnTag(tag.Key, tag.Value)
		if aws.ToString(tag.Key) == tagkey.Cluster {
			item.ClusterID = aws.ToString(tag.Value)
		}
	}
	if own {
		s.add(item, call(client.DeleteAlarms, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{item.ID}}))
	}
}
