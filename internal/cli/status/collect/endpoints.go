package collect

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"

	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/render/sshconf"
)

type dialer func(ctx context.Context, address string) (net.Conn, error)

// endpoint is what a TLS handshake with Rancher or Vault showed.
type endpoint struct {
	// dial is the route that worked, or nil.
	dial dialer
	// certificate is set even if it was not trusted.
	certificate *x509.Certificate
}

func (c *collector) reachRancher(ctx context.Context, rancher *endpoint) []status.Fault {
	c.facts.Rancher.URL = c.RancherURL
	return c.reach(ctx, rancher, "Rancher", c.RancherURL, c.RancherCACerts,
		`Mend the hub's servers if they are not healthy, and otherwise see "Rancher is down" in docs/on-call.md. The clusters keep running.`)
}

func (c *collector) reachVault(ctx context.Context, vault *endpoint) []status.Fault {
	return c.reach(ctx, vault, "Vault", c.VaultURL, c.CACerts, "Mend Vault's servers if they are not healthy, and otherwise check your route to the VPC.")
}

// reach goes through the bastion, as `paddock exec` does. If that fails it tries without, since the user may have a VPN or
// Rancher a public name.
func (c *collector) reach(ctx context.Context, e *endpoint, name, rawURL, caCerts, remedy string) (faults []status.Fault) {
	if rawURL == "" {
		return nil
	}
	location, err := url.Parse(rawURL)
	if err != nil {
		return []status.Fault{{Subject: name, Problem: err.Error(), Remedy: "Run `pulumi up` to renew the stack's outputs.", Unchecked: true}}
	}
	address := net.JoinHostPort(location.Hostname(), cmp.Or(location.Port(), "443"))
	var viaBastion error
	if behind, err := c.isBehindBastion(ctx, address); err != nil {
		faults = append(faults, awsFault("the tunnel", "ssm:GetParameter", err))
	} else if behind {
		if viaBastion = c.shakeHands(ctx, e, c.tunnel.Dial, address, caCerts); viaBastion == nil {
			return nil
		}
	}
	err = viaBastion
	if e.certificate == nil {
		err = c.shakeHands(ctx, e, c.tunnel.DialWithoutBastion, address, caCerts)
	}

	const tunnelRemedy = `See "When it fails" in docs/access.md.`
	switch {
	case err == nil && viaBastion == nil:
		return faults
	case err == nil:
		return append(faults, status.Fault{Subject: "the tunnel to " + name, Problem: viaBastion.Error(), Remedy: tunnelRemedy})
	case e.certificate != nil:
		return append(faults, status.Fault{Subject: name, Problem: err.Error(), Remedy: "Renew its certificate if that has expired. " +
			"Otherwise check that nothing intercepts TLS on your network."})
	case viaBastion != nil:
		return append(faults, status.Fault{Subject: name, Problem: "does not answer: " + viaBastion.Error(), Remedy: remedy})
	default:
		return append(faults, status.Fault{Subject: name, Problem: fmt.Sprintf("does not answer at %s: %v", address, err), Remedy: remedy})
	}
}

func (c *collector) isBehindBastion(ctx context.Context, address string) (bool, error) {
	if c.Hub == nil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	bastion, err := c.Hub.Bastion(ctx)
	return bastion != nil && slices.Contains(sshconf.Destinations(bastion.Domain), address), err
}

func (c *collector) shakeHands(ctx context.Context, e *endpoint, dial dialer, address, caCerts string) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	conn, err := dial(ctx, address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	config.ServerName, _, _ = net.SplitHostPort(address)
	if caCerts != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(caCerts))
	}
	client := tls.Client(conn, config)
	err = client.HandshakeContext(ctx)
	if untrusted, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		e.certificate = untrusted.UnverifiedCertificates[0]
	} else if err == nil {
		e.dial, e.certificate = dial, client.ConnectionState().PeerCertificates[0]
	}
	return err
}

// noteCertificates takes Rancher's and Vault's from the handshakes, since a renewed one counts only once the servers have it.
func (c *collector) noteCertificates(rancher, vault endpoint) {
	note := func(kind status.CertificateKind, certificate *x509.Certificate) {
		if certificate != nil {
			c.facts.Certificates = append(c.facts.Certificates, status.Validity{Kind: kind, NotBefore: certificate.NotBefore, NotAfter: certificate.NotAfter})
		}
	}
	note(status.RancherCertificate, rancher.certificate)
	note(status.VaultCertificate, vault.certificate)
	for block, rest := pem.Decode([]byte(c.CACerts)); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil { // Planning has refused any other block.
			note(status.CACertificate, certificate)
		}
	}
}
