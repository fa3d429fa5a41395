package site

import "github.com/paddock/paddock/internal/component"

// resolveAlarmTopic sets AlarmTopic. The topic may be another account's, but CloudWatch notifies none in another region.
func (s *Site) resolveAlarmTopic(builder *component.Builder) {
	alerts, field := s.Settings.Alerts, builder.Field.Root().Key("alerts")
	if alerts == nil {
		return
	}
	topic := component.Resolved{Field: field.Key("topicArn"), Value: alerts.TopicARN}
	if alerts.TopicARNInput != nil {
		topic = builder.ResolveID(field.Key("topicArnInput"), alerts.TopicARNInput)
	}
	if topic.Known() && topic.Field.IsValid() && topic.Field.SNSTopicARN(topic.Value) && s.canReachAWS {
		s.Identity.CheckARN(topic.Field, topic.Value)
	}
	s.AlarmTopic = topic
}
