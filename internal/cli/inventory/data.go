package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	kmstypes "github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	secretstypes "github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/internal/names/tagkey"
)

// ParameterType is the Pulumi type of an SSM parameter.
const ParameterType = "aws:ssm/parameter:Parameter"

func (s *search) addData(item Item, steps ...step) {
	item.Data = true
	s.add(item, steps...)
}

// volumes finds the servers' data volumes. A root volume has the same tags, and is deleted with its instance.
func (s *search) volumes(ctx context.Context) {
	isRoot := func(attachment ec2types.VolumeAttachment) bool { return aws.ToBool(attachment.DeleteOnTermination) }
	for _, page := range pages(ctx, s, ec2.NewDescribeVolumesPaginator(s.ec2, &ec2.DescribeVolumesInput{Filters: s.tagged()})) {
		for _, volume := range page.Volumes {
			if tagValue(volume.Tags, tagkey.Server) != "" && volume.State != ec2types.VolumeStateDeleting && !slices.ContainsFunc(volume.Attachments, isRoot) {
				s.addData(nameTagged("aws:ebs/volume:Volume", volume.VolumeId, volume.Tags), call(s.ec2.DeleteVolume, &ec2.DeleteVolumeInput{VolumeId: volume.VolumeId}))
			}
		}
	}
}

// secrets count as data, since they hold the hub's join token and Vault's recovery keys.
func (s *search) secrets(ctx context.Context) {
	client := secretsmanager.NewFromConfig(s.account)
	for _, page := range pages(ctx, s, secretsmanager.NewListSecretsPaginator(client, nil)) {
		for _, secret := range page.SecretList {
			if secret.DeletedDate == nil && slices.ContainsFunc(secret.Tags, func(tag secretstypes.Tag) bool { return s.isOwnTag(tag.Key, tag.Value) }) {
				// With a recovery window, the name would stay taken.
				s.addData(named("aws:secretsmanager/secret:Secret", secret.ARN, secret.Name),
					call(client.DeleteSecret, &secretsmanager.DeleteSecretInput{SecretId: secret.ARN, ForceDeleteWithoutRecovery: new(true)}))
			}
		}
	}
}

func (s *search) kmsKeys(ctx context.Context) {
	client := kms.NewFromConfig(s.account)
	for _, page := range pages(ctx, s, kms.NewListKeysPaginator(client, nil)) {
		for _, key := range page.Keys {
			// The policy of somebody else's key may refuse even this.
			tags, err := client.ListResourceTags(ctx, &kms.ListResourceTagsInput{KeyId: key.KeyId})
			if awserror.IsDenied(err) || !s.ok(err) || !slices.ContainsFunc(tags.Tags, func(tag kmstypes.Tag) bool { return s.isOwnTag(tag.TagKey, tag.TagValue) }) {
				continue
			}
			found, err := client.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: key.KeyId})
			if !s.ok(err) || found.KeyMetadata.KeyState == kmstypes.KeyStatePendingDeletion {
				continue
			}
			description := aws.ToString(found.KeyMetadata.Description)
			s.addData(Item{Type: "aws:kms/key:Key", ID: aws.ToString(key.KeyId), Name: description, Inputs: map[string]string{"description": description}},
				call(client.ScheduleKeyDeletion, &kms.ScheduleKeyDeletionInput{KeyId: key.KeyId, PendingWindowInDays: new(int32(30))}))
		}
	}
}

// buckets goes by name, since a bucket gets its tags only after it is created.
func (s *search) buckets(ctx context.Context) {
	caller, err := sts.NewFromConfig(s.account).GetCallerIdentity(ctx, nil)
	if !s.ok(err) {
		return
	}
	client := s3.NewFromConfig(s.account)
	for _, purpose := range []string{"backups", "flow-logs"} {
		name := naming.Physical(naming.Label, aws.ToString(caller.Account)+"/"+s.account.Region, s.environment, purpose)
		if _, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &name, ExpectedBucketOwner: caller.Account}); s.ok(err) {
			s.addData(Item{Type: "aws:s3/bucketV2:BucketV2", ID: name, Inputs: map[string]string{"bucket": name}},
				func(ctx context.Context) error { return emptyBucket(ctx, client, &name) }, call(client.DeleteBucket, &s3.DeleteBucketInput{Bucket: &name}))
		}
	}
}

func emptyBucket(ctx context.Context, client *s3.Client, bucket *string) error {
	for {
		page, err := client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: bucket})
		if err != nil {
			return err
		}
		var objects []s3types.ObjectIdentifier
		for _, version := range page.Versions {
			objects = append(objects, s3types.ObjectIdentifier{Key: version.Key, VersionId: version.VersionId})
		}
		for _, marker := range page.DeleteMarkers {
			objects = append(objects, s3types.ObjectIdentifier{Key: marker.Key, VersionId: marker.VersionId})
		}
		if len(objects) == 0 {
			return nil
		}
		result, err := client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: bucket, Delete: &s3types.Delete{Objects: objects}})
		if err != nil {
			return err
		}
		if len(result.Errors) > 0 {
			return fmt.Errorf("deleting %s: %s", aws.ToString(result.Errors[0].Key), aws.ToString(result.Errors[0].Message))
		}
	}
}

// clusterParameter matches the parameters of one cluster, and captures its name.
var clusterParameter = regexp.MustCompile(`^/(?:state/applied/(?:clusters|clusters-started|nodes|policies|projects)|vault/(?:clusters|cas))/([^/]+)`)

func (s *search) parameters(ctx context.Context) {
	layout := params.Layout(s.environment)
	keepsData := slices.ContainsFunc(s.items, func(item Item) bool { return item.Data })
	for _, page := range pages(ctx, s, ssm.NewGetParametersByPathPaginator(s.ssm, &ssm.GetParametersByPathInput{Path: new(layout.Root()), Recursive: new(true)})) {
		for _, parameter := range page.Parameters {
			item := named(ParameterType, parameter.Name, parameter.Name)
			if match := clusterParameter.FindStringSubmatch(strings.TrimPrefix(item.ID, layout.Root())); match != nil {
				item.ClusterID = s.environment + "-" + match[1]
			}
			var claim struct{ Owner string }
			if strings.HasPrefix(item.ID, layout.State()) && json.Unmarshal([]byte(aws.ToString(parameter.Value)), &claim) == nil {
				item.Owner = pinvalue.StackOf(claim.Owner)
			}
			// The claim on the environment's name stays with what is kept, which a new environment would collide with.
			if item.Owner != "" && item.ClusterID == "" {
				item.Data, item.Doubt = keepsData, s.networkInUse
			}
			s.add(item, call(s.ssm.DeleteParameter, &ssm.DeleteParameterInput{Name: parameter.Name}))
		}
	}
}
