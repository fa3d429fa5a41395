package rancher

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/paddock/paddock/sandbox/awsfront"
	"github.com/paddock/paddock/sandbox/internal/iamcheck"
)

// principal is the IAM user or role that the driver runs as.
type principal struct {
	account, name string
	policy        iamcheck.Policy
}

// authorize allows or denies one of the driver's calls, as IAM would.
func (p principal) authorize(aws *awsfront.Front, call awsfront.Call) error {
	err := iamcheck.Live(aws, call.Region).Check(p.policy, call.Action, call.Input)
	if errors.Is(err, iamcheck.ErrDenied) {
		message := fmt.Sprintf("%s, calling %s: %v", p.name, strings.TrimPrefix(call.Action, "ec2:"), err)
		return &awsfront.Error{Code: "UnauthorizedOperation", Message: message}
	}
	return err
}

// identify finds the user of the credential's key or, without a credential, the role of the hub's instance profile,
// which is the order of the driver's chain (rancher/machine v0.15.0-rancher137, drivers/amazonec2/awscredentials.go).
// The driver cannot assume a role, so it acts in that principal's account. With neither, the principal has no name.
func identify(aws *awsfront.Front, region string, stored *credential, hub *installation) (principal, error) {
	if stored != nil {
		var owner struct{ Account, UserName string }
		key := fields{"AccessKeyId": stored.Key.AccessKey}
		if err := cmp.Or(
			aws.Do(region, "iam:GetAccessKeyLastUsed", key, &owner),
			aws.Do(region, "sts:GetAccessKeyInfo", key, &owner),
		); err != nil {
			return principal{}, fmt.Errorf("AuthFailure: AWS was not able to validate the access key: %w", err)
		}
		return readPolicies(aws.In(owner.Account), region, "User", owner.UserName)
	}
	aws, profile := aws.In(hub.account), hub.profile
	if profile == "" {
		return principal{}, nil
	}
	var found struct {
		InstanceProfile struct{ Roles []struct{ RoleName string } }
	}
	if err := aws.Do(region, "iam:GetInstanceProfile", fields{"InstanceProfileName": profile}, &found); err != nil {
		return principal{}, err
	}
	if len(found.InstanceProfile.Roles) == 0 {
		return principal{}, fmt.Errorf("the hub's instance profile %s has no role", profile)
	}
	return readPolicies(aws, region, "Role", found.InstanceProfile.Roles[0].RoleName)
}

// readPolicies gathers the inline and the attached policies of a "User" or a "Role".
func readPolicies(aws *awsfront.Front, region, kind, name string) (principal, error) {
	p := principal{account: aws.Account(), name: strings.ToLower(kind) + "/" + name}
	var listed struct {
		PolicyNames      []string
		AttachedPolicies []struct{ PolicyArn string }
	}
	if err := cmp.Or(
		aws.Do(region, "iam:List"+kind+"Policies", fields{kind + "Name": name}, &listed),
		aws.Do(region, "iam:ListAttached"+kind+"Policies", fields{kind + "Name": name}, &listed),
	); err != nil {
		return p, err
	}
	var documents []string
	for _, policy := range listed.PolicyNames {
		var inline struct{ PolicyDocument string }
		if err := aws.Do(region, "iam:Get"+kind+"Policy", fields{kind + "Name": name, "PolicyName": policy}, &inline); err != nil {
			return p, err
		}
		documents = append(documents, inline.PolicyDocument)
	}
	for _, attached := range listed.AttachedPolicies {
		document, err := readManagedPolicy(aws, region, attached.PolicyArn)
		if err != nil {
			return p, err
		}
		documents = append(documents, document)
	}
	var err error
	for i := range documents {
		if documents[i], err = url.PathUnescape(documents[i]); err != nil {
			return p, err
		}
	}
	p.policy, err = iamcheck.Parse(documents...)
	return p, err
}

func readManagedPolicy(aws *awsfront.Front, region, arn string) (string, error) {
	var found struct {
		Policy        struct{ DefaultVersionID string }
		PolicyVersion struct{ Document string }
	}
	if err := aws.Do(region, "iam:GetPolicy", fields{"PolicyArn": arn}, &found); err != nil {
		return "", err
	}
	err := aws.Do(region, "iam:GetPolicyVersion", fields{"PolicyArn": arn, "VersionId": found.Policy.DefaultVersionID}, &found)
	return found.PolicyVersion.Document, err
}
