"""VPC endpoints: gateways, and interfaces to AWS's services or to an endpoint service of any account."""

import hashlib

from . import services
from .api import Call, before, forward, instead, require
from .disks import choose_address
from .groups import require_groups
from .services import NO_REMOTE_ACCESS, Service, edited
from .wire import Json, Thing


def _find_service(call: Call) -> Service | None:
    """Return the endpoint service that a call names, or None for one of AWS's in this region.

    A service that does not allow the caller, or its region, is reported as missing (PrivateLink guide, "Manage
    permissions"), and so is a remote one without ServiceRegion (terraform-provider-aws, pull request 40583).
    """
    name, host = call.params["ServiceName"], call.params.get("ServiceRegion", call.region)
    found = [one for one in services.reachable(call.region, [host]) if one.name == name]
    of_aws = f"com.amazonaws.{call.region}." in name and host == call.region
    require(found or of_aws, "InvalidServiceName", f"The Vpc Endpoint Service '{name}' does not exist")
    return found[0] if found else None


def _require_in_vpc(vpc_id: str, part: Thing) -> None:
    """Reject a subnet or route table of another VPC (API reference, CreateVpcEndpoint)."""
    require(part.vpc_id == vpc_id, "InvalidParameter", f"{part.id} does not belong to {vpc_id}")


def _check_subnets(call: Call, vpc_id: str, service: Service | None, subnet_ids: set[str], groups: set[str]) -> None:
    """Allow one subnet in each Availability Zone, which the service must have (PrivateLink guide, "Create a service").

    Zones match by ID, because each account names them differently. A remote service's zones do not matter.
    """
    subnets = [call.ec2.get_subnet(one) for one in sorted(subnet_ids)]
    for subnet in subnets:
        _require_in_vpc(vpc_id, subnet)
        require_groups(call.ec2, sorted(groups), subnet)
        if service:
            zone = subnet.availability_zone_id
            served = zone in service.zone_ids() if service.region == call.region else zone not in NO_REMOTE_ACCESS
            lacks = f"{service.name} does not support the availability zone of the subnet: {subnet.id}"
            require(served, "InvalidParameter", lacks)
    apart = len({subnet.availability_zone for subnet in subnets}) == len(subnets)
    require(apart, "DuplicateSubnetsInSameZone", "VPC endpoint subnets should be in different availability zones")


def _check_private_dns(service: Service | None, enabled: bool) -> None:
    """Reject private DNS, for which a service needs a verified name (PrivateLink guide, "Manage DNS names")."""
    require(not (service and enabled), "InvalidParameter", "Private DNS can't be enabled: the service has no such name")


def _place_interfaces(ec2: Thing, endpoint: Thing) -> None:
    """Give the endpoint one ENI in each of its subnets, with its security groups. moto's have neither."""
    kept = {ec2.enis[one].subnet.id: ec2.enis[one] for one in endpoint.network_interface_ids}
    for subnet_id in kept.keys() - set(endpoint.subnet_ids):
        ec2.delete_network_interface(kept.pop(subnet_id).id)
    for subnet in map(ec2.get_subnet, sorted(set(endpoint.subnet_ids) - kept.keys())):
        kept[subnet.id] = ec2.create_network_interface(
            subnet, choose_address(ec2, subnet, None), description=f"VPC Endpoint Interface {endpoint.id}"
        )
    for interface in kept.values():
        interface._group_set = list(map(ec2.get_security_group_from_id, endpoint.security_group_ids))
    endpoint.network_interface_ids = [one.id for one in kept.values()]


def _hosted_zone_id(region: str) -> str:
    """Return the ID of AWS's hosted zone for the DNS names of a region's endpoints."""
    return "Z" + hashlib.sha256(region.encode()).hexdigest()[:13].upper()


