package acceptance_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paddock/paddock/mocks"
)

func (s stack) printed(t *testing.T, key string) mocks.Value {
	var printed mocks.Value
	parseJSON(t, s.json(t), &printed)
	return printed.Get(key)
}

func (s stack) screen(t *testing.T) string {
	return strings.Join(strings.Fields(s.command(t).stdout), " ")
}

func TestTheCostOfTheSmallestStack(t *testing.T) {
	// Worked out from the documented defaults and the list prices, for 730 hours:
	//
	//	3 control nodes and 3 workers   6 x 0.0832 x 730             364.416
	//	the bastion                     1 x 0.0104 x 730               7.592
	//	3 hub servers                   3 x 0.1664 x 730             364.416
	//	disks                           (6x40 + 10 + 3x(30+60)) x 0.08  41.60
	//	a NAT gateway in each zone      3 x 0.045 x 730               98.55
	//	the hub's and main's balancers  2 x 0.0225 x 730              32.85
	//	3 gateways and the bastion      4 x 0.005 x 730               14.60
	s := readCase(t, "stacks/smallest")
	cost := s.printed(t, "cost")

	assert.JSONEq(t, `[
		{"part": "machines", "item": "t3.large", "quantity": 6, "monthly": 364.42},
		{"part": "machines", "item": "t3.micro", "quantity": 1, "monthly": 7.59},
		{"part": "machines", "item": "t3.xlarge", "quantity": 3, "monthly": 364.42},
		{"part": "disks", "item": "gp3", "quantity": 520, "monthly": 41.60},
		{"part": "NAT", "item": "NAT gateway", "quantity": 3, "monthly": 98.55},
		{"part": "balancers", "item": "network load balancer", "quantity": 2, "monthly": 32.85},
		{"part": "addresses", "item": "public IPv4 address", "quantity": 4, "monthly": 14.60}
	]`, cost.Get("lines").String())
	assert.Equal(t, "924.03", cost.Get("total").String())
	assert.True(t, cost.Get("complete").Bool())
	screen := s.screen(t)
	// The six nodes, their 240 GiB and one balancer.
	assert.JSONEq(t, `[{"name": "main", "total": 400.05, "complete": true}]`, cost.Get("clusters").String())
	assert.Contains(t, screen, "main 400.05 its nodes, disks and load balancers the rest 523.98 ")
	assert.Contains(t, screen, "machines 736.43 6 x t3.large, 1 x t3.micro, 3 x t3.xlarge disks 41.60 520 GiB gp3")
	assert.Regexp(t, `total 924.03 730 hours at list prices of us-east-1: instances as of \d{4}-\d\d-\d\d.* left out .*RHEL`, screen)
}

func TestAnUnknownPriceIsNotZero(t *testing.T) {
	s := withOptions(t, `clusters: {main: {pools: {control: {roles: [etcd, controlPlane]}, workers: {instanceType: m99.large}}}}`)
	s.Account = write(t, "account.json", `{"InstanceTypes": [{"InstanceType": "m99.large", "Hypervisor": "nitro", "SupportedUsageClasses": ["on-demand"],
		"ProcessorInfo": {"SupportedArchitectures": ["x86_64"]}, "VCpuInfo": {"DefaultVCpus": 2}, "MemoryInfo": {"SizeInMiB": 8192}}]}`)
	cost := s.printed(t, "cost")

	assert.JSONEq(t, `{"part": "machines", "item": "m99.large", "quantity": 3, "monthly": null}`, cost.Get("lines").List()[0].String())
	assert.Equal(t, "false", cost.Get("complete").String())
	assert.Regexp(t, `machines unknown 3 x m99.large .* total over 741.82 `, s.screen(t))
}

func TestTheBudgetOfAFleet(t *testing.T) {
	screen := readCase(t, "stacks/fleet").screen(t)
	for _, row := range []string{
		"us-east-1 (Paddock has none for us-west-2)",
		// (6 x 0.306 + 4 x 0.34 + 10 x 0.68 + 2 x 0.4992) x 730
		"machines at most 8025.91 6 x c6a.2xlarge spot, 4 x c6i.2xlarge spot, 10 x c6i.4xlarge spot, 2 x c7gn.2xlarge spot, at the on-demand price",
		"total at most ",
		// Four Elastic IPs, and three public balancers in three zones each.
		"addresses 47.45 13 x public IPv4 address",
		"on-demand vCPUs, G and VT 16 0, too few: check the ec2 quota L-DB2E81BA",
		// 6x8 + 4x8 + 10x16 + 2x8
		"spot vCPUs, standard 256 5, too few: check the ec2 quota L-34B43A08",
		"network load balancers 16 50 targets",
	} {
		assert.Contains(t, screen, row)
	}
}

func TestTheQuotasOfTheSmallestStack(t *testing.T) {
	s := readCase(t, "stacks/smallest")
	p, most := s.plan(t), 0
	for _, group := range p.OfType(groupType) {
		most = max(most, len(where(p.ingress(), func(rule mocks.Rule) bool { return rule.Group == group.ID })))
	}

	// vCPUs: three hub servers with four, and six nodes and the bastion with two.
	assert.JSONEq(t, `[
		{"name": "on-demand vCPUs, standard", "needed": 26, "default": 5, "exceeded": true, "service": "ec2", "code": "L-1216C47A"},
		{"name": "Elastic IPs", "needed": 4, "default": 5, "exceeded": false, "service": "ec2", "code": "L-0263D0A3"},
		{"name": "network load balancers", "needed": 2, "default": 50, "exceeded": false, "service": "elasticloadbalancing", "code": "L-69A177A2"},
		{"name": "targets of the fullest balancer", "needed": 9, "default": 500, "exceeded": false, "service": "elasticloadbalancing", "code": "L-B211E961"},
		{"name": "inbound rules in the fullest group", "needed": `+toJSON(t, most)+`, "default": 60, "exceeded": false, "service": "vpc", "code": "L-0EA8095F"}
	]`, s.printed(t, "quotas").String())
}

func TestEachWorkerIsTwoTargetsOfABalancer(t *testing.T) {
	withWorkers := func(count string) string {
		return withOptions(t, onCluster("podCidr: 10.64.0.0/14, pools: {"+controlPool+", workers: {count: "+count+"}}")).screen(t)
	}
	// Beside them, the internal balancer has the three nodes of the control plane.
	assert.Contains(t, withWorkers("248"), "targets of the fullest balancer 499 500 inbound")
	assert.Contains(t, withWorkers("249"), "targets of the fullest balancer 501 500, too few: check the elasticloadbalancing quota L-B211E961")
}

func TestTheDiagramCommand(t *testing.T) {
	drawn := paddock("diagram", readCase(t, "stacks/smallest").save(t))
	assert.Zero(t, drawn.status, drawn.stderr)
	assert.Contains(t, drawn.stdout, "<svg ")

	mistake := readCase(t, "mistakes/misspelt-key")
	assert.Equal(t, outcome{status: 1, stderr: mistake.refusal(t)}, paddock("diagram", mistake.save(t)))
	assert.Contains(t, paddock("diagram", "--help").stdout, "paddock diagram Pulumi.dev.yaml > dev.svg")
}
