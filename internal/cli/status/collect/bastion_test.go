package collect

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
)

// proxyTo returns the URL of an HTTP proxy that leads every connection to one address.
func proxyTo(t *testing.T, address string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", address)
		if !assert.NoError(t, err) {
			return
		}
		defer func() { _ = server.Close() }()
		client, _, err := http.NewResponseController(response).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestASilentBastionIsAFaultAndRancherIsTriedWithoutIt(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = silent.Close() }()
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(t, err)
	public, err := ssh.NewPublicKey(key.Public())
	require.NoError(t, err)

	f := newFixture(t)
	proxy := proxyTo(t, strings.TrimPrefix(f.RancherURL, "https://"))
	for name, value := range map[string]string{"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""} {
		t.Setenv(name, value)
	}
	f.RancherURL, f.Timeout = "https://rancher.example.com", 3*time.Second
	f.parameters = map[string]string{
		"tunnel-key": string(pem.EncodeToMemory(block)),
		"bastion":    fmt.Sprintf(`{"address": %q, "domain": "example.com", "hostKey": %q}`, silent.Addr(), ssh.MarshalAuthorizedKey(public)),
	}
	facts := Facts(t.Context(), f.Sources)
	assert.Equal(t, []string{"the tunnel to Rancher: the bastion has not answered in time"}, problems(facts))
	assert.True(t, facts.HasGroups && facts.Rancher.HasMachines)
}
