// Package servers runs the hub's or Vault's servers, and replaces their instances one at a time.
//
// A server is a network interface, a DNS name and a data volume, which last, and an Auto Scaling group (ASG) of one
// instance, which every change replaces. To etcd and Raft, a new instance is a reboot.
//
// A component calls [Plan] in its plan phase. In its declare phase it calls [Set.DeclarePersistentResources], then
// [Set.DeclareNLB], and last [Set.DeclareRollout].
package servers

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/autoscaling"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ebs"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/internal/resources/launch"
	"github.com/paddock/paddock/internal/resources/placement"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/settings"
	"github.com/paddock/paddock/tagging"
)

// QuorumSize is the number of servers that survives the loss of one.
const QuorumSize = 3

// Spec describes the servers of one role.
type Spec struct {
	// Placement, InstanceType, Image and Restore are the user's settings.
	Placement    placement.Request
	InstanceType string
	Image        settings.Image
	Restore      string

	Role                         boot.Role
	DefaultInstanceType          string
	Requirements                 account.InstanceRequirements
	RootVolumeGiB, DataVolumeGiB int
	// IMDSHopLimit is 2 if pods use the instance's IAM role, and 1 otherwise.
	IMDSHopLimit int
}

// Validate checks all that needs no lookup.
func (s Spec) Validate(parent check.Field, allowedCounts ...int) {
	s.Placement.Check(parent)
	if count := s.Placement.Len(); count > 0 && !slices.Contains(allowedCounts, count) {
		remedy := "list three; a zone may repeat"
		if slices.Contains(allowedCounts, 1) {
			remedy = "list one or three; a zone may repeat"
		}
		s.Placement.Field(parent).Refuse("asks for "+strconv.Itoa(count)+" servers, one for each entry", remedy)
	}
	launch.Validate(parent, s.InstanceType, s.Image)
	parent.Key("restore").RestoreRequest(s.Restore, "a file in the bucket's folder "+string(s.Role)+"/")
}

// KeysSet says for each of the user's keys whether it is set.
func (s Spec) KeysSet() map[string]bool {
	return map[string]bool{
		"zones": len(s.Placement.Zones) > 0, "subnetIds": len(s.Placement.SubnetIDs) > 0, "instanceType": s.InstanceType != "",
		"image": s.Image != settings.Image{}, "restore": s.Restore != "",
	}
}

// Set is the servers of one role.
type Set struct {
	// Launch is what each server's instance is launched with.
	Launch *launch.Config
	// SecurityGroup holds the servers. It is set by [Set.DeclarePersistentResources].
	SecurityGroup *network.SecurityGroup

	site *site.Site
	spec Spec
	// servers are sorted by name.
	servers []*server
	// wantedVersions are by config key, such as rancherVersion.
	wantedVersions map[string]string
	// lastStarted is saved once the first server of a rollout is healthy, and lastFinished once all are.
	lastStarted, lastFinished rolloutState
	healthBeforeRun           healthSnapshot
	// watched is the first NLB's listener, whose health checks the alarms read.
	watched *listener
}

type server struct {
	name   string
	subnet network.Subnet

	networkInterface *ec2.NetworkInterface
	dataVolume       *ebs.Volume
	// revision is a digest of all that the instance runs. It is part of the ASG's name, so a new one replaces the ASG.
	revision pulumi.StringOutput
	asg      *autoscaling.Group
	// healthy is looked up once the ASG is up to date.
	healthy pulumi.BoolOutput
}

// Plan places the servers and reads their health. If they cannot be placed, it records why, and the set is empty.
func Plan(at *site.Site, spec Spec) *Set {
	s := &Set{site: at, spec: spec, wantedVersions: map[string]string{}}
	s.lastStarted = component.LoadState[rolloutState](at.Builder, at.Settings.Name, s.startedStateKey())
	s.lastFinished = component.LoadState[rolloutState](at.Builder, at.Settings.Name, s.finishedStateKey())
	if at.HasSubnets() {
		s.placeServers()
	}
	s.Launch = launch.Plan(at, launch.Request{
		Role: spec.Role, InstanceType: cmp.Or(spec.InstanceType, spec.DefaultInstanceType), Image: spec.Image,
		Requirements: spec.Requirements, Zones: s.Zones(),
	})
	at.CountVCPUs(s.Launch.InstanceType, len(s.servers), false)
	s.healthBeforeRun = readHealthSnapshot(at, s.role())
	at.WarnOfFirstRestore(spec.Restore, len(s.lastStarted.Subnets) > 0)
	if len(s.servers) > 0 {
		s.checkPlacement()
		s.checkMissingState()
	}
	return s
}

// Names returns the servers' names, sorted.
func (s *Set) Names() []string {
	names := make([]string, len(s.servers))
	for i, server := range s.servers {
		names[i] = server.name
	}
	return names
}

func (s *Set) role() string { return string(s.spec.Role) }

func (s *Set) serverTags(server *server) tagging.Tags {
	return s.Launch.Tags().With(tagging.Tags{tagkey.Server: server.name, "Name": s.site.Settings.Name + "-" + server.name})
}
