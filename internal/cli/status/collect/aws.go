package collect

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/names/tagkey"
)

// awsFault explains a failed call, which needs the IAM action.
func awsFault(subject, action string, err error) status.Fault {
	if awserror.IsDenied(err) {
		return status.Fault{
			Subject: subject, Problem: "AWS denied " + action, Unchecked: true,
			Remedy: "Allow " + action + " for your AWS credentials, as docs/on-call-policy.json does.",
		}
	}
	// Without the request's ID, the same failure of many calls is one fault.
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		err = errors.New(refusal.ErrorCode() + ": " + refusal.ErrorMessage())
	}
	return status.Fault{
		Subject: subject, Problem: action + " failed: " + err.Error(), Unchecked: true,
		Remedy: "Check your AWS credentials and your network, and try again, perhaps with a longer --timeout.",
	}
}

func (c *collector) readState(ctx context.Context) []status.Fault {
	state := map[string]status.Parameter{}
	input := &ssm.GetParametersByPathInput{Path: new(params.Layout(c.Environment).State()), Recursive: new(true)}
	for pages := ssm.NewGetParametersByPathPaginator(ssm.NewFromConfig(c.AWS), input); pages.HasMorePages(); {
		// A page has only ten parameters, so each gets the whole timeout.
		ctx, cancel := context.WithTimeout(ctx, c.Timeout)
		page, err := pages.NextPage(ctx)
		cancel()
		if err != nil {
			return []status.Fault{awsFault("health reports and the list of clusters", "ssm:GetParametersByPath", err)}
		}
		for _, parameter := range page.Parameters {
			state[aws.ToString(parameter.Name)] = status.Parameter{Value: aws.ToString(parameter.Value), Modified: aws.ToTime(parameter.LastModifiedDate)}
		}
	}
	c.facts.State, c.facts.HasState = state, true
	return nil
}

func (c *collector) readInstances(ctx context.Context) []status.Fault {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	instances, err := Instances(ctx, c.AWS, c.Environment)
	if err != nil {
		return []status.Fault{awsFault("instances", "ec2:DescribeInstances", err)}
	}
	c.facts.Instances, c.facts.HasInstances = instances, true
	return nil
}

// Instances lists an environment's instances. EC2 lists a terminated one for about an hour.
func Instances(ctx context.Context, account aws.Config, environment string) (instances []status.Instance, err error) {
	input := &ec2.DescribeInstancesInput{
		Filters: []ec2types.Filter{{Name: new("tag:" + tagkey.Environment), Values: []string{environment}}}, MaxResults: new(int32(1000)),
	}
	for pages := ec2.NewDescribeInstancesPaginator(ec2.NewFromConfig(account), input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, reservation := range page.Reservations {
			for _, found := range reservation.Instances {
				instance := status.Instance{
					ID: aws.ToString(found.InstanceId), PrivateIP: aws.ToString(found.PrivateIpAddress), Launched: aws.ToTime(found.LaunchTime),
					Tags: map[string]string{},
				}
				if found.State != nil {
					instance.State = string(found.State.Name)
				}
				for _, tag := range found.Tags {
					instance.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
				}
				instances = append(instances, instance)
			}
		}
	}
	return instances, nil
}

func (c *collector) readGroups(ctx context.Context) (faults []status.Fault) {
	client := autoscaling.NewFromConfig(c.AWS)
	groups, err := c.listGroups(ctx, client)
	if err != nil {
		return []status.Fault{awsFault("Auto Scaling groups", "autoscaling:DescribeAutoScalingGroups", err)}
	}
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = group.Name
	}
	for i, activities := range each(ctx, c.Timeout, names, func(ctx context.Context, name string) ([]status.Activity, error) {
		return latestActivities(ctx, client, name)
	}) {
		if groups[i].Activities = activities.value; activities.err != nil {
			faults = append(faults, awsFault("the servers' launches", "autoscaling:DescribeScalingActivities", activities.err))
		}
	}
	c.facts.Groups, c.facts.HasGroups = groups, true
	return faults
}