def _name(call: Call, endpoint: Thing, service: Service) -> None:
    """List the regional DNS name, then the zonal ones (PrivateLink guide, "Share your services", "DNS hostnames")."""
    zones = [call.ec2.get_subnet(one).availability_zone for one in endpoint.subnet_ids if service.region == call.region]
    endpoint.dns_entries = [
        {"DnsName": f"{label}.{service.dns_name}", "HostedZoneId": _hosted_zone_id(call.region)}
        for label in [endpoint.id, *(f"{endpoint.id}-{zone}" for zone in sorted(zones))]
    ]


@instead("ec2:CreateVpcEndpoint")
def create_endpoint(call: Call) -> Json:
    """Create an endpoint, with the defaults of the API reference, CreateVpcEndpoint."""
    vpc, service = call.ec2.get_vpc(call.params["VpcId"]), _find_service(call)
    if call.params.setdefault("VpcEndpointType", "Gateway") != "Interface":
        require(not service, "InvalidParameter", "The endpoint type does not match the service's, which is Interface")
        for table in call.params.get("RouteTableIds", []):
            _require_in_vpc(vpc.id, call.ec2.get_route_table(table))
        return forward(call)
    subnet_ids = call.params.pop("SubnetIds", [])
    groups = call.params.setdefault("SecurityGroupIds", [call.ec2.get_default_security_group(vpc.id).id])
    _check_subnets(call, vpc.id, service, set(subnet_ids), set(groups))
    _check_private_dns(service, call.params.get("PrivateDnsEnabled", True))

    endpoint = call.ec2.vpc_end_points[forward(call)["VpcEndpoint"]["VpcEndpointId"]]
    endpoint.subnet_ids, endpoint.service_region = subnet_ids, service.region if service else call.region
    endpoint.ip_address_type, endpoint.dns_options = "ipv4", {"DnsRecordIpType": "ipv4"}
    _place_interfaces(call.ec2, endpoint)
    if service:
        endpoint.state = "pendingAcceptance" if service.acceptance_required else "available"
        service.endpoints.append(endpoint)
        _name(call, endpoint, service)
    return {"VpcEndpoint": endpoint}


@instead("ec2:ModifyVpcEndpoint")
def modify_endpoint(call: Call) -> Json:
    """Change an endpoint, and move its routes or its ENIs, which moto leaves where they were."""
    endpoint = call.ec2.describe_vpc_endpoints([call.params["VpcEndpointId"]])[0]
    if endpoint.vpc_endpoint_type != "Interface":
        _move_routes(call, endpoint)
        return forward(call)
    service = services.behind(endpoint)
    subnet_ids = edited(call, "SubnetIds", set(endpoint.subnet_ids))
    groups = edited(call, "SecurityGroupIds", set(endpoint.security_group_ids))
    _check_subnets(call, endpoint.vpc_id, service, subnet_ids, groups)
    _check_private_dns(service, call.params.get("PrivateDnsEnabled", False))
    result = forward(call)
    _place_interfaces(call.ec2, endpoint)
    if service:
        _name(call, endpoint, service)
    return result


def _move_routes(call: Call, endpoint: Thing) -> None:
    added, prefix_list = call.params.get("AddRouteTableIds", []), endpoint.destination_prefix_list_id
    for table in added:
        _require_in_vpc(endpoint.vpc_id, call.ec2.get_route_table(table))
    for table in added:
        call.ec2.create_route(table, None, gateway_id=endpoint.id, destination_prefix_list_id=prefix_list)
    for table in call.params.get("RemoveRouteTableIds", []):
        call.ec2.delete_route(table, prefix_list)


@before("ec2:DeleteVpcEndpoints")
def free_interfaces(call: Call) -> None:
    """Free the ENIs and their addresses, and forget the security groups, which moto fails to list once deleted."""
    for endpoint in map(call.ec2.vpc_end_points.get, call.params["VpcEndpointIds"]):
        if endpoint and endpoint.vpc_endpoint_type == "Interface":
            endpoint.subnet_ids, endpoint.security_group_ids = [], []
            _place_interfaces(call.ec2, endpoint)
