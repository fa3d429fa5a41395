"""PrivateLink's endpoint services. moto's lack regions and zone IDs, and no other account can reach them."""

import re
import secrets
from dataclasses import dataclass, field, replace

from . import account
from .api import Call, backend, before, filtered, instead, partition, require, tag_map
from .caller import account_id, acting_as
from .wire import Json, RefusalError, Thing

# The zones without cross-region access (PrivateLink guide, "Share your services", "Cross-Region access").
NO_REMOTE_ACCESS = {"use1-az3", "usw1-az2", "apne1-az3", "apne2-az2", "apne2-az4"}
REMOTE_ZONES = 2
LIVE = {"available", "pendingAcceptance"}


@dataclass
class Service:
    """An endpoint service in front of Network Load Balancers (NLBs)."""

    id: str
    owner: str
    region: str
    acceptance_required: bool
    balancer_arns: set[str]
    regions: set[str]
    address_types: set[str]
    principals: set[str] = field(default_factory=set)
    # moto's endpoints, of every account.
    endpoints: list[Thing] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Return the name that an endpoint asks for."""
        return f"{'cn.' if partition(self.region) == 'aws-cn' else ''}com.amazonaws.vpce.{self.region}.{self.id}"

    @property
    def dns_name(self) -> str:
        """Return the domain of its endpoints' DNS names."""
        return f"{self.id}.{self.region}.vpce.amazonaws.com"

    def zone_ids(self) -> set[str]:
        """Return the IDs of its NLBs' Availability Zones."""
        with acting_as(self.owner):
            balancers = backend("elbv2", self.region).load_balancers
        return {subnet.availability_zone_id for arn in self.balancer_arns for subnet in balancers[arn].subnets}

    def admits(self, region: str) -> bool:
        """Return whether the current account may connect from a region (PrivateLink guide, "Manage permissions").

        The front does not know a caller's user or role, so only an account's ARN and "*" admit anyone.
        """
        allowed = self.principals & {"*", f"arn:{partition(region)}:iam::{account_id()}:root"}
        return region in self.regions and (account_id() == self.owner or bool(allowed))


_services: dict[str, Service] = {}


def reachable(region: str, hosts: list[str]) -> list[Service]:
    """Return the services of the hosting regions that the current account may connect to from a region."""
    return [one for one in _services.values() if one.region in hosts and one.admits(region)]


def behind(endpoint: Thing) -> Service | None:
    """Return the service that an endpoint connects to, or None for one of AWS's."""
    return next((one for one in _services.values() if endpoint in one.endpoints), None)


def _own(call: Call) -> dict[str, Service]:
    return {key: one for key, one in _services.items() if (one.owner, one.region) == (account_id(), call.region)}


def _find(call: Call, identifier: str = "") -> Service:
    identifier = identifier or call.params["ServiceId"]
    missing = f"The Vpc Endpoint Service Id '{identifier}' does not exist"
    require(identifier in _own(call), "InvalidVpcEndpointServiceId.NotFound", missing)
    return _services[identifier]


def _store(call: Call, service: Service) -> None:
    """Check a service against the PrivateLink guide, "Create a service" and "Cross-Region access", and keep it."""
    unknown = call.params.keys() & {"PrivateDnsName", "GatewayLoadBalancerArns", "AddGatewayLoadBalancerArns"}
    require(not unknown, "NotImplemented", f"The stand-in lacks {', '.join(unknown)}")
    require(service.balancer_arns, "InvalidParameter", "An endpoint service needs a load balancer")
    balancers = backend("elbv2", call.region).load_balancers
    for arn in service.balancer_arns:
        found = arn in balancers and balancers[arn].type == "network"
        require(found, "InvalidParameter", f"{arn} is no Network Load Balancer of this account and region")
        taken = any(arn in other.balancer_arns for other in _services.values() if other.id != service.id)
        require(not taken, "InvalidParameter", f"{arn} is already associated with another endpoint service")
    known = {one.name for one in call.ec2.regions if partition(one.name) == partition(call.region)}
    for region in sorted(service.regions - {call.region}):
        require(region in known, "InvalidParameter", f"{region} is no region of this partition")
        enough = len(service.zone_ids() - NO_REMOTE_ACCESS) >= REMOTE_ZONES
        require(enough, "InvalidParameter", "Cross-region access needs two Availability Zones that support it")
    _services[service.id] = service


