package oncall

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/sandbox/awsfront"
	"github.com/paddock/paddock/sandbox/rancher"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

// stackFile has no bastion, since none runs here. Package access tests the command through a real one.
const stackFile = `config:
  aws:region: us-east-1
  paddock:environment:
    domain: dev.example.com
    adminCidrs: [203.0.113.7/32]
    network: {zones: [a]}
    bastion: {enabled: false}
    hub: {rancherVersion: 2.13.3, rke2Version: v1.34.10+rke2r1, zones: [a]}
    vault: {zones: [a, a, a]}
    clusters:
      apps:
        version: v1.34.10+rke2r1
        balancer: false
        pools:
          main: {roles: [etcd, controlPlane], count: 1}
          workers: {roles: [worker], count: 2}
`

const (
	rancherHost = "rancher.dev.example.com"
	noAgent     = "waiting for agent to check in and apply initial plan"
)

func TestANightOnCall(t *testing.T) {
	e := newEnvironment(t, stackFile)
	isCluster := func(step sandboxtest.Step) bool { return step.Type == "rancher2:index/clusterV2:ClusterV2" }
	require.Error(t, e.stack.Begin(t, "up").Await(t, isCluster).Interrupt(t).Wait(t).Err)
	t.Run("before the first up has finished", e.firstUp)
	e.stack.Up(t).Must(t)
	e.standInForVault(t)

	t.Run("a healthy stack", e.healthy)
	t.Run("a from stack", e.fromStack)
	t.Run("a dead server", e.deadServer)
	t.Run("a refused launch", e.refusedLaunch)
	t.Run("a failed boot", e.failedBoot)
	t.Run("a stuck node", e.stuckNode)
	t.Run("a denied call", e.deniedCall)
	t.Run("a Rancher that is down", e.rancherDown)
}

func (e *environment) rancher(t *testing.T) *rancher.Rancher {
	r, err := e.Rancher.At(rancherHost)
	require.NoError(t, err)
	return r
}

func (e *environment) firstUp(t *testing.T) {
	stdout, stderr, _ := e.run(t, "status", "--timeout", "1m")
	t.Log("\n" + stdout + stderr)
	assert.Regexp(t, `hub-a +healthy`, stdout)
	assert.Regexp(t, `apps +(not ready|active) +v1.34`, stdout)
}

func (e *environment) healthy(t *testing.T) {
	var outputs struct{ BackupBucket, Token string }
	e.stack.Outputs(t, &outputs)
	e.putObjects(t, outputs.BackupBucket, "hub/etcd-snapshot-hub-a-1", "vault/vault-1.snap", "clusters/dev-apps/etcd-snapshot-1")
	calls := len(e.Calls(t))

	s := e.status(t)
	hub, _ := e.server(t, "hub-a")
	require.Len(t, s.Servers, 4)
	assert.Equal(t, status.Server{Name: "hub-a", State: status.Healthy, Revision: hub.Revision, InstanceID: hub.InstanceID}, s.Servers[0])
	require.Len(t, s.Clusters, 1)
	apps := s.Clusters[0]
	assert.Equal(t, "active v1.34.10+rke2r1 3 3", fmt.Sprintf("%s %s %d %d", apps.State, apps.Version, apps.WantedNodes, *apps.RunningInstances))
	var nodes []status.Node
	for _, node := range e.rancher(t).Nodes("dev-apps") {
		roles := map[bool][]string{true: {"etcd", "controlPlane"}, false: {"worker"}}[node.Etcd]
		nodes = append(nodes, status.Node{Name: node.Name, State: status.Ready, Roles: roles, InstanceID: node.InstanceID})
	}
	assert.ElementsMatch(t, nodes, apps.Nodes)
	require.Len(t, s.Snapshots, 2)
	for _, snapshot := range append(s.Snapshots, *apps.Snapshot) {
		assert.Equal(t, status.Current, snapshot.State, snapshot.Of)
		assert.WithinDuration(t, time.Now(), snapshot.Taken, 10*time.Minute, snapshot.Of)
	}
	years := map[string]int{}
	for _, certificate := range s.Certificates {
		years[certificate.Of] = int(time.Until(certificate.Expires).Hours()/24/365 + 0.5)
	}
	assert.Equal(t, map[string]int{"Rancher": 2, "Vault": 2, "CA": 30}, years)

	text, _, exit := e.run(t, "status", "--timeout", "1m")
	assert.Zero(t, exit)
	assert.Regexp(t, `dev in us-east-1 at .*: healthy\n$`, text)
	_, secret, _ := strings.Cut(outputs.Token, ":")
	assert.NotContains(t, text, secret)
	assert.Len(t, e.Calls(t), calls, "it only reads")
}

