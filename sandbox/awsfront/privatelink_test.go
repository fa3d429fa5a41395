package awsfront_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paddock/paddock/sandbox/awsfront"
)

// offer makes $service, named $name, behind $balancer in the zones a and b of us-east-1. It allows the second account,
// and us-west-1. Both regions have real zone IDs, of which use1-az3 and usw1-az2 have no cross-region access.
func offer(t *testing.T) *account {
	a := start(t, writeAccountFile(t, `{"AvailabilityZones": [
		{"ZoneName": "us-east-1a", "ZoneId": "use1-az1"}, {"ZoneName": "us-east-1b", "ZoneId": "use1-az2"}, {"ZoneName": "us-east-1c", "ZoneId": "use1-az3"},
		{"ZoneName": "us-west-1a", "ZoneId": "usw1-az1"}, {"ZoneName": "us-west-1b", "ZoneId": "usw1-az2"}, {"ZoneName": "us-west-1c", "ZoneId": "usw1-az3"}]}`), "us-east-1")
	a.network()
	a.keep("balancer", "elbv2:CreateLoadBalancer", `{"Name":"hub","Type":"network","Subnets":["$a","$b"],"SecurityGroups":["$group"]}`, "LoadBalancers.LoadBalancerArn")
	a.keep("service", "ec2:CreateVpcEndpointServiceConfiguration",
		`{"AcceptanceRequired":false,"NetworkLoadBalancerArns":["$balancer"],"SupportedRegions":["us-west-1"]}`, "ServiceConfiguration.ServiceId")
	a.keep("name", "ec2:DescribeVpcEndpointServiceConfigurations", `{"ServiceIds":["$service"]}`, "ServiceConfigurations.ServiceName")
	a.do("ec2:ModifyVpcEndpointServicePermissions", `{"ServiceId":"$service","AddAllowedPrincipals":["arn:aws:iam::`+second+`:root"]}`, "")
	return a
}

// consumer gives an account a network of its own, with the service's range.
func (a *account) consumer(id, region string) *account {
	b := a.in(id, region)
	b.keep("vpc", "ec2:CreateVpc", `{"CidrBlock":"10.0.0.0/16"}`, "Vpc.VpcId")
	for name, place := range map[string][2]string{"a": {"1", "a"}, "b": {"2", "b"}, "c": {"3", "c"}, "a2": {"4", "a"}} {
		b.keep(name, "ec2:CreateSubnet", `{"VpcId":"$vpc","CidrBlock":"10.0.`+place[0]+`.0/24","AvailabilityZone":"`+region+place[1]+`"}`, "Subnet.SubnetId")
	}
	b.keep("group", "ec2:CreateSecurityGroup", `{"VpcId":"$vpc","GroupName":"endpoint","Description":"d"}`, "GroupId")
	return b
}

func endpoint(more string) string {
	return `{"VpcEndpointType":"Interface","ServiceName":"$name","VpcId":"$vpc","SecurityGroupIds":["$group"],"PrivateDnsEnabled":false,` + more + `}`
}

