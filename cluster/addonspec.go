package cluster

import (
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/render/manifest"
)

// Addons are the optional programs that Paddock installs in a cluster. An empty object turns one on.
type Addons struct {
	// LoadBalancerController installs the AWS Load Balancer Controller, which creates an ALB for an Ingress of the class alb, and an
	// NLB for a Service of the class service.k8s.aws/nlb.
	LoadBalancerController *LoadBalancerController `json:"loadBalancerController,omitempty"`
	// ExternalDNS installs external-dns, which creates DNS records below <cluster>.<domain> for Ingresses and Services.
	ExternalDNS *ExternalDNS `json:"externalDns,omitempty"`
	// CertManager installs cert-manager. With a public hosted zone, the ClusterIssuer paddock-letsencrypt issues certificates for
	// names below <cluster>.<domain>.
	CertManager *CertManager `json:"certManager,omitempty"`
	// SpotDrain installs the AWS Node Termination Handler, which drains a Spot Instance on its two-minute notice.
	SpotDrain *SpotDrain `json:"spotDrain,omitempty"`
}

// LoadBalancerController turns the AWS Load Balancer Controller on. Its settings go into chartValues.
type LoadBalancerController struct{}

// ExternalDNS configures external-dns.
type ExternalDNS struct {
	// Domains are further domains, outside the environment's, in which it may create DNS records.
	Domains []Domain `json:"domains,omitempty"`
}

// CertManager configures cert-manager.
type CertManager struct {
	// Domains are further domains, outside the environment's, for which it may get certificates. Their hosted zones must be public.
	Domains []Domain `json:"domains,omitempty"`
}

// SpotDrain turns the AWS Node Termination Handler on. Its settings go into chartValues.
type SpotDrain struct{}

// Domain is a DNS name, with all the names below it, in a Route 53 hosted zone of the cluster's account.
type Domain struct {
	// Name is the domain, such as shop.example.com.
	Name string `json:"name" jsonschema:"required"`
	// ZoneID is the hosted zone of that domain, or of a parent.
	ZoneID string `json:"zoneId,omitempty" jsonschema:"required"`

	// ZoneIDInput replaces ZoneID for a hosted zone that the same program creates.
	ZoneIDInput pulumi.StringInput `json:"-"`
}

// These limits keep an add-on's policy within what IAM allows a role.
const maxAddonDomains, maxAddonDomainLength, maxHostedZoneIDLength = 10, 180, 32

var hostedZonePattern = regexp.MustCompile(`^(/hostedzone/)?Z[A-Z0-9]{1,31}$`)

// charts reports for each add-on's chart whether it is installed.
func (a Addons) charts() map[manifest.Chart]bool {
	return map[manifest.Chart]bool{
		manifest.LoadBalancerControllerChart: a.LoadBalancerController != nil, manifest.ExternalDNSChart: a.ExternalDNS != nil,
		manifest.CertManagerChart: a.CertManager != nil, manifest.SpotDrainChart: a.SpotDrain != nil,
	}
}

func (a Addons) check(field check.Field) {
	if a.ExternalDNS != nil {
		checkDomains(field.Key("externalDns", "domains"), a.ExternalDNS.Domains)
	}
	if a.CertManager != nil {
		checkDomains(field.Key("certManager", "domains"), a.CertManager.Domains)
	}
}

func checkDomains(parent check.Field, domains []Domain) {
	if !parent.AtMost(len(domains), maxAddonDomains, "domains") {
		return
	}
	seen := map[string]bool{}
	for i, domain := range domains {
		field, name := parent.Index(i), check.NormalizeDomain(domain.Name)
		switch {
		case !field.Key("name").Required(name, "shop.example.com"):
		case !check.IsHostName(name) || len(name) > maxAddonDomainLength:
			field.Key("name").Refusef("%s is not a domain name of at most %d characters; write it like shop.example.com, which includes all names below it",
				check.Quote(domain.Name), maxAddonDomainLength)
		case seen[name]:
			field.Key("name").Refusef("%s is listed twice; keep one", name)
		}
		seen[name] = true
		field.PlainOrInput("zoneId", domain.ZoneID, domain.ZoneIDInput)
		if domain.ZoneIDInput == nil && field.Key("zoneId").Required(domain.ZoneID, "Z0123456789ABC") {
			checkHostedZoneID(field.Key("zoneId"), domain.ZoneID)
		}
	}
}

func checkHostedZoneID(field check.Field, id string) bool {
	return field.Matches(id, hostedZonePattern, "a hosted zone's id", "copy it from aws route53 list-hosted-zones")
}