func (e *environment) fromStack(t *testing.T) {
	shop := e.Stack(t, "shop", "config:\n  paddock:environment: {from: "+e.stack.Reference()+"}")
	stdout, stderr, exit := e.run(t, "status", "--timeout", "1m", "-C", shop.Dir, "-s", "shop")
	assert.Zero(t, exit, stdout+stderr)
	assert.Regexp(t, `apps +active .* 3 of 3`, stdout)
}

func (e *environment) deadServer(t *testing.T) {
	dead, _ := e.server(t, "vault-a2")
	require.NoError(t, e.AWS.Kill("vault-a2"))
	require.NoError(t, e.AWS.MakeUnhealthy("vault-a3"))
	s := e.status(t, "vault-a2", "vault-a3")
	assert.Equal(t, []status.State{status.Healthy, status.Dead, status.Unhealthy}, []status.State{s.states["vault-a"], s.states["vault-a2"], s.states["vault-a3"]})
	stdout, stderr, _ := e.run(t, "logs", "vault-a2")
	assert.Equal(t, "[  OK  ] The stand-in has started "+dead.InstanceID+".\n", stdout)
	assert.Contains(t, stderr, dead.InstanceID+" (terminated")
	require.NoError(t, e.AWS.Revive("vault-a3"))
}

// refusedLaunch gives the dead server's network interface to another instance.
func (e *environment) refusedLaunch(t *testing.T) {
	var interfaces struct {
		NetworkInterfaces []struct{ NetworkInterfaceID string }
	}
	var images struct{ Images []struct{ ImageID string } }
	var squatter struct{ Instances []struct{ InstanceID string } }
	filter := func(name, value string) map[string]any {
		return map[string]any{"Filters": []map[string]any{{"Name": name, "Values": []string{value}}}}
	}
	require.NoError(t, e.AWS.Do(region, "ec2:DescribeNetworkInterfaces", filter("tag:paddock:server", "vault-a2"), &interfaces))
	require.NoError(t, e.AWS.Do(region, "ec2:DescribeImages", filter("architecture", "x86_64"), &images))
	taken := interfaces.NetworkInterfaces[0].NetworkInterfaceID
	require.NoError(t, e.AWS.Do(region, "ec2:RunInstances", map[string]any{
		"ImageId": images.Images[0].ImageID, "InstanceType": "t3.micro", "MinCount": 1, "MaxCount": 1,
		"NetworkInterfaces": []map[string]any{{"DeviceIndex": 0, "NetworkInterfaceId": taken}},
	}, &squatter))
	require.NoError(t, e.AWS.Revive("vault-a2"))

	s := e.status(t, "vault-a2")
	refused, _ := e.server(t, "vault-a2")
	assert.Equal(t, status.LaunchFailed, s.states["vault-a2"])
	assert.Contains(t, refused.Problem, taken)
	assert.Equal(t, "its launch failed: "+refused.Problem, s.faults["vault-a2"].Problem)

	require.NoError(t, e.AWS.FailLaunches(awsfront.Launch{Server: "vault-a2"}))
	require.NoError(t, e.AWS.Do(region, "ec2:TerminateInstances", map[string]any{"InstanceIds": []string{squatter.Instances[0].InstanceID}}, nil))
}

