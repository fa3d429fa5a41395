"""Auto Scaling groups (ASGs). moto's own ignore ENIs and lifecycle hooks, which are what Paddock uses ASGs for."""

import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from . import account, instances
from .api import Call, backend, filtered, instead, log, partition, require
from .caller import account_id, acting_as
from .wire import Json, RefusalError, Thing, moto

LAUNCHING = "autoscaling:EC2_INSTANCE_LAUNCHING"
HEARTBEATS = range(30, 7201)


@dataclass
class Group:
    """An ASG. Its settings have the shape that DescribeAutoScalingGroups returns."""

    region: str
    settings: Json
    tags: dict[str, Json] = field(default_factory=dict)
    hooks: dict[str, Json] = field(default_factory=dict)
    # The hooks that each live instance still waits for.
    machines: dict[str, set[str]] = field(default_factory=dict)
    activities: list[Json] = field(default_factory=list)
    held: bool = False
    problem: str = ""
    # Whether a caller has just asked for capacity, and so is about to wait for it.
    awaited: bool = False

    @property
    def name(self) -> str:
        """Return the ASG's name."""
        return str(self.settings["AutoScalingGroupName"])

    def state(self, instance_id: str) -> str:
        """Return an instance's lifecycle state."""
        return "Pending:Wait" if self.machines[instance_id] else "InService"

    def template(self) -> Thing:
        """Return the version of the launch template."""
        return backend("ec2", self.region)._get_template_from_args(self.settings["LaunchTemplate"])

    def add_hook(self, hook: Json) -> None:
        """Add or change a lifecycle hook."""
        defaults: Json = {"HeartbeatTimeout": 3600, "DefaultResult": "ABANDON"}
        hook = defaults | self.hooks.get(hook["LifecycleHookName"], {}) | hook
        require(hook["HeartbeatTimeout"] in HEARTBEATS, "ValidationError", "HeartbeatTimeout must be from 30 to 7200")
        require("LifecycleTransition" in hook, "ValidationError", "A new hook needs a LifecycleTransition")
        self.hooks[hook["LifecycleHookName"]] = hook | {"AutoScalingGroupName": self.name}

    def fail(self, problem: str) -> None:
        """Record why the ASG has no healthy instance."""
        if problem != self.problem:
            log(f"{self.name} gets no healthy machine: {problem}")
        self.problem = problem


_groups: dict[str, dict[tuple[str, str], Group]] = defaultdict(dict)
on_launch: list[Callable[[Group, Thing], None]] = []


def groups() -> dict[tuple[str, str], Group]:
    """Return the current account's ASGs, by region and name."""
    return _groups[account_id()]


def accounts() -> list[str]:
    """Return the accounts that have ASGs."""
    return [owner for owner, owned in _groups.items() if owned]


def find(call: Call, name: str = "") -> Group:
    """Return the ASG that a call names."""
    name = name or call.params["AutoScalingGroupName"]
    require((call.region, name) in groups(), "ValidationError", f"AutoScalingGroup name not found - {name}")
    return groups()[call.region, name]


def _launch_params(group: Group) -> Json:
    params = dict(group.template().data)
    subnets = [one for one in group.settings["VPCZoneIdentifier"].split(",") if one]
    interfaces = params.get("NetworkInterfaces", [])
    if interfaces and "NetworkInterfaceId" in interfaces[0]:
        require(
            not subnets,
            "ValidationError",
            "A network interface may not specify both a network interface ID and a subnet",
        )
        single = group.settings["MaxSize"] <= 1 and len(group.settings["AvailabilityZones"]) == 1
        require(
            single,
            "ValidationError",
            "A template with a network interface ID needs a maximum size of 1 and one Availability Zone",
        )
        return params | {"Placement": {"AvailabilityZone": group.settings["AvailabilityZones"][0]}}
    require(subnets, "ValidationError", "No default VPC for this user")
    subnet = {"SubnetId": subnets[len(group.machines) % len(subnets)]}
    return params | ({"NetworkInterfaces": [interfaces[0] | subnet]} if interfaces else subnet)


