"""Load balancers, listeners and target groups."""

import ipaddress
import re

from .api import Call, after, aws, backend, before, instead, require
from .network import internet_gateways
from .wire import Json, Thing

FREE_ADDRESSES = 8
PRIVATE_RANGES = ["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"]


def _elb(call: Call) -> Thing:
    return backend("elbv2", call.region)


def _balancer(call: Call) -> Thing:
    return _elb(call).describe_load_balancers([call.params["LoadBalancerArn"]], None)[0]


def _target_group(call: Call, arn: str) -> Thing:
    return _elb(call).describe_target_groups(None, [arn], None)[0]


def _require_name(name: str) -> None:
    valid = re.fullmatch(r"(?!-)[a-zA-Z0-9-]{1,32}(?<!-)", name)
    require(valid, "ValidationError", f"The name '{name}' must have at most 32 letters, digits and inner hyphens")


def _subnets(call: Call) -> list[Thing]:
    wanted = call.params.get("Subnets", []) + [one["SubnetId"] for one in call.params.get("SubnetMappings", [])]
    found = [subnet for subnet in call.ec2.describe_subnets() if subnet.id in wanted]
    require(wanted and len(found) == len(set(wanted)), "SubnetNotFound", f"The subnet IDs {wanted} are not all valid")
    apart = len({subnet.availability_zone for subnet in found}) == len(wanted)
    require(
        apart,
        "InvalidConfigurationRequest",
        "A load balancer cannot be attached to multiple subnets in the same Availability Zone",
    )
    require(
        len({subnet.vpc_id for subnet in found}) == 1, "InvalidConfigurationRequest", "The subnets must be in one VPC"
    )
    return found


def _require_groups(call: Call, vpc_id: str) -> None:
    for identifier in call.params.get("SecurityGroups", []):
        require(
            identifier in call.ec2.groups[vpc_id],
            "InvalidSecurityGroup",
            f"Security group '{identifier}' is not in {vpc_id}",
        )


@before("elbv2:CreateLoadBalancer", "elb:CreateLoadBalancer")
def check_balancer(call: Call) -> None:
    """Check the name, subnets and security groups, and that a public load balancer's VPC has an internet gateway."""
    name = call.params.get("Name") or call.params["LoadBalancerName"]
    _require_name(name)
    require(not name.startswith("internal-"), "ValidationError", "The load balancer name cannot begin with 'internal-'")
    taken = any(one.name == name for one in backend(call.service, call.region).load_balancers.values())
    require(not taken, "DuplicateLoadBalancerName", f"A load balancer with the same name '{name}' exists")
    subnets = _subnets(call)
    _require_groups(call, subnets[0].vpc_id)
    for subnet in subnets:
        require(
            subnet.available_ip_address_count >= FREE_ADDRESSES,
            "InvalidSubnet",
            f"Not enough IP space available in {subnet.id}",
        )
    if call.params.setdefault("Scheme", "internet-facing") != "internal":
        require(
            internet_gateways(call.ec2, subnets[0].vpc_id),
            "InvalidSubnet",
            f"VPC {subnets[0].vpc_id} has no internet gateway",
        )


@after("elbv2:CreateLoadBalancer")
def finish_balancer(call: Call, result: Json) -> None:
    """Make the load balancer active at once, and give it the attributes of its type."""
    balancer = _elb(call).load_balancers[result["LoadBalancers"][0]["LoadBalancerArn"]]
    balancer.activate()
    balancer.attrs |= {"access_logs.s3.enabled": "false", "zonal_shift.config.enabled": "false"}
    if balancer.type == "network":
        balancer.attrs["dns_record.client_routing_policy"] = "any_availability_zone"


@after("elb:CreateLoadBalancer")
def add_health_check(call: Call, _: Json) -> None:
    """Add a default health check. Kubernetes' cloud provider panics on a Classic Load Balancer without one."""
    check = {"Interval": 30, "Timeout": 5, "UnhealthyThreshold": 2, "HealthyThreshold": 10}
    target = {"Target": f"TCP:{call.params['Listeners'][0]['InstancePort']}"}
    aws(
        call.region,
        "elb:ConfigureHealthCheck",
        LoadBalancerName=call.params["LoadBalancerName"],
        HealthCheck=check | target,
    )


@instead("elbv2:SetSubnets")
def set_subnets(call: Call) -> Json:
    """Set the subnets here, because moto requires two Availability Zones even for an NLB."""
    balancer = _balancer(call)
    balancer.subnets = _subnets(call)
    return {"AvailabilityZones": balancer.availability_zones}


@before("elbv2:SetSecurityGroups")
def check_new_groups(call: Call) -> None:
    """Reject adding security groups to an NLB that was created without any."""
    balancer = _balancer(call)
    require(
        balancer.security_groups, "InvalidConfigurationRequest", "The load balancer was created without security groups"
    )
    _require_groups(call, balancer.vpc_id)


@after("elbv2:SetSecurityGroups")
def set_private_link_rules(call: Call, _: Json) -> None:
    """Store whether the inbound rules apply to PrivateLink traffic, which moto drops."""
    if setting := call.params.get("EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic"):
        _balancer(call).enforce_security_group_inbound_rules_on_private_link_traffic = setting


