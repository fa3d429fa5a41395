// Package cluster builds an RKE2 cluster whose nodes Rancher launches on EC2.
package cluster

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/hub"
	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/versions"
	"github.com/paddock/paddock/internal/names/clusterid"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/resources/etcdplan"
	"github.com/paddock/paddock/internal/resources/roster"
	"github.com/paddock/paddock/internal/resources/site"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/tagging"
)

// Args are the arguments of [NewRke2Cluster].
type Args struct {
	Spec
	// Name is the cluster's name within its environment. Default: the component's name.
	Name string
	// Topology is the network.
	Topology *network.Topology
	// Connection is the connection to Rancher. It also carries the environment's settings.
	Connection *hub.Connection
	// VaultConnection is nil without Vault.
	VaultConnection *hub.VaultConnection
}

// Rke2Cluster is a cluster with its nodes' security group and IAM roles, its credential and its DNS names.
type Rke2Cluster struct {
	pulumi.ResourceState

	// ID is <environment>-<cluster>, as in the tag kubernetes.io/cluster/<id>.
	ID string
	// RancherID is the ID by which other rancher2 resources refer to the cluster. It waits for the cluster to be ready.
	RancherID pulumi.StringOutput
	// Kubeconfig goes through Rancher. It is secret, and waits for the cluster to be ready.
	Kubeconfig pulumi.StringOutput
	// SecurityGroup holds all the nodes. Pass it to network.Link to allow them into one of your security groups.
	SecurityGroup *network.SecurityGroup
	// NodeRoles are the nodes' IAM roles, by pool name. A pool whose count is 0 has none.
	NodeRoles map[string]*hub.IAMRole
	// LoadBalancers are the Network Load Balancers (NLBs) of the API and the apps. The public one exists only with Ingress.PublicCIDRs.
	LoadBalancers network.LoadBalancers
	// APIURL is the Kubernetes API's private address. It is empty without an NLB.
	APIURL string
	// AppsDomain is the domain whose wildcard DNS record points to the ingress controller. It is empty without an NLB.
	AppsDomain string
	// VaultMount is the cluster's Kubernetes auth mount. It is empty without Vault or without an NLB.
	VaultMount string
	// RequiredPolicies are the IAM policies, as JSON, that each existing role or credential needs, by its name.
	// A preview puts a placeholder where a KMS key's ARN is unknown.
	RequiredPolicies map[string]string
	// Issuer is the OIDC issuer of the pods' tokens. It is nil unless pods can have IAM roles.
	Issuer *Issuer
	// PodRoles are the IAM roles of Spec.PodRoles, and SystemRoles those of the pods that Paddock installs, by name.
	PodRoles, SystemRoles map[string]*PodIAMRole
}

// NewRke2Cluster creates a cluster.
func NewRke2Cluster(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Rke2Cluster, error) {
	cluster := &Rke2Cluster{NodeRoles: map[string]*hub.IAMRole{}, RequiredPolicies: map[string]string{}}
	builder, err := component.Begin(ctx, "paddock:cluster:Rke2Cluster", name, cluster, opts)
	if err != nil {
		return nil, err
	}
	own := *cmp.Or(args, &Args{})
	own.Name = cmp.Or(own.Name, name)
	builder.Field.Add(own.Validate())
	if builder.Field.Key("connection").IsValid() && len(own.Pools) <= maxPools && (!builder.IsStandalone() || isDeclared(builder, own.Connection)) {
		if s, usable := site.Open(builder, own.Connection.Settings, own.Topology); usable {
			s.CheckRegionOf(s.Field.Key("connection"), own.Connection.Region)
			newPlan(s, own, cluster).plan()
		}
	}
	return component.Finish(builder, cluster)
}

func isDeclared(builder *component.Builder, connection *hub.Connection) bool {
	whole := connection.Provider != nil && connection.Members != nil && check.IsSet(connection.Members.Name) &&
		check.IsSet(connection.HostedZones.PrivateID) && connection.BackupBucket != "" && connection.RancherVersion != ""
	if !whole {
		builder.Field.Key("connection").Refusef("lacks its provider, named members, private zone, bucket or version of Rancher; " +
			"pass the Connection of hub.NewHub, hub.NewEndpoint or environment.ReadRef")
	}
	return whole
}

