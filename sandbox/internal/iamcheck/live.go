package iamcheck

import (
	"errors"
	"fmt"
	"strings"

	"github.com/paddock/paddock/sandbox/awsfront"
)

// Live returns one region of the account that a Front acts in.
func Live(aws *awsfront.Front, region string) Account {
	partition := "aws"
	if strings.HasPrefix(region, "cn-") {
		partition = "aws-cn"
	} else if strings.HasPrefix(region, "us-gov-") {
		partition = "aws-us-gov"
	}
	return Account{Partition: partition, Region: region, ID: aws.Account(), Facts: liveFacts{aws, region}}
}

type liveFacts struct {
	aws    *awsfront.Front
	region string
}

type fields = map[string]any

// Tags implements Facts.
func (l liveFacts) Tags(resource string) (map[string]string, error) {
	action, query := "ec2:DescribeTags", fields{"Filters": []fields{{"Name": "resource-id", "Values": []string{resource}}}}
	if _, name, found := strings.Cut(resource, ":loadbalancer/"); found && !strings.Contains(name, "/") {
		action, query = "elb:DescribeTags", fields{"LoadBalancerNames": []string{name}}
	} else if strings.HasPrefix(resource, "arn:") {
		action, query = "elbv2:DescribeTags", fields{"ResourceArns": []string{resource}}
	}
	var found struct {
		Tags            []tag
		TagDescriptions []struct{ Tags []tag }
	}
	err := l.aws.Do(l.region, action, query, &found)
	for _, description := range found.TagDescriptions {
		found.Tags = append(found.Tags, description.Tags...)
	}
	tags := map[string]string{}
	for _, t := range found.Tags {
		tags[t.Key] = t.Value
	}
	return tags, err
}

// Profile implements Facts.
func (l liveFacts) Profile(name string) (profile, role string, err error) {
	var found struct {
		InstanceProfile struct {
			ARN   string
			Roles []struct{ ARN string }
		}
	}
	if err := l.aws.Do(l.region, "iam:GetInstanceProfile", fields{"InstanceProfileName": name}, &found); err != nil {
		return "", "", err
	}
	if len(found.InstanceProfile.Roles) == 0 {
		return "", "", fmt.Errorf("the instance profile %s has no role", name)
	}
	return found.InstanceProfile.ARN, found.InstanceProfile.Roles[0].ARN, nil
}

// InstanceProfile implements Facts.
func (l liveFacts) InstanceProfile(instanceID string) (string, error) {
	var found struct {
		Reservations []struct {
			Instances []struct{ IamInstanceProfile struct{ ARN string } }
		}
	}
	err := l.aws.Do(l.region, "ec2:DescribeInstances", fields{"InstanceIds": []string{instanceID}}, &found)
	if refusal, ok := errors.AsType[*awsfront.Error](err); ok && refusal.Code == "InvalidInstanceID.NotFound" {
		return "", ErrNoInstance
	}
	if err != nil || len(found.Reservations) == 0 {
		return "", err
	}
	return found.Reservations[0].Instances[0].IamInstanceProfile.ARN, nil
}
