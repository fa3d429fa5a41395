package awsfront

import "encoding/json"

// Server is an Auto Scaling group (ASG) whose instance is a hub or Vault server.
type Server struct {
	Name       string // as in its boot configuration, such as "hub-a"
	Group      string
	Account    string
	Region     string
	Config     json.RawMessage // its boot configuration
	Revision   string
	InstanceID string // empty while the ASG has no instance
	State      string // the instance's lifecycle state, such as "Pending:Wait" or "InService"
	Record     string // its health report, the value of an SSM parameter
	Problem    string // why the simulated boot did not end healthy
}

// Servers lists the servers of all accounts and regions, by name.
func (f *Front) Servers() (servers []Server, err error) {
	err = f.control("servers", nil, &servers)
	return servers, err
}

// PlayServers sets whether the front simulates a new instance's boot: attaching the data volume, writing the health
// report and completing the lifecycle hook. It is on by default. When it is off, an instance stays in Pending:Wait
// until a caller completes the hook.
func (f *Front) PlayServers(play bool) error {
	return f.control("play", play, nil)
}

// Launch selects instances. An empty field matches all.
type Launch struct {
	Server       string
	InstanceType string
	ImageID      string
}

// FailLaunches keeps new instances that match any of the selectors from becoming healthy. It replaces the earlier
// selectors, so a call without any clears them. The ASG is still created, and Pulumi's step fails within seconds.
func (f *Front) FailLaunches(launches ...Launch) error {
	return f.control("fail-launches", append([]Launch{}, launches...), nil)
}

// MakeUnhealthy leaves a server's instance running, and sets its health report to "unhealthy" as the instance would.
// The server is named as in Server.Name or Server.Group.
func (f *Front) MakeUnhealthy(server string) error {
	return f.control("make-unhealthy", server, nil)
}

// Kill terminates a server's instance and leaves its health report unchanged. Its ASG launches no replacement until
// Revive.
func (f *Front) Kill(server string) error {
	return f.control("kill", server, nil)
}

// Revive undoes MakeUnhealthy or Kill.
func (f *Front) Revive(server string) error {
	return f.control("revive", server, nil)
}

// Vanish terminates an instance and forgets it, as EC2 does about an hour after termination.
func (f *Front) Vanish(region, instanceID string) error {
	return f.control("vanish", map[string]string{"Region": region, "InstanceId": instanceID}, nil)
}

// PublishImages adds a newer Ubuntu 24.04 and RHEL 9 AMI for each architecture, in every region.
func (f *Front) PublishImages() error {
	return f.control("publish-images", nil, nil)
}

// CheckSignatures turns moto's checks of request signatures and of the caller's allowed actions on or off.
func (f *Front) CheckSignatures(check bool) error {
	return f.control("check-signatures", check, nil)
}

// Fault is an error to return instead of a response. The failed call has no effect.
type Fault struct {
	Action   string // such as "ec2:CreateSubnet"
	Contains string // if set, only calls whose JSON input contains this string
	Code     string // such as "UnauthorizedOperation"; empty is the service's own throttling error
	Skip     int    // how many matching calls pass first
	Times    int    // how many calls fail; 0 means all until ClearFaults
}

// Inject adds a fault.
func (f *Front) Inject(fault Fault) error {
	return f.control("inject", fault, nil)
}

// ClearFaults removes all faults.
func (f *Front) ClearFaults() error {
	return f.control("clear-faults", nil, nil)
}
