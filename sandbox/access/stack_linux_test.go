package access

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/render/sshconf"
	"github.com/paddock/paddock/sandbox/internal/fixture"
	"github.com/paddock/paddock/sandbox/internal/tools"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

const stackFile = `config:
  aws:region: us-east-1
  paddock:environment:
    domain: dev.example.com
    adminCidrs: [203.0.113.7/32]
    sshKeys: [%[1]s]
    network: {zones: [a]}
    hub: {rancherVersion: 2.13.3, rke2Version: v1.34.10+rke2r1, zones: [a]}
    clusters:
      apps:
        version: v1.34.10+rke2r1
        balancer: false
        ssh: {user: ops, keys: [%[1]s]}
        pools: {all: {roles: [etcd, controlPlane, worker], count: 1}}
      apps2:
        version: v1.34.10+rke2r1
        balancer: false
        pools: {all: {roles: [etcd, controlPlane, worker], count: 1}}
`

// environment is a world with a stack, and a user who has a key and an ssh config.
type environment struct {
	*world
	stack *sandboxtest.Stack
	key   keyPair
	home  string
}

// newEnvironment takes a stack file with a place for the user's public key.
func newEnvironment(t *testing.T, stackFile string) *environment {
	e := &environment{world: newWorld(t, "dev", domain), key: newKey(t), home: t.TempDir()}
	e.stack = e.Stack(t, "dev", fmt.Sprintf(stackFile, strings.TrimSpace(e.key.public)))
	e.dir = e.stack.Dir
	e.stack.Env = append(e.stack.Env, e.env...)
	e.stack.Wrapper = []string{"setsid", e.paddock, "exec", "--"}
	e.env = append(e.env, "HOME="+e.home)
	e.writeHome(t, "my key", e.key.private)
	e.writeHome(t, ".ssh/config", "IdentitiesOnly yes\nIdentityFile none\nUserKnownHostsFile "+e.home+"/known_hosts\nBatchMode yes\n")
	return e
}

func TestAnEnvironmentBehindItsBastion(t *testing.T) {
	t.Parallel()
	e := newEnvironment(t, stackFile)
	require.True(t, t.Run("the first up", e.firstUp))
	t.Run("the tunnel key", e.tunnelKey)
	t.Run("exec", e.exec)
	t.Run("kubeconfig", e.kubeconfig)
	t.Run("status", e.status)
	t.Run("ssh", e.ssh)
	t.Run("a shell after a drop", e.shellAfterADrop)
	t.Run("the sshConfig output", e.sshConfig)
	t.Run("a wrong host key", e.wrongHostKey)
	t.Run("status after the bastion has died", e.deadBastion)
	t.Run("sweep an add-on", e.sweepAddons)
	t.Run("sweep and destroy", e.sweepAndDestroy)
}

