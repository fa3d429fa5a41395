package awsfront_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/sandbox/awsfront"
)

const second, third = "210987654321", "333333333333"

func writeAccountFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "account.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheAccessKeyChoosesTheAccount(t *testing.T) {
	t.Parallel()
	a := start(t, "", "eu-west-1")
	other := a.in(third, a.region)
	other.do("iam:CreateUser", `{"UserName":"driver"}`, "")
	keys := [][2]string{
		{"any", awsfront.AccountID},
		{second, second},
		{other.do("iam:CreateAccessKey", `{"UserName":"driver"}`, "AccessKey.AccessKeyId"), third},
		{a.do("sts:AssumeRole", `{"RoleArn":"arn:aws:iam::`+second+`:role/deployer","RoleSessionName":"ci"}`, "Credentials.AccessKeyId"), second},
	}
	for i, pair := range keys {
		key, owner := pair[0], pair[1]
		_, identity := a.postWith(key, "sts", url.Values{"Action": {"GetCallerIdentity"}})
		assert.Contains(t, identity, "<Account>"+owner+"</Account>")

		before := len(a.snapshot().In(owner).Of("ec2:vpc"))
		status, body := a.postWith(key, "ec2", url.Values{"Action": {"CreateVpc"}, "CidrBlock": {"10.0.0.0/16"}})
		require.Equal(t, http.StatusOK, status, body)
		assert.Len(t, a.snapshot().In(owner).Of("ec2:vpc"), before+1)
		calls, err := a.Calls()
		require.NoError(t, err)
		assert.Equal(t, owner, calls[i].Account)
	}
	assert.Len(t, a.snapshot().Of("ec2:vpc"), len(keys))
}

func TestServersOfOneNameRunInEachAccount(t *testing.T) {
	t.Parallel()
	a := start(t, "", "eu-west-1")
	other := a.in(second, a.region)
	for _, each := range []*account{a, other} {
		each.network()
		each.identity(healthy("hub-a"))
		each.launch(healthy("hub-a"))
	}
	require.NoError(t, other.Kill("hub-a"))

	servers, err := a.Servers()
	require.NoError(t, err)
	states := map[string]string{}
	for _, server := range servers {
		states[server.Account] = server.State
	}
	assert.Equal(t, map[string]string{awsfront.AccountID: "InService", second: ""}, states)
}

