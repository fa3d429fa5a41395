// Package settings holds what all components of an environment share: the top-level keys of a stack file, the choice of AMI, and
// secrets.
package settings

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/tagging"
)

// Shared are the settings that the bastion, the hub, Vault and the clusters of one environment have in common.
type Shared struct {
	// Name is the prefix of every resource name in AWS and Rancher. It cannot change later. Default: the stack's name.
	Name string `json:"name,omitempty"`
	// Domain is the DNS domain for the environment's names. Nothing else may use it, and it cannot change later.
	Domain string `json:"domain,omitempty"`
	// AdminCIDRs are the IPv4 CIDRs that may reach the bastion and Rancher. They are required, unless access.via is ssm. They
	// then reach only Rancher.
	AdminCIDRs []string `json:"adminCidrs,omitempty"`
	// RancherCIDRs are more IPv4 CIDRs that may reach Rancher, but not the bastion.
	RancherCIDRs []string `json:"rancherCidrs,omitempty"`
	// Access says how people and Pulumi reach the bastion.
	Access Access `json:"access,omitzero"`
	// SSHKeys are the public keys that may log in to the bastion and to the hub and Vault servers.
	SSHKeys []string `json:"sshKeys,omitempty"`
	// Tags are added to the resources that Paddock creates, and to the nodes that Rancher launches. The limit is 40.
	Tags tagging.Tags `json:"tags,omitempty"`
	// Protect blocks the deletion of clusters, data volumes, backups and the keys needed to read them.
	Protect bool `json:"protect,omitempty"`
	// Hardening is the default security profile of the hub and of every cluster. Each keeps the one that it is created with. Default: none.
	Hardening Hardening `json:"hardening,omitempty" jsonschema:"enum=cis,enum=none"`
	// Image is the default AMI for all instances.
	Image Image `json:"image,omitzero"`
	// IAM holds settings for every IAM role and user that Paddock creates.
	IAM IAM `json:"iam,omitzero"`
	// KMSKeyARN is the KMS key that encrypts EBS volumes and backups. It cannot change later.
	// Default: the account's default key for EBS, and a key that AWS manages for backups.
	KMSKeyARN string `json:"kmsKeyArn,omitempty"`
	// KMSKeyARNInput replaces KMSKeyARN for a key that the same program creates.
	KMSKeyARNInput pulumi.StringInput `json:"-"`
	// Proxy is the HTTP proxy through which instances reach the internet and AWS's APIs.
	Proxy Proxy `json:"proxy,omitzero"`
	// Mirrors serve downloads and container images in place of the internet.
	Mirrors Mirrors `json:"mirrors,omitzero"`
	// Alerts adds CloudWatch alarms for the hub's and Vault's servers and for each cluster's API. A stack with from has its own, and
	// inherits none.
	Alerts *Alerts `json:"alerts,omitempty"`
}

// IAM holds settings for every IAM role and user that Paddock creates.
type IAM struct {
	// PermissionsBoundary is the ARN of the policy to set as their permissions boundary.
	PermissionsBoundary string `json:"permissionsBoundary,omitempty"`
	// PermissionsBoundaryInput replaces PermissionsBoundary for a policy that the same program creates.
	PermissionsBoundaryInput pulumi.StringInput `json:"-"`
}

// Validate checks all that needs no lookup. An empty Name passes. Its error is a validation.Errors.
func (s Shared) Validate() error {
	return check.Run(func(root check.Field) {
		if s.Name != "" {
			root.EnvironmentName(s.Name)
		}
		root.EnvironmentDomain(s.Domain)
		s.checkAccess(root)
		root.Key("sshKeys").PublicKeys(s.SSHKeys)
		root.Key("tags").Add(s.Tags.Validate())
		root.Key("hardening").Add(s.Hardening.Validate())
		root.Key("image").Add(s.Image.Validate())
		if s.IAM.PermissionsBoundary != "" {
			root.Key("iam", "permissionsBoundary").ARN(s.IAM.PermissionsBoundary, "iam", "policy")
		}
		if s.KMSKeyARN != "" {
			root.Key("kmsKeyArn").ARN(s.KMSKeyARN, "kms", "key")
		}
		root.PlainOrInput("kmsKeyArn", s.KMSKeyARN, s.KMSKeyARNInput)
		root.Key("iam").PlainOrInput("permissionsBoundary", s.IAM.PermissionsBoundary, s.IAM.PermissionsBoundaryInput)
		s.Proxy.check(root.Key("proxy"))
		s.Mirrors.check(root.Key("mirrors"))
		root.Key("alerts").Add(s.Alerts.Validate())
	})
}
