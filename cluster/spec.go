package cluster

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/settings"
	"github.com/paddock/paddock/tagging"
)

// Spec configures a cluster.
type Spec struct {
	// Version is the exact RKE2 version, such as v1.34.10+rke2r1. Upgrade by one minor version at a time.
	Version string `json:"version" jsonschema:"required"`
	// CNI is the pod network plugin. It cannot change later. Default: canal.
	CNI CNI `json:"cni,omitempty" jsonschema:"enum=canal,enum=calico,enum=cilium,enum=flannel"`
	// PodCIDR is the CIDR for pod addresses. It cannot change later. Default: 10.42.0.0/16.
	PodCIDR string `json:"podCidr,omitempty"`
	// ServiceCIDR is the CIDR for Service addresses. It cannot change later. Default: 10.43.0.0/16.
	ServiceCIDR string `json:"serviceCidr,omitempty"`
	// NetworkPolicy isolates Rancher's projects from each other. Default: true, except with flannel, which does not support it.
	NetworkPolicy *bool `json:"networkPolicy,omitempty"`
	// Hardening "cis" sets RKE2's CIS profile, an audit policy and restricted pod security. It cannot change later. Default: the environment's.
	Hardening settings.Hardening `json:"hardening,omitempty" jsonschema:"enum=cis,enum=none"`
	// Credential is the AWS identity that Rancher uses to launch nodes. Default: an IAM user and access key for this cluster alone.
	Credential Credential `json:"credential,omitzero"`
	// Balancer creates an internal NLB with the DNS names api.<cluster>.<domain> and
	// *.apps.<cluster>.<domain>. Default: true.
	Balancer *bool `json:"balancer,omitempty"`
	// APICIDRs may reach the Kubernetes API through the NLB. The nodes, the bastion and Vault always may.
	APICIDRs []string `json:"apiCidrs,omitempty"`
	// Ingress configures access to the cluster's apps.
	Ingress Ingress `json:"ingress,omitzero"`
	// SSH configures logins to the nodes. Changing the user, groups or keys replaces the nodes.
	SSH SSH `json:"ssh,omitzero"`
	// Image chooses the nodes' AMI. Default: the environment's.
	Image settings.Image `json:"image,omitzero"`
	// Tags are added to the cluster's AWS resources, along with the environment's tags.
	Tags tagging.Tags `json:"tags,omitempty"`
	// SecurityGroupIDs are additional security groups for every node.
	SecurityGroupIDs []string `json:"securityGroupIds,omitempty"`
	// IAMPolicyARNs are additional managed policies for every IAM role that Paddock creates for the nodes.
	IAMPolicyARNs []string `json:"iamPolicyArns,omitempty"`
	// RKE2Config holds additional settings for RKE2's config.yaml. A list is added to Paddock's own list, and a number must be quoted.
	RKE2Config map[string]any `json:"rke2Config,omitempty"`
	// ChartValues are Helm values by chart name: one of RKE2's charts (rke2-...), cluster-autoscaler,
	// aws-cloud-controller-manager, aws-ebs-csi-driver or an add-on's.
	ChartValues map[string]map[string]any `json:"chartValues,omitempty"`
	// Manifests are Kubernetes manifests, as YAML strings, that the cluster applies.
	Manifests []string `json:"manifests,omitempty"`
	// Labels are set on the cluster in Rancher, for Fleet to select it by. Changing them replaces no node.
	Labels map[string]string `json:"labels,omitempty"`
	// OwnerGroups get Rancher's role cluster-owner. Name a group as hub.sso's provider does, or by its principal ID in Rancher.
	OwnerGroups []string `json:"ownerGroups,omitempty"`
	// Projects give groups their namespaces and quotas. Each key is the name of a Rancher project.
	Projects map[string]Project `json:"projects,omitempty"`
	// VaultRoles let service accounts read secrets from Vault. Each key is the name of a Vault role.
	VaultRoles map[string]VaultRole `json:"vaultRoles,omitempty"`
	// PodRoles give service accounts IAM roles, with no access key. Each key is a name of your choice.
	PodRoles map[string]PodRole `json:"podRoles,omitempty"`
	// PodIdentity configures how pods get IAM roles. Default: on if a pod role or an add-on needs it.
	PodIdentity *PodIdentity `json:"podIdentity,omitempty"`
	// Addons install a controller for ALBs and NLBs, external-dns, cert-manager, and a handler that drains Spot Instances.
	Addons Addons `json:"addons,omitzero"`
	// Pools are the cluster's node pools, by name. Default: control (3 nodes with etcd and controlPlane) and workers (3 nodes).
	Pools map[string]Pool `json:"pools,omitempty"`
	// Snapshots sets how often etcd is saved, and how many snapshots are kept. Without it, the bucket may keep only the last 5.
	Snapshots *Snapshots `json:"snapshots,omitempty"`
	// Restore restores an etcd snapshot once. Give the name of its ETCDSnapshot object in Rancher, not its file name. Append #2, #3
	// and so on to restore the same snapshot again.
	Restore string `json:"restore,omitempty"`
	// RiskEtcd allows a change that replaces the only etcd node, removes most etcd nodes at once, or reverts an unfinished upgrade.
	RiskEtcd bool `json:"riskEtcd,omitempty"`

	// SecurityGroupIDInputs are like SecurityGroupIDs, for security groups that the same program creates. The keys are names of your choice.
	SecurityGroupIDInputs pulumi.StringMap `json:"-"`
	// IAMPolicyARNInputs are like IAMPolicyARNs, for policies that the same program creates. Each key becomes the end of its attachment's URN.
	IAMPolicyARNInputs pulumi.StringMap `json:"-"`
	// ManifestInputs are applied after Manifests, in the order of their names. They may be secret.
	ManifestInputs pulumi.StringMap `json:"-"`
}

