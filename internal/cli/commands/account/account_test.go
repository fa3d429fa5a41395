package account_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/commands/account"
)

const environment = `
  paddock:environment:
    domain: dev.example.com
    adminCidrs: [203.0.113.7/32]
    hub: {rancherVersion: 2.13.3, rke2Version: v1.34.10+rke2r1}
`

// denyingAWS is a stand-in on loopback that says who the caller is, and denies all else as each protocol does. It returns the keys
// and regions with which requests were signed.
func denyingAWS(t *testing.T) *sync.Map {
	signers := &sync.Map{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scope := regexp.MustCompile(`Credential=(\w+)/\d+/([\w-]+)/(\w+)/`).FindStringSubmatch(r.Header.Get("Authorization"))
		status, body := http.StatusForbidden, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"
		switch scope[3] {
		case "sts":
			status, body = http.StatusOK, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>210987654321</Account>"+
				"<Arn>arn:aws:iam::210987654321:user/ops</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>"
		case "ec2":
			body = "<Response><Errors><Error><Code>UnauthorizedOperation</Code></Error></Errors></Response>"
		case "ssm", "servicequotas":
			status, body = http.StatusBadRequest, `{"__type": "AccessDeniedException"}`
		}
		if scope[3] != "route53" { // It is global.
			signers.Store(scope[1]+" "+scope[2], true)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "PATH": t.TempDir(),
		"AWS_CONFIG_FILE": write(t, "config", "[profile ops]\nregion = sa-east-1\naws_access_key_id = OPS\naws_secret_access_key = x\n"),
	} {
		t.Setenv(name, value)
	}
	return signers
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func refusal(t *testing.T, stackFile string) string {
	var stdout strings.Builder
	command := account.Command()
	command.SilenceUsage = true
	command.SetOut(&stdout)
	command.SetErr(io.Discard)
	command.SetArgs([]string{write(t, "Pulumi.dev.yaml", stackFile)})
	err := command.ExecuteContext(t.Context())
	require.Error(t, err)
	assert.Empty(t, stdout.String())
	return err.Error()
}

func TestTheStackFilesProfileIsToldWhatItMayNotRead(t *testing.T) {
	signers := denyingAWS(t)
	message := refusal(t, "\ufeff"+strings.ReplaceAll("config:\n  aws:region: eu-west-1\n  aws:profile: ops"+environment, "\n", "\r\n"))
	for _, action := range []string{"ec2:DescribeAvailabilityZones", "ec2:DescribeImages", "ssm:GetParametersByPath", "route53:ListHostedZones"} {
		assert.Equal(t, 1, strings.Count(message, action+": is denied; allow it for arn:aws:iam::210987654321:user/ops"), message)
	}
	for signer := range signers.Range {
		assert.Equal(t, "OPS eu-west-1", signer)
	}
}

func TestWhatCannotBePlannedIsRefusedBeforeAWSIsAsked(t *testing.T) {
	signers := denyingAWS(t)
	for stackFile, want := range map[string]string{
		"config:\n  aws:profile: ops" + environment:                                   "aws:region: is not set",
		"config:\n  aws:region: eu-west-1\n  aws:profile: gone" + environment:         "gone",
		"config:\n  aws:region: eu-west-1\n  aws:region: eu-west-2" + environment:     "is given twice",
		"config:\n  aws:region: eu-west-1\n  paddock:environment: {from: acme/a/hub}": "pass them with --ref",
	} {
		assert.Contains(t, refusal(t, stackFile), want)
	}
	for signer := range signers.Range {
		t.Errorf("AWS was asked, as %s", signer)
	}
}
