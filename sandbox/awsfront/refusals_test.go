package awsfront_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// furnish makes one of everything, most of it in use.
func (a *account) furnish() {
	a.network()
	a.identity(healthy("hub-a"))
	a.kept["instance"] = a.launch(healthy("hub-a")).InstanceID
	a.keep("spare", "ec2:CreateVolume", `{"Size":20,"AvailabilityZone":"eu-west-1b"}`, "VolumeId")
	a.keep("otherVpc", "ec2:CreateVpc", `{"CidrBlock":"10.1.0.0/16"}`, "Vpc.VpcId")
	a.keep("otherGroup", "ec2:CreateSecurityGroup", `{"VpcId":"$otherVpc","GroupName":"other","Description":"d"}`, "GroupId")
	a.keep("thirdVpc", "ec2:CreateVpc", `{"CidrBlock":"10.2.0.0/16"}`, "Vpc.VpcId")
	a.keep("closed", "ec2:CreateSubnet", `{"VpcId":"$thirdVpc","CidrBlock":"10.2.0.0/24"}`, "Subnet.SubnetId")
	for _, name := range []string{"peer", "newGroup", "oldGroup"} {
		a.keep(name, "ec2:CreateSecurityGroup", `{"VpcId":"$vpc","GroupName":"`+name+`","Description":"d"}`, "GroupId")
	}
	a.do("ec2:AuthorizeSecurityGroupIngress", rule(`"UserIdGroupPairs":[{"GroupId":"$peer","Description":"one"}]`), "")
	a.keep("balancer", "elbv2:CreateLoadBalancer", `{"Name":"one","Type":"network","Subnets":["$b"],"SecurityGroups":["$newGroup"]}`, "LoadBalancers.LoadBalancerArn")
	a.keep("second", "elbv2:CreateLoadBalancer", `{"Name":"two","Type":"network","Subnets":["$b"]}`, "LoadBalancers.LoadBalancerArn")
	a.keep("targets", "elbv2:CreateTargetGroup", `{"Name":"t","Protocol":"TCP","Port":443,"VpcId":"$vpc","TargetType":"ip"}`, "TargetGroups.TargetGroupArn")
	a.keep("otherTargets", "elbv2:CreateTargetGroup", `{"Name":"o","Protocol":"TCP","Port":443,"VpcId":"$otherVpc"}`, "TargetGroups.TargetGroupArn")
	a.do("elbv2:CreateListener", listener("$balancer"), "")
	a.do("elb:CreateLoadBalancer", `{"LoadBalancerName":"classic","Subnets":["$cut"],"SecurityGroups":["$oldGroup"],
		"Listeners":[{"Protocol":"TCP","LoadBalancerPort":80,"InstancePort":30080}]}`, "")
	a.keep("zone", "route53:CreateHostedZone", zone("$vpc"), "HostedZone.Id")
	a.do("route53:ChangeResourceRecordSets", record("CREATE", "a.dev.example.com", "A"), "")
	a.do("iam:CreateUser", `{"UserName":"driver"}`, "")
	a.do("iam:CreateAccessKey", `{"UserName":"driver"}`, "")
	a.keep("policy", "iam:CreatePolicy", `{"PolicyName":"p","PolicyDocument":`+policy(10)+`}`, "Policy.Arn")
	a.do("iam:AttachRolePolicy", `{"RoleName":"servers","PolicyArn":"$policy"}`, "")
	a.do("iam:AttachRolePolicy", `{"RoleName":"servers","PolicyArn":"arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"}`, "")
	a.do("secretsmanager:CreateSecret", `{"Name":"old"}`, "")
	a.do("secretsmanager:DeleteSecret", `{"SecretId":"old"}`, "")
	a.do("kms:CreateKey", `{"Description":"unseal"}`, "")
	a.do("s3:CreateBucket", `{"Bucket":"backups","CreateBucketConfiguration":{"LocationConstraint":"eu-west-1"}}`, "")
	a.do("s3:PutObject", `{"Bucket":"backups","Key":"hub/one","Body":"x"}`, "")
}

func rule(peer string) string {
	return `{"GroupId":"$group","IpPermissions":[{"IpProtocol":"tcp","FromPort":443,"ToPort":443,` + peer + `}]}`
}

func listener(balancer string) string {
	return `{"LoadBalancerArn":"` + balancer + `","Protocol":"TCP","Port":443,"DefaultActions":[{"Type":"forward","TargetGroupArn":"$targets"}]}`
}

