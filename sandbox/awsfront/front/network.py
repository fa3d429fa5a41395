"""VPCs, subnets, gateways, Elastic IPs and routes."""

import ipaddress

from . import account
from .api import Call, after, backend, before, filtered, forward, instead, partition, replace, require
from .caller import account_id
from .wire import Json, Thing, moto

SUBNET_PREFIXES = range(16, 29)

replace(
    moto("ec2.models.subnets").Subnet,
    "arn",
    property(
        lambda self: (
            f"arn:{self.ec2_backend.partition}:ec2:{self.ec2_backend.region_name}:{account_id()}:subnet/{self.id}"
        )
    ),
)


def balancers(region: str) -> list[tuple[Thing, list[str]]]:
    """Return all load balancers, classic and v2, each with the IDs of its subnets."""
    new = [(one, [subnet.id for subnet in one.subnets]) for one in backend("elbv2", region).load_balancers.values()]
    return new + [(one, list(one.subnets)) for one in backend("elb", region).load_balancers.values()]


def require_unused(identifier: str, users: list[str]) -> None:
    """Reject deleting a resource that is in use. Unlike AWS's message, this one names the dependents."""
    require(
        not users, "DependencyViolation", f"{identifier} has dependencies and cannot be deleted: {', '.join(users)}"
    )


def internet_gateways(ec2: Thing, vpc_id: str) -> list[str]:
    """Return the IDs of the internet gateways that are attached to a VPC."""
    return [gateway.id for gateway in ec2.internet_gateways.values() if gateway.vpc and gateway.vpc.id == vpc_id]


def _require_internet_gateway(ec2: Thing, vpc_id: str) -> None:
    require(
        internet_gateways(ec2, vpc_id),
        "Gateway.NotAttached",
        f"Network {vpc_id} is not attached to any internet gateway",
    )


@before("ec2:DeleteVpc")
def check_vpc_unused(call: Call) -> None:
    """Check for security groups, endpoints and internet gateways. moto checks only subnets and route tables."""
    vpc = call.ec2.get_vpc(call.params["VpcId"])
    users = [group.id for group in call.ec2.groups[vpc.id].values() if not group.is_default]
    users += [one.id for one in call.ec2.vpc_end_points.values() if one.vpc_id == vpc.id and one.state != "deleted"]
    require_unused(vpc.id, users + internet_gateways(call.ec2, vpc.id))


@before("ec2:CreateSubnet")
def check_subnet(call: Call) -> None:
    """Check the CIDR's size and the Availability Zone. moto accepts any size, and any region's zone."""
    block = call.params.get("CidrBlock", "")
    require(
        ipaddress.ip_network(block, strict=False).prefixlen in SUBNET_PREFIXES,
        "InvalidSubnet.Range",
        f"The CIDR '{block}' is invalid.",
    )
    if "AvailabilityZoneId" not in call.params:
        zone = call.params.setdefault("AvailabilityZone", account.zones(call.region)[0]["ZoneName"])
        account.require_zone(call.region, str(zone), "InvalidParameterValue")


@after("ec2:CreateSubnet")
def make_subnet_ordinary(call: Call, result: Json) -> None:
    """Make the subnet non-default, because moto makes the first subnet in an Availability Zone the default."""
    subnet = call.ec2.get_subnet(result["Subnet"]["SubnetId"])
    subnet.default_for_az = subnet.map_public_ip_on_launch = False
    subnet.private_dns_name_options_on_launch = dict(account.HOST_NAMES)


@after("ec2:ModifySubnetAttribute")
def set_host_names(call: Call, _: Json) -> None:
    """Store the hostname options. moto lacks them, and the provider panics without them."""
    options = call.ec2.get_subnet(call.params["SubnetId"]).private_dns_name_options_on_launch
    options["HostnameType"] = call.params.get("PrivateDnsHostnameTypeOnLaunch", options["HostnameType"])
    for key in ("EnableResourceNameDnsARecord", "EnableResourceNameDnsAAAARecord"):
        options[key] = call.params.get(key + "OnLaunch", {}).get("Value", options[key])


@before("ec2:DeleteSubnet")
def check_subnet_unused(call: Call) -> None:
    """Reject deleting a subnet that has a load balancer or an ENI, which covers instances and NAT gateways."""
    subnet = call.ec2.get_subnet(call.params["SubnetId"])
    users = [interface.id for interface in call.ec2.enis.values() if interface.subnet is subnet]
    require_unused(subnet.id, users + [one.name for one, subnets in balancers(call.region) if subnet.id in subnets])
    for table in call.ec2.route_tables.values():
        table.associations = {key: value for key, value in table.associations.items() if value != subnet.id}