// plan holds a cluster's state from planning until its resources are declared.
type plan struct {
	site *site.Site
	// builder and field are the site's.
	builder *component.Builder
	field   check.Field
	args    Args
	cluster *Rke2Cluster

	pools                         []*pool
	privateSubnets, publicSubnets []network.Subnet
	caParameter                   string
	vaultRoles                    map[string]params.VaultRole
	lastFinished, next            clusterState
	// lastStarted is what the last run was about to give Rancher. It differs from lastFinished if that run did not finish.
	lastStarted clusterState

	// projects are in the order in which they are declared. managedNamespaces are those that the last run had in any of them.
	projects          []*project
	managedNamespaces map[string]bool

	controlPlane controlPlane
	podIdentity  podIdentity
	addons       addonPlan

	// dependencies are the resources that nodes need to boot, and that Rancher needs to launch or delete them.
	dependencies []pulumi.Resource
}

// clusterState is saved when a change of the cluster starts and when it finishes, for the next run. It is a stored format.
type clusterState struct {
	Owner   string `json:"owner"`
	Version string `json:"version"`
	Restore string `json:"restore,omitempty"`
	// Parent is saved only at the start. See roster.Cluster, which reads part of this format.
	Parent string `json:"parent,omitempty"`
	// SnapshotsKept is snapshots.keep, or 0 without the key snapshots.
	SnapshotsKept int `json:"snapshotsKept,omitempty"`
	// Subnets are the keys of the chosen subnets, at most one private and one public in each zone. Home holds the private ones of
	// the first run, in which etcd and the control plane stay.
	Subnets []string `json:"subnets,omitempty"`
	Home    []string `json:"home,omitempty"`
	// Roles holds each pool's roles by the digest of its name, since fifty names would not fit into an SSM parameter.
	Roles map[string]string `json:"roles,omitempty"`
	// Etcd holds the etcd machine pools by name. Rolls counts the upgrades, restores and changes of etcd nodes.
	Etcd  map[string]etcdplan.Pool `json:"etcd"`
	Rolls int                      `json:"rolls,omitempty"`
	// PassedChecks is set once a cluster of the first release has had a run in which no mistake was tolerated.
	PassedChecks bool `json:"passedChecks,omitempty"`
	// NodeBits is node-cidr-mask-size, or 0 for its default.
	NodeBits int `json:"nodeBits,omitempty"`
	// Autoscaled holds the pools whose sizes are read from Rancher, by the digests of their names.
	Autoscaled map[string]autoscaledPool `json:"autoscaled,omitempty"`
	// MachineFormat is the format of machine configs with which the cluster began, or 0 for the first format.
	MachineFormat int `json:"machineFormat,omitempty"`
	// Hardening is the profile with which the cluster began, or empty for none.
	Hardening string `json:"hardening,omitempty"`
	// Labelled stays set once the cluster has had labels.
	Labelled bool `json:"labelled,omitempty"`
	// APIServerArgs is the digest of Paddock's arguments for kube-apiserver. SentFiles stays set once a control plane file was sent.
	APIServerArgs string `json:"apiServerArgs,omitempty"`
	SentFiles     bool   `json:"sentFiles,omitempty"`
	// SigningKeys are the keys of service account tokens that the API servers have from Paddock.
	SigningKeys signingKeys `json:"signingKeys,omitempty"`
}

func newPlan(s *site.Site, args Args, cluster *Rke2Cluster) *plan {
	cluster.ID = clusterid.Name{Environment: s.Settings.Name, Cluster: args.Name}.ID()
	s.Settings.Tags = s.Settings.Tags.With(args.Tags, tagging.Environment(s.Settings.Name))
	p := &plan{site: s, builder: s.Builder, field: s.Field, args: args, cluster: cluster}
	p.lastFinished = component.LoadState[clusterState](s.Builder, s.Settings.Name, p.finishedStateKey())
	p.lastStarted = component.LoadState[clusterState](s.Builder, s.Settings.Name, p.startedStateKey())
	p.next = clusterState{Version: args.Version, Restore: args.Restore, Roles: map[string]string{}, Rolls: p.lastFinished.Rolls}
	return p
}

func (p *plan) finishedStateKey() string { return clusterid.FinishedKey + p.args.Name }

func (p *plan) startedStateKey() string { return clusterid.StartedKey + p.args.Name }

func (p *plan) rancherName() string { return naming.Fit(naming.Label, p.cluster.ID) }

// physicalName returns the AWS name of one of the cluster's resources.
func (p *plan) physicalName(limit int, parts ...string) string {
	return p.site.PhysicalName(limit, append(p.owner(), parts...)...)
}