// CNI is a pod network.
type CNI string

// The pod networks that RKE2 ships.
const (
	Canal   CNI = "canal"
	Calico  CNI = "calico"
	Cilium  CNI = "cilium"
	Flannel CNI = "flannel"
)

// Credential chooses the AWS identity with which Rancher launches nodes. The choice cannot change later.
type Credential struct {
	// Name is the ID of an existing cloud credential in Rancher, such as cattle-global-data:cc-abcde.
	Name string `json:"name,omitempty"`
	// HubRole uses the IAM role of the hub's servers instead of an access key.
	HubRole bool `json:"hubRole,omitempty"`
	// Generation rotates the cluster's own access key whenever it changes. No node is replaced.
	Generation int `json:"generation,omitempty"`
}

// Ingress configures access to a cluster's apps, on ports 80 and 443 of its workers.
type Ingress struct {
	// Controller is the ingress controller that RKE2 installs. Default: traefik.
	Controller string `json:"controller,omitempty" jsonschema:"enum=traefik,enum=ingress-nginx,enum=none"`
	// PublicCIDRs may reach the apps through an internet-facing NLB. Without any, the apps' wildcard DNS name is private only.
	PublicCIDRs []string `json:"publicCidrs,omitempty"`
	// PrivateCIDRs may reach the apps through the internal NLB. The nodes and the bastion always may.
	PrivateCIDRs []string `json:"privateCidrs,omitempty"`
}

// SSH configures logins to a cluster's nodes.
type SSH struct {
	// User is a Linux user to create on each node. Default: the AMI's default user.
	User string `json:"user,omitempty"`
	// Groups are the user's Linux groups. With wheel or sudo among them, the user may use sudo without a password.
	Groups []string `json:"groups,omitempty"`
	// Keys are the SSH public keys that may log in as the user.
	Keys []string `json:"keys,omitempty"`
	// CIDRs may reach port 22 of the nodes. The bastion always may.
	CIDRs []string `json:"cidrs,omitempty"`
}

// VaultRole lets one service account read paths in Vault.
type VaultRole struct {
	// Namespace is the namespace of the service account.
	Namespace string `json:"namespace" jsonschema:"required"`
	// ServiceAccount is the name of the Kubernetes service account.
	ServiceAccount string `json:"serviceAccount" jsonschema:"required"`
	// Read lists the paths that the role may read, below the KV mount secret/. A path may end in *.
	Read []string `json:"read" jsonschema:"required"`
}

