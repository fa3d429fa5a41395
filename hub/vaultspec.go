package hub

import (
	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/versions"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/resources/placement"
	"github.com/paddock/paddock/internal/resources/servers"
	"github.com/paddock/paddock/settings"
)

// VaultSpec configures Vault: three servers that Paddock creates, or an existing Vault.
type VaultSpec struct {
	// Version is Vault's exact version. It cannot be downgraded. Default: 2.0.1.
	Version string `json:"version,omitempty"`
	// AdminRoleARNs are the IAM roles that log in as Vault's administrators.
	AdminRoleARNs []string `json:"adminRoleArns,omitempty"`
	// Zones lists three Availability Zones, one for each server. Default: spread over the network's zones.
	Zones []string `json:"zones,omitempty"`
	// SubnetIDs choose private subnets instead of Availability Zones.
	SubnetIDs []string `json:"subnetIds,omitempty"`
	// InstanceType is the servers' EC2 instance type. Default: t3.small.
	InstanceType string `json:"instanceType,omitempty"`
	// Image chooses the servers' AMI.
	Image settings.Image `json:"image,omitzero"`
	// Restore names a snapshot under vault/ in the backup bucket, which is restored once. To restore it again, append #2, #3 and so on.
	Restore string `json:"restore,omitempty"`
	// Existing uses an existing Vault instead of creating servers. `paddock vault-sync` configures it for the clusters.
	Existing *ExistingVault `json:"existing,omitempty"`
}

// ExistingVault is a Vault that somebody else runs.
type ExistingVault struct {
	// Address is Vault's URL, such as https://vault.example.com:8200.
	Address string `json:"address" jsonschema:"required"`
	// SecurityGroupIDs are Vault's security groups in this VPC. They may reach the clusters' Kubernetes APIs, to verify logins.
	SecurityGroupIDs []string `json:"securityGroupIds,omitempty"`
	// CIDRs are the IPv4 ranges that Vault connects from, for the same purpose.
	CIDRs []string `json:"cidrs,omitempty"`
}

const maxVaultAdmins = 15

// Validate checks all that needs no lookup. Its error is a validation.Errors.
func (s VaultSpec) Validate() error {
	return check.Run(func(root check.Field) {
		if s.Existing != nil {
			s.checkExisting(root)
			return
		}
		if s.Version != "" {
			versions.Vault.Check(root.Key("version"), s.Version)
		}
		s.serversSpec().Validate(root, servers.QuorumSize)
		if admins := root.Key("adminRoleArns"); admins.AtMost(len(s.AdminRoleARNs), maxVaultAdmins, "roles") {
			for i, arn := range s.AdminRoleARNs {
				admins.Index(i).ARN(arn, "iam", "role")
			}
			check.JSONSize(admins, check.SortedSet(s.AdminRoleARNs), params.MaxBytes)
		}
	})
}

func (s VaultSpec) checkExisting(root check.Field) {
	given := s.serversSpec().KeysSet()
	given["adminRoleArns"] = len(s.AdminRoleARNs) > 0
	root.RefuseUnused("is for servers that Paddock creates, and existing names an existing Vault", given)
	field := root.Key("existing")
	if field.Key("address").Required(s.Existing.Address, "https://vault.example.com:8200") {
		field.Key("address").URL(s.Existing.Address, "https")
	}
	field.Key("securityGroupIds").IDs(s.Existing.SecurityGroupIDs, "sg", maxExistingSecurityGroups)
	field.Key("cidrs").CIDRs(s.Existing.CIDRs)
}

func (s VaultSpec) serversSpec() servers.Spec {
	return servers.Spec{
		Role: boot.Vault, Placement: placement.Request{Zones: s.Zones, SubnetIDs: s.SubnetIDs},
		InstanceType: s.InstanceType, Image: s.Image, Restore: s.Restore,
		DefaultInstanceType: "t3.small", Requirements: account.InstanceRequirements{Purpose: "Vault", CPUs: 1, MemoryMiB: 1024},
		RootVolumeGiB: 10, DataVolumeGiB: 20, IMDSHopLimit: 1,
	}
}
