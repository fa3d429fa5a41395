package network

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"

	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/config/check"
)

// warnOfHiddenRecords is for a new private zone with the name of a public zone that is in use. The VPC's resolver answers
// NXDOMAIN for a name that the private zone lacks, and does not ask the public one (Route 53 Developer Guide,
// "Considerations when working with a private hosted zone").
//
// It warns only before the first run, since the public zone then holds none of Paddock's own records.
func (p *dnsPlan) warnOfHiddenRecords() {
	if p.builder.HasRun(p.settings.Name) {
		return
	}
	// The lookup says "none" with an error.
	zone, err := account.Lookup(p.builder.Account, "public zone "+p.settings.Domain, route53.LookupZone,
		&route53.LookupZoneArgs{Name: &p.settings.Domain, PrivateZone: new(false)})
	const nsAndSOA = 2
	if err == nil && zone.ResourceRecordSetCount > nsAndSOA {
		p.field.Root().Key("domain").Warnf("%s is also the public zone %s, and the new private zone would hide its %d DNS records from everything in the VPC; "+
			"use a subdomain such as k8s.%s, since the domain cannot change later", p.settings.Domain, zone.ZoneId, zone.ResourceRecordSetCount-nsAndSOA, p.settings.Domain)
	}
}

// neededHosts are public names that instances resolve while they boot. AWS's endpoints are added for the region.
var neededHosts = []string{"github.com", "objects.githubusercontent.com", "releases.rancher.com", "registry-1.docker.io", "registry.k8s.io", "public.ecr.aws"}

// checkHidesNoNeededHost is for a new private zone that would answer for such a name. A proxy resolves names by itself.
func (p *dnsPlan) checkHidesNoNeededHost() {
	identity, _ := p.builder.Account.Identity(p.field.Root())
	for _, host := range append([]string{"ssm." + identity.Region + "." + identity.DNSSuffix}, neededHosts...) {
		if check.IsWithinDomain(host, p.settings.Domain) {
			mayWork := p.settings.Proxy.URL != "" || p.settings.Mirrors.Downloads != "" || p.builder.HasRun(p.settings.Name)
			p.field.Root().Key("domain").RefuseUnless(mayWork)("its private zone would hide %s, which the instances need; use a domain of your own, such as dev.example.com", host)
		}
	}
}