func (c *collector) listGroups(ctx context.Context, client *autoscaling.Client) (groups []status.Group, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	input := &autoscaling.DescribeAutoScalingGroupsInput{Filters: []asgtypes.Filter{{Name: new("tag:" + tagkey.Environment), Values: []string{c.Environment}}}}
	for pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, found := range page.AutoScalingGroups {
			// Status is set only while a group is being deleted.
			if group := newGroup(found); group.Server != "" && found.Status == nil {
				groups = append(groups, group)
			}
		}
	}
	return groups, nil
}

func newGroup(found asgtypes.AutoScalingGroup) status.Group {
	group := status.Group{
		Name:            aws.ToString(found.AutoScalingGroupName),
		LaunchSuspended: slices.ContainsFunc(found.SuspendedProcesses, func(p asgtypes.SuspendedProcess) bool { return aws.ToString(p.ProcessName) == "Launch" }),
	}
	for _, tag := range found.Tags {
		if aws.ToString(tag.Key) == tagkey.Server {
			group.Server = aws.ToString(tag.Value)
		}
	}
	for _, instance := range found.Instances {
		if strings.HasPrefix(string(instance.LifecycleState), string(asgtypes.LifecycleStatePending)) {
			group.Starting = append(group.Starting, aws.ToString(instance.InstanceId))
		}
	}
	return group
}

// latestActivities reads only as far back as is needed to find the last two launches.
func latestActivities(ctx context.Context, client *autoscaling.Client, group string) (activities []status.Activity, err error) {
	const enough = 10
	var found []asgtypes.Activity
	input := &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &group, MaxRecords: new(int32(enough))}
	for pages := autoscaling.NewDescribeScalingActivitiesPaginator(client, input); pages.HasMorePages() && len(found) < enough; {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		found = append(found, page.Activities...)
	}
	// AWS puts those that are still in progress first.
	slices.SortStableFunc(found, func(a, b asgtypes.Activity) int { return aws.ToTime(b.StartTime).Compare(aws.ToTime(a.StartTime)) })
	for _, activity := range found {
		activities = append(activities, status.Activity{
			Description: aws.ToString(activity.Description), Cause: aws.ToString(activity.Cause),
			StatusCode: string(activity.StatusCode), StatusMessage: aws.ToString(activity.StatusMessage),
		})
	}
	return activities, nil
}

// readSnapshots looks in the bucket and not in Rancher, since only a snapshot that got there outlives its node.
func (c *collector) readSnapshots(ctx context.Context) (faults []status.Fault) {
	if c.Bucket == "" {
		return nil
	}
	client, folders := s3.NewFromConfig(c.AWS), c.facts.SnapshotFolders()
	c.facts.NewestSnapshots = map[string]time.Time{}
	for i, newest := range each(ctx, c.Timeout, folders, func(ctx context.Context, folder string) (time.Time, error) {
		return newestObject(ctx, client, c.Bucket, folder)
	}) {
		if newest.err != nil {
			faults = append(faults, awsFault("snapshots in "+c.Bucket, "s3:ListBucket", newest.err))
		} else {
			c.facts.NewestSnapshots[folders[i]] = newest.value
		}
	}
	return faults
}

// newestObject leaves out folders below this one, in which RKE2 keeps metadata, and empty objects.
func newestObject(ctx context.Context, client *s3.Client, bucket, folder string) (newest time.Time, err error) {
	input := &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: new(folder + "/"), Delimiter: new("/")}
	for pages := s3.NewListObjectsV2Paginator(client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return time.Time{}, err
		}
		for _, object := range page.Contents {
			if modified := aws.ToTime(object.LastModified); aws.ToInt64(object.Size) > 0 && modified.After(newest) {
				newest = modified
			}
		}
	}
	return newest, nil
}
