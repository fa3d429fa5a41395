package settings

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/config/check"
)

// Alerts says where the CloudWatch alarms of the hub, Vault and the clusters' APIs go.
type Alerts struct {
	// TopicARN is a standard SNS topic in the stack's region. It is notified when an alarm starts and when it ends.
	TopicARN string `json:"topicArn,omitempty"`
	// TopicARNInput replaces TopicARN for a topic that the same program creates.
	TopicARNInput pulumi.StringInput `json:"-"`
}

// Validate checks all that needs no lookup. Nil passes. Its error is a validation.Errors.
func (a *Alerts) Validate() error {
	if a == nil {
		return nil
	}
	return check.Run(func(root check.Field) {
		root.PlainOrInput("topicArn", a.TopicARN, a.TopicARNInput)
		switch field := root.Key("topicArn"); {
		case a.TopicARN != "":
			field.SNSTopicARN(a.TopicARN)
		case a.TopicARNInput == nil:
			field.Refusef("is required; give the ARN of an SNS topic, or remove alerts")
		}
	})
}
