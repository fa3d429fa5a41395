"""What every account has by default in each region: DHCP options, a KMS key for EBS, and quotas."""

from unittest.mock import patch

from .api import Call, backend, instead, partition, replace
from .caller import account_id, contents
from .wire import Json, Thing, moto

DEFAULT_DHCP_OPTIONS = "dopt-0123456789abcdef0"
AWS_EBS_KEY = "alias/aws/ebs"
# The value of a quota that the account file does not list. No stack reaches it.
AMPLE = 1e6


def start() -> None:
    """Give every VPC a DHCP option set. moto returns "default", which on AWS means that a VPC has none."""

    def options_id(vpc: Thing) -> str:
        named = {one["VpcId"]: one.get("DhcpOptionsId") for one in contents().get("Vpcs", [])}
        return str(vpc.dhcp_options.id if vpc.dhcp_options else named.get(vpc.id) or DEFAULT_DHCP_OPTIONS)

    replace(moto("ec2.models.vpcs").VPC, "dhcp_options_id", property(options_id))


def fill(region: str) -> None:
    """Populate a region."""
    _add_dhcp_options(region)
    _add_ebs_key(region)


def _add_dhcp_options(region: str) -> None:
    # AWS's default set, as in the VPC User Guide, "DHCP option set concepts". It stands in for any that is not listed.
    domain = "ec2.internal" if region == "us-east-1" else f"{region}.compute.internal"
    usual = {"domain-name": [domain], "domain-name-servers": ["AmazonProvidedDNS"]}
    named = [vpc.get("DhcpOptionsId", "default") for vpc in contents().get("Vpcs", [])]
    sets = {name: usual for name in [DEFAULT_DHCP_OPTIONS, *named] if name != "default"}
    for described in contents().get("DhcpOptions", []):
        settings = described.get("DhcpConfigurations", [])
        sets[described["DhcpOptionsId"]] = {one["Key"]: [v["Value"] for v in one["Values"]] for one in settings}
    for name, values in sets.items():
        with patch.object(moto("ec2.models.dhcp_options"), "random_dhcp_option_id", return_value=name):
            backend("ec2", region).create_dhcp_options(values.get("domain-name-servers"), values.get("domain-name"))


def _add_ebs_key(region: str) -> None:
    given, described = contents().get("KmsKeyId", AWS_EBS_KEY), contents().get("KeyMetadata", {})
    _, is_key, key_id = described.get("Arn", given).partition(":key/")
    if given.endswith(AWS_EBS_KEY) or not is_key:
        return
    kms = backend("kms", region)
    with patch.object(moto("kms.models"), "generate_key_id", return_value=key_id):
        key = kms.create_key("", "ENCRYPT_DECRYPT", "SYMMETRIC_DEFAULT", "Default key for EBS", None)
    key.key_manager = described.get("KeyManager", "CUSTOMER")
    if "alias/" in given:
        kms.create_alias(key.id, given[given.index("alias/") :])
    backend("ec2", region).default_kms_key_id = key.arn


@instead("ec2:GetEbsDefaultKmsKeyId")
def get_ebs_key(_: Call) -> Json:
    """Serve this call, which moto lacks. EC2 may return an alias (hashicorp/terraform-provider-aws, issue 15137)."""
    return {"KmsKeyId": contents().get("KmsKeyId", AWS_EBS_KEY)}


@instead("service-quotas:GetAWSDefaultServiceQuota", "service-quotas:GetServiceQuota")
def get_quota(call: Call) -> Json:
    """Serve quotas, since moto has only those of VPC. The account file's value also counts as AWS's default."""
    asked = {key: call.params[key] for key in ("ServiceCode", "QuotaCode")}
    listed = [quota for quota in contents().get("Quotas", []) if asked.items() <= quota.items()]
    arn = f"arn:{partition(call.region)}:servicequotas:{call.region}:{account_id()}:" + "/".join(asked.values())
    return {"Quota": asked | {"QuotaArn": arn, "Value": listed[0]["Value"] if listed else AMPLE}}