func zone(vpc string) string {
	return `{"Name":"dev.example.com","CallerReference":"c","VPC":{"VPCId":"` + vpc + `","VPCRegion":"eu-west-1"}}`
}

func record(action, name, kind string) string {
	return fmt.Sprintf(`{"HostedZoneId":"$zone","ChangeBatch":{"Changes":[{"Action":%q,"ResourceRecordSet":
		{"Name":%q,"Type":%q,"TTL":60,"ResourceRecords":[{"Value":"10.0.0.9"}]}}]}}`, action, name, kind)
}

func run(more string) string {
	return `{"MinCount":1,"MaxCount":1,"ImageId":"$image","InstanceType":"t3.large","SubnetId":"$a",` + more + `}`
}

func scalingGroup(more string) string {
	return `{"AutoScalingGroupName":"new","MinSize":1,"MaxSize":1,"AvailabilityZones":["eu-west-1a"],
		"LaunchTemplate":{"LaunchTemplateName":"hub-a","Version":"1"},` + more + `}`
}

func tags(count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprintf(`{"Key":"k%d","Value":"v"}`, i)
	}
	return `"Tags":[` + strings.Join(list, ",") + `]`
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	a := start(t, "", "eu-west-1")
	a.furnish()
	a.kept["big"] = base64.StdEncoding.EncodeToString(make([]byte, 16385))
	before := a.snapshot()

	for _, c := range []struct{ action, input, code, says string }{
		{"ec2:RunInstances", run(`"Placement":{"AvailabilityZone":"eu-west-1b"}`), "InvalidParameterValue", "is in the availability zone eu-west-1a"},
		{"ec2:RunInstances", run(`"UserData":"$big"`), "InvalidParameterValue", "16384"},
		{"ec2:RunInstances", run(`"ImageId":"ami-00000000000000000"`), "InvalidAMIID.NotFound", ""},
		{"ec2:RunInstances", run(`"InstanceType":"m7g.large"`), "InvalidParameterValue", "architecture"},
		{"ec2:RunInstances", run(`"InstanceType":"t3.huge"`), "InvalidParameterValue", "t3.huge"},
		{"ec2:RunInstances", run(`"SecurityGroupIds":["$otherGroup"]`), "InvalidParameter", "different networks"},
		{"ec2:RunInstances", run(`"SecurityGroupIds":["$group","$group","$group","$group","$group","$group"]`), "SecurityGroupsPerInterfaceLimitExceeded", ""},
		{"ec2:RunInstances", run(`"IamInstanceProfile":{"Name":"absent"}`), "InvalidParameterValue", "Instance Profile"},
		{"ec2:RunInstances", run(`"KeyName":"absent"`), "InvalidKeyPair.NotFound", ""},
		{"ec2:RunInstances", run(`"BlockDeviceMappings":[{"DeviceName":"/dev/sda1","Ebs":{"VolumeSize":4}}]`), "InvalidBlockDeviceMapping", ""},
		{"ec2:RunInstances", run(`"TagSpecifications":[{"ResourceType":"instance","Tags":[{"Key":"a","Value":"1"},{"Key":"a","Value":"2"}]}]`), "InvalidParameterValue", "Duplicate"},
		{"ec2:RunInstances", `{"MinCount":1,"MaxCount":1,"LaunchTemplate":{"LaunchTemplateName":"hub-a"}}`, "InvalidNetworkInterface.InUse", ""},
		{"ec2:CreateLaunchTemplate", `{"LaunchTemplateName":"big","LaunchTemplateData":{"UserData":"$big"}}`, "InvalidUserData.Malformed", ""},
		{"ec2:CreateLaunchTemplate", `{"LaunchTemplateName":"a space","LaunchTemplateData":{"ImageId":"$image"}}`, "InvalidLaunchTemplateName.MalformedException", ""},

		{"ec2:CreateTags", `{"Resources":["$a"],` + tags(51) + `}`, "TagLimitExceeded", ""},
		{"ec2:CreateTags", `{"Resources":["$instance"],` + tags(50) + `}`, "TagLimitExceeded", ""},
		{"ec2:CreateTags", `{"Resources":["$a"],"Tags":[{"Key":"aws:mine","Value":""}]}`, "InvalidParameterValue", "reserved"},
		{"ec2:CreateTags", `{"Resources":["$a"],"Tags":[{"Key":"k","Value":"` + strings.Repeat("v", 257) + `"}]}`, "InvalidParameterValue", "length"},
		{"elbv2:AddTags", `{"ResourceArns":["$balancer"],"Tags":[{"Key":"k","Value":"a,b"}]}`, "ValidationError", "characters"},
		{"iam:TagRole", `{"RoleName":"servers","Tags":[{"Key":"k","Value":""},{"Key":"K","Value":""}]}`, "InvalidInput", "Duplicate"},

		{"ec2:CreateSubnet", `{"VpcId":"$vpc","CidrBlock":"10.0.9.0/24","AvailabilityZone":"eu-west-1d"}`, "InvalidParameterValue", "eu-west-1d"},
		{"ec2:CreateSubnet", `{"VpcId":"$vpc","CidrBlock":"10.0.9.0/29"}`, "InvalidSubnet.Range", ""},
		{"ec2:DeleteSubnet", `{"SubnetId":"$a"}`, "DependencyViolation", "eni-"},
		{"ec2:DeleteSubnet", `{"SubnetId":"$b"}`, "DependencyViolation", "one, two"},
		{"ec2:DeleteSubnet", `{"SubnetId":"$cut"}`, "DependencyViolation", "classic"},
		{"ec2:DeleteVpc", `{"VpcId":"$otherVpc"}`, "DependencyViolation", "sg-"},
		{"ec2:DetachInternetGateway", `{"InternetGatewayId":"$igw","VpcId":"$vpc"}`, "DependencyViolation", "public address"},
		{"ec2:DeleteInternetGateway", `{"InternetGatewayId":"$igw"}`, "DependencyViolation", ""},
		{"ec2:ReleaseAddress", `{"AllocationId":"$eip"}`, "InvalidIPAddress.InUse", ""},
		{"ec2:CreateNatGateway", `{"SubnetId":"$closed","AllocationId":"$eip"}`, "Gateway.NotAttached", ""},
		{"ec2:CreateNatGateway", `{"SubnetId":"$public","AllocationId":"$eip"}`, "Resource.AlreadyAssociated", ""},
		{"ec2:CreateRoute", `{"RouteTableId":"$table","DestinationCidrBlock":"0.0.0.0/0","GatewayId":"$igw"}`, "RouteAlreadyExists", ""},
		{"ec2:CreateRoute", `{"RouteTableId":"$table","DestinationCidrBlock":"8.0.0.0/8","NatGatewayId":"nat-0"}`, "InvalidNatGatewayID.NotFound", ""},
		{"ec2:AssociateRouteTable", `{"RouteTableId":"$table","SubnetId":"$a"}`, "Resource.AlreadyAssociated", ""},
		{"ec2:AssociateRouteTable", `{"RouteTableId":"$table","SubnetId":"$closed"}`, "InvalidParameterValue", "different networks"},
		{"ec2:CreateVpcEndpoint", `{"VpcId":"$otherVpc","ServiceName":"com.amazonaws.eu-west-1.s3","RouteTableIds":["$table"]}`, "InvalidParameter", "does not belong"},
		{"ec2:CreateVpcEndpoint", `{"VpcId":"$vpc","ServiceName":"com.amazonaws.us-east-1.s3"}`, "InvalidServiceName", ""},

		{"ec2:CreateSecurityGroup", `{"VpcId":"$vpc","GroupName":"n","Description":"the hub's"}`, "InvalidParameterValue", "description"},
		{"ec2:DeleteSecurityGroup", `{"GroupId":"$group"}`, "DependencyViolation", "eni-"},
		{"ec2:DeleteSecurityGroup", `{"GroupId":"$peer"}`, "DependencyViolation", "sgr-"},
		{"ec2:DeleteSecurityGroup", `{"GroupId":"$newGroup"}`, "DependencyViolation", "one"},
		{"ec2:DeleteSecurityGroup", `{"GroupId":"$oldGroup"}`, "DependencyViolation", "classic"},
		{"ec2:AuthorizeSecurityGroupIngress", rule(`"IpRanges":[{"CidrIp":"10.0.0.0/8","Description":"a -> b"}]`), "InvalidParameterValue", "description"},
		{"ec2:AuthorizeSecurityGroupIngress", rule(`"FromPort":444,"IpRanges":[{"CidrIp":"10.0.0.0/8"}]`), "InvalidParameterValue", "port"},
		{"ec2:AuthorizeSecurityGroupIngress", rule(`"UserIdGroupPairs":[{"GroupId":"$peer","Description":"two"}]`), "InvalidPermission.Duplicate", ""},
		{"ec2:AuthorizeSecurityGroupIngress", rule(`"UserIdGroupPairs":[{"GroupId":"$otherGroup"}]`), "InvalidGroup.NotFound", "different networks"},

		{"ec2:CreateNetworkInterface", `{"SubnetId":"$a","Groups":["sg-0"]}`, "InvalidGroup.NotFound", ""},
		{"ec2:CreateNetworkInterface", `{"SubnetId":"$a","PrivateIpAddress":"10.0.1.4"}`, "InvalidIPAddress.InUse", ""},
		{"ec2:CreateNetworkInterface", `{"SubnetId":"$a","PrivateIpAddress":"10.0.1.2"}`, "InvalidParameterValue", "reserved"},
		{"ec2:DeleteNetworkInterface", `{"NetworkInterfaceId":"$interface"}`, "InvalidNetworkInterface.InUse", ""},
		{"ec2:CreateVolume", `{"Size":1,"AvailabilityZone":"eu-west-1z"}`, "InvalidZone.NotFound", ""},
		{"ec2:ModifyVolume", `{"VolumeId":"$spare","Size":10}`, "InvalidParameterValue", "smaller"},
		{"ec2:DeleteVolume", `{"VolumeId":"$volume"}`, "VolumeInUse", ""},
		{"ec2:AttachVolume", `{"VolumeId":"$volume","InstanceId":"$instance","Device":"/dev/sdg"}`, "VolumeInUse", ""},
		{"ec2:AttachVolume", `{"VolumeId":"$spare","InstanceId":"$instance","Device":"/dev/sdg"}`, "InvalidVolume.ZoneMismatch", ""},

		{"autoscaling:CreateAutoScalingGroup", scalingGroup(`"MaxSize":2`), "ValidationError", "maximum size of 1"},
		{"autoscaling:CreateAutoScalingGroup", scalingGroup(`"VPCZoneIdentifier":"$a"`), "ValidationError", "subnet"},
		{"autoscaling:CreateAutoScalingGroup", scalingGroup(`"AvailabilityZones":["eu-west-1b"]`), "ValidationError", "is in the availability zone"},
		{"autoscaling:CreateAutoScalingGroup", scalingGroup(`"AutoScalingGroupName":"hub-a"`), "AlreadyExists", ""},
		{"autoscaling:UpdateAutoScalingGroup", `{"AutoScalingGroupName":"hub-a","MaxSize":2}`, "ValidationError", "maximum size of 1"},
		{"autoscaling:DeleteAutoScalingGroup", `{"AutoScalingGroupName":"hub-a"}`, "ResourceInUse", ""},
		{"autoscaling:RecordLifecycleActionHeartbeat", `{"AutoScalingGroupName":"hub-a","LifecycleHookName":"boot","InstanceId":"$instance"}`, "ValidationError", "No active"},

		{"elbv2:CreateLoadBalancer", `{"Name":"n","Subnets":["$a","$public"]}`, "InvalidConfigurationRequest", "same Availability Zone"},
		{"elbv2:CreateLoadBalancer", `{"Name":"` + strings.Repeat("n", 33) + `","Subnets":["$a"]}`, "ValidationError", "32"},
		{"elbv2:CreateLoadBalancer", `{"Name":"internal-n","Subnets":["$a"]}`, "ValidationError", "internal-"},
		{"elbv2:CreateLoadBalancer", `{"Name":"one","Subnets":["$a"]}`, "DuplicateLoadBalancerName", ""},
		{"elbv2:CreateLoadBalancer", `{"Name":"n","Subnets":["$closed"]}`, "InvalidSubnet", "internet gateway"},
		{"elbv2:CreateLoadBalancer", `{"Name":"n","Subnets":["$a"],"SecurityGroups":["$otherGroup"]}`, "InvalidSecurityGroup", ""},
		{"elbv2:SetSecurityGroups", `{"LoadBalancerArn":"$second","SecurityGroups":["$group"]}`, "InvalidConfigurationRequest", "without"},
		{"elbv2:CreateListener", listener("$second"), "TargetGroupAssociationLimit", ""},
		{"elbv2:CreateListener", strings.Replace(listener("$second"), "$targets", "$otherTargets", 1), "InvalidConfigurationRequest", "different VPC"},
		{"elbv2:CreateListener", listener("$balancer"), "DuplicateListener", ""},
		{"elbv2:DeleteTargetGroup", `{"TargetGroupArn":"$targets"}`, "ResourceInUse", ""},
		{"elbv2:RegisterTargets", `{"TargetGroupArn":"$targets","Targets":[{"Id":"$instance"}]}`, "ValidationError", "IPv4"},
		{"elbv2:RegisterTargets", `{"TargetGroupArn":"$targets","Targets":[{"Id":"10.9.0.5"}]}`, "ValidationError", "subnet"},

		{"iam:CreateRole", `{"RoleName":"` + strings.Repeat("r", 65) + `","AssumeRolePolicyDocument":$trust}`, "ValidationError", "64"},
		{"iam:CreateRole", `{"RoleName":"a b","AssumeRolePolicyDocument":$trust}`, "ValidationError", "pattern"},
		{"iam:CreateRole", `{"RoleName":"Servers","AssumeRolePolicyDocument":$trust}`, "EntityAlreadyExists", ""},
		{"iam:CreateRole", `{"RoleName":"n","AssumeRolePolicyDocument":"{}"}`, "MalformedPolicyDocument", ""},
		{"iam:PutRolePolicy", `{"RoleName":"servers","PolicyName":"q","PolicyDocument":` + policy(5000) + `}`, "LimitExceeded", "10240"},
		{"iam:PutUserPolicy", `{"UserName":"driver","PolicyName":"q","PolicyDocument":` + policy(2048) + `}`, "LimitExceeded", "2048"},
		{"iam:CreatePolicy", `{"PolicyName":"q","PolicyDocument":` + policy(6144) + `}`, "LimitExceeded", "6144"},
		{"iam:CreatePolicy", `{"PolicyName":"q","PolicyDocument":` + strings.Replace(policy(3), ":aws:", ":aws-cn:", 1) + `}`, "MalformedPolicyDocument", "Partition"},
		{"iam:AttachRolePolicy", `{"RoleName":"servers","PolicyArn":"arn:aws:iam::aws:policy/Absent"}`, "NoSuchEntity", ""},
		{"iam:DeleteRole", `{"RoleName":"servers"}`, "DeleteConflict", ""},
		{"iam:DeleteUser", `{"UserName":"driver"}`, "DeleteConflict", ""},
		{"iam:DeletePolicy", `{"PolicyArn":"$policy"}`, "DeleteConflict", ""},

		{"route53:CreateHostedZone", zone("vpc-0"), "InvalidVPCId", ""},
		{"route53:CreateHostedZone", zone("$vpc"), "ConflictingDomainExists", ""},
		{"route53:ChangeResourceRecordSets", record("CREATE", "mydev.example.com", "A"), "InvalidChangeBatch", "not permitted in zone"},
		{"route53:ChangeResourceRecordSets", record("CREATE", "a.dev.example.com.", "A"), "InvalidChangeBatch", "already exists"},
		{"route53:ChangeResourceRecordSets", record("CREATE", "dev.example.com", "CNAME"), "InvalidChangeBatch", "conflicts"},
		{"route53:ChangeResourceRecordSets", record("DELETE", "b.dev.example.com", "A"), "InvalidChangeBatch", "not found"},
		{"route53:DeleteHostedZone", `{"Id":"$zone"}`, "HostedZoneNotEmpty", ""},

		{"ssm:PutParameter", `{"Name":"/p","Type":"String","Value":"` + strings.Repeat("v", 4097) + `"}`, "ValidationException", "4096"},
		{"ssm:PutParameter", `{"Name":"p/q","Type":"String","Value":"v"}`, "ValidationException", "fully qualified"},
		{"ssm:PutParameter", `{"Name":"/p","Type":"String","Value":"{{v}}"}`, "ValidationException", "nest"},
		{"secretsmanager:CreateSecret", `{"Name":"old"}`, "InvalidRequestException", "scheduled for deletion"},
		{"secretsmanager:CreateSecret", `{"Name":"n","SecretString":"` + strings.Repeat("v", 65537) + `"}`, "ValidationException", "65536"},
		{"s3:CreateBucket", `{"Bucket":"Capitals"}`, "InvalidBucketName", ""},
		{"s3:DeleteBucket", `{"Bucket":"backups"}`, "BucketNotEmpty", ""},
	} {
		a.refuses(c.action, c.input, c.code, c.says)
	}
	assert.Empty(t, a.snapshot().Changes(before), "a refused call changes nothing")

	for _, kind := range []string{
		"ec2:natgateway", "ec2:instance", "autoscaling:group", "elbv2:listener", "elb:balancer", "route53:record",
		"iam:user", "iam:policy", "ssm:parameter", "kms:key", "s3:bucket",
	} {
		assert.Equal(t, 1, before.Counts()[kind], kind)
	}
}
