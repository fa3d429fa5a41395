"""Instances and launch templates."""

import base64
import binascii
import copy
import re

from . import images
from .api import Call, after, aws, backend, before, forward, instead, replace, require, tag_map
from .caller import account_id
from .disks import choose_address, require_free
from .groups import require_groups
from .keys import require_key
from .network import release_addresses
from .wire import Json, RefusalError, Thing, moto

MAX_USER_DATA = 16384

_models = moto("ec2.models.instances")
_moto_prepare, _moto_terminate = _models.Instance.prep_nics, _models.Instance.terminate


def _prepare_interfaces(instance: Thing, specifications: list[Json], **options: object) -> None:
    if specifications and "NetworkInterfaceId" in specifications[0]:
        instance.nics = {}
        instance.attach_eni(instance.ec2_backend.get_network_interface(specifications[0]["NetworkInterfaceId"]), 0)
    else:
        _moto_prepare(instance, specifications, **options)
        instance.nics[0].delete_on_termination = True


def _terminate(instance: Thing) -> object:
    if instance.state == "terminated":
        return instance.instance_state
    previous = _moto_terminate(instance)
    for interface in instance.nics.values():
        interface.instance = interface.attachment_id = interface.attach_time = None
        interface.status = "available"
        if interface.delete_on_termination:
            release_addresses(instance.ec2_backend, interface)
    return previous


# moto leaves the ENIs of a terminated instance attached to it.
replace(_models.Instance, "prep_nics", _prepare_interfaces)
replace(_models.Instance, "terminate", _terminate)
replace(
    _models.Instance,
    "network_interfaces",
    property(lambda self: [] if self.state == "terminated" else list(self.nics.values())),
)

# EC2 leaves out the association of an ENI that has no public IP address. The provider takes moto's empty one for such
# an address (terraform-provider-aws 5.100.0, ec2_instance.go).
_interface = moto("ec2.models.elastic_network_interfaces").NetworkInterface
_moto_association = _interface.association.fget
replace(_interface, "association", property(lambda self: _moto_association(self) or None))


def _require_user_data(encoded: str, code: str) -> None:
    try:
        size = len(base64.b64decode(encoded, validate=True))
    except binascii.Error as error:
        raise RefusalError("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.") from error
    require(size <= MAX_USER_DATA, code, f"User data is limited to {MAX_USER_DATA} bytes")


def _tags_for(params: Json, kind: str) -> dict[str, str]:
    return tag_map(
        tag for one in params.get("TagSpecifications", []) if one["ResourceType"] == kind for tag in one.get("Tags", [])
    )


def find_profile(region: str, params: Json) -> Thing:
    """Return the instance profile that a launch names, or None if it names none."""
    wanted = set(params.get("IamInstanceProfile", {}).values()) - {""}
    found = [one for one in backend("iam", region).instance_profiles.values() if wanted & {one.name, one.arn}]
    require(
        found or not wanted, "InvalidParameterValue", f"Value ({wanted}) is invalid. Invalid IAM Instance Profile name"
    )
    return found[0] if found else None


def _interface_specification(params: Json) -> Json:
    listed = params.get("NetworkInterfaces", [])
    require(len(listed) <= 1, "NotImplemented", "The stand-in launches with one interface only")
    if not listed:
        return {
            "SubnetId": params.get("SubnetId"),
            "Groups": params.get("SecurityGroupIds", []),
            "PrivateIpAddress": params.get("PrivateIpAddress"),
        }
    both = "Network interfaces and an instance-level subnet or security groups may not be specified on the same request"
    require(not params.get("SubnetId") and not params.get("SecurityGroupIds"), "InvalidParameterCombination", both)
    return dict(listed[0])


def _disks(image: Json, params: Json) -> dict[str, Json]:
    disks = {one["DeviceName"]: dict(one["Ebs"]) for one in image.get("BlockDeviceMappings", []) if "Ebs" in one}
    for mapping in params.get("BlockDeviceMappings", []):
        least = disks.setdefault(mapping["DeviceName"], {}).get("VolumeSize", 1)
        disk = disks[mapping["DeviceName"]] = disks[mapping["DeviceName"]] | mapping.get("Ebs", {})
        small = f"Volume of size {disk.get('VolumeSize', 0)}GB is smaller than snapshot, expect size >= {least}GB"
        require(disk.get("VolumeSize", 0) >= least, "InvalidBlockDeviceMapping", small)
    return disks


