"""AMIs and instance types."""

import hashlib
from datetime import date, timedelta
from functools import cache

from . import account
from .api import Call, filtered, instead, partition, require
from .caller import account_id, acting_as, contents, files
from .wire import Json, RefusalError, moto

# Canonical's and Red Hat's accounts.
OWNERS = {
    "aws": ("099720109477", "309956199498"),
    "aws-us-gov": ("513442679011", "219670896067"),
    "aws-cn": ("837727238323", "841258680906"),
}
_releases: list[date] = []
# Each private AMI that was shared, with the account that may launch it.
_shares: set[tuple[str, str]] = set()
_FIRST_RELEASE = date(2026, 11, 1)


def publish() -> None:
    """Add a release of each operating system that is newer than every existing AMI."""
    dates = [date.fromisoformat(one["CreationDate"][:10]) for file in files.values() for one in file.get("Images", [])]
    _releases.append(max([_FIRST_RELEASE, *dates, *_releases]) + timedelta(days=1))


def _image(identifier: str, name: str, owner: str, architecture: str, day: date) -> Json:
    disk = {"VolumeSize": 10 if "RHEL" in name else 8, "VolumeType": "gp3", "DeleteOnTermination": True}
    return {
        "ImageId": identifier,
        "Name": name,
        "OwnerId": owner,
        "Architecture": architecture,
        "CreationDate": f"{day}T08:00:00.000Z",
        "State": "available",
        "Public": True,
        "ImageType": "machine",
        "RootDeviceName": "/dev/sda1",
        "RootDeviceType": "ebs",
        "VirtualizationType": "hvm",
        "EnaSupport": True,
        "BlockDeviceMappings": [{"DeviceName": "/dev/sda1", "Ebs": disk}],
    }


def _release(region: str, day: date) -> list[Json]:
    canonical, red_hat = OWNERS[partition(region)]
    return [
        _image("ami-0" + hashlib.sha256((region + name).encode()).hexdigest()[:16], name, owner, architecture, day)
        for architecture, debian in (("x86_64", "amd64"), ("arm64", "arm64"))
        for owner, name in (
            (canonical, f"ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-{debian}-server-{day:%Y%m%d}"),
            (red_hat, f"RHEL-9.6.0_HVM-{day:%Y%m%d}-{architecture}-0-Hourly2-GP3"),
        )
    ]


def _listed(region: str) -> list[Json] | None:
    """Return the account file's AMIs if it is about this region, as an AMI is in one only (EC2 guide, "AMIs")."""
    return contents().get("Images") if region in (account.named_regions() or [region]) else None


def _from_others(region: str) -> list[Json]:
    """Return the AMIs of other accounts' files that are public or shared (EC2 guide, "Understand shared AMI usage")."""
    me, found = account_id(), []
    for owner in sorted(files.keys() - {me}):
        with acting_as(owner):
            found += [one for one in _listed(region) or [] if one.get("Public") or (one["ImageId"], me) in _shares]
    return found


def _all(region: str) -> list[Json]:
    listed = _listed(region)
    own = _release(region, _FIRST_RELEASE) if listed is None else listed
    later = [image for day in _releases for image in _release(region, day)]
    return list({image["ImageId"]: image for image in _from_others(region) + own + later}.values())


@instead("ec2:ModifyImageAttribute")
def share_image(call: Call) -> None:
    """Change which accounts may launch an AMI. Only its owner may (API reference, ModifyImageAttribute)."""
    identifier, change = call.params["ImageId"], call.params["LaunchPermission"]
    require(
        find(call.region, identifier).get("OwnerId") == account_id(), "AuthFailure", f"Not authorized for {identifier}"
    )
    _shares.update((identifier, one["UserId"]) for one in change.get("Add", []))
    _shares.difference_update((identifier, one["UserId"]) for one in change.get("Remove", []))


def find(region: str, identifier: str) -> Json:
    """Return an AMI, or reject an unknown ID."""
    require(
        identifier.startswith("ami-"), "InvalidAMIID.Malformed", f'Invalid id: "{identifier}" (expecting "ami-...")'
    )
    for image in _all(region):
        if image["ImageId"] == identifier:
            return image
    raise RefusalError("InvalidAMIID.NotFound", f"The image id '[{identifier}]' does not exist")


@instead("ec2:DescribeImages")
def describe_images(call: Call) -> Json:
    """List AMIs, with every field that the account file gives."""
    images = [find(call.region, one) for one in call.params.get("ImageIds", [])] or _all(call.region)
    if owners := {account_id() if owner == "self" else owner for owner in call.params.get("Owners", [])}:
        images = [image for image in images if owners & {image.get("OwnerId"), image.get("ImageOwnerAlias")}]
    fields = {
        "name": "Name",
        "image-id": "ImageId",
        "owner-id": "OwnerId",
        "architecture": "Architecture",
        "state": "State",
    }
    fields |= {
        "virtualization-type": "VirtualizationType",
        "root-device-type": "RootDeviceType",
        "image-type": "ImageType",
    }
    return {"Images": filtered(images, call.params, fields | {"is-public": "Public", "ena-support": "EnaSupport"})}


def require_fit(image: Json, instance_type: str) -> None:
    """Reject an unknown instance type, or one whose architecture differs from the AMI's."""
    facts = moto("ec2.models.instance_types").INSTANCE_TYPES.get(instance_type)
    require(facts, "InvalidParameterValue", f"Invalid value '{instance_type}' for InstanceType.")
    supported = facts["ProcessorInfo"]["SupportedArchitectures"]
    require(
        image["Architecture"] in supported,
        "InvalidParameterValue",
        f"The architecture '{','.join(supported)}' of the specified instance type does not match "
        f"the architecture '{image['Architecture']}' of the specified AMI.",
    )


@cache
def _offered(region: str) -> list[str]:
    try:
        name = f"resources/instance_type_offerings/region/{region}.json"
        return [offer["InstanceType"] for offer in moto("utilities.utils").load_resource("moto.ec2", name)]
    except FileNotFoundError:
        return _offered("us-east-1")


@instead("ec2:DescribeInstanceTypeOfferings")
def describe_offerings(call: Call) -> Json:
    """Offer the region's instance types in all its zones. A region that moto has no table for gets us-east-1's."""
    kind = call.params.get("LocationType", "region")
    key = {"region": "RegionName", "availability-zone": "ZoneName", "availability-zone-id": "ZoneId"}[kind]
    places = sorted({zone[key] for zone in account.zones(call.region)})
    offers = [
        {"InstanceType": name, "LocationType": kind, "Location": place}
        for name in _offered(call.region)
        for place in places
    ]
    return {
        "InstanceTypeOfferings": filtered(
            offers, call.params, {"instance-type": "InstanceType", "location": "Location"}
        )
    }