func TestWhoMayConnectToAnEndpointService(t *testing.T) {
	t.Parallel()
	a := offer(t)
	const create, inA, remote = "ec2:CreateVpcEndpoint", `"SubnetIds":["$a"]`, `"ServiceRegion":"us-east-1",`
	near, far := a.consumer(second, "us-east-1"), a.consumer(second, "us-west-1")
	stranger, unsupported, neighbour := a.consumer(third, "us-east-1"), a.consumer(second, "us-west-2"), a.consumer(second, "us-east-1")
	before := a.snapshot()

	stranger.refuses(create, endpoint(inA), "InvalidServiceName", "does not exist")
	stranger.refuses("ec2:DescribeVpcEndpointServices", `{"ServiceNames":["$name"]}`, "InvalidServiceName", "does not exist")
	unsupported.refuses(create, endpoint(remote+inA), "InvalidServiceName", "does not exist")
	far.refuses(create, endpoint(`"SubnetIds":["$b"]`), "InvalidServiceName", "does not exist")
	// In the second account, the zones a, b and c have the IDs az2, az3 and az1.
	far.refuses(create, endpoint(remote+inA), "InvalidParameter", "availability zone")
	near.refuses(create, endpoint(`"SubnetIds":["$a","$b"]`), "InvalidParameter", "availability zone of the subnet: "+near.kept["b"])
	near.refuses(create, endpoint(`"SubnetIds":["$a","$a2"]`), "DuplicateSubnetsInSameZone", "")
	near.refuses(create, endpoint(`"SubnetIds":["`+neighbour.kept["a"]+`"]`), "InvalidParameter", "does not belong")
	near.refuses(create, endpoint(inA+`,"SecurityGroupIds":["`+neighbour.kept["group"]+`"]`), "InvalidParameter", "different networks")
	near.refuses(create, endpoint(inA+`,"SecurityGroupIds":["`+a.kept["group"]+`"]`), "InvalidGroup.NotFound", "")
	near.refuses(create, endpoint(inA+`,"PrivateDnsEnabled":true`), "InvalidParameter", "Private DNS")
	near.refuses(create, endpoint(`"VpcEndpointType":"Gateway"`), "InvalidParameter", "type")
	near.refuses("ec2:ModifyVpcEndpointServicePermissions", `{"ServiceId":"$service","AddAllowedPrincipals":["*"]}`, "InvalidVpcEndpointServiceId.NotFound", "")
	assert.Empty(t, a.snapshot().Changes(before), "a refused call changes nothing")

	assert.Equal(t, "available", a.do(create, endpoint(inA), "VpcEndpoint.State"), "the owner needs no permission")
	assert.Equal(t, "us-east-1", far.do(create, endpoint(remote+`"SubnetIds":["$b","$c"]`), "VpcEndpoint.ServiceRegion"))
	near.keep("endpoint", create, endpoint(`"SubnetIds":["$a","$c"]`), "VpcEndpoint.VpcEndpointId")
	near.refuses("ec2:ModifyVpcEndpoint", `{"VpcEndpointId":"$endpoint","AddSubnetIds":["$b"]}`, "InvalidParameter", "availability zone")
	near.refuses("ec2:DeleteSubnet", `{"SubnetId":"$c"}`, "DependencyViolation", "eni-")
	near.do("ec2:ModifyVpcEndpoint", `{"VpcEndpointId":"$endpoint","RemoveSubnetIds":["$c"]}`, "")
	near.do("ec2:DeleteSubnet", `{"SubnetId":"$c"}`, "")

	a.do("ec2:ModifyVpcEndpointServicePermissions", `{"ServiceId":"$service","RemoveAllowedPrincipals":["arn:aws:iam::`+second+`:root"]}`, "")
	neighbour.refuses(create, endpoint(inA), "InvalidServiceName", "does not exist")
	assert.Equal(t, "available", near.do("ec2:DescribeVpcEndpoints", `{"VpcEndpointIds":["$endpoint"]}`, "VpcEndpoints.State"))
}