def check_launch(region: str, params: Json) -> Thing:
    """Reject what RunInstances would, except for an ENI or IP address that is in use. Return the subnet."""
    ec2 = backend("ec2", region)
    image = images.find(region, params.get("ImageId", ""))
    require(
        image.get("State", "available") == "available",
        "InvalidAMIID.Unavailable",
        f"{image['ImageId']} is not available",
    )
    images.require_fit(image, params.get("InstanceType", "m1.small"))
    _require_user_data(params.get("UserData", ""), "InvalidParameterValue")
    for disk in _disks(image, params).values():
        # EC2 launches the instance and then terminates it (EC2 guide, "Instance terminates immediately").
        require_key(region, disk.get("KmsKeyId"), "InvalidKMSKey.Id")
    find_profile(region, params)
    if name := params.get("KeyName"):
        ec2.describe_key_pairs([name])
    wanted = _interface_specification(params)
    if "NetworkInterfaceId" in wanted:
        extra = any(
            wanted.get(key) for key in ("SubnetId", "Groups", "AssociatePublicIpAddress", "DeleteOnTermination")
        )
        require(
            not extra,
            "InvalidParameterCombination",
            "An existing network interface takes no subnet, groups, public address or deletion",
        )
        subnet = ec2.get_network_interface(wanted["NetworkInterfaceId"]).subnet
    else:
        require(wanted.get("SubnetId"), "VPCIdNotSpecified", "No default VPC for this user")
        subnet = ec2.get_subnet(wanted["SubnetId"])
        require_groups(ec2, wanted.get("Groups", []), subnet)
    zone = params.get("Placement", {}).get("AvailabilityZone") or subnet.availability_zone
    other = f"The zone {zone} is invalid. Subnet '{subnet.id}' is in the availability zone {subnet.availability_zone}"
    require(zone == subnet.availability_zone, "InvalidParameterValue", other)
    return subnet


def _first_interface(ec2: Thing, subnet: Thing, params: Json) -> Thing:
    wanted = _interface_specification(params)
    if "NetworkInterfaceId" in wanted:
        interface = ec2.get_network_interface(wanted["NetworkInterfaceId"])
        require_free(interface)
        return interface
    return ec2.create_network_interface(
        subnet,
        choose_address(ec2, subnet, wanted.get("PrivateIpAddress")),
        group_ids=wanted.get("Groups"),
        tags=_tags_for(params, "network-interface"),
        delete_on_termination=wanted.get("DeleteOnTermination") is not False,
        public_ip_auto_assign=wanted.get("AssociatePublicIpAddress", subnet.map_public_ip_on_launch),
    )


def _add_disks(instance: Thing, image: Json, params: Json) -> None:
    for device, disk in _disks(image, params).items():
        kind = disk.get("VolumeType", "gp2")
        volume = instance.ec2_backend.create_volume(
            disk["VolumeSize"],
            instance._placement.zone,
            None,
            disk.get("Encrypted", False),
            disk.get("KmsKeyId"),
            kind,
            disk.get("Iops") if kind in {"gp3", "io1", "io2"} else None,
            disk.get("Throughput", 125) if kind == "gp3" else None,
        )
        volume.add_tags(_tags_for(params, "volume"))
        instance.ec2_backend.attach_volume(volume.id, instance.id, device, disk.get("DeleteOnTermination", True))


def launch(region: str, params: Json) -> Thing:
    """Start one instance as RunInstances describes it, and return its reservation."""
    ec2 = backend("ec2", region)
    subnet = check_launch(region, params)
    interface, image = _first_interface(ec2, subnet, params), images.find(region, params["ImageId"])
    instance = _models.Instance(
        ec2,
        image["ImageId"],
        params.get("UserData"),
        list(interface.group_set),
        instance_type=params.get("InstanceType", "m1.small"),
        region_name=region,
        subnet_id=subnet.id,
        nics=[{"NetworkInterfaceId": interface.id}],
        key_name=params.get("KeyName"),
        ebs_optimized=params.get("EbsOptimized", False),
        metadata_options=params.get("MetadataOptions"),
        monitoring_state="enabled" if params.get("Monitoring", {}).get("Enabled") else "disabled",
        disable_api_termination=params.get("DisableApiTermination", False),
        lifecycle=params.get("InstanceMarketOptions", {}).get("MarketType"),
    )
    instance.architecture, instance.root_device_name = image["Architecture"], image.get("RootDeviceName", "/dev/sda1")
    instance.virtualization_type, instance.kernel_id = "hvm", None
    instance.cpu_credits = params.get("CreditSpecification", {}).get("CpuCredits", "unlimited")
    if instance.lifecycle == "spot":
        instance.spot_instance_request_id = "sir-" + instance.id[-8:]
    instance.add_tags(_tags_for(params, "instance"))
    reservation = _models.Reservation(reservation_id=_models.random_reservation_id(), owner_id=account_id())
    reservation.instances.append(instance)
    ec2.reservations[reservation.id] = reservation
    _add_disks(instance, image, params)
    if profile := find_profile(region, params):
        ec2.associate_iam_instance_profile(instance.id, iam_instance_profile_name=profile.name)
    return reservation


