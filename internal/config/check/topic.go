package check

import (
	"regexp"
	"strings"
)

var topicARNPattern = regexp.MustCompile(`^arn:aws[a-z-]*:sns:[a-z0-9-]+:\d{12}:[\w-]{1,256}(\.fifo)?$`)

// SNSTopicARN checks the form of a standard SNS topic's ARN, and reports whether it is valid.
func (f Field) SNSTopicARN(arn string) bool {
	switch {
	case !topicARNPattern.MatchString(arn):
		f.Refusef("%s is not the ARN of an SNS topic; write it like arn:aws:sns:us-east-1:123456789012:on-call", Quote(arn))
	case strings.HasSuffix(arn, ".fifo"): // A FIFO topic needs a message group ID, and an alarm's action has none.
		f.Refusef("%s is a FIFO topic, which CloudWatch cannot notify; give a standard topic", arn)
	default:
		return true
	}
	return false
}
