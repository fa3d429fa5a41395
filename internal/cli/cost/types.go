package cost

import (
	"maps"
	"slices"
	"strings"
)

// Every resource type that the library can declare is in exactly one of the three lists below. A test checks this
// against the library's source, so that a new type cannot go missing from the estimate unnoticed.

// pricedTypes are the resource types that [Of] counts.
var pricedTypes = []string{
	"aws:autoscaling/group:Group", // A server's instance and root volume.
	"aws:ebs/volume:Volume",
	"aws:ec2/eip:Eip",
	"aws:ec2/instance:Instance",
	"aws:ec2/natGateway:NatGateway",
	"aws:ec2/vpcEndpoint:VpcEndpoint", // S3's gateway endpoint is free.
	"aws:ec2/vpcEndpointService:VpcEndpointService",
	"aws:lb/loadBalancer:LoadBalancer",
	"rancher2:index/clusterV2:ClusterV2", // The nodes' instances and root volumes.
}

// unpricedTypes cost money, but are not estimated, since their cost is small or depends on use. Each value is the name
// under which the estimate lists the type as left out.
var unpricedTypes = map[string]string{
	"aws:cloudwatch/metricAlarm:MetricAlarm": "CloudWatch",

	"aws:ec2/flowLog:FlowLog":          "VPC flow logs",
	"aws:kms/key:Key":                  "KMS",
	"aws:route53/record:Record":        "Route 53",
	"aws:route53/zone:Zone":            "Route 53",
	"aws:s3/bucketV2:BucketV2":         "S3",
	"aws:secretsmanager/secret:Secret": "Secrets Manager",
}

// freeTypes have no charge of their own.
var freeTypes = []string{
	"aws:ec2/eipAssociation:EipAssociation",
	"aws:ec2/internetGateway:InternetGateway",
	"aws:ec2/launchTemplate:LaunchTemplate",
	"aws:ec2/networkInterface:NetworkInterface",
	"aws:ec2/route:Route",
	"aws:ec2/routeTable:RouteTable",
	"aws:ec2/routeTableAssociation:RouteTableAssociation",
	"aws:ec2/securityGroup:SecurityGroup",
	"aws:ec2/subnet:Subnet",
	"aws:ec2/tag:Tag",
	"aws:ec2/vpc:Vpc",
	"aws:iam/accessKey:AccessKey",
	"aws:iam/instanceProfile:InstanceProfile",
	"aws:iam/openIdConnectProvider:OpenIdConnectProvider",
	"aws:iam/policy:Policy",
	"aws:iam/role:Role",
	"aws:iam/rolePolicy:RolePolicy",
	"aws:iam/rolePolicyAttachment:RolePolicyAttachment",
	"aws:iam/user:User",
	"aws:iam/userPolicyAttachment:UserPolicyAttachment",
	"aws:lb/listener:Listener",
	"aws:lb/targetGroup:TargetGroup",
	"aws:lb/targetGroupAttachment:TargetGroupAttachment",
	"aws:route53/zoneAssociation:ZoneAssociation",
	"aws:s3/bucketLifecycleConfigurationV2:BucketLifecycleConfigurationV2",
	"aws:s3/bucketObjectv2:BucketObjectv2", // Its cost is the bucket's.
	"aws:s3/bucketPolicy:BucketPolicy",
	"aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock",
	"aws:s3/bucketServerSideEncryptionConfigurationV2:BucketServerSideEncryptionConfigurationV2",
	"aws:s3/bucketVersioningV2:BucketVersioningV2",
	"aws:secretsmanager/secretVersion:SecretVersion",
	"aws:ssm/parameter:Parameter", // Paddock does not ask for the advanced tier, which would need a price.
	"aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule",
	"aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule",
	"pulumi:index:Stash",
	"pulumi:providers:rancher2",
	"pulumi:pulumi:StackReference",
	"rancher2:index/appV2:AppV2",
	"rancher2:index/authConfigGenericOidc:AuthConfigGenericOidc",
	"rancher2:index/bootstrap:Bootstrap",
	"rancher2:index/catalogV2:CatalogV2",
	"rancher2:index/cloudCredential:CloudCredential",
	"rancher2:index/clusterRoleTemplateBinding:ClusterRoleTemplateBinding",
	"rancher2:index/clusterSync:ClusterSync",
	"rancher2:index/globalRole:GlobalRole",
	"rancher2:index/globalRoleBinding:GlobalRoleBinding",
	"rancher2:index/machineConfigV2:MachineConfigV2",
	"rancher2:index/namespace:Namespace",
	"rancher2:index/project:Project",
	"rancher2:index/projectRoleTemplateBinding:ProjectRoleTemplateBinding",
	"rancher2:index/secretV2:SecretV2",
	"random:index/randomPassword:RandomPassword",
	"tls:index/certRequest:CertRequest",
	"tls:index/locallySignedCert:LocallySignedCert",
	"tls:index/privateKey:PrivateKey",
	"tls:index/selfSignedCert:SelfSignedCert",
}

// unpricedServices names the unpricedTypes for the user.
func unpricedServices() string {
	return strings.Join(slices.Compact(slices.Sorted(maps.Values(unpricedTypes))), ", ")
}
