package environment

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/hub"
	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/stackformat"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
)

// Ref is an environment in another stack, with all that cluster.NewRke2Cluster needs to add a cluster to it.
type Ref struct {
	pulumi.ResourceState

	// Topology is the network.
	Topology *network.Topology
	// Connection is the connection to Rancher.
	Connection *hub.Connection
	// VaultConnection is nil without Vault.
	VaultConnection *hub.VaultConnection
}

// ReadRef reads the outputs "ref" and "token" of a stack, named as org/project/stack, that called [Environment.Export].
// The stack's name becomes the component's: after renaming that stack, pass an alias. Read a stack only once.
func ReadRef(ctx *pulumi.Context, stack string, opts ...pulumi.ResourceOption) (*Ref, error) {
	return readRef(ctx, cmp.Or(stack, "ref"), stack, always(wholeEnvironment), opts...)
}

// ReadHub is [ReadRef] for a program in another VPC, account or region. It reads only Rancher's part, for hub.NewEndpoint.
func ReadHub(ctx *pulumi.Context, stack string, opts ...pulumi.ResourceOption) (*hub.Connection, error) {
	ref, err := readRef(ctx, cmp.Or(stack, "ref"), stack, always(rancherOnly), opts...)
	if err != nil {
		return nil, err
	}
	return ref.Connection, nil
}

// refScope says how much of another stack's environment is used.
type refScope int

const (
	wholeEnvironment refScope = iota
	rancherOnly
)

func always(scope refScope) func(storedRef) refScope {
	return func(storedRef) refScope { return scope }
}

func readRef(ctx *pulumi.Context, name, stack string, scopeFor func(storedRef) refScope, opts ...pulumi.ResourceOption) (*Ref, error) {
	ref := &Ref{}
	builder, err := component.Begin(ctx, "paddock:environment:Ref", name, ref, opts)
	if err != nil {
		return nil, err
	}
	if builder.IsStandalone() {
		builder.Field = builder.Field.Key("from")
	}
	if checkStackName(builder.Field, stack) {
		reference, err := pulumi.NewStackReference(builder.Ctx, builder.ChildName("stack"), &pulumi.StackReferenceArgs{Name: pulumi.String(stack)},
			builder.Parent())
		if err != nil {
			return nil, err
		}
		if stored, token, ok := readOutputs(builder, reference, stack); ok {
			if scope := scopeFor(stored); stored.check(builder, stack, scope) {
				ref.plan(builder, stored, token, scope)
			}
		}
	}
	return component.Finish(builder, ref)
}

var stackNamePattern = regexp.MustCompile(`^([\w.-]+/){0,2}[\w.-]+$`)

func checkStackName(field check.Field, stack string) bool {
	return field.Matches(stack, stackNamePattern, "a stack's name", "write it as org/project/stack")
}

func readOutputs(builder *component.Builder, reference *pulumi.StackReference, stack string) (stored storedRef, token string, ok bool) {
	const upFirst = "run pulumi up there first, with a program that calls Export, and name the hub's stack and not a cluster's"
	ref, err := reference.GetOutputDetails(stackformat.RefOutput)
	if err != nil {
		builder.Field.Refusef("the stack %s cannot be read (%s); "+
			"check its name with pulumi stack ls --all (for paddock plan, pass its outputs with --ref)", stack, account.ErrorSummary(err))
		return stored, "", false
	}
	object := ref.Value
	if object == nil {
		object = ref.SecretValue
	}
	var header struct {
		Version int `json:"version"`
	}
	switch {
	case object == nil:
		builder.Field.Refuse("the stack "+stack+" has no output ref", upFirst)
	case recode(object, &header) == nil && header.Version > stackformat.RefVersion:
		builder.Field.Refusef("the stack %s was written by a newer Paddock (its ref has version %d, and this one reads %d); upgrade Paddock in this project",
			stack, header.Version, stackformat.RefVersion)
	case header.Version < 1 || recode(object, &stored) != nil:
		builder.Field.Refuse("the output ref of the stack "+stack+" is not Paddock's", upFirst)
	default:
		// The outputs have been read, so this cannot fail.
		secret, _ := reference.GetOutputDetails(tokenOutput)
		if token, _ = secret.SecretValue.(string); token == "" {
			token, _ = secret.Value.(string)
		}
		if token == "" {
			builder.Field.Refuse("the stack "+stack+" has no output token that this stack can decrypt", upFirst+", and use the same passphrase for both")
		}
	}
	return stored, token, token != ""
}