@instead("ec2:RunInstances")
def run_instances(call: Call) -> object:
    """Launch the instance here, because moto drops volume settings, security groups and an ENI's subnet."""
    require(call.params.get("MinCount") == 1, "NotImplemented", "The stand-in launches one instance at a time")
    wanted = call.params.get("LaunchTemplate")
    return launch(call.region, (call.ec2._get_template_from_args(wanted).data if wanted else {}) | call.params)


def vanish(region: str, instance_id: str) -> None:
    """Terminate an instance and forget it, as EC2 does within about an hour (API reference, DescribeInstances)."""
    aws(region, "ec2:TerminateInstances", InstanceIds=[instance_id])
    ec2 = backend("ec2", region)
    ec2.tags.pop(instance_id, None)
    for key, reservation in list(ec2.reservations.items()):
        if reservation.instances[0].id == instance_id:
            del ec2.reservations[key]


@instead("ec2:DescribeInstanceCreditSpecifications")
def describe_credits(call: Call) -> Json:
    """Return the credit specification of the launch. moto always returns standard."""
    found = call.ec2.get_multi_instances_by_id(call.params.get("InstanceIds", []))
    return {
        "InstanceCreditSpecifications": [
            {"InstanceId": one.id, "CpuCredits": getattr(one, "cpu_credits", "standard")} for one in found
        ]
    }


@before("ec2:ModifyInstanceMetadataOptions")
def keep_metadata_options(call: Call) -> None:
    """Keep the IMDS options that the call omits, which moto would clear."""
    options = call.ec2.get_instance(call.params["InstanceId"]).metadata_options
    for key in ("HttpTokens", "HttpPutResponseHopLimit", "HttpEndpoint", "HttpProtocolIpv6", "InstanceMetadataTags"):
        call.params.setdefault(key, getattr(options, moto("core.utils").camelcase_to_underscores(key)))


@after("ec2:ModifyInstanceAttribute")
def move_groups(call: Call, _: Json) -> None:
    """Copy an instance's security groups to its primary ENI, since on AWS they are the same."""
    instance = call.ec2.get_instance(call.params["InstanceId"])
    instance.nics[0]._group_set = list(instance.security_groups)


@before("ec2:CreateLaunchTemplate", "ec2:CreateLaunchTemplateVersion")
def check_template(call: Call) -> None:
    """Check the name and the user data. AWS checks little else until a launch template is used."""
    name = call.params.get("LaunchTemplateName", "unnamed")
    require(
        re.fullmatch(r"[a-zA-Z0-9().\-/_]{3,128}", name),
        "InvalidLaunchTemplateName.MalformedException",
        f"{name!r} is not a valid name",
    )
    _require_user_data(call.params["LaunchTemplateData"].get("UserData", ""), "InvalidUserData.Malformed")


@instead("ec2:CreateLaunchTemplate")
def create_template(call: Call) -> Json:
    """Keep the data as it was sent. moto mixes the launch template's own tags into it."""
    data = copy.deepcopy(call.params["LaunchTemplateData"])
    result = forward(call)
    call.ec2.get_launch_template(result["LaunchTemplate"]["LaunchTemplateId"]).versions[0].data = data
    return result


@before("ec2:DescribeLaunchTemplates")
def refresh_templates(call: Call) -> None:
    """List all launch templates with their current tags. moto returns only 15, with the tags from their creation."""
    call.params.setdefault("MaxResults", len(call.ec2.launch_templates) + 1)
    for template in call.ec2.launch_templates.values():
        template.tags = template.get_tags()