def _settle_settings(group: Group) -> None:
    settings = group.settings
    require("LaunchTemplate" in settings, "ValidationError", "Valid requests must contain a LaunchTemplate")
    sizes = settings["MinSize"] <= settings["DesiredCapacity"] <= settings["MaxSize"]
    require(sizes, "ValidationError", "Desired capacity must be between the specified min size and max size")
    for zone in settings["AvailabilityZones"]:
        account.require_zone(group.region, zone, "ValidationError")
    for arn in settings.get("TargetGroupARNs", []):
        known = arn in backend("elbv2", group.region).target_groups
        require(known, "ValidationError", f"Provided Target Groups may not be valid: {arn}")
    try:
        template = group.template().template
        instances.check_launch(group.region, _launch_params(group))
    except (RefusalError, moto("core.exceptions").ServiceException) as error:
        raise RefusalError(
            "ValidationError", f"You must use a valid fully-formed launch template. {error.message}"
        ) from error
    version = settings["LaunchTemplate"].get("Version", "$Default")
    settings["LaunchTemplate"] = {
        "LaunchTemplateId": template.id,
        "LaunchTemplateName": template.name,
        "Version": version,
    }


def _note(group: Group, description: str, status: str, message: str = "") -> None:
    activity = {"ActivityId": str(uuid.uuid4()), "AutoScalingGroupName": group.name, "StartTime": datetime.now(UTC)}
    activity |= {"Description": description, "Cause": "A difference between desired and actual capacity"}
    group.activities.insert(0, activity | {"StatusCode": status, "StatusMessage": message})


def _launch(group: Group) -> bool:
    try:
        instance = instances.launch(group.region, _launch_params(group)).instances[0]
    except (RefusalError, moto("core.exceptions").ServiceException) as error:
        if group.problem != error.message:
            _note(group, "Launching a new EC2 instance", "Failed", error.message)
        group.fail(error.message)
        return False
    version = group.template()
    instance.add_tags({key: tag.get("Value", "") for key, tag in group.tags.items() if tag.get("PropagateAtLaunch")})
    instance.add_tags({"aws:autoscaling:groupName": group.name, "aws:ec2launchtemplate:id": version.template.id})
    instance.add_tag("aws:ec2launchtemplate:version", str(version.number))
    group.machines[instance.id] = {
        name for name, hook in group.hooks.items() if hook["LifecycleTransition"] == LAUNCHING
    }
    group.problem = ""
    _note(
        group,
        f"Launching a new EC2 instance: {instance.id}",
        "MidLifecycleAction" if group.machines[instance.id] else "Successful",
    )
    for notice in on_launch:
        notice(group, instance)
    return True


def terminate(group: Group, instance_id: str) -> None:
    """Terminate one of an ASG's instances."""
    backend("ec2", group.region).get_instance(instance_id).terminate()
    del group.machines[instance_id]
    _note(group, f"Terminating EC2 instance: {instance_id}", "Successful")


def reconcile() -> None:
    """Bring every ASG to its desired capacity, unless a launch fails."""
    for owner in accounts():
        with acting_as(owner):
            _reconcile_account()


def _reconcile_account() -> None:
    for group in list(groups().values()):
        for index, instance_id in enumerate(list(group.machines)):
            if (
                index >= group.settings["DesiredCapacity"]
                or not backend("ec2", group.region).get_instance(instance_id).is_running()
            ):
                terminate(group, instance_id)
        for _ in range(0 if group.held else group.settings["DesiredCapacity"] - len(group.machines)):
            if not _launch(group):
                break


@instead("autoscaling:CreateAutoScalingGroup")
def create_group(call: Call) -> None:
    """Create an ASG. It launches its instances after the call has returned."""
    name, prefix = call.params["AutoScalingGroupName"], f"arn:{partition(call.region)}"
    require(
        (call.region, name) not in groups(), "AlreadyExists", f"AutoScalingGroup by this name already exists - {name}"
    )
    defaults = {
        "AutoScalingGroupARN": f"{prefix}:autoscaling:{call.region}:{account_id()}:autoScalingGroup:{uuid.uuid4()}"
        f":autoScalingGroupName/{name}",
        "ServiceLinkedRoleARN": f"{prefix}:iam::{account_id()}:role/aws-service-role/autoscaling.amazonaws.com"
        "/AWSServiceRoleForAutoScaling",
        "AvailabilityZoneDistribution": {"CapacityDistributionStrategy": "balanced-best-effort"},
        "CapacityReservationSpecification": {"CapacityReservationPreference": "default"},
        "CreatedTime": datetime.now(UTC),
        "DesiredCapacity": call.params["MinSize"],
        "DefaultCooldown": 300,
        "HealthCheckType": "EC2",
        "HealthCheckGracePeriod": 0,
        "NewInstancesProtectedFromScaleIn": False,
        "TerminationPolicies": ["Default"],
        "AvailabilityZones": [],
        "VPCZoneIdentifier": "",
    }
    group = Group(call.region, defaults | call.params, awaited=True)
    group.tags = {tag["Key"]: tag for tag in call.params.get("Tags", [])}
    for hook in call.params.get("LifecycleHookSpecificationList", []):
        group.add_hook(hook)
    _settle_settings(group)
    groups()[call.region, name] = group


