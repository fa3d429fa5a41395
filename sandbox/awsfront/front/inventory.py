"""Lists everything that exists, through the same calls as any client."""

from collections.abc import Iterator

import jmespath

from . import account
from .api import aws, backend, tag_map
from .caller import account_id, acting_as
from .wire import ACCOUNT, Json

# For each resource type: the API call, the path of the list in its result, the ID's key and the name's key.
REGIONAL = {
    "ec2:vpc": ("DescribeVpcs", "Vpcs", "VpcId", ""),
    "ec2:subnet": ("DescribeSubnets", "Subnets", "SubnetId", ""),
    "ec2:route-table": ("DescribeRouteTables", "RouteTables", "RouteTableId", ""),
    "ec2:internet-gateway": ("DescribeInternetGateways", "InternetGateways", "InternetGatewayId", ""),
    "ec2:natgateway": ("DescribeNatGateways", "NatGateways", "NatGatewayId", ""),
    "ec2:elastic-ip": ("DescribeAddresses", "Addresses", "AllocationId", ""),
    "ec2:vpc-endpoint": ("DescribeVpcEndpoints", "VpcEndpoints", "VpcEndpointId", ""),
    "ec2:vpc-endpoint-service": ("DescribeVpcEndpointServiceConfigurations", "ServiceConfigurations", "ServiceId", ""),
    "ec2:flow-log": ("DescribeFlowLogs", "FlowLogs", "FlowLogId", ""),
    "ec2:security-group": ("DescribeSecurityGroups", "SecurityGroups", "GroupId", "GroupName"),
    "ec2:security-group-rule": (
        "DescribeSecurityGroupRules",
        "SecurityGroupRules",
        "SecurityGroupRuleId",
        "Description",
    ),
    "ec2:network-interface": ("DescribeNetworkInterfaces", "NetworkInterfaces", "NetworkInterfaceId", ""),
    "ec2:volume": ("DescribeVolumes", "Volumes", "VolumeId", ""),
    "ec2:instance": ("DescribeInstances", "Reservations[].Instances[]", "InstanceId", ""),
    "ec2:key-pair": ("DescribeKeyPairs", "KeyPairs", "KeyName", "KeyName"),
    "ec2:launch-template": ("DescribeLaunchTemplates", "LaunchTemplates", "LaunchTemplateId", "LaunchTemplateName"),
    "autoscaling:group": (
        "DescribeAutoScalingGroups",
        "AutoScalingGroups",
        "AutoScalingGroupName",
        "AutoScalingGroupName",
    ),
    "elbv2:balancer": ("DescribeLoadBalancers", "LoadBalancers", "LoadBalancerArn", "LoadBalancerName"),
    "elbv2:target-group": ("DescribeTargetGroups", "TargetGroups", "TargetGroupArn", "TargetGroupName"),
    "elb:balancer": ("DescribeLoadBalancers", "LoadBalancerDescriptions", "LoadBalancerName", "LoadBalancerName"),
    "ssm:parameter": ("DescribeParameters", "Parameters", "Name", "Name"),
    "secretsmanager:secret": ("ListSecrets", "SecretList", "ARN", "Name"),
    "kms:key": ("ListKeys", "Keys", "KeyId", "Description"),
    "kms:alias": ("ListAliases", "Aliases[?!starts_with(AliasName, 'alias/aws/')]", "AliasName", "AliasName"),
    "cloudwatch:alarm": ("DescribeAlarms", "MetricAlarms", "AlarmArn", "AlarmName"),
    "logs:group": ("DescribeLogGroups", "logGroups", "logGroupName", "logGroupName"),
}
GLOBAL = {
    "iam:role": ("ListRoles", "Roles", "Arn", "RoleName"),
    "iam:user": ("ListUsers", "Users", "Arn", "UserName"),
    "iam:policy": ("ListPolicies", "Policies[?!contains(Arn, ':aws:policy/')]", "Arn", "PolicyName"),
    "iam:instance-profile": ("ListInstanceProfiles", "InstanceProfiles", "Arn", "InstanceProfileName"),
    "iam:oidc-provider": ("ListOpenIDConnectProviders", "OpenIDConnectProviderList", "Arn", "Url"),
    "route53:zone": ("ListHostedZones", "HostedZones", "Id", "Name"),
    "s3:bucket": ("ListBuckets", "Buckets", "Name", "Name"),
}
GONE = "State.Name == 'terminated' || State == 'deleted' || KeyState == 'PendingDeletion'"


def snapshot() -> list[Json]:
    """Return every resource of every account, ordered by type and id."""
    found: list[Json] = []
    for owner in sorted({ACCOUNT, *account.partitions}):
        with acting_as(owner):
            found += [one for region in sorted(account.regions[owner]) for one in _list(region, REGIONAL)]
            for region in list(account.partitions[owner].values()) or ["us-east-1"]:
                found += [one | {"Region": ""} for one in _list(region, GLOBAL)]
    return sorted(found, key=lambda one: (one["Type"], one["ID"]))