@before("elbv2:DeleteLoadBalancer")
def check_protection(call: Call) -> None:
    """Enforce deletion protection, which moto ignores."""
    balancer = _elb(call).load_balancers.get(call.params["LoadBalancerArn"])
    protected = balancer and balancer.attrs["deletion_protection.enabled"] == "true"
    require(
        not protected,
        "OperationNotPermitted",
        "The load balancer cannot be deleted because deletion protection is enabled",
    )


@before("elbv2:CreateTargetGroup")
def check_target_group(call: Call) -> None:
    """Check the name, and that a TCP health check has no path or matcher."""
    _require_name(call.params["Name"])
    if call.params.get("HealthCheckProtocol", call.params.get("Protocol")) == "TCP":
        plain = not call.params.get("HealthCheckPath") and not call.params.get("Matcher")
        require(plain, "ValidationError", "Health check paths and matchers are not supported for TCP health checks")


@after("elbv2:CreateTargetGroup")
def add_attributes(call: Call, result: Json) -> None:
    """Correct the attributes, because moto gives every target group those of an HTTP one."""
    group = _target_group(call, result["TargetGroups"][0]["TargetGroupArn"])
    if group.protocol not in {"HTTP", "HTTPS"}:
        for key in ("load_balancing.algorithm.type", "slow_start.duration_seconds", "waf.fail_open.enabled"):
            del group.attributes[key]
        group.attributes |= {
            "preserve_client_ip.enabled": "false" if group.target_type == "ip" else "true",
            "proxy_protocol_v2.enabled": "false",
            "deregistration_delay.connection_termination.enabled": "false",
            "target_health_state.unhealthy.connection_termination.enabled": "true",
            "target_health_state.unhealthy.draining_interval_seconds": "0",
        }


@after("elbv2:ModifyTargetGroup")
def change_matcher(call: Call, _: Json) -> None:
    """Store the matcher, which moto does only for HTTP target groups."""
    if "Matcher" in call.params:
        _target_group(call, call.params["TargetGroupArn"]).matcher = call.params["Matcher"]


def _forwarded(actions: list[Json]) -> set[str]:
    weighted = [one for action in actions for one in action.get("ForwardConfig", {}).get("TargetGroups", [])]
    return {one["TargetGroupArn"] for one in actions + weighted if "TargetGroupArn" in one}


@before("elbv2:CreateListener")
def check_listener(call: Call) -> None:
    """Allow one listener for each port, and one load balancer for each target group."""
    balancer = _balancer(call)
    taken = any(int(one.port) == call.params.get("Port") for one in balancer.listeners.values())
    require(not taken, "DuplicateListener", "A listener already exists on this port for this load balancer")
    for arn in _forwarded(call.params["DefaultActions"]):
        group = _target_group(call, arn)
        alone = set(group.load_balancer_arns) <= {balancer.arn}
        require(alone, "TargetGroupAssociationLimit", f"{arn} cannot be associated with more than one load balancer")
        require(
            group.vpc_id == balancer.vpc_id,
            "InvalidConfigurationRequest",
            f"{arn} is in a different VPC than the load balancer",
        )
        fits = (group.protocol in {"HTTP", "HTTPS"}) == (balancer.type == "application")
        require(fits, "IncompatibleProtocols", f"The listener and {arn} have incompatible protocols")


@after("elbv2:CreateListener", "elbv2:ModifyListener", "elbv2:DeleteListener", "elbv2:DeleteLoadBalancer")
def track_target_groups(call: Call, _: Json) -> None:
    """Recompute each target group's load balancers, because moto never removes one."""
    for group in _elb(call).target_groups.values():
        group.load_balancer_arns = [
            balancer.arn
            for balancer in _elb(call).load_balancers.values()
            if any(
                group.arn in _forwarded([action.data for action in one.default_actions])
                for one in balancer.listeners.values()
            )
        ]


@before("elbv2:RegisterTargets")
def check_targets(call: Call) -> None:
    """Check that each target has the target group's type and is in its VPC."""
    group = _target_group(call, call.params["TargetGroupArn"])
    for target in call.params["Targets"]:
        if group.target_type == "instance":
            instance = call.ec2.get_instance_by_id(target["Id"])
            require(
                instance and instance.vpc_id == group.vpc_id,
                "InvalidTarget",
                f"{target['Id']} is not an instance in {group.vpc_id}",
            )
        elif group.target_type == "ip":
            require(
                re.fullmatch(r"[\d.]+", target["Id"]),
                "ValidationError",
                f"The IP address '{target['Id']}' is not a valid IPv4 address",
            )
            ranges = [subnet.cidr for subnet in call.ec2.describe_subnets(filters={"vpc-id": [group.vpc_id]})]
            if target.get("AvailabilityZone") == "all":
                ranges = list(map(ipaddress.ip_network, PRIVATE_RANGES))
            inside = any(ipaddress.ip_address(target["Id"]) in one for one in ranges)
            require(inside, "ValidationError", f"The IP address '{target['Id']}' is not within a subnet of the VPC")