// Pool is a set of identical nodes, spread over Availability Zones. Labels, taints, repair and count change in place. A change
// to the instances themselves, such as their type, AMI, tags or user data, replaces the nodes.
type Pool struct {
	// Roles are the nodes' roles in the cluster. They cannot change later. Default: worker.
	Roles []Role `json:"roles,omitempty" jsonschema:"enum=etcd,enum=controlPlane,enum=worker"`
	// Count is the number of nodes, and may be 0. Default: 3.
	Count *int `json:"count,omitempty"`
	// Autoscale lets cluster-autoscaler choose the number of nodes, in place of count. It is for pools of workers only, and needs
	// Rancher 2.13.2 or later.
	Autoscale *Autoscale `json:"autoscale,omitempty"`
	// InstanceType is the EC2 instance type, which also decides the AMI's architecture. Default: t3.large.
	InstanceType string `json:"instanceType,omitempty"`
	// Zones are the Availability Zones to spread the nodes over. Default: all.
	Zones []string `json:"zones,omitempty"`
	// SubnetIDs choose private subnets instead of zones, at most one in each zone.
	SubnetIDs []string `json:"subnetIds,omitempty"`
	// Image chooses the AMI of this pool's nodes. Default: the cluster's.
	Image settings.Image `json:"image,omitzero"`
	// RootVolume is each node's root EBS volume.
	RootVolume RootVolume `json:"rootVolume,omitzero"`
	// IAMRoleName is an existing IAM role for the nodes. Paddock never changes it; the output requiredPolicies lists what it needs.
	IAMRoleName string `json:"iamRoleName,omitempty"`
	// IAMPolicyARNs are additional managed policies for the IAM role that Paddock creates for this pool.
	IAMPolicyARNs []string `json:"iamPolicyArns,omitempty"`
	// SecurityGroupIDs are additional security groups for this pool's nodes.
	SecurityGroupIDs []string `json:"securityGroupIds,omitempty"`
	// Tags are added to this pool's instances, along with the cluster's tags.
	Tags tagging.Tags `json:"tags,omitempty"`
	// Labels are Kubernetes node labels.
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are Kubernetes node taints.
	Taints []Taint `json:"taints,omitempty"`
	// Spot launches the nodes as Spot Instances.
	Spot bool `json:"spot,omitempty"`
	// SpotPrice is the maximum hourly price of a Spot Instance in US dollars, as a string. Default: no maximum.
	SpotPrice string `json:"spotPrice,omitempty"`
	// Repair replaces a node that is gone, has not been ready for 5 minutes, or has not joined after 20. A pool with the
	// role etcd cannot have it. Default: true for a pool of workers only.
	Repair *bool `json:"repair,omitempty"`
	// Files are written before RKE2 is installed. They are part of the user data, so they must not contain secrets.
	Files []File `json:"files,omitempty"`
	// Commands are run by sh, in order, after the files are written and before RKE2 is installed.
	Commands []string `json:"commands,omitempty"`

	// SecurityGroupIDInputs are like SecurityGroupIDs, for security groups that the same program creates. The keys are names of your choice.
	SecurityGroupIDInputs pulumi.StringMap `json:"-"`
	// IAMPolicyARNInputs are like IAMPolicyARNs, for policies that the same program creates. Each key becomes the end of its attachment's URN.
	IAMPolicyARNInputs pulumi.StringMap `json:"-"`
}

// Role is a node's role in the cluster.
type Role string

// The roles that a node can have.
const (
	Etcd         Role = "etcd"
	ControlPlane Role = "controlPlane"
	Worker       Role = "worker"
)

// RootVolume is a node's root EBS volume, which is always encrypted.
type RootVolume struct {
	// Size is in GiB. Default: 40, or the AMI's size if that is larger.
	Size int `json:"size,omitempty"`
	// Type is the EBS volume type. Default: gp3.
	Type string `json:"type,omitempty" jsonschema:"enum=gp3,enum=gp2,enum=standard"`
}

// Taint keeps pods that do not tolerate it off a node.
type Taint struct {
	// Key is the taint's key.
	Key string `json:"key" jsonschema:"required"`
	// Value is the taint's optional value.
	Value string `json:"value,omitempty"`
	// Effect says what happens to pods that do not tolerate the taint. Default: NoSchedule.
	Effect string `json:"effect,omitempty" jsonschema:"enum=NoSchedule,enum=PreferNoSchedule,enum=NoExecute"`
}

// File is a file on each node of a pool.
type File struct {
	// Path is the file's absolute path.
	Path string `json:"path" jsonschema:"required"`
	// Content is the file's text.
	Content string `json:"content,omitempty"`
	// Permissions are the file's mode, as an octal string. Default: "0644".
	Permissions string `json:"permissions,omitempty"`
}
