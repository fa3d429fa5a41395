package hub

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/kms"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/versions"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/render/policy"
	"github.com/paddock/paddock/internal/resources/balancer"
	"github.com/paddock/paddock/internal/resources/launch"
	"github.com/paddock/paddock/internal/resources/servers"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
)

// Vault is three servers with Raft storage and KMS auto-unseal. Pulumi never connects to it: the servers read the clusters' Vault
// settings from SSM.
type Vault struct {
	pulumi.ResourceState

	// Connection is the value to pass to a cluster.
	Connection *VaultConnection
	// CACertificate is the CA that signed Vault's certificate. It is empty for an existing Vault.
	CACertificate pulumi.StringOutput
	// Servers are Vault's servers, by name.
	Servers []Machine
	// Role is the servers' IAM role. It is nil for an existing Vault.
	Role *IAMRole
	// LoadBalancers has only an internal NLB, and none for an existing Vault.
	LoadBalancers network.LoadBalancers
}

const vaultPort, vaultClusterPort = 8200, 8201

// NewVault creates Vault's servers, or connects to args.Existing.
func NewVault(ctx *pulumi.Context, name string, args *VaultArgs, opts ...pulumi.ResourceOption) (*Vault, error) {
	vault := &Vault{Connection: &VaultConnection{SecurityGroups: map[string]*network.SecurityGroup{}}}
	builder, err := component.Begin(ctx, "paddock:hub:Vault", name, vault, opts)
	if err != nil {
		return nil, err
	}
	args = cmp.Or(args, &VaultArgs{})
	builder.Field.Add(args.VaultSpec.Validate())
	if args.checkHub(builder.Field) {
		if s, usable := site.Open(builder, args.Hub.Connection.Settings, args.Topology); usable {
			s.CheckRegionOf(s.Field.Key("hub"), args.Hub.Connection.Region)
			vault.plan(s, *args)
		}
	}
	return component.Finish(builder, vault)
}

func (v *Vault) plan(s *site.Site, args VaultArgs) {
	kind := pinvalue.NewVault
	if args.Existing != nil {
		kind = pinvalue.ExistingVault
		v.planExisting(s, args.Existing)
	} else {
		v.planOwn(s, args)
	}
	s.Builder.Immutable(s.Field.Key("existing"), "vault", kind, "leave all secrets behind, and delete those of a Vault that Paddock created")
}

func (v *Vault) planExisting(s *site.Site, existing *ExistingVault) {
	field := s.Field.Key("existing")
	v.Connection.Address, v.Connection.CIDRs = strings.TrimSuffix(existing.Address, "/"), check.SortedSet(existing.CIDRs)
	s.LookUpSecurityGroups(field.Key("securityGroupIds"), existing.SecurityGroupIDs)
	if len(existing.SecurityGroupIDs)+len(existing.CIDRs) == 0 {
		field.Warnf("does not say where Vault connects from, so Vault cannot check a login with a cluster's API; give securityGroupIds or cidrs")
	}
	s.Builder.OnDeclareWithOutputs(func() pulumi.Map {
		for _, id := range check.SortedSet(existing.SecurityGroupIDs) {
			v.Connection.SecurityGroups[id] = s.ExistingSecurityGroup(id)
		}
		v.CACertificate = pulumi.String("").ToStringOutput()
		return pulumi.Map{"address": pulumi.String(v.Connection.Address)}
	})
}

// ownVault is a Vault on servers of its own.
type ownVault struct {
	site    *site.Site
	servers *servers.Set
	vault   *Vault
	args    VaultArgs
	version string
}

func (v *Vault) planOwn(s *site.Site, args VaultArgs) {
	own := &ownVault{
		site: s, servers: servers.Plan(s, args.serversSpec()), vault: v, args: args,
		version: strings.TrimPrefix(cmp.Or(args.Version, versions.DefaultVault), "v"),
	}
	own.servers.PlanVersion("version", versions.Vault, own.version)
	for i, arn := range args.AdminRoleARNs {
		s.Identity.CheckARN(s.Field.Key("adminRoleArns").Index(i), arn)
	}
	if len(args.AdminRoleARNs) == 0 {
		s.Field.Key("adminRoleArns").Warnf("is empty, so the only way to administer Vault is a root token from the recovery keys; list your own IAM role")
	}
	v.Connection.Address = fmt.Sprintf("https://%s:%d", s.HostName("vault"), vaultPort)
	s.Builder.OnDeclareWithOutputs(func() pulumi.Map {
		own.declare()
		if s.Builder.IsStandalone() { // An environment would take this Vault for one that was removed from its config.
			s.Builder.SaveState(s.Settings.Name, params.StandaloneVault, pulumi.String("{}"), s.Settings.Tags)
		}
		return pulumi.Map{"address": pulumi.String(v.Connection.Address)}
	})
}

