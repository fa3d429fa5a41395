package rancher

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/paddock/paddock/sandbox/internal/authority"
)

// installation holds the settings that come from Rancher's Helm chart and the hub's servers.
type installation struct {
	host, version string
	password      string
	certificate   *tls.Certificate
	// ca is the private CA's certificate, if there is one.
	ca string
	// maxTTL caps the TTL of API tokens, unless it is zero.
	maxTTL time.Duration
	// distrust says why a node's agent would not trust the certificate.
	distrust error
	// profile is the instance profile that the node driver falls back on, and account is the hub's.
	profile, account string
}

type manifest struct {
	Kind       string
	Metadata   struct{ Name, Namespace string }
	Data       map[string]string
	StringData map[string]string `yaml:"stringData"`
	Spec       struct {
		Version         string
		TargetNamespace string   `yaml:"targetNamespace"`
		ValuesContent   string   `yaml:"valuesContent"`
		SecretName      string   `yaml:"secretName"`
		DNSNames        []string `yaml:"dnsNames"`
	}
}

// value returns one key of a Secret.
func (m manifest) value(key string) []byte {
	decoded, _ := base64.StdEncoding.DecodeString(m.Data[key])
	return []byte(cmp.Or(m.StringData[key], string(decoded)))
}

// certificate returns the key pair in a Secret, or the one that cert-manager would obtain for a Certificate.
func (m manifest) certificate(public *authority.Authority) (*tls.Certificate, error) {
	if m.Kind == "Certificate" {
		return public.Issue(m.Spec.DNSNames...)
	}
	pair, err := tls.X509KeyPair(m.value("tls.crt"), m.value("tls.key"))
	return &pair, err
}

type chartValues struct {
	Hostname          string
	BootstrapPassword string `yaml:"bootstrapPassword"`
	PrivateCA         bool   `yaml:"privateCA"`
	AgentTLSMode      string `yaml:"agentTLSMode"`
	Ingress           struct{ TLS struct{ Source string } }
	ExtraEnv          []struct{ Name, Value string } `yaml:"extraEnv"`
}

// install reads a hub's manifests as RKE2 and the chart would (chart/templates/deployment.yaml and ingress.yaml).
func install(manifests string, public *authority.Authority) (installation, error) {
	chart, secrets, err := readManifests(manifests)
	if err != nil {
		return installation{}, fmt.Errorf("the manifests: %w", err)
	}
	var values chartValues
	if err := yaml.Unmarshal([]byte(chart.Spec.ValuesContent), &values); err != nil {
		return installation{}, fmt.Errorf("the chart's values: %w", err)
	}
	in := installation{host: values.Hostname, version: chart.Spec.Version, password: cmp.Or(values.BootstrapPassword, randomText(54))}
	if in.maxTTL, err = values.maxTTL(); err != nil {
		return in, err
	}
	if source := values.Ingress.TLS.Source; source != "secret" {
		return in, fmt.Errorf("the stand-in does not play the certificate source %q", source)
	}
	in.certificate, err = secrets["tls-rancher-ingress"].certificate(public)
	if err != nil {
		return in, fmt.Errorf("the certificate tls-rancher-ingress: %w", err)
	}
	if values.PrivateCA {
		in.ca = string(secrets["tls-ca"].value("cacerts.pem"))
	}
	in.distrust = values.agentsTrust(in.certificate, []byte(in.ca))
	return in, nil
}

// readManifests returns Rancher's chart and, by Secret name, the manifest that creates each Secret in its namespace.
func readManifests(text string) (chart manifest, secrets map[string]manifest, err error) {
	secrets = map[string]manifest{}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var m manifest
		switch err := decoder.Decode(&m); {
		case errors.Is(err, io.EOF) && chart.Kind == "":
			return chart, nil, errors.New("no HelmChart named rancher installs into cattle-system")
		case errors.Is(err, io.EOF):
			return chart, secrets, nil
		case err != nil:
			return chart, nil, err
		case m.Kind == "HelmChart" && m.Metadata.Name == "rancher" && m.Spec.TargetNamespace == "cattle-system":
			chart = m
		case m.Kind == "Secret" && m.Metadata.Namespace == "cattle-system":
			secrets[m.Metadata.Name] = m
		case m.Kind == "Certificate" && m.Metadata.Namespace == "cattle-system":
			secrets[m.Spec.SecretName] = m
		}
	}
}

// maxTTL is auth-token-max-ttl-minutes of pkg/settings/setting.go.
func (v chartValues) maxTTL() (time.Duration, error) {
	for _, variable := range v.ExtraEnv {
		if variable.Name == "CATTLE_AUTH_TOKEN_MAX_TTL_MINUTES" {
			return time.ParseDuration(variable.Value + "m")
		}
	}
	return 90 * 24 * time.Hour, nil
}

// agentsTrust verifies the certificate against the CA that Rancher gives to its agents (CAStrictVerify in
// cmd/agent/main.go). The default of agent-tls-mode is strict (pkg/settings/setting.go).
func (v chartValues) agentsTrust(certificate *tls.Certificate, ca []byte) error {
	if !v.PrivateCA {
		if v.AgentTLSMode != "system-store" {
			return errors.New("strict CA verification is enabled but the setting cacerts is empty")
		}
		return nil
	}
	options := x509.VerifyOptions{DNSName: v.Hostname, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AppendCertsFromPEM(ca)
	for _, der := range certificate.Certificate[1:] {
		intermediate, err := x509.ParseCertificate(der)
		if err != nil {
			return err
		}
		options.Intermediates.AddCert(intermediate)
	}
	_, err := certificate.Leaf.Verify(options)
	return err
}

var (
	rancherVersion = regexp.MustCompile(`^v?2\.(\d+)\.\d+`)
	rke2Version    = regexp.MustCompile(`^v1\.(\d+)\.\d+\+rke2r\d+$`)
)

// minor returns the minor number of a version, or zero if the pattern does not match.
func minor(pattern *regexp.Regexp, version string) int {
	match := pattern.FindStringSubmatch(version)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number
}

// supports follows Rancher's releases, each of which knows three Kubernetes minors: 1.32 to 1.34 for 2.13, and so on.
// The upper limit is kubeVersion in chart/Chart.yaml, and the list of releases is rancher/kontainer-driver-metadata's.
func supports(rancher, rke2 string) bool {
	behind := minor(rancherVersion, rancher) + 21 - minor(rke2Version, rke2)
	return behind >= 0 && behind <= 2
}
