package cluster

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/versions"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/render/manifest"
	"github.com/paddock/paddock/internal/resources/rke2"
	"github.com/paddock/paddock/tagging"
)

const (
	maxPools     = 50
	maxEtcdNodes = 15
	// Rancher keeps the manifests and the values in one object, and etcd limits an object to about 1 MB.
	maxValuesBytes = 256 << 10
)

var (
	credentialPattern = regexp.MustCompile(`^([a-z0-9-]+:[a-z0-9.-]+|cc-[a-z0-9]+)$`)
	// Rancher generates cluster names of this form, and reserves them.
	rancherOwnName = regexp.MustCompile(`^c-[a-z0-9]{5}$`)
)

// amiUnixGroups are Unix groups that the AMIs already have, and that someone might choose as a user name.
var amiUnixGroups = []string{"adm", "admin", "operator", "staff", "sudo", "users", "wheel"}

// Validate checks the Spec by itself. Its error is a validation.Errors.
func (s Spec) Validate() error {
	return check.Run(func(root check.Field) {
		versions.RKE2.Check(root.Key("version"), s.Version)
		s.checkNetwork(root)
		root.Key("hardening").Add(s.Hardening.Validate())
		s.Credential.check(root.Key("credential"))
		s.SSH.check(root.Key("ssh"))
		root.Key("image").Add(s.Image.Validate())
		checkExtras(root, s.Tags, s.SecurityGroupIDs, s.IAMPolicyARNs)
		s.checkContents(root)
		s.checkInputs(root)
		checkVaultRoles(root.Key("vaultRoles"), s.VaultRoles)
		checkClusterLabels(root.Key("labels"), s.Labels)
		s.checkTeams(root)
		s.checkPodIdentity(root)
		s.Addons.check(root.Key("addons"))
		root.Key("restore").RestoreRequest(s.Restore, "one of the cluster's ETCDSnapshot objects in Rancher")
		s.checkPools(root)
		s.checkSnapshots(root)
	})
}

// Validate checks all that needs no lookup: the Spec, and how it fits the network, the hub and Vault.
// Its error is a validation.Errors.
func (a Args) Validate() error {
	return check.Run(func(root check.Field) {
		root.Add(a.Spec.Validate())
		if a.Name != "" {
			root.DNSLabel(a.Name, naming.Label)
		}
		if a.Topology != nil {
			a.cidrs().CheckNoOverlap(root, "the VPC's CIDR", a.Topology.CIDRs)
		}
		switch {
		case a.viaEndpoint():
			a.checkViaEndpoint(root)
		case a.VaultConnection != nil:
			a.cidrs().CheckNoOverlap(root, "a range of Vault", a.VaultConnection.CIDRs)
		case len(a.VaultRoles) > 0:
			root.Key("vaultRoles").Refusef("need a Vault, and the environment has none; add the key vault to the hub's stack, or remove the roles")
		}
		if a.Connection == nil || a.Connection.HostedZones == nil {
			root.Key("connection").Refusef("is required; pass the Connection of hub.NewHub, hub.NewEndpoint or environment.ReadRef")
			return
		}
		a.checkConnection(root)
	})
}

func (a Args) checkConnection(root check.Field) {
	if !versions.LeftBehind(a.Connection.RancherVersion, a.Version) { // Otherwise it depends on whether the cluster exists
		versions.CheckKubernetes(root.Key("version"), a.Connection.RancherVersion, a.Version)
	}
	if id := a.Connection.Settings.Name + "-" + a.Name; rancherOwnName.MatchString(id) {
		root.Refusef("would be called %s in Rancher, which keeps such names for itself; choose a name that has not five characters", id)
	}
	if a.Credential.HubRole && a.Connection.LaunchRoleName == "" && !a.viaEndpoint() {
		root.Key("credential", "hubRole").Refusef("needs a hub that Paddock created, whose role may launch nodes; " +
			"set hub.launchRole in such a hub's stack, or remove this key")
	}
	if len(a.Ingress.PublicCIDRs) > 0 && a.Connection.HostedZones.Public() == nil {
		root.Key("ingress", "publicCidrs").Refusef("need a public zone for the wildcard name; set dns.publicZoneId, or use privateCidrs")
	}
	for name, pool := range a.pools() {
		// Each level has been checked alone, but a node gets the tags of all three.
		if len(a.Tags)+len(pool.Tags) > 0 && len(a.Connection.Settings.Tags) <= tagging.MaxUser && len(a.pools()) <= maxPools {
			checkMergedTags(root, name, a.Connection.Settings.Tags, a.Tags, pool.Tags)
		}
	}
}

