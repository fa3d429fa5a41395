package inventory

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

func (s *search) securityGroups(ctx context.Context) {
	var groups []types.SecurityGroup
	clusterIDs := map[string]string{}
	for _, page := range pages(ctx, s, ec2.NewDescribeSecurityGroupsPaginator(s.ec2, &ec2.DescribeSecurityGroupsInput{Filters: s.tagged()})) {
		for _, group := range page.SecurityGroups {
			groups, clusterIDs[aws.ToString(group.GroupId)] = append(groups, group), clusterOf(group.Tags)
		}
	}
	// The rules come first, since a security group cannot be deleted while a rule refers to it.
	for _, page := range pages(ctx, s, ec2.NewDescribeSecurityGroupRulesPaginator(s.ec2, &ec2.DescribeSecurityGroupRulesInput{Filters: s.tagged()})) {
		for _, rule := range page.SecurityGroupRules {
			s.rule(rule, clusterIDs)
		}
	}
	for _, group := range groups {
		item := named("aws:ec2/securityGroup:SecurityGroup", group.GroupId, group.GroupName)
		item.Inputs["vpcId"], item.ClusterID = aws.ToString(group.VpcId), clusterIDs[item.ID]
		s.add(item, call(s.ec2.DeleteSecurityGroup, &ec2.DeleteSecurityGroupInput{GroupId: group.GroupId}))
	}
}

func (s *search) rule(rule types.SecurityGroupRule, clusterIDs map[string]string) {
	item := Item{ID: aws.ToString(rule.SecurityGroupRuleId), Name: "in " + aws.ToString(rule.GroupId), Inputs: map[string]string{
		"securityGroupId": aws.ToString(rule.GroupId), "ipProtocol": aws.ToString(rule.IpProtocol),
		"cidrIpv4": aws.ToString(rule.CidrIpv4), "cidrIpv6": aws.ToString(rule.CidrIpv6),
		"referencedSecurityGroupId": aws.ToString(cmp.Or(rule.ReferencedGroupInfo, &types.ReferencedSecurityGroup{}).GroupId),
	}}
	item.ClusterID = cmp.Or(clusterIDs[item.Inputs["securityGroupId"]], clusterIDs[item.Inputs["referencedSecurityGroupId"]])
	if item.Inputs["ipProtocol"] != "-1" {
		item.Inputs["fromPort"], item.Inputs["toPort"] = strconv.Itoa(int(aws.ToInt32(rule.FromPort))), strconv.Itoa(int(aws.ToInt32(rule.ToPort)))
	}
	if ids := []string{item.ID}; aws.ToBool(rule.IsEgress) {
		item.Type = "aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule"
		s.add(item, call(s.ec2.RevokeSecurityGroupEgress, &ec2.RevokeSecurityGroupEgressInput{GroupId: rule.GroupId, SecurityGroupRuleIds: ids}))
	} else {
		item.Type = "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule"
		s.add(item, call(s.ec2.RevokeSecurityGroupIngress, &ec2.RevokeSecurityGroupIngressInput{GroupId: rule.GroupId, SecurityGroupRuleIds: ids}))
	}
}

func (s *search) gateways(ctx context.Context) {
	s.endpoints(ctx, types.VpcEndpointTypeGateway)
	isLive := func(nat types.NatGateway) bool {
		return nat.State != types.NatGatewayStateDeleted && nat.State != types.NatGatewayStateFailed
	}
	for _, page := range pages(ctx, s, ec2.NewDescribeNatGatewaysPaginator(s.ec2, &ec2.DescribeNatGatewaysInput{Filter: s.tagged()})) {
		for _, nat := range page.NatGateways {
			for _, address := range nat.NatGatewayAddresses {
				s.natInterfaces = append(s.natInterfaces, aws.ToString(address.NetworkInterfaceId))
			}
			if isLive(nat) {
				s.add(nameTagged("aws:ec2/natGateway:NatGateway", nat.NatGatewayId, nat.Tags).with("subnetId", nat.SubnetId),
					call(s.ec2.DeleteNatGateway, &ec2.DeleteNatGatewayInput{NatGatewayId: nat.NatGatewayId}),
					until(s.ec2.DescribeNatGateways, &ec2.DescribeNatGatewaysInput{NatGatewayIds: []string{aws.ToString(nat.NatGatewayId)}},
						func(found *ec2.DescribeNatGatewaysOutput) bool {
							return !slices.ContainsFunc(found.NatGateways, isLive)
						}))
			}
		}
	}
	if found, err := s.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: s.tagged()}); s.ok(err) {
		for _, eip := range found.Addresses {
			item := nameTagged("aws:ec2/eip:Eip", eip.AllocationId, eip.Tags)
			if eip.AssociationId != nil {
				item.Inputs = nil // it is in use, so it is not half created
			}
			s.add(item, call(s.ec2.ReleaseAddress, &ec2.ReleaseAddressInput{AllocationId: eip.AllocationId}))
		}
	}
	for _, page := range pages(ctx, s, ec2.NewDescribeInternetGatewaysPaginator(s.ec2, &ec2.DescribeInternetGatewaysInput{Filters: s.tagged()})) {
		for _, gateway := range page.InternetGateways {
			item := nameTagged("aws:ec2/internetGateway:InternetGateway", gateway.InternetGatewayId, gateway.Tags)
			var detach []step
			for _, attachment := range gateway.Attachments {
				item = item.with("vpcId", attachment.VpcId)
				detach = append(detach, call(s.ec2.DetachInternetGateway, &ec2.DetachInternetGatewayInput{InternetGatewayId: gateway.InternetGatewayId, VpcId: attachment.VpcId}))
			}
			s.add(item, append(detach, call(s.ec2.DeleteInternetGateway, &ec2.DeleteInternetGatewayInput{InternetGatewayId: gateway.InternetGatewayId}))...)
		}
	}
}

