package accountfile

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	kmstypes "github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/mocks"
)

// identity needs no permission, so any error means that the credentials or the network do not work.
func (r *reader) identity(ctx context.Context) {
	found, err := sts.NewFromConfig(r.config).GetCallerIdentity(ctx, nil)
	if err != nil {
		r.failure = fmt.Errorf("AWS cannot be asked (%w); check aws:region and the credentials", err)
		return
	}
	r.file.Account, r.caller = found.Account, aws.ToString(found.Arn)
}

func (r *reader) role(ctx context.Context, args mocks.Value) {
	name := args.Get("name").Text()
	r.require("iam:GetRole", name, func() error {
		found, err := iam.NewFromConfig(r.config).GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
		if err != nil {
			return unless("NoSuchEntity", err)
		}
		kept := role{Role: *found.Role}
		kept.RoleName, kept.RoleLastUsed = &name, nil // IAM finds a name in any case, and a plan only as it is written.
		trust, err := url.PathUnescape(aws.ToString(found.Role.AssumeRolePolicyDocument))
		if trust != "" {
			kept.AssumeRolePolicyDocument = json.RawMessage(trust)
		}
		r.file.Roles.put(&name, kept)
		return err
	})
}

const ebsKeyTopic = "the account's default key for EBS"

func (r *reader) defaultEBSKey(ctx context.Context, _ mocks.Value) {
	r.attempt("ec2:GetEbsDefaultKmsKeyId", "", ebsKeyTopic, func() error {
		found, err := r.ec2.GetEbsDefaultKmsKeyId(ctx, nil)
		if err == nil {
			r.file.KMSKeyID = found.KmsKeyId
		}
		return err
	})
}

func (r *reader) kmsKey(ctx context.Context, args mocks.Value) {
	id := args.Get("keyId").Text()
	r.attempt("kms:DescribeKey", id, ebsKeyTopic, func() error {
		found, err := kms.NewFromConfig(r.config).DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &id})
		switch {
		case err == nil:
			r.file.KeyMetadata = &kmstypes.KeyMetadata{Arn: found.KeyMetadata.Arn, KeyManager: found.KeyMetadata.KeyManager, Enabled: found.KeyMetadata.Enabled}
		case awserror.IsDenied(err) && strings.Contains(id, ":key/"): // A key's policy may let only EC2 describe it, and its ARN is enough.
			return nil
		}
		return unless("NotFoundException", err)
	})
}