func checkMergedTags(root check.Field, pool string, shared, cluster, own tagging.Tags) {
	if shared.Validate() != nil || cluster.Validate() != nil || own.Validate() != nil {
		return
	}
	if root.Key("tags").Add(shared.With(cluster).Validate()) {
		root.Key("pools", pool, "tags").Add(shared.With(cluster, own).Validate())
	}
}

func (s Spec) checkNetwork(root check.Field) {
	check.OneOf(root.Key("cni"), s.CNI, Canal, Calico, Cilium, Flannel)
	if s.cni() == Flannel && s.networkPolicy() {
		root.Key("networkPolicy").Refusef("is on, and flannel enforces no policy; choose another cni, or remove this key")
	}
	ingress := root.Key("ingress")
	check.OneOf(ingress.Key("controller"), s.Ingress.Controller, "traefik", "ingress-nginx", "none")
	if version, _ := versions.RKE2.Parse(s.Version); s.Ingress.Controller == "ingress-nginx" && version.Minor() > versions.LastWithNginx {
		ingress.Key("controller").Refusef("RKE2 ships no ingress-nginx after 1.%d; use traefik", versions.LastWithNginx)
	}
	root.Key("apiCidrs").CIDRs(s.APICIDRs)
	ingress.Key("publicCidrs").CIDRs(s.Ingress.PublicCIDRs)
	ingress.Key("privateCidrs").CIDRs(s.Ingress.PrivateCIDRs)
	if !s.hasBalancer() {
		root.RefuseUnused("needs the cluster's balancer, and balancer is false", map[string]bool{
			"apiCidrs": len(s.APICIDRs) > 0, "vaultRoles": len(s.VaultRoles) > 0,
			"ingress.publicCidrs": len(s.Ingress.PublicCIDRs) > 0, "ingress.privateCidrs": len(s.Ingress.PrivateCIDRs) > 0,
		})
	}
}

func (c Credential) check(field check.Field) {
	if c.Name != "" {
		field.Key("name").Matches(c.Name, credentialPattern, "the id of a cloud credential",
			"give the id, such as cattle-global-data:cc-abcde, not the display name")
	}
	if c.Name != "" && c.HubRole {
		field.Refusef("has both name and hubRole, and Rancher uses one credential; keep one of them")
	}
	field.Key("generation").NotNegative(c.Generation)
	field.RefuseUnused("rotates the cluster's own key, and this cluster has none", map[string]bool{"generation": c.Generation != 0 && !c.isOwnKey()})
}

func (s SSH) check(field check.Field) {
	const maxGroups = 16
	field.Key("keys").PublicKeys(s.Keys)
	field.Key("cidrs").CIDRs(s.CIDRs)
	if field.Key("groups").AtMost(len(s.Groups), maxGroups, "groups") {
		for i, group := range s.Groups {
			field.Key("groups").Index(i).UnixName(group)
		}
	}
	switch {
	case s.User == "" && len(s.Groups) > 0:
		field.Key("user").Refusef("is required beside groups; name the account that joins them")
	case s.User == "" || !field.Key("user").UnixName(s.User):
	case s.User == "root":
		field.Key("user").Refusef("the images let nobody log in as root; choose another name, with the group sudo or wheel")
	case slices.Contains(s.Groups, s.User) || slices.Contains(amiUnixGroups, s.User):
		field.Key("user").Refusef("%s is the name of a group too, so the user could not be created; choose another name", s.User)
	case len(s.Keys) == 0:
		field.Key("keys").Refusef("is empty, so nobody could log in as %s; list a public key", s.User)
	}
}

