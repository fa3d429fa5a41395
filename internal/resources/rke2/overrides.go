package rke2

import (
	"cmp"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/paddock/paddock/internal/config/check"
)

// perNodeFlags have another value on each node, so no value in rke2Config, which all nodes get, can be right.
var perNodeFlags = map[string][]string{"kubelet": {"hostname-override", "node-ip", "provider-id"}, "kube-proxy": {"hostname-override"}}

// checkOverrides reports settings that are valid by themselves, but replace a value on which the cluster relies.
func (c checker) checkOverrides() {
	isOneAddress := func(text string) bool {
		address, err := netip.ParseAddr(text)
		return text != "" && (err != nil || !address.IsUnspecified())
	}
	for component, names := range perNodeFlags {
		for _, name := range names {
			if isOneAddress(c.flagValue(component, name)) {
				c.refuseIfNew(c.field.Key(component+"-arg"))("gives every node the same %s, and each needs its own; remove the flag, since RKE2 sets it on each node", name)
			}
		}
	}
	api := c.field.Key("kube-apiserver-arg")
	if modes := splitItems(c.flagValue("kube-apiserver", "authorization-mode")); len(modes) > 0 && authorizationModes[apiServer].accepts(strings.Join(modes, ",")) &&
		!slices.Contains(modes, "AlwaysAllow") && (!slices.Contains(modes, "Node") || !slices.Contains(modes, "RBAC")) && !c.addsToFlag("kube-apiserver", "authorization-mode") {
		c.refuseIfNew(api)("replaces RKE2's authorization-mode, without which the kubelets and controllers have no rights; list Node and RBAC too")
	}
	if isOneAddress(c.flagValue("kube-apiserver", "bind-address")) {
		c.refuseIfNew(api)("binds the API server to one address, and it must answer on loopback and on each node's own; remove bind-address")
	}
	c.checkClusterDomain()
	c.checkRuntime()
	c.checkNodePorts()
	c.checkKubeletOverrides()
	c.checkSnapshotter()
	c.checkDNSAddress()
	if c.ViaRancher { // The hub reserves these keys.
		for _, key := range []string{"advertise-address", "bind-address"} {
			if isOneAddress(c.text(key)) {
				c.refuseIfNew(c.field.Key(key))("gives every node the same address, and each has its own; remove it")
			}
		}
		if c.isOn("with-node-id") {
			c.refuseIfNew(c.field.Key("with-node-id"))("changes the node's name, by which AWS's cloud controller finds its instance; remove it")
		}
		if c.text("datastore-endpoint") != "" {
			c.refuseIfNew(c.field.Key("datastore-endpoint"))("replaces etcd, and Rancher waits for etcd on the nodes that have its role; remove it")
		}
	} else if slices.ContainsFunc(c.items("node-taint"), func(taint string) bool { return strings.Contains(taint, ":No") }) {
		c.field.Key("node-taint").Warnf("taints every hub server, and the hub has no other node for Rancher, Fleet or Traefik; remove it")
	}
}

// checkKubeletOverrides reports kubelet flags that the nodes survive, but not all that runs on them.
func (c checker) checkKubeletOverrides() {
	const systemPods = 15
	field := c.field.Key("kubelet-arg")
	if pods, err := strconv.Atoi(c.flagValue("kubelet", "max-pods")); err == nil && 0 < pods && pods < systemPods {
		field.Warnf("max-pods is %d, and a control plane node runs about %d pods of its own; raise it", pods, systemPods)
	}
	if domain := c.flagValue("kubelet", "cluster-domain"); domain != "" && domain != cmp.Or(c.text("cluster-domain"), "cluster.local") {
		field.Warnf("its cluster-domain is not the one that CoreDNS serves, so pods would find no Service by its short name; remove the flag, and set rke2Config.cluster-domain, which changes both")
	}
	if !c.ViaRancher {
		return
	}
	if c.flagValue("kubelet", "register-with-taints") != "" && !c.addsToFlag("kubelet", "register-with-taints") {
		field.Warnf("its register-with-taints is for every node, and replaces the taints of the pools and roles; use a pool's taints")
	}
	if folder := c.flagValue("kubelet", "root-dir"); folder != "" && path.Clean(folder) != "/var/lib/kubelet" && valueAt(c.ChartValues["aws-ebs-csi-driver"], "node.kubeletPath") == nil {
		field.Warnf("its root-dir is not where the EBS driver looks for the kubelet, so no volume is mounted; set chartValues.aws-ebs-csi-driver.node.kubeletPath to it")
	}
}

