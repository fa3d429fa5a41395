"""Route 53."""

from . import account
from .api import Call, after, backend, before, replace, require
from .wire import Json, moto

MAX_LABEL = 63

# Every hosted zone id in Route 53's documentation starts with Z, and moto's start with any character.
_new_zone_id = moto("route53.models").create_route53_zone_id
replace(moto("route53.models"), "create_route53_zone_id", lambda **params: "Z" + _new_zone_id(**params)[1:])


def _plain(name: str) -> str:
    return name.lower().replace("\\052", "*").rstrip(".")


@before("route53:CreateHostedZone", "route53:AssociateVPCWithHostedZone")
def check_vpc(call: Call) -> None:
    """Check that the VPC is this account's, and is not associated with another hosted zone of the same name.

    Across accounts the zone's owner must authorise first (API reference, AssociateVPCWithHostedZone), which moto lacks.
    """
    if not (vpc := call.params.get("VPC")):
        return
    account.use(vpc["VPCRegion"])
    require(
        vpc["VPCId"] in backend("ec2", vpc["VPCRegion"]).vpcs, "InvalidVPCId", f"The VPC {vpc['VPCId']} does not exist"
    )
    route53 = backend("route53", call.region)
    name = call.params.get("Name") or route53.get_hosted_zone(call.params["Path"].split("/")[3]).name
    for zone in route53.zones.values():
        taken = _plain(zone.name) == _plain(name) and any(one["vpc_id"] == vpc["VPCId"] for one in zone.vpcs)
        require(
            not taken,
            "ConflictingDomainExists",
            f"{vpc['VPCId']} is already associated with the zone {zone.id} of the same name",
        )


@after("route53:CreateHostedZone")
def make_private(call: Call, result: Json) -> None:
    """Make a hosted zone private if it is created with a VPC, as AWS does."""
    zone = backend("route53", call.region).get_hosted_zone(result["HostedZone"]["Id"])
    if (vpc := call.params.get("VPC")) and not zone.private_zone:
        zone.private_zone = True
        zone.add_vpc(vpc["VPCId"], vpc["VPCRegion"])


@after("route53:ChangeTagsForResource")
def remove_tags(call: Call, _: Json) -> None:
    """Remove the tags, which moto skips when the same call also adds one."""
    *_path, kind, identifier = call.params["Path"].split("/")
    backend("route53", call.region).change_tags_for_resource(kind, identifier, call.params.get("RemoveTagKeys") or {})


@before("route53:ChangeResourceRecordSets")
def check_records(call: Call) -> None:
    """Reject a DNS record that is outside its hosted zone, is a duplicate, or shares its name with a CNAME."""
    zone = backend("route53", call.region).get_hosted_zone(call.params["Path"].split("/")[3])
    records = {(_plain(one.name), one.type_, one.set_identifier) for one in zone.rrsets}
    for change in call.params["ChangeBatch"]["Changes"]["Change"]:
        given = change["ResourceRecordSet"]
        name, kind, _ = record = (_plain(given["Name"]), given["Type"], given.get("SetIdentifier"))
        inside = f".{name}".endswith(f".{_plain(zone.name)}")
        require(inside, "InvalidChangeBatch", f"RRSet with DNS name {name}. is not permitted in zone {zone.name}")
        require(
            max(map(len, name.split("."))) <= MAX_LABEL,
            "InvalidChangeBatch",
            f"DomainLabelTooLong encountered with '{name}'",
        )
        what = f"resource record set [name='{name}.', type='{kind}']"
        if change["Action"] == "DELETE":
            require(record in records, "InvalidChangeBatch", f"Tried to delete {what} but it was not found")
            records.remove(record)
            continue
        require(
            change["Action"] == "UPSERT" or record not in records,
            "InvalidChangeBatch",
            f"Tried to create {what} but it already exists",
        )
        records.add(record)
        kinds = {one[1] for one in records if one[0] == name}
        require(
            "CNAME" not in kinds or len(kinds) == 1,
            "InvalidChangeBatch",
            f"{what} conflicts with other records of the same name",
        )


@after("route53:ChangeResourceRecordSets")
def forget_deleted_records(call: Call, _: Json) -> None:
    """Drop a deleted DNS record from moto's journal, which would refuse to create it again."""
    zone = backend("route53", call.region).get_hosted_zone(call.params["Path"].split("/")[3])
    live = {(_plain(one.name), one.type_) for one in zone.rrsets}
    zone.rr_changes[:] = [
        one
        for one in zone.rr_changes
        if (_plain(one["ResourceRecordSet"]["Name"]), one["ResourceRecordSet"]["Type"]) in live
    ]