// checkExtras checks the keys that a cluster and a pool both have.
func checkExtras(root check.Field, tags tagging.Tags, groups, policies []string) {
	root.Key("tags").Add(tags.Validate())
	root.Key("securityGroupIds").IDs(groups, "sg", maxExtraGroups)
	if root.Key("iamPolicyArns").AtMost(len(policies), maxExtraPolicies, "policies") {
		for i, arn := range policies {
			root.Key("iamPolicyArns").Index(i).ARN(arn, "iam", "policy")
		}
	}
}

func (s Spec) checkContents(root check.Field) {
	if check.JSONSize(root.Key("rke2Config"), s.RKE2Config, maxValuesBytes) {
		rke2.CheckConfig(root.Key("rke2Config"), s.RKE2Config, reservedSettings)
		s.cidrs().CheckCompatible(root.Key("rke2Config"), s.RKE2Config, string(s.cni()))
		s.rke2Cluster().Check(root)
	}
	if check.JSONSize(root.Key("chartValues"), s.ChartValues, maxValuesBytes) {
		for chart, values := range s.ChartValues {
			field := root.Key("chartValues", chart)
			if !isPaddockChart(chart) && !strings.HasPrefix(chart, "rke2-") {
				field.Refusef("is no chart that the cluster installs; name one of RKE2's (rke2-...), %s, %s or an add-on's, or put a HelmChart into manifests",
					manifest.CloudControllerChart, manifest.EBSDriverChart)
			}
			if isPaddockChart(chart) {
				for _, key := range manifest.Chart(chart).OwnedKeys(values) {
					field.Key(key).Refuse(manifest.Chart(chart).WhyOwned(key))
				}
			}
		}
	}
	if check.JSONSize(root.Key("manifests"), s.Manifests, maxValuesBytes) {
		for i, text := range s.Manifests {
			if err := manifest.CheckDocuments(text); err != nil {
				root.Key("manifests").Index(i).Refusef("%v; correct it, since RKE2 applies nothing of a file with one bad document", err)
			}
		}
	}
}

func isAWSChart(chart string) bool {
	return slices.Contains([]manifest.Chart{manifest.CloudControllerChart, manifest.EBSDriverChart}, manifest.Chart(chart))
}

func (s Spec) checkPools(root check.Field) {
	field := root.Key("pools")
	countable := field.AtMost(len(s.pools()), maxPools, "pools")
	if countable {
		for name, pool := range s.pools() {
			countable = pool.check(field.Key(name), name, s) && countable
			if pool.has(Etcd) && pool.repairs() {
				field.Key(name, "repair").Refusef("could replace the etcd nodes of all zones at once, and their data with them, since each zone is checked by itself; " +
					"remove it")
			}
		}
	}
	s.rke2Cluster().CheckCIDRs(root)
	if !countable {
		return
	}
	for _, role := range []Role{Etcd, ControlPlane, Worker} {
		if s.nodes(role) == 0 {
			field.Refusef("no node has the role %s, and Rancher would wait for one for ever; give that role to a pool with at least one node", role)
		}
	}
	s.checkFewestWorkers(field)
	if s.nodes(ControlPlane) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(s.pools())), Pool.takesInstallJobs) {
		field.Refusef("every control plane node has a taint that the job which installs the cloud controller does not tolerate; " +
			"remove it, or use the key CriticalAddonsOnly")
	}
	switch etcd := s.nodes(Etcd); {
	case etcd > maxEtcdNodes:
		field.Refusef("have %d etcd nodes, and every write waits for most of them; use 3, 5 or 7", etcd)
	case etcd > 0 && etcd%2 == 0:
		field.Refusef("have %d etcd nodes in all, which survive no more failures than %d; use an odd number", etcd, etcd-1)
	}
}