// failedBoot abandons the launch as the boot program would. The next instance does not get healthy either.
func (e *environment) failedBoot(t *testing.T) {
	failed, config := e.server(t, "vault-a2")
	require.NoError(t, e.AWS.Do(region, "autoscaling:CompleteLifecycleAction", map[string]string{
		"AutoScalingGroupName": failed.Group, "LifecycleHookName": config.LifecycleHook, "InstanceId": failed.InstanceID, "LifecycleActionResult": "ABANDON",
	}, nil))
	s := e.status(t, "vault-a2")
	assert.Equal(t, status.Starting, s.states["vault-a2"])
	assert.Contains(t, s.faults["vault-a2"].Remedy, "`paddock logs "+failed.InstanceID+"`")
	stdout, _, _ := e.run(t, "logs", failed.InstanceID)
	assert.Contains(t, stdout, failed.InstanceID+".\npaddock: FAILED: the test says so\n")

	require.NoError(t, e.AWS.FailLaunches())
	require.NoError(t, e.AWS.Revive("vault-a2"))
}

func (e *environment) stuckNode(t *testing.T) {
	r := e.rancher(t)
	node := r.Nodes("dev-apps")[2]
	require.NoError(t, r.Stall("dev-apps", node.Name, noAgent))
	s := e.status(t, "cluster apps", "node "+node.Name)
	assert.Equal(t, []status.State{status.NotReady, status.Stuck}, []status.State{s.states["apps"], s.states[node.Name]})
	assert.Regexp(t, `^has not joined in 3\d min: `+noAgent, s.faults["node "+node.Name].Problem)
	stdout, _, _ := e.run(t, "logs", node.Name)
	assert.Contains(t, stdout, node.InstanceID)

	_, stderr, exit := e.run(t, "logs", "hub-z")
	assert.Equal(t, 1, exit)
	assert.Contains(t, stderr, "\n  "+node.Name+" "+node.InstanceID+" running")
	require.NoError(t, r.Stall("dev-apps", node.Name, ""))
}

func (e *environment) deniedCall(t *testing.T) {
	require.NoError(t, e.AWS.Inject(awsfront.Fault{Action: "ssm:GetParametersByPath", Code: "AccessDeniedException"}))
	require.NoError(t, e.AWS.Inject(awsfront.Fault{Action: "ec2:DescribeInstances", Contains: "paddock:environment", Code: "UnauthorizedOperation"}))
	s := e.status(t, "health reports and the list of clusters", "instances")
	assert.Equal(t, "AWS denied ec2:DescribeInstances", s.faults["instances"].Problem)
	assert.Equal(t, []status.State{status.Unknown, status.Active}, []status.State{s.states["hub-a"], s.states["apps"]})
	require.NoError(t, e.AWS.ClearFaults())

	e.rancher(t).Inject(rancher.Fault{Method: http.MethodGet, Path: "/machines", Status: http.StatusForbidden, Times: 1})
	assert.Equal(t, status.Active, e.status(t, "nodes").states["apps"])
}

func (e *environment) rancherDown(t *testing.T) {
	require.NoError(t, e.AWS.Kill("hub-a"))
	require.Eventually(t, func() bool {
		_, err := e.Rancher.At(rancherHost)
		return err != nil
	}, time.Minute, 100*time.Millisecond)
	s := e.status(t, "hub-a", "Rancher")
	assert.Equal(t, []status.State{status.Dead, status.Healthy, status.Unknown}, []status.State{s.states["hub-a"], s.states["vault-a"], s.states["apps"]})
	assert.Equal(t, 3, *s.Clusters[0].RunningInstances)
	assert.Equal(t, status.Current, s.Clusters[0].Snapshot.State)
	require.NoError(t, e.AWS.Revive("hub-a"))
}