func (s *search) vpcs(ctx context.Context) {
	for _, page := range pages(ctx, s, ec2.NewDescribeFlowLogsPaginator(s.ec2, &ec2.DescribeFlowLogsInput{Filter: s.tagged()})) {
		for _, log := range page.FlowLogs {
			s.add(nameTagged("aws:ec2/flowLog:FlowLog", log.FlowLogId, log.Tags).with("vpcId", log.ResourceId),
				call(s.ec2.DeleteFlowLogs, &ec2.DeleteFlowLogsInput{FlowLogIds: []string{aws.ToString(log.FlowLogId)}}))
		}
	}
	for _, page := range pages(ctx, s, ec2.NewDescribeRouteTablesPaginator(s.ec2, &ec2.DescribeRouteTablesInput{Filters: s.tagged()})) {
		for _, table := range page.RouteTables {
			for _, association := range table.Associations {
				s.add(Item{
					Type: "aws:ec2/routeTableAssociation:RouteTableAssociation", ID: aws.ToString(association.RouteTableAssociationId), Name: aws.ToString(association.SubnetId),
					Inputs: map[string]string{"routeTableId": aws.ToString(table.RouteTableId), "subnetId": aws.ToString(association.SubnetId)},
				}, call(s.ec2.DisassociateRouteTable, &ec2.DisassociateRouteTableInput{AssociationId: association.RouteTableAssociationId}))
			}
			s.add(nameTagged("aws:ec2/routeTable:RouteTable", table.RouteTableId, table.Tags).with("vpcId", table.VpcId),
				call(s.ec2.DeleteRouteTable, &ec2.DeleteRouteTableInput{RouteTableId: table.RouteTableId}))
		}
	}
	for _, page := range pages(ctx, s, ec2.NewDescribeVpcsPaginator(s.ec2, &ec2.DescribeVpcsInput{Filters: s.tagged()})) {
		for _, vpc := range page.Vpcs {
			item, before := nameTagged(vpcType, vpc.VpcId, vpc.Tags), len(s.items)
			if s.subnets(ctx, item.ID); len(s.items) > before {
				item.Inputs = nil // it is in use, so it is not half created
			}
			s.add(item, call(s.ec2.DeleteVpc, &ec2.DeleteVpcInput{VpcId: vpc.VpcId}))
		}
	}
}

// subnets goes by the VPC, since a subnet does not have the environment's tag. It gets its Name after it is created.
func (s *search) subnets(ctx context.Context, vpcID string) {
	for _, page := range pages(ctx, s, ec2.NewDescribeSubnetsPaginator(s.ec2, &ec2.DescribeSubnetsInput{Filters: []types.Filter{filter("vpc-id", vpcID)}})) {
		for _, subnet := range page.Subnets {
			item := nameTagged("aws:ec2/subnet:Subnet", subnet.SubnetId, subnet.Tags)
			item.Inputs = map[string]string{"vpcId": vpcID, "cidrBlock": aws.ToString(subnet.CidrBlock)}
			if item.Name != "" && !strings.HasPrefix(item.Name, s.environment+"-") {
				item.Doubt = "Paddock did not name it"
			}
			s.add(item, call(s.ec2.DeleteSubnet, &ec2.DeleteSubnetInput{SubnetId: subnet.SubnetId}))
		}
	}
}