def _describe(call: Call, service: Service) -> Json:
    # Zones are named as the caller's account names them. A remote service has none (provider issue 44186).
    zones = [one for one in account.zones(call.region) if one["ZoneId"] in service.zone_ids()]
    return {
        "ServiceId": service.id,
        "ServiceName": service.name,
        "ServiceType": [{"ServiceType": "Interface"}],
        "AcceptanceRequired": service.acceptance_required,
        "AvailabilityZones": [one["ZoneName"] for one in zones],
        "AvailabilityZoneIds": [one["ZoneId"] for one in zones],
        "BaseEndpointDnsNames": [service.dns_name],
        "ManagesVpcEndpoints": False,
        "SupportedIpAddressTypes": sorted(service.address_types),
        "Tags": [{"Key": key, "Value": value} for key, value in call.ec2.tags.get(service.id, {}).items()],
    }


def _configuration(call: Call, service: Service) -> Json:
    return _describe(call, service) | {
        "ServiceState": "Available",
        "NetworkLoadBalancerArns": sorted(service.balancer_arns),
        "SupportedRegions": [{"Region": one, "ServiceState": "Available"} for one in sorted(service.regions)],
        "RemoteAccessEnabled": len(service.regions) > 1,
    }


@instead("ec2:CreateVpcEndpointServiceConfiguration")
def create_service(call: Call) -> Json:
    """Create a service. AWS adds its own region to the supported ones (terraform-provider-aws, issue 40667)."""
    service = Service(
        id="vpce-svc-" + secrets.token_hex(9)[:17],
        owner=account_id(),
        region=call.region,
        acceptance_required=call.params.get("AcceptanceRequired", True),
        balancer_arns=set(call.params.get("NetworkLoadBalancerArns", [])),
        regions={call.region, *call.params.get("SupportedRegions", [])},
        address_types=set(call.params.get("SupportedIpAddressTypes", ["ipv4"])),
    )
    _store(call, service)
    for specification in call.params.get("TagSpecifications", []):
        call.ec2.create_tags([service.id], tag_map(specification.get("Tags", [])))
    return {"ServiceConfiguration": _configuration(call, service)}


def edited(call: Call, key: str, old: set[str]) -> set[str]:
    """Return a set after the call's parameters AddKEY and RemoveKEY."""
    return (old | set(call.params.get("Add" + key, []))) - set(call.params.get("Remove" + key, []))


@instead("ec2:ModifyVpcEndpointServiceConfiguration")
def modify_service(call: Call) -> Json:
    """Change a service. Its own region cannot be removed (terraform-provider-aws, issue 40667)."""
    old = _find(call)
    new = replace(
        old,
        acceptance_required=call.params.get("AcceptanceRequired", old.acceptance_required),
        balancer_arns=edited(call, "NetworkLoadBalancerArns", old.balancer_arns),
        regions=edited(call, "SupportedRegions", old.regions),
        address_types=edited(call, "SupportedIpAddressTypes", old.address_types),
    )
    require(call.region in new.regions, "InvalidParameter", "The region that hosts the service cannot be removed")
    _store(call, new)
    return {"Return": True}


@instead("ec2:DescribeVpcEndpointServiceConfigurations")
def describe_configurations(call: Call) -> Json:
    """List the caller's own services."""
    found = [_configuration(call, _find(call, one)) for one in call.params.get("ServiceIds", _own(call))]
    fields = {"service-name": "ServiceName", "service-id": "ServiceId", "service-state": "ServiceState"}
    return {"ServiceConfigurations": filtered(found, call.params, fields)}


