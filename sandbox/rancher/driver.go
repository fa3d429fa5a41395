package rancher

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/paddock/paddock/sandbox/awsfront"
	"github.com/paddock/paddock/sandbox/internal/tools"
)

// machineConfig is the part of a machine config that the stand-in reads. The node driver gets all of it.
type machineConfig struct{ Region, Tags string }

// driverJob is the input of tools.NodeDriver.
type driverJob struct {
	Proxy, CA, Name string
	Config          fields
	InstallScript   string
	YAMLv3          bool
	State           json.RawMessage
}

// createMachine launches a node. It adds a cluster tag if the config has none
// (rancher v2.14.3, machineprovision/args.go, addAwsClusterOwnedTag).
func (r *Rancher) createMachine(c *cluster, n *node) (err error) {
	job := driverJob{InstallScript: r.installScript(c.spec), YAMLv3: minor(rancherVersion, r.installed.Load().version) >= 15}
	if err := json.Unmarshal([]byte(n.fingerprint), &job.Config); err != nil {
		return err
	}
	if prefix := "kubernetes.io/cluster/"; !strings.Contains(n.config.Tags, prefix) {
		job.Config["tags"] = strings.TrimPrefix(n.config.Tags+","+prefix+c.id+",owned", ",")
	}
	if n.driverState, err = r.drive(n, job); err != nil {
		return err
	}
	var state struct{ InstanceID, Endpoint, Zone string }
	err = json.Unmarshal(n.driverState, &state)
	if n.InstanceID, n.Zone = state.InstanceID, state.Zone; state.Endpoint == "" {
		n.Zone = n.config.Region + state.Zone
	}
	return err
}

func (r *Rancher) removeMachine(n *node) error {
	_, err := r.drive(n, driverJob{State: n.driverState})
	return err
}

// drive runs the real node driver with the credential that the node was launched with, as that credential is now
// (rancher v2.14.3, machineprovision/args.go, getSecretData). It returns the driver's state.
func (r *Rancher) drive(n *node, job driverJob) (state json.RawMessage, err error) {
	stored, hub := r.credentials[n.credential], r.installed.Load()
	if n.credential != "" && stored == nil {
		return nil, fmt.Errorf("cloud credential %q not found", n.credential)
	}
	var caller principal
	err = r.unlocked(func() (err error) {
		if caller, err = identify(r.server.aws, n.config.Region, stored, hub); err != nil {
			return err
		}
		job.Name = n.Name
		state, err = r.server.runDriver(job, caller)
		return err
	})
	n.Account = cmp.Or(n.Account, caller.account)
	return state, err
}

// runDriver runs one job behind its own proxy. The proxy knows the caller, so the driver gets a dummy access key or
// none.
func (s *Server) runDriver(job driverJob, caller principal) (json.RawMessage, error) {
	program, err := tools.Program(s.closed, tools.NodeDriver)
	if err != nil {
		return nil, err
	}
	aws := s.aws.In(caller.account)
	proxy, err := aws.StartProxy(func(call awsfront.Call) error { return caller.authorize(aws, call) })
	if err != nil {
		return nil, err
	}
	defer proxy.Close()
	job.Proxy, job.CA = proxy.Address, proxy.CA
	input, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "paddock-driver-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	command := exec.CommandContext(s.closed, program)
	command.Dir, command.Stdin = dir, bytes.NewReader(input)
	// The driver tries the SDK's whole credential chain even when it has a key, so it gets a clean environment with
	// IMDS off.
	command.Env = []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	if caller.name != "" {
		command.Env = append(command.Env, "AWS_ACCESS_KEY_ID=sandbox", "AWS_SECRET_ACCESS_KEY=sandbox")
	}
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the node driver: %w\n%s", err, output[max(len(output)-2000, 0):])
	}
	text, err := os.ReadFile(filepath.Join(dir, "result.json"))
	if err != nil {
		return nil, err
	}
	var result struct {
		State json.RawMessage
		Error string
	}
	if err := json.Unmarshal(text, &result); err != nil || result.Error == "" {
		return result.State, err
	}
	return nil, errors.New(result.Error)
}