func (e *environment) writeHome(t *testing.T, name, text string) string {
	path := filepath.Join(e.home, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (e *environment) firstUp(t *testing.T) {
	output, status := e.run(t, "", e.paddock, "ssh", "bastion")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "environment dev in us-east-1 has no bastion yet")

	isBootstrap := func(step sandboxtest.Step) bool { return step.Type == "rancher2:index/bootstrap:Bootstrap" }
	cancelled := e.stack.Begin(t, "up").Await(t, isBootstrap).Interrupt(t).Wait(t)
	require.Error(t, cancelled.Err)
	bootstrap := cancelled.Where(isBootstrap)[0]
	assert.True(t, bootstrap.Ended > 0 && !bootstrap.Failed, "the step that had begun is finished through the tunnel:\n%s", cancelled.Output)

	assert.NotContains(t, e.stack.Up(t).Must(t).Output, "paddock exec")
	assert.Positive(t, e.tunnelled.Load())
	assert.Zero(t, e.bypassed.Load())
	assert.Contains(t, e.bastion.read("log"), "Accepted publickey for "+sshconf.TunnelUser)
}

func (e *environment) tunnelKey(t *testing.T) {
	var stored struct{ Parameter struct{ Value string } }
	require.NoError(t, e.AWS.Do(region, "ssm:GetParameter", map[string]any{"Name": e.layout.TunnelKey(), "WithDecryption": true}, &stored))
	key, host := parseKey(t, stored.Parameter.Value), parseKey(t, e.bastion.read("host.key"))
	client, err := logIn(t, e.bastionAddress, sshconf.TunnelUser, key, host)
	require.NoError(t, err)
	assertConfined(t, client)
	_, err = logIn(t, e.bastionAddress, "ubuntu", key, host)
	require.ErrorContains(t, err, "unable to authenticate")
}

func (e *environment) exec(t *testing.T) {
	ca := e.writeHome(t, "ca.pem", e.must(t, "pulumi", "stack", "output", "caCertificate"))
	ping := []string{"curl", "-q", "--silent", "--cacert", ca, "https://rancher." + domain + "/ping"}
	_, status := e.run(t, "", ping...)
	assert.NotZero(t, status, "there is no other way")
	assert.Equal(t, "pong", e.must(t, append([]string{"env", "no_proxy=.example.com", e.paddock, "exec"}, ping...)...))

	joiner := e.Stack(t, "shop", "config:\n  paddock:environment: {from: "+e.stack.Reference()+"}")
	assert.Equal(t, "pong", e.must(t, append([]string{e.paddock, "exec", "-C", joiner.Dir, "-s", "shop"}, ping...)...))

	output, status := e.run(t, "input", e.paddock, "exec", "--", "sh", "-c", "cat; exit 7")
	assert.Equal(t, "input", output)
	assert.Equal(t, 7, status)

	assert.Contains(t, e.must(t, "env", "-C", e.home, "HOME="+os.Getenv("HOME"), "PULUMI_STACK=", e.paddock, "exec", "--",
		"pulumi", "-C", e.dir, "preview", "--stack", "dev", "--refresh", "--target", "**Bootstrap**"), "unchanged")
}

func (e *environment) kubeconfig(t *testing.T) {
	assert.Contains(t, e.must(t, e.paddock, "kubeconfig", "apps"), "https://rancher."+domain+"/k8s/clusters/")
	assert.Contains(t, e.must(t, e.paddock, "kubeconfig", "apps", "--", "kubectl", "get", "--raw", "/version"), "gitVersion")
	assert.NoFileExists(t, e.must(t, e.paddock, "kubeconfig", "apps", "--", "sh", "-c", `printf %s "$KUBECONFIG"`))
	output, _ := e.run(t, "", e.paddock, "kubeconfig", "shop")
	assert.Contains(t, output, `no cluster "shop" (it has apps, apps2)`)
}

func (e *environment) ssh(t *testing.T) {
	servers, err := e.AWS.Servers()
	require.NoError(t, err)
	require.NoError(t, e.boot(e.hub, servers[0].InstanceID))
	nodeKey := newKey(t)
	require.NoError(t, e.node.setUp(nodeKey.private, "", map[string]string{"ops": e.key.public}))
	node := e.nodeOf(t, "apps")

	output, status := e.run(t, "", e.paddock, "ssh", "bastion", "--", "true")
	assert.Equal(t, 255, status)
	assert.Contains(t, output, "Permission denied (publickey)")
	for name, machine := range map[string]*machine{"bastion": e.bastion, "hub-a": e.hub, node.Name: e.node, node.InstanceID: e.node} {
		output, status := e.run(t, "", e.paddock, "ssh", name, "-i", filepath.Join(e.home, "my key"), "--", "pwd; exit 3")
		assert.Contains(t, output, machine.Dir+"\n", name)
		assert.Equal(t, 3, status, name)
	}
	known, err := os.ReadFile(filepath.Join(e.home, "known_hosts"))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(known), "\n"))
	assert.Contains(t, e.must(t, fixture.Program(t, tools.SSHKeygen), "-f", filepath.Join(e.home, "known_hosts"), "-F", "dev-"+node.InstanceID), nodeKey.public)
}

func (e *environment) shellAfterADrop(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	command := e.Command(ctx, e.paddock, "ssh", "hub-a", "-i", filepath.Join(e.home, "my key"))
	command.Dir, command.Env = e.dir, append(command.Env, e.env...)
	terminal, err := pty.Start(command)
	require.NoError(t, err)
	defer func() { _ = terminal.Close() }()
	lines, transcript := bufio.NewScanner(terminal), ""
	converse := func(typed, awaited string) {
		_, err := terminal.WriteString(typed)
		require.NoError(t, err)
		for lines.Scan() {
			if transcript += lines.Text() + "\n"; strings.Contains(lines.Text(), awaited) {
				return
			}
		}
		t.Fatalf("no %q in:\n%s", awaited, transcript)
	}
	const loggedIn = "PTY allocation request failed" // An sshd that is not root has none to give.
	converse("", loggedIn)
	converse("pwd\n", e.hub.Dir)
	e.bastion.drop()
	converse("", "connecting again")
	converse("", loggedIn)
	converse("pwd; exit 4\n", e.hub.Dir)
	require.Error(t, command.Wait())
	assert.Equal(t, 4, command.ProcessState.ExitCode())
}

func (e *environment) sshConfig(t *testing.T) {
	_, port := sshconf.Endpoint(e.bastionAddress)
	file := e.writeHome(t, "dev.ssh", fmt.Sprintf("IdentityFile \"%s/my key\"\nHost dev-bastion\n  HostName 127.0.0.1\n  Port %s\n%s",
		e.home, port, e.must(t, "pulumi", "stack", "output", "sshConfig")))
	assert.Contains(t, e.must(t, "ssh", "-F", file, "dev-hub-a", "pwd"), e.hub.Dir+"\n")
}

func (e *environment) wrongHostKey(t *testing.T) {
	for _, test := range []struct {
		machine *machine
		message string
	}{{e.hub, "Host key verification failed"}, {e.bastion, "wrong host key"}} {
		genuine := test.machine.read("host.key")
		require.NoError(t, test.machine.write(map[string]string{"host.key": newKey(t).private}))
		output, status := e.run(t, "", e.paddock, "ssh", "hub-a", "-i", filepath.Join(e.home, "my key"), "--", "true")
		assert.NotZero(t, status)
		assert.Contains(t, output, test.message)
		require.NoError(t, test.machine.write(map[string]string{"host.key": genuine}))
	}
}