@instead("ec2:DescribeVpcEndpointServices")
def describe_services(call: Call) -> Json:
    """List the services that the caller may connect to. AWS's own are left out."""
    found = {one.name: one for one in reachable(call.region, call.params.get("ServiceRegions", [call.region]))}
    details = []
    for name in call.params.get("ServiceNames", found):
        require(name in found, "InvalidServiceName", f"The Vpc Endpoint Service '{name}' does not exist")
        more = {"Owner": found[name].owner, "ServiceRegion": found[name].region, "VpcEndpointPolicySupported": False}
        details.append(_describe(call, found[name]) | more)
    fields = {"service-name": "ServiceName", "service-type": "ServiceType[].ServiceType", "owner": "Owner"}
    details = filtered(details, call.params, fields)
    return {"ServiceDetails": details, "ServiceNames": [one["ServiceName"] for one in details]}


@instead("ec2:ModifyVpcEndpointServicePermissions")
def modify_permissions(call: Call) -> Json:
    """Change who may connect. A removed principal's endpoints stay (terraform-provider-aws, issue 37260)."""
    service = _find(call)
    for principal in call.params.get("AddAllowedPrincipals", []):
        valid = re.fullmatch(rf"\*|arn:{partition(call.region)}:iam::\d{{12}}:(root|(user|role)/.+)", principal)
        require(valid, "InvalidPrincipal", f"Invalid Principal: '{principal}'")
    service.principals = edited(call, "AllowedPrincipals", service.principals)
    return {"ReturnValue": True}


@instead("ec2:DescribeVpcEndpointServicePermissions")
def describe_permissions(call: Call) -> Json:
    """List who may connect."""
    service = _find(call)
    found = [{"Principal": one, "ServiceId": service.id} for one in sorted(service.principals)]
    return {"AllowedPrincipals": filtered(found, call.params, {"principal": "Principal"})}


@instead("ec2:DescribeVpcEndpointConnections")
def describe_connections(call: Call) -> Json:
    """List the endpoints, of every account, that connect to the caller's services."""
    found = [
        {"ServiceId": service.id, "VpcEndpointId": one.id, "VpcEndpointState": one.state}
        | {"VpcEndpointOwner": one.owner_id, "VpcEndpointRegion": one.ec2_backend.region_name}
        for service in _own(call).values()
        for one in service.endpoints
    ]
    fields = {
        "service-id": "ServiceId",
        "vpc-endpoint-state": "VpcEndpointState",
        "vpc-endpoint-owner": "VpcEndpointOwner",
    }
    return {"VpcEndpointConnections": filtered(found, call.params, fields)}


@instead("ec2:AcceptVpcEndpointConnections", "ec2:RejectVpcEndpointConnections")
def decide_connections(call: Call) -> Json:
    """Accept or reject endpoints."""
    known = {one.id: one for one in _find(call).endpoints if one.state != "deleted"}
    missing = sorted(set(call.params["VpcEndpointIds"]) - known.keys())
    require(not missing, "InvalidVpcEndpoint.NotFound", f"The service has no endpoint {', '.join(missing)}")
    for identifier in call.params["VpcEndpointIds"]:
        known[identifier].state = "available" if call.action.startswith("Accept") else "rejected"
    return {"Unsuccessful": []}


@instead("ec2:DeleteVpcEndpointServiceConfigurations")
def delete_services(call: Call) -> Json:
    """Delete services without a live endpoint. The call succeeds, and lists the others (API reference, this call)."""
    failures = []
    for identifier in call.params["ServiceIds"]:
        try:
            live = [one.id for one in _find(call, identifier).endpoints if one.state in LIVE]
            require(not live, "ExistingVpcEndpointConnections", f"The service has active endpoints: {', '.join(live)}")
            del _services[identifier]
            call.ec2.tags.pop(identifier, None)
        except RefusalError as refusal:
            failures.append({"ResourceId": identifier, "Error": {"Code": refusal.code, "Message": refusal.message}})
    return {"Unsuccessful": failures}


@before("elbv2:DeleteLoadBalancer")
def check_balancer_unused(call: Call) -> None:
    """Reject deleting an NLB that a service uses (terraform-provider-aws, issue 5701)."""
    arn = call.params["LoadBalancerArn"]
    for service in _own(call).values():
        require(arn not in service.balancer_arns, "ResourceInUse", f"{arn} is currently associated with {service.id}")
