"""Populates each account, with the resources of its account file under the IDs that the file gives."""

import json
import re
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from . import defaults
from .api import GLOBAL_SERVICES, Call, backend, before, filtered, instead, partition, replace, require, tag_map
from .caller import account_id, acting_as, contents, files
from .wire import ACCOUNT, Json, Thing, moto

HOST_NAMES = {
    "HostnameType": "ip-name",
    "EnableResourceNameDnsARecord": False,
    "EnableResourceNameDnsAAAARecord": False,
}

# By account: the regions that were used, and a region of each partition that was.
regions: dict[str, set[str]] = defaultdict(set)
partitions: dict[str, dict[str, str]] = defaultdict(dict)


def start() -> None:
    """Change what moto gives a new account."""
    replace(moto("ec2.models").EC2Backend, "create_default_vpc", lambda _: SimpleNamespace(id=""))
    defaults.start()
    subnets = moto("ec2.models.subnets")
    create_subnet = subnets.SubnetBackend.create_subnet

    def in_own_zones(ec2: Thing, *args: object, **options: object) -> object:
        # moto looks in one table for all accounts.
        with patch.object(subnets.RegionsAndZonesBackend, "zones", ec2.zones):
            return create_subnet(ec2, *args, **options)

    replace(subnets.SubnetBackend, "create_subnet", in_own_zones)


def load(path: str) -> None:
    """Read the current account's file, and populate the regions that it names."""
    files[account_id()] = dict(json.loads(Path(path).read_text(encoding="utf-8-sig")))
    for region in named_regions():
        use(region)


def named_regions() -> list[str]:
    """Return the regions that the account file has zones or subnets in."""
    names = [zone["ZoneName"] for zone in contents().get("AvailabilityZones", [])]
    names += [subnet["AvailabilityZone"] for subnet in contents().get("Subnets", [])]
    return list(dict.fromkeys(map(_region_of, names)))


def _region_of(zone: str) -> str:
    return re.sub(r"(?<=\d)\D.*", "", zone)


@before("*")
def prepare(call: Call) -> None:
    """Populate a region or a partition when it is first used."""
    if call.service in GLOBAL_SERVICES:
        use_partition(call.region)
    else:
        use(call.region)


def use(region: str) -> None:
    """Populate a region. A VPC goes in its subnets' region, or else in the file's first region, or else in all."""
    if region in regions[account_id()]:
        return
    regions[account_id()].add(region)
    use_partition(region)
    defaults.fill(region)
    ec2 = backend("ec2", region)
    zone = moto("ec2.models.availability_zones_and_regions").Zone
    ec2.zones = {region: [zone(one["ZoneName"], region, one["ZoneId"], one["ZoneType"]) for one in zones(region)]}
    for vpc in contents().get("Vpcs", []):
        homes = [_region_of(subnet["AvailabilityZone"]) for subnet in _within(vpc, "Subnets")]
        if [*homes, *named_regions(), region][0] == region:
            _add_vpc(ec2, vpc)


def use_partition(region: str) -> None:
    """Populate the global services, IAM and Route 53."""
    if partition(region) in partitions[account_id()]:
        return
    partitions[account_id()][partition(region)] = region
    for role in contents().get("Roles", []):
        trust = json.dumps(role.get("AssumeRolePolicyDocument", {}))
        with patch.object(moto("iam.models"), "random_role_id", return_value=role.get("RoleId", role["RoleName"])):
            backend("iam", region).create_role(
                role["RoleName"],
                trust,
                role.get("Path", "/"),
                None,
                role.get("Description"),
                role.get("Tags", []),
                3600,
            )
    for described in contents().get("HostedZones", []):
        config = described.get("Config", {})
        with patch.object(
            moto("route53.models").HostedZoneIdentifier, "generate", return_value=described["Id"].split("/")[-1]
        ):
            zone = backend("route53", region).create_hosted_zone(
                described["Name"],
                config.get("PrivateZone", False),
                described.get("CallerReference"),
                comment=config.get("Comment"),
            )
        for number in range(len(zone.rrsets), described.get("ResourceRecordSetCount", 0)):
            zone.add_rrset(
                {"Name": f"record-{number}.{zone.name}", "Type": "A", "TTL": 300, "ResourceRecords": ["192.0.2.1"]}
            )
        for vpc in described.get("VPCs", []):
            zone.add_vpc(vpc["VPCId"], vpc["VPCRegion"])