func (s storedRef) check(builder *component.Builder, stack string, scope refScope) bool {
	const orLink = ", or give this stack a VPC of its own with the key network (in Go, ReadHub and hub.NewEndpoint), and the hub's stack hub.privateLink"
	identity, reachable := builder.Account.Identity(builder.Field)
	return reachable && builder.Field.Passes(func() {
		switch {
		case s.Settings.Name == "" || s.Settings.Validate() != nil || s.topology().Validate() != nil || s.PrivateLink != nil && s.PrivateLink.ServiceName == "" ||
			slices.Contains([]string{s.VpcID, s.PrivateZoneID, s.Rancher.URL, s.Rancher.MembersGroupID, s.Rancher.MembersGroupName, s.Rancher.Bucket}, ""):
			builder.Field.Refusef("the output ref of the stack %s is incomplete; run pulumi up there until it succeeds", stack)
		case scope == rancherOnly:
		case s.Region != identity.Region:
			builder.Field.Refusef("the stack %s is in %s, and this one in %s; set aws:region to %s"+orLink, stack, s.Region, identity.Region, s.Region)
		case s.Account != identity.ID:
			builder.Field.Refusef("the stack %s is in the account %s, and this one in %s; use credentials for that account"+orLink, stack, s.Account, identity.ID)
		}
	})
}

func (s storedRef) topology() *network.Topology {
	topology := &network.Topology{VpcID: pulumi.String(s.VpcID), CIDRs: s.CIDRs, SubnetTags: s.SubnetTags}
	for _, subnet := range s.Subnets {
		topology.Subnets = append(topology.Subnets, network.Subnet{
			Key: subnet.Key, Zone: subnet.Zone, CIDR: subnet.CIDR, Public: subnet.Public, Borrowed: subnet.Borrowed, ID: pulumi.String(subnet.ID),
		})
	}
	return topology
}

func (r *Ref) plan(builder *component.Builder, stored storedRef, token string, scope refScope) {
	rancher := stored.Rancher
	connection := &hub.Connection{
		URL: rancher.URL, CACerts: pulumi.String(rancher.CACerts).ToStringOutput(), Token: pulumi.ToSecret(pulumi.String(token)).(pulumi.StringOutput),
		RancherVersion: rancher.Version, PluginVersion: rancher.PluginVersion, LaunchRoleName: rancher.LaunchRole,
		Region: stored.Region, Settings: stored.Settings, InAnotherStack: true, LoginGroups: rancher.LoginGroups,
	}
	r.Connection = connection
	if link := stored.PrivateLink; link != nil {
		connection.EndpointService = &hub.EndpointService{
			Name: pulumi.String(link.ServiceName), VpcID: pulumi.String(stored.VpcID), Accounts: link.Accounts, Regions: link.Regions, ZoneIDs: link.ZoneIDs,
		}
	}
	if scope == wholeEnvironment {
		r.planNetwork(builder, stored)
	}
	if stored.BastionGroupID != "" && (stored.PublicZoneID == "" || len(stored.Settings.AdminCIDRs) == 0) &&
		rancher.URL == "https://rancher."+stored.Settings.Domain {
		site.WarnUnlessTunnelled(builder.Field, stored.Settings)
	}
	builder.OnDeclareWithOutputs(func() pulumi.Map {
		connection.Provider = site.RancherProvider(builder, connection.URL, connection.PluginVersion, connection.CACerts, connection.Token)
		if scope == wholeEnvironment {
			r.borrowSecurityGroups(builder, stored)
		}
		return pulumi.Map{"rancherUrl": pulumi.String(rancher.URL)}
	})
}

// planNetwork adds what can be used only in the hub's own VPC.
func (r *Ref) planNetwork(builder *component.Builder, stored storedRef) {
	r.Topology = stored.topology()
	for i, subnet := range stored.Subnets {
		// Other stacks may have tagged the subnets since. `paddock plan` without an account file cannot find the subnets, and checks less.
		if found, err := account.Lookup(builder.Account, subnet.ID, ec2.LookupSubnet, &ec2.LookupSubnetArgs{Id: &subnet.ID}); err == nil {
			r.Topology.Subnets[i].Tags = found.Tags
		}
	}
	r.Connection.BackupBucket = stored.Rancher.Bucket
	r.Connection.HostedZones = &network.HostedZones{Domain: stored.Settings.Domain, PrivateID: pulumi.String(stored.PrivateZoneID), PublicID: stored.PublicZoneID}
	if stored.Vault != nil {
		r.VaultConnection = &hub.VaultConnection{
			Address: stored.Vault.Address, CIDRs: stored.Vault.CIDRs, SecurityGroups: map[string]*network.SecurityGroup{},
		}
	}
}

func (r *Ref) borrowSecurityGroups(builder *component.Builder, stored storedRef) {
	existingGroup := func(name, id string, nameInAWS pulumi.StringInput) *network.SecurityGroup {
		return component.NewChild(builder, network.BorrowSecurityGroup, name,
			&network.BorrowSecurityGroupArgs{ID: pulumi.String(id), Name: nameInAWS, Tags: stored.Settings.Tags})
	}
	connection := r.Connection
	connection.Members = existingGroup("members", stored.Rancher.MembersGroupID, pulumi.String(stored.Rancher.MembersGroupName))
	if stored.BastionGroupID != "" {
		connection.BastionGroup = existingGroup("bastion", stored.BastionGroupID, nil)
	}
	if stored.Vault != nil {
		for _, id := range stored.Vault.GroupIDs {
			r.VaultConnection.SecurityGroups[id] = existingGroup(id, id, nil)
		}
	}
}