func (o *ownVault) declare() {
	hub := o.args.Hub
	key, recovery := o.declareKeys()
	document := key.Arn.ApplyT(func(arn string) string {
		return o.site.Policy.Vault(policy.VaultArgs{Secret: o.servers.Launch.SecretName(), RecoverySecret: recovery, UnsealKey: arn}).JSON()
	}).(pulumi.StringOutput)
	o.servers.DeclarePersistentResources(document, hub.Connection.HostedZones, hub.Connection.BastionGroup)
	o.vault.Servers = machinesOf(o.site, o.servers)
	o.vault.Connection.SecurityGroups["vault"] = o.servers.SecurityGroup
	o.servers.Launch.DependOn(hub.bucketReady...)
	o.servers.Launch.DependOn(o.site.AllowFromGroup("self", o.servers.SecurityGroup, o.servers.SecurityGroup,
		network.TCPRange(vaultPort, vaultClusterPort), "Vault joins and raft")...)
	admins := append([]string{}, check.SortedSet(o.args.AdminRoleARNs)...)
	o.servers.Launch.DependOn(o.site.Builder.NewParameter("admins", o.site.Params.VaultAdmins(), component.JSONInput(admins), o.site.Settings.Tags))

	listener := balancer.Listener{Number: vaultPort, Reason: "Vault", HealthPath: "/v1/sys/health?standbyok=true"}
	nlb := o.servers.DeclareNLB(balancer.Spec{Subnets: o.servers.OneSubnetPerZone()}, "vault", listener, hub.Connection.HostedZones)
	o.vault.Role, o.vault.LoadBalancers.Internal = iamRoleOf(o.servers.Launch), nlb.Outputs()
	o.site.AllowFromGroup("members", hub.Connection.Members, nlb.SecurityGroup, network.TCP(vaultPort), "pods log in to Vault")
	o.site.AllowAdministrators(hub.Connection.BastionGroup, nlb.SecurityGroup, vaultPort, "Vault")

	certificate := hub.ca().issue(o.site, "vault")
	o.vault.CACertificate = certificate.ca.ToStringOutput()
	pems := pulumi.StringMap{"certificate": certificate.certificate, "privateKey": certificate.privateKey, "ca": certificate.ca}
	secret := o.servers.Launch.DeclareBootSecret(pems, func(values map[string]string) (boot.Secret, error) {
		return boot.Secret{Certificate: values["certificate"], PrivateKey: values["privateKey"], CA: values["ca"]}, nil
	})
	inputs := pulumi.StringMap{"key": key.KeyId}
	o.servers.DeclareRollout(servers.BootSpec{Secret: secret, Inputs: inputs, Config: func(values map[string]string) boot.Config {
		config := o.servers.Launch.BootConfig()
		config.Vault = &boot.VaultConfig{
			Version: o.version, Host: o.site.HostName("vault"), UnsealKey: values["key"], RecoverySecret: recovery,
			RoleARN: "arn:" + o.site.Identity.Partition + ":iam::" + o.site.Identity.ID + ":role/" + o.servers.Launch.IAMRoleName(),
		}
		return config
	}})
}

// declareKeys creates the unseal key and an empty secret for the recovery keys, and returns the key and the secret's name. Without
// the unseal key, the data and every snapshot are lost.
func (o *ownVault) declareKeys() (*kms.Key, string) {
	key := component.NewChild(o.site.Builder, kms.NewKey, "unseal", &kms.KeyArgs{
		Description:          pulumi.String("Unseals the Vault of " + o.site.Settings.Name),
		EnableKeyRotation:    pulumi.Bool(true),
		DeletionWindowInDays: pulumi.Int(30),
		Tags:                 component.Tags(o.site.Settings.Tags),
	}, component.Protect(o.site.Settings.Protect))
	recovery := o.site.PhysicalName(naming.EC2, "vault", "recovery")
	o.servers.Launch.DependOn(launch.NewSecret(o.site, "recovery", recovery, "The recovery keys of Vault", o.site.Settings.Protect))
	return key, recovery
}
