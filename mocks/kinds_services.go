package mocks

import (
	"cmp"
	"fmt"
	"strings"
)

const parameterType = "aws:ssm/parameter:Parameter"

var serviceKinds = map[string]kind{
	"aws:lb/loadBalancer:LoadBalancer":                   newLoadBalancer,
	"aws:lb/targetGroup:TargetGroup":                     newTargetGroup,
	"aws:lb/targetGroupAttachment:TargetGroupAttachment": attachedTo("targetGroupArn"),
	"aws:lb/listener:Listener":                           newListener,

	"aws:cloudwatch/metricAlarm:MetricAlarm": newAlarm,

	"aws:route53/zone:Zone":                       newHostedZone,
	"aws:route53/record:Record":                   newDNSRecord,
	"aws:route53/zoneAssociation:ZoneAssociation": newZoneAssociation,

	"aws:iam/role:Role":                                 newRole,
	"aws:iam/user:User":                                 iamKind("user", "AIDA"),
	"aws:iam/instanceProfile:InstanceProfile":           iamKind("instance-profile", "AIPA"),
	"aws:iam/policy:Policy":                             newPolicy,
	"aws:iam/accessKey:AccessKey":                       newAccessKey,
	"aws:iam/rolePolicy:RolePolicy":                     identified(func(d *declaration) string { return d.text("role") + ":" + d.name("name") }),
	"aws:iam/rolePolicyAttachment:RolePolicyAttachment": attachedTo("role"),
	"aws:iam/userPolicyAttachment:UserPolicyAttachment": attachedTo("user"),

	"aws:iam/openIdConnectProvider:OpenIdConnectProvider": newOIDCProvider,
	"aws:s3/bucketObjectv2:BucketObjectv2":                identified(func(d *declaration) string { return d.text("key") }),

	parameterType:                                    newParameter,
	"aws:secretsmanager/secret:Secret":               newSecret,
	"aws:secretsmanager/secretVersion:SecretVersion": newSecretVersion,
	"aws:kms/key:Key":                                newKMSKey,

	"aws:s3/bucketV2:BucketV2":                               newBucket,
	"aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock": bucketSetting,
	"aws:s3/bucketPolicy:BucketPolicy":                       bucketSetting,
	"aws:s3/bucketServerSideEncryptionConfigurationV2:BucketServerSideEncryptionConfigurationV2": bucketSetting,
	"aws:s3/bucketLifecycleConfigurationV2:BucketLifecycleConfigurationV2":                       bucketSetting,
	"aws:s3/bucketVersioningV2:BucketVersioningV2":                                               bucketSetting,
}

var bucketSetting = identified(func(d *declaration) string { return d.text("bucket") })

func attachedTo(key string) kind {
	return identified(func(d *declaration) string { return d.text(key) + "-" + d.seed().hex(26) })
}

// byARN sets both the ID and the ARN, for resources whose ID is their ARN.
func (d *declaration) byARN(arn string) { d.ID, d.out["arn"] = arn, arn }

func newLoadBalancer(d *declaration) error {
	name, suffix := d.name("name"), d.seed().hex(16)
	d.byARN(d.arn("elasticloadbalancing", fmt.Sprintf("loadbalancer/%.3s/%s/%s", cmp.Or(d.text("loadBalancerType"), "application"), name, suffix)))
	_, d.out["arnSuffix"], _ = strings.Cut(d.ID, ":loadbalancer/")
	d.out["dnsName"] = fmt.Sprintf("%s-%s.elb.%s.%s", name, suffix, d.region, d.dnsSuffix())
	d.out["zoneId"] = "Z" + seed(d.region).letters(capitals, 13)
	return nil
}

func newTargetGroup(d *declaration) error {
	suffix := "targetgroup/" + d.name("name") + "/" + d.seed().hex(16)
	d.byARN(d.arn("elasticloadbalancing", suffix))
	d.out["arnSuffix"] = suffix
	return nil
}

func newAlarm(d *declaration) error {
	d.ID = d.name("name")
	d.out["arn"] = d.arn("cloudwatch", "alarm:"+d.ID)
	return nil
}

func newListener(d *declaration) error {
	d.byARN(strings.Replace(d.text("loadBalancerArn"), ":loadbalancer/", ":listener/", 1) + "/" + d.seed().hex(16))
	return nil
}

