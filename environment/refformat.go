package environment

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/stackformat"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/settings"
)

const tokenOutput = "token"

// storedRef is the stack output "ref". It holds no secret.
type storedRef struct {
	Version  int             `json:"version"`
	Account  string          `json:"account"`
	Region   string          `json:"region"`
	Settings settings.Shared `json:"settings"`

	VpcID          string                `json:"vpcId"`
	CIDRs          []string              `json:"cidrs"`
	Subnets        []storedSubnet        `json:"subnets"`
	SubnetTags     network.SubnetTagMode `json:"subnetTags"`
	PrivateZoneID  string                `json:"privateZoneId"`
	PublicZoneID   string                `json:"publicZoneId,omitempty"`
	BastionGroupID string                `json:"bastionGroupId,omitempty"`

	Rancher storedRancher `json:"rancher"`
	Vault   *storedVault  `json:"vault,omitempty"`
	// PrivateLink needs no new version, since a reader that ignores it refuses network beside from.
	PrivateLink *storedPrivateLink `json:"privateLink,omitempty"`
}

type storedPrivateLink struct {
	ServiceName string   `json:"serviceName"`
	Accounts    []string `json:"accounts"`
	Regions     []string `json:"regions"`
	ZoneIDs     []string `json:"zoneIds"`
}

type storedSubnet struct {
	Key      string `json:"key"`
	ID       string `json:"id"`
	Zone     string `json:"zone"`
	CIDR     string `json:"cidr,omitempty"`
	Public   bool   `json:"public"`
	Borrowed bool   `json:"borrowed"`
}

type storedRancher struct {
	URL              string `json:"url"`
	CACerts          string `json:"caCerts,omitempty"`
	Version          string `json:"version"`
	PluginVersion    string `json:"pluginVersion"`
	MembersGroupID   string `json:"membersGroupId"`
	MembersGroupName string `json:"membersGroupName"`
	Bucket           string `json:"bucket"`
	LaunchRole       string `json:"launchRole,omitempty"`

	LoginGroups []string `json:"loginGroups,omitempty"`
}

type storedVault struct {
	Address  string   `json:"address"`
	GroupIDs []string `json:"groupIds,omitempty"`
	CIDRs    []string `json:"cidrs,omitempty"`
}

// refOutput returns the output "ref".
func (e *Environment) refOutput(builder *component.Builder) pulumi.MapOutput {
	identity, _ := builder.Account.Identity(builder.Field)
	connection := e.Connection
	stored := &storedRef{
		Version: oldestReader(connection.Settings), Account: identity.ID, Region: identity.Region, Settings: site.NormalizeSettings(connection.Settings),
		CIDRs: e.Topology.CIDRs, SubnetTags: e.Topology.SubnetTags,
		Subnets: make([]storedSubnet, len(e.Topology.Subnets)),
		Rancher: storedRancher{
			URL: connection.URL, Version: connection.RancherVersion, PluginVersion: connection.PluginVersion,
			Bucket: connection.BackupBucket, LaunchRole: connection.LaunchRoleName, LoginGroups: connection.LoginGroups,
		},
	}
	stored.Settings.SSHKeys, stored.Settings.Alerts = nil, nil

	inputs, targets := pulumi.StringMap{}, map[string]*string{}
	fill := func(target *string, input pulumi.StringInput) {
		if input != nil {
			key := strconv.Itoa(len(targets))
			inputs[key], targets[key] = input, target
		}
	}
	fill(&stored.VpcID, e.Topology.VpcID)
	fill(&stored.PrivateZoneID, connection.HostedZones.PrivateID)
	fill(&stored.PublicZoneID, connection.HostedZones.Public())
	fill(&stored.Settings.KMSKeyARN, connection.Settings.KMSKeyARNInput)
	fill(&stored.Settings.IAM.PermissionsBoundary, connection.Settings.IAM.PermissionsBoundaryInput)
	fill(&stored.Rancher.CACerts, connection.CACerts)
	fill(&stored.Rancher.MembersGroupID, connection.Members.ID)
	fill(&stored.Rancher.MembersGroupName, connection.Members.Name)
	for i, subnet := range e.Topology.Subnets {
		stored.Subnets[i] = storedSubnet{Key: subnet.Key, Zone: subnet.Zone, CIDR: subnet.CIDR, Public: subnet.Public, Borrowed: subnet.Borrowed}
		fill(&stored.Subnets[i].ID, subnet.ID)
	}
	if connection.BastionGroup != nil {
		fill(&stored.BastionGroupID, connection.BastionGroup.ID)
	}
	if service := connection.EndpointService; service != nil {
		stored.PrivateLink = &storedPrivateLink{Accounts: service.Accounts, Regions: service.Regions, ZoneIDs: service.ZoneIDs}
		fill(&stored.PrivateLink.ServiceName, service.Name)
	}
	if vault := e.VaultConnection; vault != nil {
		stored.Vault = &storedVault{Address: vault.Address, CIDRs: vault.CIDRs, GroupIDs: make([]string, len(vault.SecurityGroups))}
		for i, name := range slices.Sorted(maps.Keys(vault.SecurityGroups)) {
			fill(&stored.Vault.GroupIDs[i], vault.SecurityGroups[name].ID)
		}
	}
	return inputs.ToStringMapOutput().ApplyT(func(values map[string]string) (object map[string]any, err error) {
		for key, target := range targets {
			*target = values[key]
		}
		err = recode(stored, &object)
		return object, err
	}).(pulumi.MapOutput)
}

// oldestReader returns the lowest version of the output that describes an environment, so that older stacks can join as many as
// possible. A reader of version 1 would ignore hardening, and create its clusters without it. It would also take a hub
// without adminCidrs for incomplete.
func oldestReader(shared settings.Shared) int {
	if shared.Hardening == settings.CIS || len(shared.AdminCIDRs) == 0 {
		return stackformat.RefVersion
	}
	return 1
}

// recode converts between a struct and the form that Pulumi stores.
func recode(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
