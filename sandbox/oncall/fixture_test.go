package oncall

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/awsfront"
	"github.com/paddock/paddock/sandbox/internal/fixture"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

const region = "us-east-1"

type environment struct {
	*sandboxtest.Sandbox
	stack   *sandboxtest.Stack
	paddock string
	// env is added to the command's environment.
	env []string
}

func newEnvironment(t *testing.T, stackFile string) *environment {
	e := &environment{Sandbox: sandboxtest.Start(t, sandbox.Options{}), paddock: fixture.Paddock(t)}
	e.stack = e.Stack(t, "dev", stackFile)
	return e
}

// run runs paddock in the stack's folder, unless the arguments name another.
func (e *environment) run(t *testing.T, arguments ...string) (stdout, stderr string, exit int) {
	var out, complaints strings.Builder
	command := e.Command(t.Context(), e.paddock, arguments...)
	command.Dir, command.Stdout, command.Stderr = e.stack.Dir, &out, &complaints
	command.Env = slices.Concat(command.Env, []string{"PULUMI_STACK=dev"}, e.env)
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	return out.String(), complaints.String(), command.ProcessState.ExitCode()
}

// screen is a report, with its states and faults by name.
type screen struct {
	status.Report
	states map[string]status.State
	faults map[string]status.Fault
}

// status runs the command, and checks that it finds faults in just these subjects and exits accordingly.
func (e *environment) status(t *testing.T, subjects ...string) screen {
	t.Helper()
	stdout, stderr, exit := e.run(t, "status", "--json", "--timeout", "1m")
	s := screen{states: map[string]status.State{}, faults: map[string]status.Fault{}}
	require.NoError(t, json.Unmarshal([]byte(stdout), &s.Report), stderr)
	t.Log("\n" + s.Text())
	for _, server := range s.Servers {
		s.states[server.Name] = server.State
	}
	for _, cluster := range s.Clusters {
		s.states[cluster.Name] = cluster.State
		for _, node := range cluster.Nodes {
			s.states[node.Name] = node.State
		}
	}
	var found []string
	for _, fault := range s.Faults {
		found, s.faults[fault.Subject] = append(found, fault.Subject), fault
	}
	assert.ElementsMatch(t, subjects, found)
	assert.Equal(t, min(len(subjects), 1), exit)
	return s
}

func (e *environment) server(t *testing.T, name string) (awsfront.Server, boot.Config) {
	servers, err := e.AWS.Servers()
	require.NoError(t, err)
	server := servers[slices.IndexFunc(servers, func(s awsfront.Server) bool { return s.Name == name })]
	var config boot.Config
	require.NoError(t, json.Unmarshal(server.Config, &config))
	return server, config
}

func (e *environment) putObjects(t *testing.T, bucket string, keys ...string) {
	for _, key := range keys {
		_, err := s3.NewFromConfig(e.AWSConfig(region)).PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader("data")})
		require.NoError(t, err)
	}
}

// standInForVault gives the command a proxy at which Vault's name completes a TLS handshake, with the certificate in the servers'
// secret. It passes all else on to the sandbox's proxy.
func (e *environment) standInForVault(t *testing.T) {
	_, config := e.server(t, "vault-a")
	var stored struct{ SecretString string }
	var secret boot.Secret
	require.NoError(t, e.AWS.Do(region, "secretsmanager:GetSecretValue", map[string]string{"SecretId": config.Secret}, &stored))
	require.NoError(t, json.Unmarshal([]byte(stored.SecretString), &secret))
	certificate, err := tls.X509KeyPair([]byte(secret.Certificate), []byte(secret.PrivateKey))
	require.NoError(t, err)
	sandboxProxy, err := url.Parse(e.Rancher.ProxyURL)
	require.NoError(t, err)

	proxy := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		client, _, err := http.NewResponseController(response).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer func() { _ = client.Close() }()
		if request.Host == config.Vault.Host+":8200" {
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			_ = tls.Server(client, &tls.Config{Certificates: []tls.Certificate{certificate}}).Handshake()
			return
		}
		next, err := net.Dial("tcp", sandboxProxy.Host)
		if !assert.NoError(t, err) {
			return
		}
		_ = request.Write(next)
		go func() {
			_, _ = io.Copy(next, client)
			_ = next.Close()
		}()
		_, _ = io.Copy(client, next)
	}))
	t.Cleanup(proxy.Close)
	e.env = append(e.env, "HTTPS_PROXY="+proxy.URL, "https_proxy="+proxy.URL)
}
