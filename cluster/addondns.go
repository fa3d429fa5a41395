package cluster

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/render/policy"
)

// domainZones maps domains to the IDs of their hosted zones.
type domainZones map[string]string

// clusterDomain holds all the DNS names that are the cluster's own.
func (p *plan) clusterDomain() string { return p.site.HostName(p.args.Name) }

// planDomains checks an add-on's further domains against the environment's and against their hosted zones.
func (p *plan) planDomains(parent check.Field, domains []Domain, publicOnly bool) domainZones {
	zones := domainZones{}
	if len(domains) > maxAddonDomains { // Validation has refused them.
		return zones
	}
	for i, domain := range domains {
		field, name := parent.Index(i), check.NormalizeDomain(domain.Name)
		zone := component.Resolved{Field: field.Key("zoneId"), Value: domain.ZoneID}
		if domain.ZoneIDInput != nil {
			zone = p.builder.ResolveID(field.Key("zoneIdInput"), domain.ZoneIDInput)
			p.dependOn(zone.Sources...)
		}
		if !field.IsValid() || zone.Known() && !checkHostedZoneID(zone.Field, zone.Value) {
			continue
		}
		zone.Value = strings.TrimPrefix(zone.Value, "/hostedzone/")
		if ours := p.site.Settings.Domain; check.IsWithinDomain(name, ours) || check.IsWithinDomain(ours, name) {
			field.Key("name").Refusef("%s overlaps %s, whose names are those of Rancher, Vault and every cluster; "+
				"list only domains beside it, since the add-on has the names below %s anyway", name, ours, p.clusterDomain())
		} else if zone.Known() {
			p.checkHostedZone(zone, name, publicOnly)
		}
		zones[name] = zone.Value
	}
	return zones
}

func (p *plan) checkHostedZone(id component.Resolved, domain string, publicOnly bool) {
	zone, err := account.Lookup(p.builder.Account, id.Value, route53.LookupZone, &route53.LookupZoneArgs{ZoneId: &id.Value})
	switch {
	case err != nil:
		id.Field.Refusef("%s cannot be found (%s); check the id and the account", id.Value, account.ErrorSummary(err))
	case !check.IsWithinDomain(domain, check.NormalizeDomain(zone.Name)):
		id.Field.Refusef("%s is the hosted zone of %s, which cannot hold %s; give the hosted zone of that domain or of a parent",
			id.Value, check.NormalizeDomain(zone.Name), domain)
	case publicOnly && zone.PrivateZone != nil && *zone.PrivateZone:
		id.Field.Refusef("%s is a private hosted zone, which Let's Encrypt cannot see; give a public one", id.Value)
	}
}

// dnsScope returns where an add-on may write: below the cluster's domain, and in its further domains. ownZoneIDs are the
// environment's hosted zones that it uses, of which one that does not exist is empty.
func (p *plan) dnsScope(further domainZones, ownZoneIDs ...string) policy.DNSScope {
	ids := check.SortedSet(ownZoneIDs, slices.Collect(maps.Values(further)))
	scope := policy.DNSScope{
		ZoneIDs:       slices.DeleteFunc(ids, func(id string) bool { return id == "" }),
		ClusterDomain: p.clusterDomain(), Domains: slices.Sorted(maps.Keys(further)), Protected: []string{p.apiHost()},
	}
	// An existing Rancher or Vault may have any name, also one in the cluster's domains.
	addresses := []string{p.args.Connection.URL}
	if p.args.PodIdentity != nil { // Whoever serves the issuer's name can take every pod role.
		addresses = append(addresses, p.args.PodIdentity.IssuerURL)
	}
	if p.args.VaultConnection != nil {
		addresses = append(addresses, p.args.VaultConnection.Address)
	}
	for _, address := range addresses {
		if parsed, err := url.Parse(address); err == nil && strings.Contains(parsed.Hostname(), ".") {
			scope.Protected = append(scope.Protected, check.NormalizeDomain(parsed.Hostname()))
		}
	}
	return scope
}