@instead("autoscaling:UpdateAutoScalingGroup", "autoscaling:SetDesiredCapacity")
def update_group(call: Call) -> None:
    """Change an ASG's settings. A new launch template replaces no instance."""
    group = find(call)
    settings = group.settings | call.params
    if "DesiredCapacity" not in call.params:
        settings["DesiredCapacity"] = min(max(settings["DesiredCapacity"], settings["MinSize"]), settings["MaxSize"])
    _settle_settings(Group(call.region, settings))
    group.awaited = settings["DesiredCapacity"] > group.settings["DesiredCapacity"]
    group.settings = settings


@instead("autoscaling:DeleteAutoScalingGroup")
def delete_group(call: Call) -> None:
    """Delete an ASG. With ForceDelete, terminate its instances too."""
    group = find(call)
    in_use = "You cannot delete an AutoScalingGroup while there are instances still in the group."
    require(call.params.get("ForceDelete") or not group.machines, "ResourceInUse", in_use)
    for instance_id in list(group.machines):
        terminate(group, instance_id)
    del groups()[call.region, group.name]


def _describe_machines(group: Group) -> list[Json]:
    return [
        {
            "InstanceId": instance.id,
            "InstanceType": instance.instance_type,
            "AvailabilityZone": instance._placement.zone,
            "AutoScalingGroupName": group.name,
            "LifecycleState": group.state(instance.id),
            "HealthStatus": "Healthy",
            "ProtectedFromScaleIn": False,
        }
        for instance in backend("ec2", group.region).get_multi_instances_by_id(list(group.machines))
    ]


def _describe(group: Group) -> Json:
    tags = [tag | {"ResourceId": group.name, "ResourceType": "auto-scaling-group"} for tag in group.tags.values()]
    return group.settings | {"Instances": _describe_machines(group), "Tags": tags}


@instead("autoscaling:DescribeAutoScalingGroups")
def describe_groups(call: Call) -> Json:
    """List ASGs. Fail the first read of one that will never be healthy, to save the provider's 25-minute wait."""
    names = call.params.get("AutoScalingGroupNames")
    found = [group for group in groups().values() if group.region == call.region and (not names or group.name in names)]
    for group in found if names and call.external else []:
        awaited, group.awaited = group.awaited, False
        require(
            not (awaited and group.problem),
            "SandboxNeverHealthy",
            f"{group.name} would never be healthy: {group.problem}",
        )
    return {"AutoScalingGroups": filtered(map(_describe, found), call.params, {})}


@instead("autoscaling:DescribeAutoScalingInstances")
def describe_machines(call: Call) -> Json:
    """List the instances of all ASGs."""
    found = [one for group in groups().values() if group.region == call.region for one in _describe_machines(group)]
    return {
        "AutoScalingInstances": [
            one for one in found if one["InstanceId"] in call.params.get("InstanceIds", [one["InstanceId"]])
        ]
    }


@instead("autoscaling:DescribeScalingActivities")
def describe_activities(call: Call) -> Json:
    """List an ASG's scaling activities, newest first."""
    return {
        "Activities": [
            one | {"Progress": 40 if one["StatusCode"] == "MidLifecycleAction" else 100}
            for one in find(call).activities
        ]
    }


@instead("autoscaling:CreateOrUpdateTags", "autoscaling:DeleteTags")
def change_tags(call: Call) -> None:
    """Change an ASG's tags, but not those of its instances."""
    for tag in call.params["Tags"]:
        tags = find(call, tag["ResourceId"]).tags
        tags[tag["Key"]] = tag
        if call.action == "DeleteTags":
            del tags[tag["Key"]]


@instead("autoscaling:SetInstanceHealth", "autoscaling:TerminateInstanceInAutoScalingGroup")
def replace_machine(call: Call) -> Json:
    """Terminate the instance unless it is reported healthy, so that the ASG replaces it at once."""
    instance_id = call.params["InstanceId"]
    owners = [group for group in groups().values() if instance_id in group.machines]
    require(
        owners, "ValidationError", f"Instance Id not found - No managed instance found for instance ID: {instance_id}"
    )
    if call.params.get("HealthStatus") != "Healthy":
        terminate(owners[0], instance_id)
        owners[0].settings["DesiredCapacity"] -= call.params.get("ShouldDecrementDesiredCapacity", False)
    return {"Activity": owners[0].activities[0]}