@before("ec2:DetachInternetGateway")
def check_gateway_unused(call: Call) -> None:
    """Reject detaching an internet gateway while anything in its VPC has a public IP address."""
    vpc_id = call.params["VpcId"]
    users = [one.id for one in call.ec2.enis.values() if one.vpc_id == vpc_id and one.public_ip]
    users += [one.name for one, _ in balancers(call.region) if one.vpc_id == vpc_id and one.scheme != "internal"]
    require(
        not users, "DependencyViolation", f"Network {vpc_id} has some mapped public address(es): {', '.join(users)}"
    )


@before("ec2:CreateNatGateway")
def check_nat_gateway(call: Call) -> None:
    """Reject an invalid NAT gateway at once. AWS creates it, and it then fails with the same error codes."""
    subnet = call.ec2.get_subnet(call.params["SubnetId"])
    if call.params.setdefault("ConnectivityType", "public") == "public":
        require("AllocationId" in call.params, "MissingParameter", "A public NAT gateway needs an AllocationId")
        _require_internet_gateway(call.ec2, subnet.vpc_id)
        address = call.ec2.address_by_allocation([call.params["AllocationId"]])[0]
        require(not address.eni, "Resource.AlreadyAssociated", f"{address.allocation_id} is already associated")


@instead("ec2:DescribeNatGateways")
def describe_nat_gateways(call: Call) -> Json:
    """Apply the filters on tags, which moto ignores. The filters are those of EC2's API reference."""
    fields = {"nat-gateway-id": "NatGatewayId", "state": "State", "subnet-id": "SubnetId", "vpc-id": "VpcId"}
    found = forward(call).get("NatGateways", [])
    return {"NatGateways": filtered(found, {"Filters": call.params.get("Filter", [])}, fields)}


@after("ec2:DeleteNatGateway")
def free_nat_gateway(call: Call, _: Json) -> None:
    """Free a deleted NAT gateway's ENI and Elastic IP, which moto keeps."""
    interface = call.ec2.nat_gateways[call.params["NatGatewayId"]]._eni
    release_addresses(call.ec2, interface)
    call.ec2.enis.pop(interface.id, None)


def release_addresses(ec2: Thing, interface: Thing) -> None:
    """Disassociate the Elastic IPs from an ENI."""
    for address in ec2.addresses:
        if address.eni is interface:
            ec2.disassociate_address(address=address.public_ip)


@before("ec2:AssociateAddress")
def check_association(call: Call) -> None:
    """Require an internet gateway in the VPC before an Elastic IP is associated."""
    if "InstanceId" in call.params:
        _require_internet_gateway(call.ec2, call.ec2.get_instance(call.params["InstanceId"]).vpc_id)
    else:
        _require_internet_gateway(call.ec2, call.ec2.get_network_interface(call.params["NetworkInterfaceId"]).vpc_id)


@before("ec2:ReleaseAddress")
def check_address_unused(call: Call) -> None:
    """Reject releasing an Elastic IP that is in use. moto would disassociate it instead."""
    for address in call.ec2.addresses:
        if address.allocation_id == call.params.get("AllocationId"):
            require(not address.eni, "InvalidIPAddress.InUse", f"Address {address.public_ip} is in use.")


@before("ec2:CreateRoute", "ec2:ReplaceRoute")
def check_route(call: Call) -> None:
    """Check that a route's gateway exists and is in the route table's VPC."""
    table = call.ec2.get_route_table(call.params["RouteTableId"])
    if target := call.params.get("NatGatewayId"):
        gateway = call.ec2.nat_gateways.get(target)
        require(
            gateway and gateway.state != "deleted",
            "InvalidNatGatewayID.NotFound",
            f"The NAT gateway '{target}' does not exist",
        )
        require(
            gateway.vpc_id == table.vpc_id,
            "InvalidParameterValue",
            f"{table.id} and {target} belong to different networks",
        )
    if (target := call.params.get("GatewayId", "")).startswith("igw-"):
        call.ec2.get_internet_gateway(target)
        attached = target in internet_gateways(call.ec2, table.vpc_id)
        require(attached, "InvalidParameterValue", f"{table.id} and {target} belong to different networks")


@before("ec2:AssociateRouteTable")
def check_table_association(call: Call) -> None:
    """Reject a second route table for a subnet, or one of another VPC (API reference, AssociateRouteTable)."""
    if "SubnetId" in call.params:
        own, subnet = (
            call.ec2.get_route_table(call.params["RouteTableId"]),
            call.ec2.get_subnet(call.params["SubnetId"]),
        )
        require(
            own.vpc_id == subnet.vpc_id,
            "InvalidParameterValue",
            f"{own.id} and {subnet.id} belong to different networks",
        )
    taken = any(call.params.get("SubnetId") in table.associations.values() for table in call.ec2.route_tables.values())
    require(not taken, "Resource.AlreadyAssociated", "The specified association conflicts with an existing association")