func TestIDsOfAnotherAccountOrRegionAreRefused(t *testing.T) {
	t.Parallel()
	a := start(t, "", "eu-west-1")
	a.furnish()
	a.keep("key", "kms:CreateKey", `{}`, "KeyMetadata.Arn")
	a.keep("profile", "iam:GetInstanceProfile", `{"InstanceProfileName":"servers"}`, "InstanceProfile.Arn")
	a.do("ec2:CreateVolume", `{"Size":1,"AvailabilityZone":"eu-west-1a","Encrypted":true,"KmsKeyId":"$key"}`, "")
	foreigners := []*account{a.in(second, a.region), a.in(awsfront.AccountID, "us-west-2")}
	for _, b := range foreigners {
		b.keep("ownVpc", "ec2:CreateVpc", `{"CidrBlock":"10.0.0.0/16"}`, "Vpc.VpcId")
		b.keep("a", "ec2:CreateSubnet", `{"VpcId":"$ownVpc","CidrBlock":"10.0.1.0/24"}`, "Subnet.SubnetId")
		b.keep("ownGroup", "ec2:CreateSecurityGroup", `{"VpcId":"$ownVpc","GroupName":"own","Description":"d"}`, "GroupId")
		b.keep("ownBalancer", "elbv2:CreateLoadBalancer", `{"Name":"one","Type":"network","Scheme":"internal","Subnets":["$a"]}`, "LoadBalancers.LoadBalancerArn")
		b.keep("image", "ec2:DescribeImages", `{"Filters":[{"Name":"architecture","Values":["x86_64"]}]}`, "Images.ImageId")
		b.do("ec2:CreateLaunchTemplate", `{"LaunchTemplateName":"hub-a","LaunchTemplateData":{"ImageId":"$image"}}`, "")
		b.do("ec2:RunInstances", run(`"SecurityGroupIds":["$ownGroup"]`), "")
	}
	b := foreigners[0]
	b.keep("ownZone", "route53:CreateHostedZone", zone("$ownVpc"), "HostedZone.Id")
	b.do("iam:CreateRole", `{"RoleName":"own","AssumeRolePolicyDocument":$trust}`, "")
	before := a.snapshot()

	for _, b := range foreigners {
		for _, c := range []struct{ action, input, code string }{
			{"ec2:RunInstances", run(`"SubnetId":"$b"`), "InvalidSubnetID.NotFound"},
			{"ec2:RunInstances", run(`"SecurityGroupIds":["$group"]`), "InvalidGroup.NotFound"},
			{"ec2:RunInstances", run(`"BlockDeviceMappings":[{"DeviceName":"/dev/sda1","Ebs":{"Encrypted":true,"KmsKeyId":"$key"}}]`), "InvalidKMSKey.Id"},
			{"ec2:CreateVolume", `{"Size":1,"AvailabilityZone":"` + b.region + `a","Encrypted":true,"KmsKeyId":"$key"}`, "InvalidKMSKey.Id"},
			{"secretsmanager:CreateSecret", `{"Name":"n","KmsKeyId":"$key"}`, "EncryptionFailure"},
			{"ssm:PutParameter", `{"Name":"/p","Type":"SecureString","Value":"v","KeyId":"$key"}`, "InvalidKeyId"},
			{"kms:DescribeKey", `{"KeyId":"$key"}`, "NotFoundException"},
			{"ec2:CreateSubnet", `{"VpcId":"$vpc","CidrBlock":"10.0.9.0/24"}`, "InvalidVpcID.NotFound"},
			{"ec2:CreateSecurityGroup", `{"VpcId":"$vpc","GroupName":"n","Description":"d"}`, "InvalidVpcID.NotFound"},
			{"ec2:CreateTags", `{"Resources":["$b"],` + tags(1) + `}`, "InvalidSubnetID.NotFound"},
			{"ec2:AssociateRouteTable", `{"RouteTableId":"$table","SubnetId":"$a"}`, "InvalidRouteTableID.NotFound"},
			{"ec2:AuthorizeSecurityGroupIngress", `{"GroupId":"$ownGroup","IpPermissions":[{"IpProtocol":"-1","UserIdGroupPairs":[{"GroupId":"$peer"}]}]}`, "InvalidGroup.NotFound"},
			{"ec2:TerminateInstances", `{"InstanceIds":["$instance"]}`, "InvalidInstanceID.NotFound"},
			{"elbv2:CreateLoadBalancer", `{"Name":"n","Subnets":["$b"]}`, "SubnetNotFound"},
			{"elbv2:CreateTargetGroup", `{"Name":"n","Protocol":"TCP","Port":443,"VpcId":"$vpc"}`, "ValidationError"},
			{"elbv2:CreateListener", listener("$ownBalancer"), "TargetGroupNotFound"},
			{"elbv2:RegisterTargets", `{"TargetGroupArn":"$targets","Targets":[{"Id":"10.0.1.9"}]}`, "TargetGroupNotFound"},
			{"autoscaling:CreateAutoScalingGroup", scalingGroup(`"AvailabilityZones":[],"VPCZoneIdentifier":"$a","TargetGroupARNs":["$targets"]`), "ValidationError"},
			{"autoscaling:DeleteAutoScalingGroup", `{"AutoScalingGroupName":"hub-a","ForceDelete":true}`, "ValidationError"},
			{"ssm:GetParameter", `{"Name":"/records/hub-a"}`, "ParameterNotFound"},
		} {
			b.refuses(c.action, c.input, c.code, "")
		}
	}
	foreigners[1].refuses("ec2:RunInstances", run(`"ImageId":"`+a.kept["image"]+`"`), "InvalidAMIID.NotFound", "")

	// IAM, Route 53 and S3 are the same in every region, but not in every account.
	b.refuses("ec2:RunInstances", run(`"IamInstanceProfile":{"Name":"servers"}`), "InvalidParameterValue", "Instance Profile")
	b.refuses("ec2:RunInstances", run(`"IamInstanceProfile":{"Arn":"$profile"}`), "InvalidParameterValue", "Instance Profile")
	b.refuses("iam:AttachRolePolicy", `{"RoleName":"own","PolicyArn":"$policy"}`, "NoSuchEntity", "")
	b.refuses("route53:CreateHostedZone", zone("$vpc"), "InvalidVPCId", "")
	b.refuses("route53:AssociateVPCWithHostedZone", `{"HostedZoneId":"$ownZone","VPC":{"VPCId":"$vpc","VPCRegion":"eu-west-1"}}`, "InvalidVPCId", "")
	b.refuses("route53:AssociateVPCWithHostedZone", `{"HostedZoneId":"$zone","VPC":{"VPCId":"$ownVpc","VPCRegion":"eu-west-1"}}`, "NoSuchHostedZone", "")
	b.refuses("route53:ChangeResourceRecordSets", record("CREATE", "b.dev.example.com", "A"), "NoSuchHostedZone", "")
	b.refuses("s3:CreateBucket", `{"Bucket":"backups","CreateBucketConfiguration":{"LocationConstraint":"eu-west-1"}}`, "BucketAlreadyExists", "")
	b.refuses("s3:PutObject", `{"Bucket":"backups","Key":"two","Body":"x"}`, "AccessDenied", "")
	assert.Empty(t, a.snapshot().Changes(before), "a refused call changes nothing")
}

func TestAPrivateImageLaunchesElsewhereOnlyOnceItIsShared(t *testing.T) {
	t.Parallel()
	const id = "ami-00000000000000001"
	front, err := awsfront.Start(t.Context(), awsfront.Options{Log: t.Output(), OtherAccounts: map[string]string{second: writeAccountFile(t, `{
		"AvailabilityZones": [{"ZoneName": "eu-west-1a"}],
		"Images": [{"ImageId": "`+id+`", "OwnerId": "`+second+`", "Public": false, "Architecture": "x86_64"}]}`)}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, front.Close()) })
	a := &account{Front: front, t: t, region: "eu-west-1", kept: map[string]string{"trust": trust}}
	a.network()
	owner, launch := a.in(second, a.region), run(`"ImageId":"`+id+`"`)
	share := `{"ImageId":"` + id + `","LaunchPermission":{"Add":[{"UserId":"` + awsfront.AccountID + `"}]}}`

	a.refuses("ec2:RunInstances", launch, "InvalidAMIID.NotFound", id)
	owner.do("ec2:ModifyImageAttribute", share, "")
	assert.Equal(t, id, a.do("ec2:RunInstances", launch, "Instances.ImageId"))
	a.refuses("ec2:ModifyImageAttribute", share, "AuthFailure", id)
	for _, stranger := range []*account{a.in(third, a.region), a.in(second, "us-west-2")} {
		stranger.refuses("ec2:DescribeImages", `{"ImageIds":["`+id+`"]}`, "InvalidAMIID.NotFound", id)
	}
}