// owner returns the first parts of the cluster's physical names. The empty part affects only their digests, so that a cluster
// named "hub" does not collide with the hub.
func (p *plan) owner() []string { return []string{p.args.Name, ""} }

func (p *plan) dependOn(resources ...pulumi.Resource) {
	p.dependencies = append(p.dependencies, resources...)
}

func (p *plan) plan() {
	p.builder.ClaimName(p.field, p.args.Name, p.lastStarted.Owner, "choose another name, or destroy that one first", func(owner string) { p.next.Owner = owner })
	if p.builder.IsStandalone() { // Otherwise a new name creates a new component.
		p.builder.Immutable(p.field.Key("name"), "cluster", p.args.Name, "replace the cluster with an empty one")
	}
	p.claimID()
	p.planViaEndpoint()
	p.planVersion()
	p.planRestore()
	p.planHardening()
	p.planRKE2Config()
	p.builder.Immutable(p.field.Key("cni"), "cni", string(p.args.cni()), "leave the cluster with two pod networks, and none that works")
	p.args.cidrs().Plan(p.site)
	p.planPools()
	p.planAutoscaler()
	p.checkFirstNode()
	p.planCredential()
	p.planBalancers()
	p.warnOfNoAlarms()
	p.planVault()
	p.planClusterLabels()
	p.planTeams()
	p.planManifestInputs()
	p.planAddons()
	p.planPodIdentity()
	p.claimSubnets()
	p.planSnapshots()
	p.builder.OnConfirm(p.planEtcd)
	p.builder.OnConfirm(p.checkMissingState)
	p.builder.OnConfirm(p.planRollout)
	p.builder.OnConfirm(p.joinRoster)
	p.builder.OnConfirm(p.warnOfReplacedNodes)
	p.builder.OnDeclareWithOutputs(p.declare)
}

func (p *plan) planVersion() {
	field, version, rancher := p.field.Key("version"), p.args.Version, p.args.Connection.RancherVersion
	if p.lastFinished.Version != "" && versions.LeftBehind(rancher, version) {
		// A refusal would leave no way forward, since an upgrade may skip no minor version.
		field.Warnf("is older than any that Rancher %s supports; upgrade it, one minor version at a time", rancher)
	} else {
		versions.CheckKubernetes(field, rancher, version)
	}
	if p.lastFinished.Version == "" || p.isRestoring() { // A restore may return to an older version.
		return
	}
	versions.RKE2.CheckUpgrade(field, versions.History{Everywhere: p.lastFinished.Version}, version)
	wanted, _ := versions.RKE2.Parse(version)
	if tried, _ := versions.RKE2.Parse(p.lastStarted.Version); field.IsValid() && wanted.Before(tried) && !p.args.RiskEtcd {
		field.Refusef("an upgrade to %s did not finish, and %s would be a downgrade for the nodes that took it; "+
			"finish it, or if no node did, set the cluster's riskEtcd to true for one run",
			p.lastStarted.Version, version)
	}
}

func (p *plan) declare() pulumi.Map {
	p.declarePodIdentity()
	started := clusterState{Owner: p.next.Owner, Version: p.next.Version, Etcd: p.next.Etcd, Rolls: p.next.Rolls, Parent: roster.Of(p.builder).Parent}
	started.SentFiles, started.SigningKeys = p.hasEverSentFiles(), p.next.SigningKeys
	started.Hardening = p.next.Hardening
	started.Labelled = p.next.Labelled
	p.dependOn(p.builder.SaveState(p.site.Settings.Name, p.startedStateKey(), component.JSONInput(started), p.site.Settings.Tags))
	p.dependOn(p.site.Topology.Ready...)
	p.dependOn(p.site.KMSKeyReady...)
	p.tagSubnets()
	p.declareNodeGroup()
	p.declareVault()
	targets := p.declareBalancers()
	for _, pool := range p.pools {
		p.declareProfile(pool)
	}
	ready := p.declareCluster(p.declareCredential(), targets)
	p.declareWebhookSecret(ready)
	p.declareAlarms(targets.api, ready)
	p.builder.SaveState(p.site.Settings.Name, p.finishedStateKey(), component.JSONInput(p.next), p.site.Settings.Tags,
		pulumi.DependsOn([]pulumi.Resource{ready}))
	p.saveNodes(ready)
	return pulumi.Map{"id": pulumi.String(p.cluster.ID)}
}
