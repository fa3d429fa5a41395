package hub

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/resources/bucket"
	"github.com/paddock/paddock/internal/resources/rancher2"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
)

// This file has what the clusters of one VPC share. A Hub declares it for its own VPC, and an Endpoint for another.

func pinKMSKey(s *site.Site, harm string) {
	s.Builder.Immutable(s.KMSKeyField(), "kms-key", cmp.Or(s.Settings.KMSKeyARN, pinvalue.DefaultKMSKey), harm)
}

// declareMembers declares a security group with no rules. It only marks nodes, so that one ingress rule allows any number of clusters.
func declareMembers(s *site.Site) *network.SecurityGroup {
	return s.NewSecurityGroup("members", network.SecurityGroupArgs{
		Name: s.PhysicalName(naming.EC2, "members"), Description: "Paddock: marks the nodes of all clusters", NoEgress: true,
	})
}

func declareBackupBucket(s *site.Site) []pulumi.Resource {
	const vaultSnapshotDays = 30
	return bucket.Declare(s.Builder, "backups", bucket.Spec{
		Name: s.Policy.Bucket, Tags: s.Settings.Tags, Protect: s.Settings.Protect, KMSKey: s.Settings.KMSKeyARN, KMSKeyReady: s.KMSKeyReady,
		Policy: s.Policy.BucketPolicy(), ExpiringFolder: string(boot.Vault), ExpiryDays: vaultSnapshotDays,
	})
}

// declareRegistrySecrets gives Rancher the mirrors' passwords, so that a cluster in another stack needs only their names.
func declareRegistrySecrets(s *site.Site, connection *Connection) {
	after := component.DependsOn(connection.Ready)
	for _, name := range s.Registries() {
		if registry := s.Settings.Mirrors.Registries[name]; registry.Username != "" {
			connection.Ready = append(connection.Ready, component.NewChild(s.Builder, rancher2.NewSecretV2, "registry."+name, &rancher2.SecretV2Args{
				ClusterId: pulumi.String("local"),
				Namespace: pulumi.String("fleet-default"),
				Name:      pulumi.String(s.RegistrySecret(name)),
				Type:      pulumi.String("kubernetes.io/basic-auth"),
				Data:      pulumi.StringMap{"username": pulumi.String(registry.Username), "password": registry.Password.Output()},
			}, pulumi.Provider(connection.Provider), after))
		}
	}
}
