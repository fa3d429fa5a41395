package inventory

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/internal/render/oidc"
)

// issuers finds the clusters' OIDC issuers. The IAM providers come first: once a bucket is deleted, anyone can take its name, and
// publish keys that IAM would trust.
func (s *search) issuers(ctx context.Context) {
	providers, err := s.iam.ListOpenIDConnectProviders(ctx, nil)
	if !s.ok(err) {
		return
	}
	for _, provider := range providers.OpenIDConnectProviderList {
		s.oidcProvider(ctx, provider.Arn)
	}
	s.issuerBuckets(ctx)
}

// oidcProvider goes by the Name tag, since the URL may be the user's.
func (s *search) oidcProvider(ctx context.Context, arn *string) {
	found, err := s.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: arn})
	if !s.ok(err) {
		return
	}
	name := slices.IndexFunc(found.Tags, func(tag types.Tag) bool { return aws.ToString(tag.Key) == "Name" })
	if name < 0 {
		return
	}
	item, own := s.iamItem("aws:iam/openIdConnectProvider:OpenIdConnectProvider", arn, found.Tags[name].Value,
		func() ([]types.Tag, error) { return found.Tags, nil })
	if own {
		item.Inputs = map[string]string{"url": "https://" + aws.ToString(found.Url)}
		s.add(item, call(s.iam.DeleteOpenIDConnectProvider, &iam.DeleteOpenIDConnectProviderInput{OpenIDConnectProviderArn: arn}))
	}
}

// issuerBucket matches a bucket's name after the environment's, and captures the cluster's.
var issuerBucket = regexp.MustCompile(`^(.+)-issuer-[0-9a-f]+$`)

// issuerBuckets builds each bucket's name again from its cluster's. That is read from the name, since a bucket gets its tags only
// after it is created, or else from its tag, since a long name is cut.
func (s *search) issuerBuckets(ctx context.Context) {
	caller, err := sts.NewFromConfig(s.account).GetCallerIdentity(ctx, nil)
	if !s.ok(err) {
		return
	}
	client := s3.NewFromConfig(s.account)
	for _, page := range pages(ctx, s, s3.NewListBucketsPaginator(client, &s3.ListBucketsInput{BucketRegion: &s.account.Region})) {
		for _, bucket := range page.Buckets {
			name, cluster := aws.ToString(bucket.Name), ""
			_, rest, found := strings.Cut(name, s.environment+"-")
			if match := issuerBucket.FindStringSubmatch(rest); match != nil {
				cluster = match[1]
			}
			isOwn := func() bool {
				return name == oidc.Bucket(aws.ToString(caller.Account)+"/"+s.account.Region, s.environment, cluster)
			}
			if found && !isOwn() {
				cluster = s.clusterOfBucket(ctx, client, bucket.Name)
			}
			if isOwn() {
				s.add(Item{Type: "aws:s3/bucketV2:BucketV2", ID: name, Inputs: map[string]string{"bucket": name}, ClusterID: s.environment + "-" + cluster},
					func(ctx context.Context) error { return emptyBucket(ctx, client, &name) }, call(client.DeleteBucket, &s3.DeleteBucketInput{Bucket: &name}))
			}
		}
	}
}

// clusterOfBucket returns the name of the cluster in a bucket's tags, or "".
func (s *search) clusterOfBucket(ctx context.Context, client *s3.Client, bucket *string) string {
	// The policy of somebody else's bucket may refuse even this.
	tags, err := client.GetBucketTagging(ctx, &s3.GetBucketTaggingInput{Bucket: bucket})
	if awserror.IsDenied(err) || !s.ok(err) {
		return ""
	}
	for _, tag := range tags.TagSet {
		if aws.ToString(tag.Key) == tagkey.Cluster {
			return strings.TrimPrefix(aws.ToString(tag.Value), s.environment+"-")
		}
	}
	return ""
}
