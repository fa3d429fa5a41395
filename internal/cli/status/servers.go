package status

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/cli/terminal"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/internal/render/boot"
)

var serverRoles = []boot.Role{boot.Hub, boot.Vault}

// groupTag is the tag that an ASG puts on its instances.
const groupTag = "aws:autoscaling:groupName"

func (j *judgement) judgeBastion() {
	const name = string(boot.Bastion)
	instance := j.instances[name]
	if _, declared := j.State[j.layout().AppliedState(name)]; !declared && !instance.IsRunning() {
		return
	}
	bastion := Server{Name: name, State: Running, InstanceID: terminal.Line(instance.ID)}
	switch {
	case !j.HasInstances:
		bastion.State = Unknown
	case !instance.IsRunning():
		bastion.State = Dead
		j.fault(name, "its instance is "+cmp.Or(instance.State, "gone"),
			"Start the instance if it is stopped. Otherwise run `pulumi refresh --target '**Bastion$aws:ec2/**'`, and then `paddock exec -- pulumi up`.")
	}
	j.report.Servers = append(j.report.Servers, bastion)
}

func (j *judgement) judgeServers() {
	for _, role := range serverRoles {
		for _, name := range j.ServerNames(role) {
			server := j.judgeServer(role, name)
			server.Name, server.Revision, server.InstanceID = terminal.Line(name), terminal.Line(server.Revision), terminal.Line(server.InstanceID)
			j.report.Servers = append(j.report.Servers, server)
		}
	}
}

func (j *judgement) judgeServer(role boot.Role, name string) Server {
	var group Group
	if i := slices.IndexFunc(j.Groups, func(g Group) bool { return g.Server == name }); i >= 0 {
		group = j.Groups[i]
	}
	var server Server
	var running []string
	groupName, failsAtNLB := group.Name, false
	for _, instance := range j.Instances {
		if instance.IsRunning() && instance.Tags[tagkey.Server] == name && (!j.HasGroups || instance.Tags[groupTag] == group.Name) {
			running, server.InstanceID, groupName = append(running, instance.ID), instance.ID, instance.Tags[groupTag]
			failsAtNLB = j.FailingTargets[instance.PrivateIP]
		}
	}
	// An ASG's name ends in its server's revision.
	server.Revision = groupName[strings.LastIndex(groupName, "-")+1:]
	report, hasReport := j.State[j.layout().HealthReport(string(role), name)]
	failure, failedLast := group.failedLaunch()
	readLog := fmt.Sprintf("Read its console with `paddock logs %s`.", name)
	const orTerminate = " If the other servers are healthy, you can terminate the instance, and it is replaced."
	fail := func(state State, problem, remedy string) {
		server.State = state
		j.fault(name, problem, remedy)
	}

	switch {
	case params.IsHealthy(report.Value, running) && failsAtNLB:
		fail(Unhealthy, "last reported that it is healthy, but fails the NLB's health check, so it may hang", readLog+orTerminate)
	case params.IsHealthy(report.Value, running):
		server.State = Healthy
	case j.HasGroups && group.Name == "":
		fail(Dead, "has no Auto Scaling group", "Wait if `pulumi up` is replacing it. Otherwise run `pulumi up`, with --refresh if someone deleted the group.")
	case report.Value == params.Restoring:
		fail(Restoring, "is restoring a snapshot, and the other servers stay stopped meanwhile", readLog+" docs/backups.md says how to cancel a restore.")
	case len(group.Starting) > 0:
		server.InstanceID = group.Starting[0]
		problem := "its new instance is not healthy yet"
		if failure != nil {
			problem = because(problem+", and the launch before it failed", failure.StatusMessage)
		}
		fail(Starting, problem, "Wait; a launch has up to 30 minutes. "+cmp.Or(failure.readLog(), readLog))
	case len(running) == 0 && failedLast:
		fail(LaunchFailed, because("its launch failed", failure.StatusMessage),
			cmp.Or(failure.readLog(), "Remove the cause that AWS names, such as a quota, or set another instanceType and run `pulumi up`.")+" "+group.nextLaunch())
	case j.HasInstances && len(running) == 0:
		fail(Dead, because("has no running instance", group.terminationCause()), group.nextLaunch()+" "+readLog)
	case j.HasState && !hasReport:
		fail(Unknown, "the SSM parameter of its health report is missing", "Run `paddock recover`.")
	case report.Value == params.Unhealthy || j.HasState && j.HasInstances:
		fail(Unhealthy, "its instance does not report that it is healthy; its report is "+report.Value, readLog+orTerminate)
	default:
		server.State = Unknown
	}
	return server
}

// failedLaunch returns the latest launch that has ended, if it failed, and whether no launch has begun since. A launch that
// EC2 refuses ends as Failed, and one that the instance abandons as Cancelled.
func (g Group) failedLaunch() (failure *Activity, isLast bool) {
	isLast = true
	for _, activity := range g.Activities {
		switch {
		case !strings.HasPrefix(activity.Description, "Launching"):
		case activity.StatusCode == "Failed" || activity.StatusCode == "Cancelled":
			return &activity, isLast
		case activity.StatusCode == "Successful":
			return nil, false
		default:
			isLast = false
		}
	}
	return nil, false
}

func (g Group) terminationCause() string {
	if len(g.Activities) > 0 && strings.HasPrefix(g.Activities[0].Description, "Terminating") {
		return g.Activities[0].Cause
	}
	return ""
}

func (g Group) nextLaunch() string {
	if g.LaunchSuspended {
		return "Its Auto Scaling group is suspended; run `aws autoscaling resume-processes --auto-scaling-group-name " + g.Name + "`."
	}
	return "Its Auto Scaling group launches another instance by itself."
}

var launchedInstance = regexp.MustCompile(`^Launching a new EC2 instance: (i-[0-9a-f]+)`)

// readLog says how to read the console of a launch's instance, or returns "" if there was none.
func (a *Activity) readLog() string {
	if a == nil {
		return ""
	}
	if match := launchedInstance.FindStringSubmatch(a.Description); match != nil {
		return "Read why the launch failed with `paddock logs " + match[1] + "`."
	}
	return ""
}
