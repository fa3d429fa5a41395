package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/paddock/paddock/internal/cli/terminal"
)

// CertificateKind says whose a certificate is.
type CertificateKind int

// The kinds of certificate, in the order in which they are shown.
const (
	RancherCertificate CertificateKind = iota
	VaultCertificate
	CACertificate
	RKE2Certificate
)

var certificateKinds = map[CertificateKind]struct{ name, remedy string }{
	RancherCertificate: {"Rancher", "Run `pulumi up` to renew one from Paddock's CA, or give a new one in hub.tls. For Let's Encrypt, read cert-manager's log on the hub. " +
		"An existing Rancher's is its owner's to renew."},
	VaultCertificate: {"Vault", "Run `pulumi up`, which renews it."},
	CACertificate:    {"CA", "Paddock cannot rotate a CA, since every node trusts only this one. Move the workloads to a new environment."},
	RKE2Certificate:  {"RKE2", "Restart rke2-server or rke2-agent on each node of that cluster, one at a time. RKE2 renews its certificates when it starts."},
}

const day = 24 * time.Hour

// warningPeriod is 30 days, or the last quarter of a short life: cert-manager renews a certificate when a third is left.
func (v Validity) warningPeriod() time.Duration {
	return min(30*day, v.NotAfter.Sub(v.NotBefore)/4)
}

func (j *judgement) judgeCertificates() {
	for _, validity := range slices.SortedFunc(slices.Values(j.Certificates), func(a, b Validity) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.NotAfter.Compare(b.NotAfter), cmp.Compare(a.Node, b.Node))
	}) {
		kind, date := certificateKinds[validity.Kind], validity.NotAfter.UTC().Format(time.DateOnly)
		certificate := Certificate{Of: kind.name, State: Valid, Expires: validity.NotAfter}
		if validity.Node != "" {
			certificate.Of += " on " + terminal.Line(validity.Node)
		}
		switch left := validity.NotAfter.Sub(j.Time); {
		case left < 0:
			certificate.State = Expired
			j.fault("certificate of "+certificate.Of, "expired on "+date, kind.remedy)
		case left < validity.warningPeriod():
			certificate.State = Expiring
			j.fault("certificate of "+certificate.Of, "expires on "+date+", in "+duration(left), kind.remedy)
		}
		j.report.Certificates = append(j.report.Certificates, certificate)
	}
}