func TestWhatAnEndpointServiceMayBe(t *testing.T) {
	t.Parallel()
	a := offer(t)
	const create, modify = "ec2:CreateVpcEndpointServiceConfiguration", "ec2:ModifyVpcEndpointServiceConfiguration"
	a.keep("narrow", "elbv2:CreateLoadBalancer", `{"Name":"narrow","Type":"network","Subnets":["$a","$cut"]}`, "LoadBalancers.LoadBalancerArn")
	a.keep("alb", "elbv2:CreateLoadBalancer", `{"Name":"alb","Type":"application","Subnets":["$a","$b"]}`, "LoadBalancers.LoadBalancerArn")
	before := a.snapshot()

	a.refuses(create, `{"NetworkLoadBalancerArns":["$balancer"]}`, "InvalidParameter", "already associated")
	a.refuses(create, `{"NetworkLoadBalancerArns":["$alb"]}`, "InvalidParameter", "no Network Load Balancer")
	a.in(second, a.region).refuses(create, `{"NetworkLoadBalancerArns":["$narrow"]}`, "InvalidParameter", "of this account")
	a.refuses(create, `{"NetworkLoadBalancerArns":["$narrow"],"SupportedRegions":["us-west-1"]}`, "InvalidParameter", "two Availability Zones")
	a.refuses(modify, `{"ServiceId":"$service","AddSupportedRegions":["cn-north-1"]}`, "InvalidParameter", "partition")
	a.refuses(modify, `{"ServiceId":"$service","RemoveSupportedRegions":["us-east-1"]}`, "InvalidParameter", "cannot be removed")
	a.refuses("ec2:ModifyVpcEndpointServicePermissions", `{"ServiceId":"$service","AddAllowedPrincipals":["`+third+`"]}`, "InvalidPrincipal", third)
	assert.Empty(t, a.snapshot().Changes(before), "a refused call changes nothing")

	a.do(modify, `{"ServiceId":"$service","RemoveSupportedRegions":["us-west-1"],"AcceptanceRequired":true}`, "")
	a.consumer(second, "us-west-1").refuses("ec2:CreateVpcEndpoint", endpoint(`"ServiceRegion":"us-east-1"`), "InvalidServiceName", "")
	assert.Equal(t, "pendingAcceptance", a.do("ec2:CreateVpcEndpoint", endpoint(`"SubnetIds":["$a"]`), "VpcEndpoint.State"))
}

func TestAnEndpointHoldsItsServiceAndAServiceItsBalancer(t *testing.T) {
	t.Parallel()
	a := offer(t)
	b := a.consumer(second, "us-west-1")
	b.keep("endpoint", "ec2:CreateVpcEndpoint", endpoint(`"ServiceRegion":"us-east-1","SubnetIds":["$b"]`), "VpcEndpoint.VpcEndpointId")
	deleteService := func(path string) string {
		return a.do("ec2:DeleteVpcEndpointServiceConfigurations", `{"ServiceIds":["$service"]}`, path)
	}

	assert.Equal(t, second, a.do("ec2:DescribeVpcEndpointConnections", `{"Filters":[{"Name":"service-id","Values":["$service"]}]}`, "VpcEndpointConnections.VpcEndpointOwner"))
	assert.Equal(t, "ExistingVpcEndpointConnections", deleteService("Unsuccessful.Error.Code"))
	a.refuses("elbv2:DeleteLoadBalancer", `{"LoadBalancerArn":"$balancer"}`, "ResourceInUse", a.kept["service"])
	b.refuses("ec2:DeleteSecurityGroup", `{"GroupId":"$group"}`, "DependencyViolation", "eni-")

	b.do("ec2:DeleteVpcEndpoints", `{"VpcEndpointIds":["$endpoint"]}`, "")
	b.do("ec2:DeleteSecurityGroup", `{"GroupId":"$group"}`, "")
	a.keep("rejected", "ec2:CreateVpcEndpoint", endpoint(`"SubnetIds":["$a"]`), "VpcEndpoint.VpcEndpointId")
	a.do("ec2:RejectVpcEndpointConnections", `{"ServiceId":"$service","VpcEndpointIds":["$rejected"]}`, "")
	assert.Len(t, a.snapshot().In(awsfront.AccountID).Of("ec2:vpc-endpoint-service"), 1)
	assert.Empty(t, deleteService("Unsuccessful"))
	a.do("elbv2:DeleteLoadBalancer", `{"LoadBalancerArn":"$balancer"}`, "")
	assert.Empty(t, a.snapshot().Of("ec2:vpc-endpoint-service"))
	assert.Empty(t, a.snapshot().In(second).Of("ec2:network-interface"))
}
