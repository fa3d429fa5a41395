package rancher

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/internal/render/policy"
	"github.com/paddock/paddock/sandbox/awsfront"
)

func TestNodesLaunchInTheAccountOfTheCredentialUnderItsPolicy(t *testing.T) {
	const id, elsewhere = "210987654321", "eu-west-1"
	s := newSession(t)
	var made struct {
		Vpc       struct{ VpcID string }
		Subnet    struct{ SubnetID string }
		Images    []struct{ ImageID string }
		Policy    struct{ Arn string }
		AccessKey struct{ AccessKeyID string }
	}
	there := func(action string, input fields) {
		require.NoError(t, account.aws.In(id).Do(elsewhere, action, input, &made))
	}
	credentialWithPolicyFor := func(user, accountID string) string {
		scope := policy.Scope{Partition: "aws", Region: elsewhere, Account: accountID, Environment: "apps"}
		there("iam:CreateUser", fields{"UserName": user})
		there("iam:CreatePolicy", fields{"PolicyName": user, "PolicyDocument": scope.ClusterDriver(policy.DriverArgs{ClusterID: "apps", RancherName: "apps"}).JSON()})
		there("iam:AttachUserPolicy", fields{"UserName": user, "PolicyArn": made.Policy.Arn})
		there("iam:CreateAccessKey", fields{"UserName": user})
		return s.AddCredential(made.AccessKey.AccessKeyID, "secret")
	}
	there("ec2:CreateVpc", fields{"CidrBlock": "10.0.0.0/16"})
	there("ec2:CreateSubnet", fields{"VpcId": made.Vpc.VpcID, "CidrBlock": "10.0.0.0/20", "AvailabilityZone": elsewhere + "b"})
	there("ec2:CreateSecurityGroup", fields{"VpcId": made.Vpc.VpcID, "GroupName": "nodes", "Description": "nodes"})
	there("ec2:DescribeImages", fields{"Filters": []fields{{"Name": "architecture", "Values": []string{"x86_64"}}}})
	path := policy.Scope{Environment: "apps"}.NodePath("apps")
	there("iam:CreateRole", fields{"RoleName": "node", "Path": path, "AssumeRolePolicyDocument": trustInEC2})
	there("iam:CreateInstanceProfile", fields{"InstanceProfileName": "node", "Path": path})
	there("iam:AddRoleToInstanceProfile", fields{"InstanceProfileName": "node", "RoleName": "node"})
	maps.Copy(s.config, fields{
		"region": elsewhere, "vpcId": made.Vpc.VpcID, "subnetId": made.Subnet.SubnetID, "ami": made.Images[0].ImageID,
		"tags": "kubernetes.io/cluster/apps,owned," + tagkey.Environment + ",apps",
	})

	assert.Regexp(t, "(?i)subnet", s.apply(), "the default account's key finds nothing there")
	s.spec["cloudCredentialSecretName"] = credentialWithPolicyFor("misplaced", awsfront.AccountID)
	assert.Contains(t, s.apply(), "not authorized")
	s.spec["cloudCredentialSecretName"] = credentialWithPolicyFor("driver", id)
	require.Equal(t, []string{"launched all"}, s.changes())

	instances := func() awsfront.Snapshot {
		snapshot, err := account.aws.Snapshot()
		require.NoError(t, err)
		return snapshot.In(id).Of("ec2:instance")
	}
	launched := instances()
	require.Len(t, launched, 1)
	assert.Equal(t, elsewhere, launched[0].Region)
	assert.Equal(t, id, s.Nodes("apps")[0].Account)

	s.pool["unhealthyNodeTimeout"] = "5m0s"
	require.Empty(t, s.apply())
	require.NoError(t, s.CheckHealth("apps"))
	assert.Equal(t, launched[0].ID, s.Nodes("apps")[0].InstanceID, "the health check finds the node")
	s.send("DELETE", s.clusterPath(), nil)
	assert.Contains(t, s.settle(), "not found")
	assert.Empty(t, instances())
}
