package rke2

import (
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/config/check"
)

// Within kubernetes.io and k8s.io, the kubelet accepts only kubeletLabels and labels in kubeletDomains. Any other stops it from starting.
var (
	kubeletLabels = []string{
		"kubernetes.io/hostname", "kubernetes.io/arch", "kubernetes.io/os",
		"beta.kubernetes.io/arch", "beta.kubernetes.io/os", "beta.kubernetes.io/instance-type",
		"topology.kubernetes.io/region", "topology.kubernetes.io/zone",
		"failure-domain.beta.kubernetes.io/region", "failure-domain.beta.kubernetes.io/zone",
	}
	kubeletDomains = []string{"kubelet.kubernetes.io", "node.kubernetes.io"}
)

// KubeletTakesLabel reports whether the kubelet starts with a node label's key, as in its ValidateKubeletFlags.
func KubeletTakesLabel(key string) bool {
	return !InDomains(key, "kubernetes.io", "k8s.io") || InDomains(key, kubeletDomains...) || slices.Contains(kubeletLabels, key)
}

// InDomains reports whether a label key's prefix is one of the domains, or a subdomain of one.
func InDomains(key string, domains ...string) bool {
	prefix, _, hasPrefix := strings.Cut(key, "/")
	return hasPrefix && slices.ContainsFunc(domains, func(domain string) bool { return check.IsWithinDomain(prefix, domain) })
}

// checkNodeLabels leaves out a cluster's node-label, which is reserved for its pools' labels.
func (c checker) checkNodeLabels() {
	labels := map[string][]string{"kubelet-arg": splitItems(c.flagValue("kubelet", "node-labels"))}
	if !c.ViaRancher {
		labels["node-label"] = c.items("node-label")
	}
	for setting, list := range labels {
		for _, label := range list {
			if key, _, hasValue := strings.Cut(label, "="); !KubeletTakesLabel(key) {
				c.field.Key(setting).Refusef("the kubelet does not start with the label %s, whose domain is Kubernetes' own; use a prefix of your own", check.Quote(key))
			} else if !hasValue {
				c.refuseIfNew(c.field.Key(setting))("the kubelet does not start with a label that has no value; write key=value")
			}
		}
	}
}
