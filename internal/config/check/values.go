package check

import (
	"encoding/json"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paddock/paddock/internal/names/naming"
)

// MaxRanges is the maximum number of CIDRs in one list.
const MaxRanges = 25

const (
	maxZones = 26
)

var (
	labelPattern   = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
	awsIDPattern   = regexp.MustCompile(`^[0-9a-f]{8}([0-9a-f]{9})?$`)
	arnPattern     = regexp.MustCompile(`^arn:aws[a-z-]*:([a-z0-9]+):[a-z0-9-]*:(\d{12}|aws):([a-z]+)/[\w+=,.@/-]+$`)
	zonePattern    = regexp.MustCompile(`^([a-z]{2,4}(-[a-z]+)+-\d+)?[a-z]$`)
	restorePattern = regexp.MustCompile(`^[A-Za-z0-9._-]{5,200}(#[1-9][0-9]{0,5})?$`)
	userPattern    = regexp.MustCompile(`^[a-z_][a-z0-9_-]{0,31}$`)
)

// Required refuses an empty string, and reports whether the string is set.
func (f Field) Required(text, example string) bool {
	if text == "" {
		f.Refusef("is required; set it, for example to %s", example)
	}
	return text != ""
}

// Matches refuses a string that does not match the pattern, and reports whether it matches.
func (f Field) Matches(text string, pattern *regexp.Regexp, what, remedy string) bool {
	ok := pattern.MatchString(text)
	if !ok {
		f.Refuse(Quote(text)+" is not "+what, remedy)
	}
	return ok
}

// DNSLabel checks a name that becomes part of host names.
func (f Field) DNSLabel(name string, limit int) bool {
	if len(name) > limit {
		f.Refusef("%s has %d characters; use at most %d", Quote(name), len(name), limit)
		return false
	}
	return f.Matches(name, labelPattern, "a valid name",
		"use lower-case letters, digits and hyphens, with a letter or digit at each end")
}

// IsHostName reports whether text is a lower-case DNS name.
func IsHostName(text string) bool {
	return len(text) <= 253 && !slices.ContainsFunc(strings.Split(text, "."), func(label string) bool {
		return len(label) > 63 || !labelPattern.MatchString(label)
	})
}

// UnixName checks the name of a Linux user or group.
func (f Field) UnixName(name string) bool {
	return f.Matches(name, userPattern, "a Linux user or group name",
		"use up to 32 lower-case letters, digits, hyphens and underscores, starting with a letter")
}

// ID checks an EC2 resource ID whose prefix is kind, such as "subnet".
func (f Field) ID(id, kind string) bool {
	rest, ok := strings.CutPrefix(id, kind+"-")
	if ok = ok && awsIDPattern.MatchString(rest); !ok {
		f.Refusef("%s is not an id of this kind; use one like %s-0123456789abcdef0", Quote(id), kind)
	}
	return ok
}

// IDs checks a list of EC2 resource IDs whose prefix is kind.
func (f Field) IDs(ids []string, kind string, limit int) {
	if f.AtMost(len(ids), limit, "ids") {
		for i, id := range ids {
			f.Index(i).ID(id, kind)
		}
	}
}

// ARN checks an ARN's service and resource type, such as "iam" and "policy".
func (f Field) ARN(arn, service, kind string) bool {
	match := arnPattern.FindStringSubmatch(arn)
	ok := match != nil && match[1] == service && match[3] == kind
	if !ok {
		f.Refusef("%s is not the ARN of a %s; give the whole ARN, from arn: to :%s/...", Quote(arn), kind, kind)
	}
	return ok
}

// AtMost refuses a count above the limit, and reports whether it is within the limit.
func (f Field) AtMost(count, limit int, things string) bool {
	if count > limit {
		f.Refusef("has %d %s, and the limit is %d; %s", count, things, limit, f.overLimitRemedy("remove at least "+strconv.Itoa(count-limit)))
	}
	return count <= limit
}

// NotNegative refuses a negative number.
func (f Field) NotNegative(number int) {
	if number < 0 {
		f.Refusef("%d is negative; use 0 or more", number)
	}
}

