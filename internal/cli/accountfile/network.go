package accountfile

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/paddock/paddock/internal/cli/awspages"
	"github.com/paddock/paddock/mocks"
)

// where selects by a filter, with which EC2 answers an unknown ID with an empty list and not with an error.
func where(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func (r *reader) availabilityZones(ctx context.Context) {
	r.require("ec2:DescribeAvailabilityZones", "", func() error {
		found, err := r.ec2.DescribeAvailabilityZones(ctx, nil)
		if err != nil {
			return err
		}
		for _, zone := range found.AvailabilityZones {
			r.file.AvailabilityZones.put(zone.ZoneName, zone)
		}
		return nil
	})
}

func (r *reader) vpc(ctx context.Context, args mocks.Value) { r.vpcByID(ctx, args.Get("id").Text()) }

func (r *reader) vpcByID(ctx context.Context, id string) {
	r.require("ec2:DescribeVpcs", id, func() error {
		return awspages.Each(ctx, ec2.NewDescribeVpcsPaginator(r.ec2, &ec2.DescribeVpcsInput{Filters: where("vpc-id", id)}), func(page *ec2.DescribeVpcsOutput) {
			for _, found := range page.Vpcs {
				r.file.Vpcs.put(found.VpcId, vpc{
					Vpc:                found,
					EnableDNSSupport:   r.vpcAttribute(ctx, id, types.VpcAttributeNameEnableDnsSupport).EnableDnsSupport,
					EnableDNSHostnames: r.vpcAttribute(ctx, id, types.VpcAttributeNameEnableDnsHostnames).EnableDnsHostnames,
				})
			}
		})
	})
}

func (r *reader) vpcAttribute(ctx context.Context, id string, name types.VpcAttributeName) (attribute ec2.DescribeVpcAttributeOutput) {
	r.require("ec2:DescribeVpcAttribute", id+" "+string(name), func() error {
		found, err := r.ec2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &id, Attribute: name})
		if err == nil {
			attribute = *found
		}
		return err
	})
	return attribute
}

func (r *reader) dhcpOptions(ctx context.Context, args mocks.Value) {
	id := args.Get("dhcpOptionsId").Text()
	r.attempt("ec2:DescribeDhcpOptions", id, "the VPC's DHCP options", func() error {
		input := &ec2.DescribeDhcpOptionsInput{Filters: where("dhcp-options-id", id)}
		return awspages.Each(ctx, ec2.NewDescribeDhcpOptionsPaginator(r.ec2, input), func(page *ec2.DescribeDhcpOptionsOutput) {
			for _, options := range page.DhcpOptions {
				r.file.DhcpOptions.put(options.DhcpOptionsId, options)
			}
		})
	})
}

// subnet reads the subnet's VPC too, without which the sandbox cannot create it.
func (r *reader) subnet(ctx context.Context, args mocks.Value) {
	id := args.Get("id").Text()
	r.require("ec2:DescribeSubnets", id, func() error {
		input := &ec2.DescribeSubnetsInput{Filters: where("subnet-id", id)}
		return awspages.Each(ctx, ec2.NewDescribeSubnetsPaginator(r.ec2, input), func(page *ec2.DescribeSubnetsOutput) {
			for _, subnet := range page.Subnets {
				r.file.Subnets.put(subnet.SubnetId, subnet)
				r.vpcByID(ctx, aws.ToString(subnet.VpcId))
			}
		})
	})
}

// securityGroup leaves out the rules. No check reads them, and they may name groups that the file lacks.
func (r *reader) securityGroup(ctx context.Context, args mocks.Value) {
	id := args.Get("id").Text()
	r.require("ec2:DescribeSecurityGroups", id, func() error {
		input := &ec2.DescribeSecurityGroupsInput{Filters: where("group-id", id)}
		return awspages.Each(ctx, ec2.NewDescribeSecurityGroupsPaginator(r.ec2, input), func(page *ec2.DescribeSecurityGroupsOutput) {
			for _, group := range page.SecurityGroups {
				group.IpPermissions, group.IpPermissionsEgress = nil, nil
				r.file.SecurityGroups.put(group.GroupId, group)
				r.vpcByID(ctx, aws.ToString(group.VpcId))
			}
		})
	})
}

// routeTables reads all those of the VPC, which answers every filter at once.
func (r *reader) routeTables(ctx context.Context, args mocks.Value) {
	vpcID := args.Get("vpcId").Text()
	r.require("ec2:DescribeRouteTables", vpcID, func() error {
		input := &ec2.DescribeRouteTablesInput{Filters: where("vpc-id", vpcID)}
		return awspages.Each(ctx, ec2.NewDescribeRouteTablesPaginator(r.ec2, input), func(page *ec2.DescribeRouteTablesOutput) {
			for _, table := range page.RouteTables {
				r.file.RouteTables.put(table.RouteTableId, table)
			}
		})
	})
}

func (r *reader) networkACLs(ctx context.Context, args mocks.Value) {
	vpcID := args.Get("vpcId").Text()
	r.attempt("ec2:DescribeNetworkAcls", vpcID, "the network ACLs", func() error {
		input := &ec2.DescribeNetworkAclsInput{Filters: where("vpc-id", vpcID)}
		return awspages.Each(ctx, ec2.NewDescribeNetworkAclsPaginator(r.ec2, input), func(page *ec2.DescribeNetworkAclsOutput) {
			for _, acl := range page.NetworkAcls {
				r.file.NetworkACLs.put(acl.NetworkAclId, acl)
			}
		})
	})
}
