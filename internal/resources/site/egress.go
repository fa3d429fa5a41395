package site

import (
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/render/egress"
)

// Egress returns an instance's proxy and mirror settings. What else it reaches directly, such as its pods' CIDR, is given.
func (s *Site) Egress(direct ...string) egress.Config {
	routes := egress.Config{Proxy: s.Settings.Proxy.URL, Mirror: s.Settings.Mirrors.Downloads}
	if routes.Proxy != "" {
		always := []string{"localhost", "127.0.0.0/8", "169.254.169.254", ".svc", ".cluster.local", ".compute.internal", ".ec2.internal", "." + s.Settings.Domain}
		routes.NoProxy = check.SortedSet(always, s.vpcCIDRs(), direct, s.Settings.Proxy.NoProxy)
	}
	return routes
}

// vpcCIDRs cover the VPC. They include all private CIDRs, so that adding a CIDR to the VPC replaces no server.
func (s *Site) vpcCIDRs() []string {
	private := []string{"10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"}
	return append(private, slices.DeleteFunc(slices.Clone(s.Topology.CIDRs), func(cidr string) bool {
		return slices.ContainsFunc(private, func(wide string) bool { return netip.MustParsePrefix(wide).Overlaps(netip.MustParsePrefix(cidr)) })
	})...)
}

// ProxyAndMirrorCIDRs returns the proxy and the mirrors that are given by an IP address, as CIDRs.
func (s *Site) ProxyAndMirrorCIDRs() []string {
	urls := []string{s.Settings.Proxy.URL, s.Settings.Mirrors.Downloads}
	for _, registry := range s.Settings.Mirrors.Registries {
		urls = append(urls, registry.Endpoints...)
	}
	var cidrs []string
	for _, text := range urls {
		if address, err := netip.ParseAddr(hostOf(text)); err == nil {
			cidrs = append(cidrs, netip.PrefixFrom(address, address.BitLen()).String())
		}
	}
	return check.SortedSet(cidrs)
}

// hostOf returns nothing for a URL that validation refuses.
func hostOf(text string) string {
	parsed, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}

// Registries returns the names of the mirrored registries, sorted.
func (s *Site) Registries() []string { return slices.Sorted(maps.Keys(s.Settings.Mirrors.Registries)) }

// RegistrySecret returns the name of the Secret in Rancher that holds a mirror's user and password.
func (s *Site) RegistrySecret(registry string) string {
	return s.PhysicalName(naming.Label, "registry", registry)
}