// OneOf checks that a value is empty or one of the choices.
func OneOf[T ~string](f Field, value T, choices ...T) bool {
	if value == "" || slices.Contains(choices, value) {
		return true
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	f.Refusef("%s is not known; use one of %s", Quote(string(value)), strings.Join(names, ", "))
	return false
}

// NoRepeats refuses each duplicate entry.
func NoRepeats[T ~string](f Field, entries []T) {
	seen := make(map[T]bool, len(entries))
	for i, entry := range entries {
		if seen[entry] {
			f.Index(i).Refusef("%s is listed twice; remove one", Quote(string(entry)))
		}
		seen[entry] = true
	}
}

// CIDR checks an IPv4 CIDR.
func (f Field) CIDR(text string) (netip.Prefix, bool) {
	prefix, err := netip.ParsePrefix(text)
	address, addressErr := netip.ParseAddr(text)
	switch {
	case addressErr == nil && address.Is4():
		f.Refusef("%s is an address, not a CIDR; write %s/32 for it alone", text, text)
	case err != nil:
		f.Refusef("%s is not an IPv4 CIDR; write it like 203.0.113.0/24", Quote(text))
	case !prefix.Addr().Is4():
		f.Refusef("%s is an IPv6 CIDR, and the instances and load balancers have only IPv4 addresses; give an IPv4 CIDR", text)
	case prefix != prefix.Masked():
		f.Refusef("%s has host bits set; write %s/32 for one address or %s for the network",
			text, prefix.Addr(), prefix.Masked())
	default:
		return prefix, true
	}
	return netip.Prefix{}, false
}

// CIDRs checks a list of CIDRs that a security group allows.
func (f Field) CIDRs(cidrs []string) {
	if f.AtMost(len(cidrs), MaxRanges, "CIDRs") {
		for i, text := range cidrs {
			f.Index(i).CIDR(text)
		}
	}
}

// URL checks a URL with one of the schemes. No message quotes the URL, because it may hold a password.
func (f Field) URL(text string, schemes ...string) (*url.URL, bool) {
	const maxLength = 200
	parsed, err := url.Parse(text)
	switch {
	case err != nil || !slices.Contains(schemes, parsed.Scheme) || !IsHostName(strings.ToLower(parsed.Hostname())):
		f.Refusef("is not a URL with a host and the scheme %s; write it like %s://host.example.com", strings.Join(schemes, " or "), schemes[0])
	case !isPort(parsed.Port()):
		f.Refusef("has a port that does not exist; give one from 1 to 65535")
	case parsed.User != nil:
		f.Refusef("holds a user or password, which would be stored in plain text; leave them out")
	case len(text) > maxLength || strings.ContainsAny(text, "?#\"'`$\\ %"):
		f.Refusef("is not a plain URL; give only scheme, host, port and path, in up to %d characters", maxLength)
	default:
		return parsed, true
	}
	return nil, false
}

// isPort accepts no port too.
func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return text == "" || err == nil && port > 0
}

// SortedSet returns the entries sorted and without duplicates, so that reordering them in a file changes nothing.
func SortedSet[T ~string](entries ...[]T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(entries...))))
}

// RefuseUnused refuses each key whose value in given is true. The reason is the text that follows the key in the message.
func (f Field) RefuseUnused(reason string, given map[string]bool) {
	for key, isGiven := range given {
		if isGiven {
			f.Key(key).Refuse(reason, "remove it")
		}
	}
}

// ZoneList checks the syntax of a list of Availability Zones, and reports whether all are well formed.
func (f Field) ZoneList(zones []string) bool {
	return f.AtMost(len(zones), maxZones, "zones") && f.Passes(func() {
		for i, zone := range zones {
			f.Index(i).Matches(zone, zonePattern, "an availability zone", "give its letter or its full name, such as a or us-east-1a")
		}
	})
}

// MatchesZone reports whether an entry of a zone list ("a" or "us-east-1a") refers to the zone with this full name.
func MatchesZone(entry, zone string) bool {
	return entry == zone || len(entry) == 1 && strings.HasSuffix(zone, entry)
}

// Routable reports whether a CIDR overlaps none of the loopback, link-local, multicast and reserved blocks.
func Routable(prefix netip.Prefix) bool {
	return !slices.ContainsFunc([]string{"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3"}, func(special string) bool {
		return prefix.Overlaps(netip.MustParsePrefix(special))
	})
}

// EnvironmentName checks an environment's name, and reports errors at the top-level key "name".
func (f Field) EnvironmentName(name string) bool {
	return f.Root().Key("name").DNSLabel(name, naming.Environment)
}

// RestoreRequest checks an optional request to restore a snapshot. The source tells the user where to find its name.
func (f Field) RestoreRequest(request, source string) {
	if request != "" {
		f.Matches(request, restorePattern, "a snapshot's name", "give the name of "+source+", in 5 to 200 letters, digits, dots, dashes and underscores, and after it #2 to restore it a second time")
	}
}

// JSONSize checks that free-form values can be written as JSON within a limit.
func JSONSize[T any](f Field, values T, limit int) bool {
	text, err := json.Marshal(values)
	if err != nil {
		f.Refusef("cannot be written as JSON (%v); use plain values, lists and maps", err)
		return false
	}
	return f.AtMost(len(text), limit, "bytes as JSON")
}