def _describe_route(route: Thing) -> Json:
    if described := getattr(route, "described", None):
        return dict(described)
    targets = {
        "GatewayId": route.gateway,
        "NatGatewayId": route.nat_gateway,
        "TransitGatewayId": route.transit_gateway,
        "EgressOnlyInternetGatewayId": route.egress_only_igw,
        "NetworkInterfaceId": route.interface,
        "InstanceId": route.instance,
        "VpcPeeringConnectionId": route.vpc_pcx,
        "DestinationPrefixListId": route.destination_prefix_list,
    }
    return {
        "DestinationCidrBlock": route.destination_cidr_block,
        "DestinationIpv6CidrBlock": route.destination_ipv6_cidr_block,
        "GatewayId": "local" if route.local else route.vpc_endpoint_id,
        "Origin": "CreateRouteTable" if route.local else "CreateRoute",
        "State": "blackhole" if route.nat_gateway and route.nat_gateway.state == "deleted" else "active",
    } | {key: target.id for key, target in targets.items() if target}


def _describe_table(table: Thing) -> Json:
    associations = (
        [{"RouteTableAssociationId": table.main_association_id, "Main": True}] if table.main_association_id else []
    )
    for key, target in table.associations.items():
        kind = "SubnetId" if target.startswith("subnet-") else "GatewayId"
        associations.append({"RouteTableAssociationId": key, "Main": False, kind: target})
    return {
        "RouteTableId": table.id,
        "VpcId": table.vpc_id,
        "OwnerId": account_id(),
        "Tags": [{"Key": tag["key"], "Value": tag["value"]} for tag in table.get_tags()],
        "PropagatingVgws": getattr(table, "propagating_vgws", []),
        "Routes": [_describe_route(route) for route in table.routes.values()],
        "Associations": [
            one | {"RouteTableId": table.id, "AssociationState": {"State": "associated"}} for one in associations
        ],
    }


@instead("ec2:DescribeRouteTables")
def describe_route_tables(call: Call) -> Json:
    """List route tables with their blackhole and propagated routes, which moto lacks."""
    fields = {
        "vpc-id": "VpcId",
        "route-table-id": "RouteTableId",
        "association.main": "Associations[].Main",
        "association.subnet-id": "Associations[].SubnetId",
        "association.route-table-association-id": "Associations[].RouteTableAssociationId",
        "route.destination-cidr-block": "Routes[].DestinationCidrBlock",
        "route.destination-prefix-list-id": "Routes[].DestinationPrefixListId",
        "route.gateway-id": "Routes[].GatewayId",
        "route.nat-gateway-id": "Routes[].NatGatewayId",
        "route.transit-gateway-id": "Routes[].TransitGatewayId",
        "route.origin": "Routes[].Origin",
        "route.state": "Routes[].State",
    }
    tables = call.ec2.describe_route_tables(call.params.get("RouteTableIds"))
    return {"RouteTables": filtered(map(_describe_table, tables), call.params, fields)}


def has_way_out(ec2: Thing, interface: Thing) -> bool:
    """Return whether an ENI has an active default route that it can use."""
    tables = [table for table in ec2.route_tables.values() if table.vpc_id == interface.vpc_id]
    own = [table for table in tables if interface.subnet_id in table.associations.values()]
    table = (own or [table for table in tables if table.main_association_id])[0]
    return any(
        route.get("DestinationCidrBlock") == "0.0.0.0/0"
        and route.get("State") != "blackhole"
        and (interface.public_ip or not (route.get("GatewayId") or "").startswith("igw-"))
        for route in map(_describe_route, table.routes.values())
    )


@instead("ec2:CreateFlowLogs")
def create_flow_logs(call: Call) -> Json:
    """Hide the destination's S3 prefix from moto, which would read it as part of the bucket name."""
    destination = call.params.get("LogDestination", "")
    if call.params.get("LogDestinationType") == "s3":
        require(
            destination.startswith(f"arn:{partition(call.region)}:s3:::"),
            "InvalidParameter",
            "LogDestination is invalid",
        )
        call.params["LogDestination"] = destination.split("/")[0]
    result = forward(call)
    for identifier in result.get("FlowLogIds", []):
        call.ec2.flow_logs[identifier].log_destination = destination or None
    return result
