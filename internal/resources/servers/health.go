package servers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/autoscaling"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ssm"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/internal/resources/site"
)

// health is a server's condition. Its order is the order of replacement.
type health int

const (
	unhealthy health = iota
	neverStarted
	healthy
)

// healthSnapshot is what AWS said about a role's servers during planning.
type healthSnapshot struct {
	// reports are the SSM parameters in which the instances report their health, by server.
	reports            map[string]string
	lastRestore        string
	asgNames           []string
	runningInstanceIDs []string
}

func readHealthSnapshot(s *site.Site, role string) healthSnapshot {
	parameters := s.Builder.Account.StateParameters(s.Field, s.Settings.Name)
	snapshot := healthSnapshot{reports: map[string]string{}, lastRestore: parameters[s.Params.LastRestore(role)]}
	for name, value := range parameters {
		if server, ok := strings.CutPrefix(name, s.Params.HealthReports(role)+"/"); ok {
			snapshot.reports[server] = value
		}
	}
	// Despite its name, GetAmiIds lists Auto Scaling groups.
	asgs, asgsErr := account.Lookup(s.Builder.Account, "groups "+role, autoscaling.GetAmiIds, &autoscaling.GetAmiIdsArgs{
		Filters: []autoscaling.GetAmiIdsFilter{
			{Name: "tag:" + tagkey.Environment, Values: []string{s.Settings.Name}}, {Name: "tag:" + tagkey.Role, Values: []string{role}},
		},
	})
	instances, instancesErr := account.Lookup(s.Builder.Account, "instances "+role, ec2.GetInstances, &ec2.GetInstancesArgs{
		InstanceStateNames: []string{"running"},
		Filters: []ec2.GetInstancesFilter{
			{Name: "tag:" + tagkey.Environment, Values: []string{s.Settings.Name}}, {Name: "tag:" + tagkey.Role, Values: []string{role}},
		},
	})
	if err := errors.Join(asgsErr, instancesErr); err != nil {
		s.Field.Refusef("the servers' health cannot be read (%s); allow autoscaling:DescribeAutoScalingGroups and ec2:DescribeInstances", account.ErrorSummary(err))
		return snapshot
	}
	snapshot.asgNames, snapshot.runningInstanceIDs = asgs.Names, instances.Ids
	return snapshot
}

func (h healthSnapshot) of(server string) health {
	report, ok := h.reports[server]
	switch {
	case !ok || report == params.None:
		return neverStarted
	case params.IsHealthy(report, h.runningInstanceIDs):
		return healthy
	default:
		return unhealthy
	}
}

// lookUpHealthAfterASG reads a server's health once its ASG is up to date, and warns if it is unhealthy.
func (s *Set) lookUpHealthAfterASG(server *server) pulumi.BoolOutput {
	afterASG := pulumi.DependsOn([]pulumi.Resource{server.asg})
	// A lookup by name would fail the run if the parameter had been deleted.
	reports := ssm.GetParametersByPathOutput(s.site.Builder.Ctx, ssm.GetParametersByPathOutputArgs{
		Path: pulumi.String(s.site.Params.HealthReports(s.role())),
	}, s.site.Builder.Parent(), afterASG)
	instances := ec2.GetInstancesOutput(s.site.Builder.Ctx, ec2.GetInstancesOutputArgs{
		InstanceStateNames: pulumi.ToStringArray([]string{"running"}),
		Filters: ec2.GetInstancesFilterArray{ec2.GetInstancesFilterArgs{
			Name: pulumi.String("tag:aws:autoscaling:groupName"), Values: pulumi.StringArray{server.asg.Name},
		}},
	}, s.site.Builder.Parent(), afterASG)
	return pulumi.Unsecret(pulumi.All(reports.Values(), instances.Ids()).ApplyT(func(found []any) (bool, error) {
		if slices.ContainsFunc(found[0].([]string), func(report string) bool { return params.IsHealthy(report, found[1].([]string)) }) {
			return true, nil
		}
		return false, s.site.Builder.Ctx.Log.Warn(server.name+" is not healthy; "+s.troubleshootingHint(server), &pulumi.LogArgs{Resource: server.asg})
	})).(pulumi.BoolOutput)
}

func (s *Set) troubleshootingHint(server *server) string {
	if missing := s.missingParameter(); missing != "" {
		return "the SSM parameter " + missing + " was missing; " + recoverRemedy
	}
	return fmt.Sprintf("read the console output of the instance named %s-%s (paddock logs %[2]s), and why its launch failed (paddock status)",
		s.site.Settings.Name, server.name)
}
