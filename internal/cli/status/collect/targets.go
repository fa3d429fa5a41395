package collect

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/render/boot"
)

// readTargets asks the servers' internal NLBs, since a server that hangs cannot take back its last health report.
func (c *collector) readTargets(ctx context.Context) (faults []status.Fault) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	client := elbv2.NewFromConfig(c.AWS)
	c.facts.FailingTargets = map[string]bool{}
	for _, listener := range []struct {
		role boot.Role
		port string
	}{{boot.Hub, "443"}, {boot.Vault, "8200"}} {
		if len(c.facts.ServerNames(listener.role)) == 0 {
			continue
		}
		const subject = "the NLB's health checks"
		name := naming.Physical(naming.Balancer, c.AWS.Region, c.Environment, string(listener.role), "internal", listener.port)
		found, err := client.DescribeTargetGroups(ctx, &elbv2.DescribeTargetGroupsInput{Names: []string{name}})
		if err != nil {
			faults = append(faults, awsFault(subject, "elasticloadbalancing:DescribeTargetGroups", err))
			continue
		}
		for _, group := range found.TargetGroups {
			health, err := client.DescribeTargetHealth(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: group.TargetGroupArn})
			if err != nil {
				faults = append(faults, awsFault(subject, "elasticloadbalancing:DescribeTargetHealth", err))
				continue
			}
			for _, target := range health.TargetHealthDescriptions {
				if target.Target != nil && target.TargetHealth != nil && target.TargetHealth.State == elbtypes.TargetHealthStateEnumUnhealthy {
					c.facts.FailingTargets[aws.ToString(target.Target.Id)] = true
				}
			}
		}
	}
	return faults
}