func newHostedZone(d *declaration) error {
	d.ID = "Z0" + d.seed().letters(capitals, 19)
	d.out["zoneId"], d.out["arn"] = d.ID, d.arn("route53", "hostedzone/"+d.ID)
	zone := hostedZone{ID: d.ID, Name: d.text("name"), Tags: d.tags()}
	zone.VPCs = each(d.Inputs.Get("vpcs").List(), func(v Value) zoneVPC { return zoneVPC{v.Get("vpcId").Text()} })
	zone.Config.PrivateZone, zone.Config.Comment = len(zone.VPCs) > 0, d.text("comment")
	d.cloud.hostedZones[d.ID] = zone
	return nil
}

func newZoneAssociation(d *declaration) error {
	d.ID = d.text("zoneId") + ":" + d.text("vpcId")
	if zone, exists := d.cloud.hostedZones[d.text("zoneId")]; exists && !d.run.preview {
		zone.VPCs = append([]zoneVPC{{d.text("vpcId")}}, zone.VPCs...)
		d.cloud.hostedZones[d.text("zoneId")] = zone
	}
	return nil
}

func newDNSRecord(d *declaration) error {
	d.ID = d.text("zoneId") + "_" + d.text("name") + "_" + d.text("type")
	d.out["fqdn"] = strings.TrimSuffix(d.text("name"), ".")
	return nil
}

func iamKind(arnType, idPrefix string) kind {
	return func(d *declaration) error {
		d.ID = d.name("name")
		d.out["arn"] = d.iamARN(arnType)
		d.out["uniqueId"] = idPrefix + d.seed().letters(capitals, 17)
		return nil
	}
}

func (d *declaration) iamARN(arnType string) string {
	return d.arn("iam", arnType+cmp.Or(d.text("path"), "/")+d.name("name"))
}

func newRole(d *declaration) error {
	d.cloud.roles[d.name("name")] = role{
		RoleName: d.name("name"), Path: d.text("path"), Arn: d.iamARN("role"), AssumeRolePolicyDocument: []byte(d.text("assumeRolePolicy")),
	}
	return iamKind("role", "AROA")(d)
}

func newPolicy(d *declaration) error {
	d.byARN(d.iamARN("policy"))
	return nil
}

func newOIDCProvider(d *declaration) error {
	d.byARN(d.arn("iam", "oidc-provider/"+strings.TrimPrefix(d.text("url"), "https://")))
	return nil
}

func newAccessKey(d *declaration) error {
	d.ID = "AKIA" + d.seed().letters(capitals, 16)
	d.out["secret"] = secret{(d.seed() + "secret").letters(alphanumeric, 40)}
	return nil
}

func newParameter(d *declaration) error {
	d.ID = d.name("name")
	stored, exists := d.cloud.parameters[d.ID]
	ignored := exists && d.before != nil && (d.ignores("value") || d.ignores("insecureValue"))
	if !ignored {
		stored = parameter{kind: d.text("type"), value: cmp.Or(d.text("insecureValue"), d.text("value"))}
	}
	if !d.run.preview {
		d.cloud.parameters[d.ID] = stored
	}
	d.out["arn"], d.out["version"], d.out["value"] = d.parameterARN(d.ID), 1, secret{stored.value}
	return nil
}

func (p place) parameterARN(name string) string {
	return p.arn("ssm", "parameter/"+strings.TrimPrefix(name, "/"))
}

func newSecret(d *declaration) error {
	d.byARN(d.arn("secretsmanager", "secret:"+d.name("name")+"-"+d.seed().letters(alphanumeric, 6)))
	return nil
}

func newSecretVersion(d *declaration) error {
	d.ID = d.text("secretId") + "|" + d.seed().uuid()
	d.out["versionId"], d.out["arn"] = d.seed().uuid(), d.text("secretId")
	return nil
}

func newKMSKey(d *declaration) error {
	d.ID = d.seed().uuid()
	d.out["keyId"], d.out["arn"] = d.ID, d.arn("kms", "key/"+d.ID)
	return nil
}

func newBucket(d *declaration) error {
	d.ID = d.name("bucket")
	d.out["arn"], d.out["region"] = d.arn("s3", d.ID), d.region
	d.out["bucketRegionalDomainName"] = d.ID + ".s3." + d.region + "." + d.dnsSuffix()
	return nil
}
