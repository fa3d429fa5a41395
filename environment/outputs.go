package environment

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/cluster"
	"github.com/paddock/paddock/hub"
	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/stackformat"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/render/sshconf"
	"github.com/paddock/paddock/network"
)

// Export makes the environment's outputs those of the stack. `from` and the paddock command read them there, so a
// stack exports one environment. For others, use [Environment.Outputs].
func (e *Environment) Export(ctx *pulumi.Context) {
	if ctx.GetCurrentExportMap()[stackformat.RefOutput] != nil {
		_ = ctx.Log.Warn("the stack has an output ref already, which Export overwrites; export a second environment's Outputs under a name of your own",
			&pulumi.LogArgs{Resource: e})
	}
	for name, value := range e.outputs {
		ctx.Export(name, value)
	}
}

// Outputs returns what [Environment.Export] exports.
func (e *Environment) Outputs() pulumi.Map { return maps.Clone(e.outputs) }

func (e *Environment) collectOutputs(builder *component.Builder) pulumi.Map {
	clusters := pulumi.Map{}
	for name, cluster := range e.Clusters {
		outputs := clusterOutputs(cluster)
		addPodOutputs(outputs, cluster)
		clusters[name] = outputs
	}
	outputs := pulumi.Map{
		"rancherUrl":          pulumi.String(e.Connection.URL),
		"caCertificate":       e.caCertificates(),
		"vpcId":               e.Topology.VpcID,
		"privateSubnetIds":    e.Topology.PrivateSubnetIDs(),
		"publicSubnetIds":     e.Topology.PublicSubnetIDs(),
		"backupBucket":        pulumi.String(e.Connection.BackupBucket),
		"clusters":            clusters,
		stackformat.RefOutput: e.refOutput(builder),
	}
	if vpc := e.Network; vpc != nil && vpc.PublicRouteTableID != nil {
		outputs["privateRouteTableIds"], outputs["publicRouteTableId"] = vpc.PrivateRouteTableIDs, vpc.PublicRouteTableID
		outputs["natPublicIps"] = vpc.NATPublicIPs
	}
	if e.VaultConnection != nil {
		outputs["vaultAddress"] = pulumi.String(e.VaultConnection.Address)
	}
	if e.Vault != nil && e.Vault.Role != nil {
		outputs["vaultRole"], outputs["vaultLoadBalancers"] = roleOutputs(e.Vault.Role), loadBalancerOutputs(e.Vault.LoadBalancers)
	}
	if e.Hub != nil {
		outputs[tokenOutput], outputs["sshConfig"] = e.Connection.Token, e.sshConfig()
	}
	if e.Hub != nil && e.Connection.EndpointService != nil {
		outputs["endpointServiceName"] = e.Connection.EndpointService.Name
	}
	if e.Endpoint != nil {
		outputs["rancherEndpoint"] = pulumi.StringMap{"id": e.Endpoint.ID, "securityGroupId": e.Endpoint.SecurityGroup.ID}
	}
	if e.Hub != nil && len(e.Hub.Servers) > 0 {
		outputs["adminPassword"] = e.Hub.AdminPassword
		outputs["hubRole"], outputs["hubLoadBalancers"] = roleOutputs(e.Hub.Role), loadBalancerOutputs(e.Hub.LoadBalancers)
	}
	return outputs
}

func clusterOutputs(rke2Cluster *cluster.Rke2Cluster) pulumi.Map {
	roles, required := pulumi.Map{}, pulumi.StringMap{}
	for pool, role := range rke2Cluster.NodeRoles {
		roles[pool] = roleOutputs(role)
	}
	for name, policy := range rke2Cluster.RequiredPolicies {
		required[name] = component.String(policy)
	}
	return pulumi.Map{
		"id":               pulumi.String(rke2Cluster.ID),
		"securityGroupId":  rke2Cluster.SecurityGroup.ID,
		"apiUrl":           pulumi.String(rke2Cluster.APIURL),
		"appsDomain":       pulumi.String(rke2Cluster.AppsDomain),
		"vaultMount":       pulumi.String(rke2Cluster.VaultMount),
		"requiredPolicies": required,
		"nodeRoles":        roles,
		"loadBalancers":    loadBalancerOutputs(rke2Cluster.LoadBalancers),
		"kubeconfig":       rke2Cluster.Kubeconfig,
	}
}

func roleOutputs(role *hub.IAMRole) pulumi.StringMap {
	return pulumi.StringMap{
		"name": role.Name, "arn": role.ARN, "instanceProfileName": role.InstanceProfileName, "instanceProfileArn": role.InstanceProfileARN,
	}
}

func loadBalancerOutputs(all network.LoadBalancers) pulumi.Map {
	outputs := pulumi.Map{}
	for side, one := range map[string]*network.LoadBalancer{"internal": all.Internal, "public": all.Public} {
		if one != nil {
			outputs[side] = pulumi.StringMap{"arn": one.ARN, "dnsName": one.DNSName, "zoneId": one.ZoneID, "securityGroupId": one.SecurityGroup.ID}
		}
	}
	return outputs
}

// caCertificates returns the CAs of Rancher and Vault. They are the same CA, unless Rancher's certificate comes from elsewhere.
func (e *Environment) caCertificates() pulumi.StringOutput {
	all := pulumi.StringArray{e.Connection.CACerts}
	if e.Vault != nil {
		all = append(all, e.Vault.CACertificate)
	}
	return all.ToStringArrayOutput().ApplyT(func(certificates []string) string {
		return strings.Join(slices.Compact(slices.Clone(certificates)), "")
	}).(pulumi.StringOutput)
}

func (e *Environment) sshConfig() pulumi.StringOutput {
	machines := slices.Clone(e.Hub.Servers)
	if e.Vault != nil {
		machines = append(machines, e.Vault.Servers...)
	}
	if e.Bastion != nil {
		machines = append(machines, e.Bastion.Machine)
	}
	inputs := pulumi.StringMap{}
	for _, machine := range machines {
		inputs[machine.Name], inputs[machine.Name+" key"] = machine.Address, machine.HostKey
	}
	return component.ApplyStrings(inputs, func(values map[string]string) (string, error) {
		return writeSSHConfig(e.Connection, machines, values)
	})
}

func writeSSHConfig(connection *hub.Connection, machines []hub.Machine, values map[string]string) (string, error) {
	var bastion *params.Bastion
	var servers []sshconf.Machine
	for _, machine := range machines {
		login := params.Login{User: machine.User, HostKey: values[machine.Name+" key"]}
		if machine.Name == sshconf.BastionName {
			bastion = &params.Bastion{Login: login, Address: values[machine.Name]}
			if connection.Settings.Access.UsesSSM() {
				bastion.SSMRegion = connection.Region
			}
		} else {
			servers = append(servers, sshconf.Machine{Name: machine.Name, Address: values[machine.Name], Login: login})
		}
	}
	return sshconf.Client(connection.Settings.Name, bastion, servers)
}