def _pages(region: str, action: str, **params: object) -> Iterator[Json]:
    while True:
        page = aws(region, action, **params)
        yield page
        token = page.get("NextToken"), page.get("NextMarker") or page.get("Marker")
        if not any(token):
            return
        params |= {"NextToken": token[0]} if token[0] else {"Marker": token[1]}


def _list(region: str, kinds: dict[str, tuple[str, str, str, str]]) -> Iterator[Json]:
    for kind, (action, path, id_key, name_key) in kinds.items():
        params = {"IncludePlannedDeletion": True} if action == "ListSecrets" else {}
        for page in _pages(region, f"{kind.split(':')[0]}:{action}", **params):
            for detail in jmespath.search(path, page) or []:
                detail.update(_more(region, kind, detail[id_key], detail.get(name_key, "")))
                # moto stores AWS managed keys, such as the one for EBS, like any other key.
                if not (kind == "kms:key" and detail["Description"].startswith("Default ")):
                    yield _resource(region, kind, detail[id_key], detail.get(name_key), detail)
                    yield from _parts(region, kind, detail[id_key])


def _resource(region: str, kind: str, identifier: str, name: str | None, detail: Json) -> Json:
    tags = tag_map(detail.pop("Tags", []) + detail.pop("TagSet", []))
    gone = bool(jmespath.search(GONE, detail))
    return {
        "Type": kind,
        "Account": account_id(),
        "Region": region,
        "ID": identifier,
        "Name": name or tags.get("Name", ""),
        "Tags": tags,
        "Gone": gone,
        "Detail": detail,
    }


def _more(region: str, kind: str, identifier: str, name: str) -> Json:
    """Return the details of a resource that its list call omits."""
    more: Json = {}
    match kind:
        case "elbv2:balancer" | "elbv2:target-group":
            more = aws(region, "elbv2:DescribeTags", ResourceArns=[identifier])["TagDescriptions"][0]
        case "ec2:vpc-endpoint-service":
            more = aws(region, "ec2:DescribeVpcEndpointServicePermissions", ServiceId=identifier)
        case "cloudwatch:alarm":
            more = aws(region, "cloudwatch:ListTagsForResource", ResourceARN=identifier)
        case "elb:balancer":
            more = aws(region, "elb:DescribeTags", LoadBalancerNames=[name])["TagDescriptions"][0]
        case "ssm:parameter":
            more = {"Value": aws(region, "ssm:GetParameter", Name=name)["Parameter"]["Value"]}
            more["Tags"] = aws(region, "ssm:ListTagsForResource", ResourceType="Parameter", ResourceId=name)["TagList"]
        case "kms:key":
            more = aws(region, "kms:DescribeKey", KeyId=identifier)["KeyMetadata"]
            tags = aws(region, "kms:ListResourceTags", KeyId=identifier).get("Tags", [])
            more["Tags"] = [{"Key": tag["TagKey"], "Value": tag["TagValue"]} for tag in tags]
        case "iam:role" | "iam:user":
            iam = backend("iam", region)
            owner = iam.get_role(name) if kind == "iam:role" else iam.get_user(name)
            more = {"InlinePolicies": dict(owner.policies), "AttachedPolicies": sorted(owner.managed_policies)}
            noun = kind.removeprefix("iam:").title()
            more["Tags"] = aws(region, f"iam:List{noun}Tags", **{f"{noun}Name": name}).get("Tags", [])
        case "iam:oidc-provider":
            more = aws(region, "iam:GetOpenIDConnectProvider", OpenIDConnectProviderArn=identifier)
        case "route53:zone":
            more = {"VPCs": aws(region, "route53:GetHostedZone", Id=identifier.split("/")[-1]).get("VPCs", [])}
            tags = backend("route53", region).list_tags_for_resource(identifier.split("/")[-1])
            more["Tags"] = [{"Key": key, "Value": value} for key, value in tags.items()]
        case "s3:bucket":
            more = {"Tags": backend("s3", region).get_bucket_tagging(name)["Tags"]}
    return more


def _parts(region: str, kind: str, identifier: str) -> Iterator[Json]:
    if kind == "elbv2:balancer":
        for listener in aws(region, "elbv2:DescribeListeners", LoadBalancerArn=identifier).get("Listeners", []):
            yield _resource(region, "elbv2:listener", listener["ListenerArn"], str(listener["Port"]), listener)
    if kind == "route53:zone":
        zone = identifier.split("/")[-1]
        for record in aws(region, "route53:ListResourceRecordSets", HostedZoneId=zone, MaxItems="10000")[
            "ResourceRecordSets"
        ]:
            if record["Type"] not in {"NS", "SOA"}:
                yield _resource(
                    region, "route53:record", f"{zone} {record['Name']} {record['Type']}", record["Name"], record
                )
