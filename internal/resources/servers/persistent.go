package servers

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ebs"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/resources/balancer"
	"github.com/paddock/paddock/internal/resources/rke2"
	"github.com/paddock/paddock/network"
)

// DeclarePersistentResources declares all that outlives the instances: the IAM role, the security group, and each
// server's network interface, data volume, DNS record and SSM parameters. The bastion's security group may be nil.
func (s *Set) DeclarePersistentResources(policyDocument pulumi.StringInput, zones *network.HostedZones, bastion *network.SecurityGroup) {
	s.Launch.DeclareAccess(policyDocument)
	s.SecurityGroup = s.site.NewSecurityGroup("servers", network.SecurityGroupArgs{
		Name: s.site.PhysicalName(naming.EC2, s.role()), Description: "Paddock: the " + s.role() + " servers",
	})
	s.Launch.DependOn(s.SecurityGroup.Ready...)
	s.site.AllowAdministrators(bastion, s.SecurityGroup, rke2.SSHPort, "SSH")
	s.Launch.DependOn(s.site.Builder.NewInstanceWrittenParameter("restored", s.site.Params.LastRestore(s.role()), s.site.Settings.Tags))

	s.site.Builder.NewParameter("login", s.site.Params.Login(s.role()), s.Launch.PublicHostKey().ApplyT(func(key string) (string, error) {
		return component.JSON(params.Login{User: s.Launch.Image.SSHUser, HostKey: key})
	}).(pulumi.StringOutput), s.site.Settings.Tags)

	for _, server := range s.servers {
		s.declareServer(server, zones)
	}
}

func (s *Set) declareServer(server *server, zones *network.HostedZones) {
	tags := component.Tags(s.serverTags(server))
	server.networkInterface = component.NewChild(s.site.Builder, ec2.NewNetworkInterface, server.name, &ec2.NetworkInterfaceArgs{
		SubnetId: s.site.SubnetID(server.subnet.Key), SecurityGroups: pulumi.StringArray{s.SecurityGroup.ID}, Tags: tags,
	})
	// EBS cannot shrink a volume, so one that an operator has grown keeps its size.
	keepSize := pulumi.IgnoreChanges([]string{"size"})
	server.dataVolume = component.NewChild(s.site.Builder, ebs.NewVolume, server.name, &ebs.VolumeArgs{
		AvailabilityZone: pulumi.String(server.subnet.Zone),
		Type:             pulumi.String("gp3"),
		Size:             pulumi.Int(s.spec.DataVolumeGiB),
		Encrypted:        pulumi.Bool(true),
		KmsKeyId:         component.OptionalString(s.site.Settings.KMSKeyARN),
		Tags:             tags,
	}, component.Protect(s.site.Settings.Protect), component.DependsOn(s.site.KMSKeyReady), keepSize)
	component.NewChild(s.site.Builder, route53.NewRecord, server.name, &route53.RecordArgs{
		ZoneId:  zones.PrivateID,
		Name:    pulumi.String(s.site.HostName(server.name)),
		Type:    pulumi.String("A"),
		Ttl:     pulumi.Int(60),
		Records: pulumi.StringArray{server.networkInterface.PrivateIp},
	})
	// An instance reads every server's health report and address, to learn whether it is the first and whom to join.
	s.Launch.DependOn(
		s.site.Builder.NewInstanceWrittenParameter(server.name+".record", s.site.Params.HealthReport(s.role(), server.name), s.site.Settings.Tags),
		s.site.Builder.NewParameter(server.name+".address", s.site.Params.Peer(s.role(), server.name), server.networkInterface.PrivateIp, s.site.Settings.Tags),
	)
}

// DeclareNLB declares a Network Load Balancer that forwards one port to the servers, under the name <name>.<domain>.
func (s *Set) DeclareNLB(spec balancer.Spec, name string, port balancer.Listener, zones *network.HostedZones) *balancer.Balancer {
	for _, server := range s.servers {
		port.Addresses = append(port.Addresses, balancer.Address{Name: server.name, IP: server.networkInterface.PrivateIp})
	}
	spec.Owner, spec.Targets = []string{s.role()}, s.SecurityGroup
	nlb := balancer.Declare(s.site, spec)
	nlb.AddListener(port)
	if s.watched == nil {
		s.watched = &listener{nlb, port.Number}
	}
	nlb.AddAliasRecord(name, s.site.HostName(name), zones)
	return nlb
}