// checkRuntime is for settings that need a program which no stock AMI has (k3s, pkg/agent/containerd).
func (c checker) checkRuntime() {
	if !slices.ContainsFunc(c.Pools, func(pool Pool) bool { return !pool.isCustomized() }) {
		return
	}
	const remedy = "remove it, or install that runtime on every node"
	if c.text("container-runtime-endpoint") != "" {
		c.refuseIfNew(c.field.Key("container-runtime-endpoint"))("keeps RKE2 from starting containerd, and a stock AMI has no other runtime; " + remedy)
	}
	if c.text("default-runtime") != "" {
		c.field.Key("default-runtime").Warnf("stops RKE2 on a node that lacks this runtime, and a stock AMI has none; " + remedy)
	}
}

// NodePorts returns the first and last port that a Service can have on the nodes.
func (c Cluster) NodePorts() (low, high uint64) {
	if low, high, valid := parsePortRange(cmp.Or(c.flagValue(apiServer, nodePortsKey), c.text(nodePortsKey))); valid {
		return low, high
	}
	return 30000, 32767
}

const nodePortsKey = "service-node-port-range"

// checkNodePorts only warns, since the harm comes with the Service that gets such a port.
func (c checker) checkNodePorts() {
	const etcdPort, supervisorPort, kubeletPort = 2379, 9345, 10250
	low, high := c.NodePorts()
	for _, port := range []uint64{etcdPort, APIPort, supervisorPort, kubeletPort} {
		if low <= port && port <= high {
			c.field.Key(nodePortsKey).Warnf("includes %d, on which the nodes listen, and a Service that gets that port takes their traffic; start the range at 11000 or above", port)
			return
		}
	}
}

// addsToFlag reports whether a flag's name ends in + or -, so that RKE2 keeps its own value.
func (c Cluster) addsToFlag(component, name string) bool {
	entries, _ := textList(c.Config[component+"-arg"])
	return slices.ContainsFunc(entries, func(entry string) bool {
		return strings.Contains(entry, name+"+=") || strings.Contains(entry, name+"-=")
	})
}

func (c checker) checkDNSAddress() {
	services, err := netip.ParsePrefix(c.CIDRs.Service)
	if err != nil {
		return
	}
	if api := services.Addr().Next(); slices.Contains(c.items("cluster-dns"), api.String()) {
		c.refuseIfNew(c.field.Key("cluster-dns"))("%s is the address of the API server's own Service; give another in %s, or remove the key", api, services)
	}
	// RKE2 tells the kubelets the tenth address by default.
	const dnsHost = 10
	tenth := services.Addr()
	for range dnsHost {
		tenth = tenth.Next()
	}
	asked := cmp.Or(c.flagValue("kubelet", "cluster-dns"), c.text("cluster-dns"), tenth.String())
	if given, _ := valueAt(c.ChartValues["rke2-coredns"], "service.clusterIP").(string); given != "" && !slices.Contains(splitItems(asked), given) {
		c.parent.Key("chartValues", "rke2-coredns", "service", "clusterIP").Warnf("is not the address that pods ask for names; remove it, and set rke2Config.cluster-dns, which changes both")
	}
	for _, text := range splitItems(c.flagValue("kubelet", "cluster-dns")) {
		// NodeLocal DNSCache has a link-local address.
		if address, err := netip.ParseAddr(text); err == nil && !services.Contains(address) && !address.IsLinkLocalUnicast() {
			c.field.Key("kubelet-arg").Warnf("its cluster-dns %s is outside the service CIDR %s, so pods would not ask CoreDNS and find no Service by name; remove the flag", address, services)
		}
	}
}

// checkClusterDomain only warns where the cluster may do without that name, or CoreDNS may be told to pass it on.
func (c checker) checkClusterDomain() {
	rancher, err := url.Parse(c.RancherURL)
	if domain := strings.ToLower(c.text("cluster-domain")); err == nil && domain != "" && check.IsWithinDomain(rancher.Hostname(), domain) {
		c.field.Key("cluster-domain").RefuseUnless(c.MayPredateChecks || !c.ViaRancher || c.ChartValues["rke2-coredns"]["servers"] != nil)(
			"contains Rancher's name, for which CoreDNS would answer itself and find nothing; choose another, or remove the key")
	}
}

var builtInSnapshotters = oneOf("overlayfs", "native", "fuse-overlayfs", "stargz", "btrfs", "zfs", "devmapper", "erofs", "nix")

// checkSnapshotter only warns of customized nodes, which may run one as a proxy plugin.
func (c checker) checkSnapshotter() {
	if name := c.text("snapshotter"); name != "" && !builtInSnapshotters.accepts(name) {
		c.field.Key("snapshotter").RefuseUnless(c.MayPredateChecks || slices.ContainsFunc(c.Pools, Pool.isCustomized))(
			"containerd has no snapshotter %s built in, and starts no pod without it; write %s", check.Quote(name), builtInSnapshotters.description)
	}
}