def zones(region: str) -> list[Json]:
    """Return the file's Availability Zones, or else a, b, c and those of its subnets."""
    listed = [zone for zone in contents().get("AvailabilityZones", []) if _region_of(zone["ZoneName"]) == region]
    if not listed and account_id() != ACCOUNT and region not in named_regions():
        return _shuffled_zones(region)
    if not listed:
        subnets = [
            subnet for subnet in contents().get("Subnets", []) if _region_of(subnet["AvailabilityZone"]) == region
        ]
        ids = {region + letter: None for letter in "abc"}
        ids |= {subnet["AvailabilityZone"]: subnet.get("AvailabilityZoneId") for subnet in subnets}
        listed = [{"ZoneName": name} | ({"ZoneId": ids[name]} if ids[name] else {}) for name in sorted(ids)]
    common = {"RegionName": region, "GroupName": region, "NetworkBorderGroup": region, "State": "available"}
    common |= {"ZoneType": "availability-zone", "OptInStatus": "opt-in-not-required"}
    return [common | {"ZoneId": f"{region}-az{number}"} | zone for number, zone in enumerate(listed, 1)]


def _shuffled_zones(region: str) -> list[Json]:
    """Return the default account's zones, each name with the next one's ID (RAM guide, "Availability Zone IDs")."""
    with acting_as(ACCOUNT):
        usual = [zone for zone in zones(region) if zone["ZoneType"] == "availability-zone"]
    return [zone | {"ZoneId": after["ZoneId"]} for zone, after in zip(usual, usual[1:] + usual[:1], strict=True)]


def require_zone(region: str, name: str, code: str) -> None:
    """Reject an Availability Zone that the region lacks."""
    names = [zone["ZoneName"] for zone in zones(region)]
    require(name in names, code, f"The zone '{name}' is invalid. The zones here are: {', '.join(names)}")


@instead("ec2:DescribeAvailabilityZones")
def describe_zones(call: Call) -> Json:
    """Support opt-in status and Local Zones, which moto lacks."""
    fields = {"state": "State", "zone-type": "ZoneType", "opt-in-status": "OptInStatus", "zone-name": "ZoneName"}
    fields |= {"zone-id": "ZoneId", "region-name": "RegionName", "group-name": "GroupName"}
    found = filtered(zones(call.region), call.params, fields)
    if not call.params.get("AllAvailabilityZones"):
        found = [zone for zone in found if zone["OptInStatus"] != "not-opted-in"]
    for name in call.params.get("ZoneNames", []):
        require_zone(call.region, name, "InvalidParameterValue")
    for key in ("ZoneName", "ZoneId"):
        found = [zone for zone in found if zone[key] in call.params.get(key + "s", [zone[key]])]
    return {"AvailabilityZones": found}


def _within(vpc: Json, kind: str) -> list[Json]:
    return [thing for thing in contents().get(kind, []) if thing.get("VpcId") == vpc["VpcId"]]


def _add_vpc(ec2: Thing, described: Json) -> None:
    with patch.object(moto("ec2.models.vpcs"), "random_vpc_id", return_value=described["VpcId"]):
        vpc = ec2.create_vpc(described["CidrBlock"], tags=described.get("Tags"))
    vpc.enable_dns_support = described.get("EnableDnsSupport", {}).get("Value", True)
    vpc.enable_dns_hostnames = described.get("EnableDnsHostnames", {}).get("Value", True)
    for block in described.get("CidrBlockAssociationSet", []):
        if block["CidrBlock"] != vpc.cidr_block and block["CidrBlockState"]["State"] == "associated":
            vpc.associate_vpc_cidr_block(block["CidrBlock"])
    for subnet in _within(described, "Subnets"):
        _add_subnet(ec2, subnet)
    for table in _within(described, "RouteTables"):
        _add_route_table(ec2, table)
    for group in _within(described, "SecurityGroups"):
        _add_group(ec2, group)
    for acl in _within(described, "NetworkAcls"):
        _add_network_acl(ec2, acl)


