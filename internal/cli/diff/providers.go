package diff

import (
	"strings"

	"github.com/paddock/paddock/mocks"
)

const (
	stashType     = "pulumi:index:Stash"
	referenceType = "pulumi:pulumi:StackReference"
	bootstrapType = "rancher2:index/bootstrap:Bootstrap"
	balancerType  = "aws:lb/loadBalancer:LoadBalancer"
)

// replacingInputs gives, for every type that the library declares, those of its inputs that force a replacement. It leaves out
// inputs that the library never sets. A test in sandbox/internal/plugins asks the real providers about each input.
var replacingInputs = map[string]string{
	"aws:autoscaling/group:Group":            "initialLifecycleHooks name",
	"aws:cloudwatch/metricAlarm:MetricAlarm": "name",
	"aws:ebs/volume:Volume":                  "availabilityZone encrypted kmsKeyId",
	"aws:ec2/eip:Eip":                        "domain",
	"aws:ec2/eipAssociation:EipAssociation":  "allocationId instanceId",
	"aws:ec2/flowLog:FlowLog":                "logDestination logDestinationType trafficType vpcId",
	// The user data counts since the library sets userDataReplaceOnChange.
	"aws:ec2/instance:Instance": "ami associatePublicIpAddress rootBlockDevice.encrypted rootBlockDevice.kmsKeyId subnetId userDataBase64",

	"aws:ec2/internetGateway:InternetGateway":             "",
	"aws:ec2/launchTemplate:LaunchTemplate":               "name",
	"aws:ec2/natGateway:NatGateway":                       "allocationId subnetId",
	"aws:ec2/networkInterface:NetworkInterface":           "subnetId",
	"aws:ec2/route:Route":                                 "destinationCidrBlock routeTableId",
	"aws:ec2/routeTable:RouteTable":                       "vpcId",
	"aws:ec2/routeTableAssociation:RouteTableAssociation": "subnetId",
	"aws:ec2/securityGroup:SecurityGroup":                 "description name vpcId",
	"aws:ec2/subnet:Subnet":                               "availabilityZone cidrBlock vpcId",
	"aws:ec2/tag:Tag":                                     "key resourceId",
	"aws:ec2/vpc:Vpc":                                     "cidrBlock",
	"aws:ec2/vpcEndpoint:VpcEndpoint":                     "serviceName serviceRegion vpcEndpointType vpcId",
	"aws:ec2/vpcEndpointService:VpcEndpointService":       "",

	"aws:iam/accessKey:AccessKey":                         "user",
	"aws:iam/instanceProfile:InstanceProfile":             "name path",
	"aws:iam/openIdConnectProvider:OpenIdConnectProvider": "url",
	"aws:iam/policy:Policy":                               "description name path",
	"aws:iam/role:Role":                                   "name path",
	"aws:iam/rolePolicy:RolePolicy":                       "name role",
	"aws:iam/rolePolicyAttachment:RolePolicyAttachment":   "policyArn role",
	"aws:iam/user:User":                                   "",
	"aws:iam/userPolicyAttachment:UserPolicyAttachment":   "policyArn user",
	"aws:kms/key:Key":                                     "",

	"aws:lb/listener:Listener":                           "loadBalancerArn",
	balancerType:                                         "internal loadBalancerType name",
	"aws:lb/targetGroup:TargetGroup":                     "name port protocol targetType vpcId",
	"aws:lb/targetGroupAttachment:TargetGroupAttachment": "port targetGroupArn targetId",
	"aws:route53/record:Record":                          "name zoneId",
	"aws:route53/zone:Zone":                              "name",
	"aws:route53/zoneAssociation:ZoneAssociation":        "vpcId zoneId",

	"aws:s3/bucketLifecycleConfigurationV2:BucketLifecycleConfigurationV2":                       "bucket",
	"aws:s3/bucketObjectv2:BucketObjectv2":                                                       "bucket key",
	"aws:s3/bucketPolicy:BucketPolicy":                                                           "bucket",
	"aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock":                                     "bucket",
	"aws:s3/bucketServerSideEncryptionConfigurationV2:BucketServerSideEncryptionConfigurationV2": "bucket",
	"aws:s3/bucketV2:BucketV2":                                                                   "bucket",
	"aws:s3/bucketVersioningV2:BucketVersioningV2":                                               "bucket",

	"aws:secretsmanager/secret:Secret":                          "name",
	"aws:secretsmanager/secretVersion:SecretVersion":            "secretId secretString",
	"aws:ssm/parameter:Parameter":                               "name",
	"aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule":   "securityGroupId",
	"aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule": "securityGroupId",

	stashType:                   "",
	referenceType:               "",
	"pulumi:providers:rancher2": "",

	"rancher2:index/appV2:AppV2":                                           "clusterId name namespace",
	"rancher2:index/authConfigGenericOidc:AuthConfigGenericOidc":           "",
	"rancher2:index/bootstrap:Bootstrap":                                   "",
	"rancher2:index/catalogV2:CatalogV2":                                   "clusterId",
	"rancher2:index/cloudCredential:CloudCredential":                       "",
	"rancher2:index/clusterRoleTemplateBinding:ClusterRoleTemplateBinding": "clusterId groupPrincipalId name roleTemplateId",
	"rancher2:index/clusterSync:ClusterSync":                               "clusterId",
	"rancher2:index/clusterV2:ClusterV2":                                   "name",
	"rancher2:index/globalRole:GlobalRole":                                 "",
	"rancher2:index/globalRoleBinding:GlobalRoleBinding":                   "globalRoleId groupPrincipalId name",
	"rancher2:index/machineConfigV2:MachineConfigV2":                       "generateName",
	"rancher2:index/namespace:Namespace":                                   "name",
	"rancher2:index/project:Project":                                       "clusterId",
	"rancher2:index/projectRoleTemplateBinding:ProjectRoleTemplateBinding": "groupPrincipalId name projectId roleTemplateId",
	"rancher2:index/secretV2:SecretV2":                                     "clusterId namespace",

	"random:index/randomPassword:RandomPassword":    "length special",
	"tls:index/certRequest:CertRequest":             "dnsNames privateKeyPem subject",
	"tls:index/locallySignedCert:LocallySignedCert": "allowedUses caCertPem caPrivateKeyPem certRequestPem validityPeriodHours",
	"tls:index/privateKey:PrivateKey":               "algorithm ecdsaCurve rsaBits",
	"tls:index/selfSignedCert:SelfSignedCert":       "allowedUses dnsNames isCaCertificate privateKeyPem setSubjectKeyId subject validityPeriodHours",
}

// ReplacingInputs returns the paths of the inputs whose change makes the provider replace a resource of a type.
func ReplacingInputs(resourceType string) []string {
	return strings.Fields(replacingInputs[resourceType])
}

// losesASubnet reports whether an NLB's subnets change without getting more, which replaces it (terraform-provider-aws,
// customizeDiffLoadBalancerNLB).
func losesASubnet(before, after *mocks.Resource) bool {
	old, next := before.Inputs.Get("subnets"), after.Inputs.Get("subnets")
	return after.Type == balancerType && !old.Equal(next) && len(next.List()) <= len(old.List())
}

// providerDeletesFirst has the rule of Pulumi's plugins: a resource that the program has named, and a policy's attachment, cannot
// exist beside its replacement.
func providerDeletesFirst(r *mocks.Resource) bool {
	return r.Inputs.Get("name").IsSet() || r.Type == "aws:s3/bucketV2:BucketV2" || strings.HasSuffix(r.Type, "PolicyAttachment")
}
