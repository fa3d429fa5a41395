package check

import (
	"net/netip"
	"strings"
)

// maxDomainLength leaves room for "*.apps.<cluster>." within the 253 characters of a DNS name.
const maxDomainLength = 180

// NormalizeDomain returns a domain in lower case and without a final dot.
func NormalizeDomain(domain string) string {
	return strings.TrimSuffix(strings.ToLower(domain), ".")
}

// IsWithinDomain reports whether a DNS name is a domain or lies below it. It compares the two as they are written.
func IsWithinDomain(name, domain string) bool { return strings.HasSuffix("."+name, "."+domain) }

// EnvironmentDomain checks an environment's domain, and reports errors at the top-level key "domain".
func (f Field) EnvironmentDomain(text string) {
	field, domain := f.Root().Key("domain"), NormalizeDomain(text)
	_, addressErr := netip.ParseAddr(domain)
	switch {
	case !field.Required(text, "dev.example.com"):
	case len(domain) > maxDomainLength:
		field.Refusef("has %d characters; use at most %d", len(domain), maxDomainLength)
	case !IsHostName(domain) || !strings.Contains(domain, ".") || addressErr == nil:
		field.Refusef("%s is not a domain name; write it like dev.example.com, with no scheme, and letters beyond ASCII in their xn-- form", Quote(text))
	case strings.HasSuffix(domain, ".local") || strings.HasSuffix(domain, ".localhost"):
		field.Refusef("the instances do not ask Route 53 for names under %s; choose another, for example one under .internal", domain)
	}
}