def _add_subnet(ec2: Thing, described: Json) -> None:
    with patch.object(moto("ec2.models.subnets"), "random_subnet_id", return_value=described["SubnetId"]):
        subnet = ec2.create_subnet(
            described["VpcId"], described["CidrBlock"], availability_zone=described["AvailabilityZone"]
        )
    subnet.add_tags(tag_map(described.get("Tags", [])))
    subnet.default_for_az = described.get("DefaultForAz", False)
    subnet.map_public_ip_on_launch = described.get("MapPublicIpOnLaunch", False)
    subnet.private_dns_name_options_on_launch = HOST_NAMES | described.get("PrivateDnsNameOptionsOnLaunch", {})
    subnet._available_ip_addresses = described.get("AvailableIpAddressCount", subnet._available_ip_addresses)


def _add_route_table(ec2: Thing, described: Json) -> None:
    tables = moto("ec2.models.route_tables")
    table = tables.RouteTable(ec2, described["RouteTableId"], described["VpcId"])
    table.add_tags(tag_map(described.get("Tags", [])))
    table.propagating_vgws = described.get("PropagatingVgws", [])
    for number, association in enumerate(described.get("Associations", [])):
        name = association.get("RouteTableAssociationId") or f"rtbassoc-{table.id[4:]}{number}"
        if association.get("Main"):
            for made in ec2.describe_route_tables(filters={"vpc-id": [table.vpc_id], "association.main": ["true"]}):
                del ec2.route_tables[made.id]
            table.main_association_id = name
        else:
            table.associations[name] = association.get("SubnetId") or association["GatewayId"]
    for given in described.get("Routes", []):
        prefixes = SimpleNamespace(id=given["DestinationPrefixListId"]) if "DestinationPrefixListId" in given else None
        route = tables.Route(table, given.get("DestinationCidrBlock"), given.get("DestinationIpv6CidrBlock"), prefixes)
        route.described = given
        table.routes[route.id] = route
        if given.get("GatewayId", "").startswith("igw-") and given["GatewayId"] not in ec2.internet_gateways:
            with patch.object(
                moto("ec2.models.internet_gateways"), "random_internet_gateway_id", return_value=given["GatewayId"]
            ):
                ec2.attach_internet_gateway(ec2.create_internet_gateway().id, table.vpc_id)
    ec2.route_tables[table.id] = table


def _add_network_acl(ec2: Thing, described: Json) -> None:
    acls = moto("ec2.models.network_acls")
    acl = acls.NetworkAcl(ec2, described["NetworkAclId"], described["VpcId"], described.get("IsDefault", False))
    subnets = [association["SubnetId"] for association in described.get("Associations", [])]
    for other in ec2.network_acls.values():
        other.associations = {key: one for key, one in other.associations.items() if one.subnet_id not in subnets}
    for subnet in subnets:
        name = "aclassoc-" + subnet.removeprefix("subnet-")
        acl.associations[name] = acls.NetworkAclAssociation(ec2, name, subnet, acl.id)
    ec2.network_acls[acl.id] = acl
    for entry in described.get("Entries", []):
        ports = entry.get("PortRange", {})
        ec2.create_network_acl_entry(
            network_acl_id=acl.id,
            rule_number=entry["RuleNumber"],
            protocol=entry["Protocol"],
            rule_action=entry["RuleAction"],
            egress=entry["Egress"],
            cidr_block=entry.get("CidrBlock"),
            icmp_code=None,
            icmp_type=None,
            port_range_from=ports.get("From"),
            port_range_to=ports.get("To"),
            ipv6_cidr_block=entry.get("Ipv6CidrBlock"),
        )


def _add_group(ec2: Thing, described: Json) -> None:
    groups = moto("ec2.models.security_groups")
    group = groups.SecurityGroup(
        ec2, described["GroupId"], described["GroupName"], described.get("Description", ""), described["VpcId"]
    )
    group.add_tags(tag_map(described.get("Tags", [])))
    group.egress_rules = []
    for key, rules in (("IpPermissions", group.ingress_rules), ("IpPermissionsEgress", group.egress_rules)):
        for permission in described.get(key, []):
            parsed = moto("ec2.responses.security_groups").parse_sg_attributes_from_dict(permission)
            rules.extend(
                ec2._iterate_security_rules(parsed[0], group.id, *parsed[1:], is_egress=rules is group.egress_rules)
            )
    if group.name == "default":
        group.is_default = True
        del ec2.groups[group.vpc_id][ec2.get_default_security_group(group.vpc_id).id]
    ec2.groups[group.vpc_id][group.id] = group
