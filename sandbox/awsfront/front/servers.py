"""Simulates a server's boot program, and leaves the server unhealthy where a real one would be."""

import base64
import gzip
import json
from dataclasses import dataclass, field
from functools import cache

import yaml

from . import instances, network, scaling
from .api import Call, after, aws, backend, require
from .caller import account_id, acting_as
from .scaling import Group
from .wire import Json, RefusalError, Thing

CONFIG_PATH = "/etc/paddock/config.json"


@dataclass
class Script:
    """The settings that a test has made."""

    playing: bool = True
    doomed: list[dict[str, str]] = field(default_factory=list)


script = Script()
_formatted: set[str] = set()


@cache
def _parse(user_data: str) -> Json:
    packed = base64.b64decode(user_data)
    if not packed.startswith(b"\x1f\x8b"):
        return {}
    files = yaml.load(gzip.decompress(packed), yaml.CSafeLoader).get("write_files", [])
    return next((json.loads(one["content"]) for one in files if one["path"] == CONFIG_PATH), {})


def _config(group: Group) -> Json:
    return _parse(group.template().data.get("UserData", ""))


def _record(group: Group) -> str:
    return str(aws(group.region, "ssm:GetParameter", Name=_config(group)["record"])["Parameter"]["Value"])


def _write_record(group: Group, value: str) -> None:
    aws(group.region, "ssm:PutParameter", Name=_config(group)["record"], Value=value, Overwrite=True)


def _need(condition: object, problem: str) -> None:
    require(condition, "Unhealthy", problem)


def _check_surroundings(group: Group, instance: Thing, config: Json) -> None:
    facts = {"Server": config["server"], "InstanceType": instance.instance_type, "ImageID": instance.image_id}
    _need(not any(all(one[key] in {"", facts[key]} for key in facts) for one in script.doomed), "the test says so")
    profile = instances.find_profile(group.region, group.template().data)
    _need(profile and profile.roles, "it has no instance profile with a role")
    _need(profile.roles[0].policies or profile.roles[0].managed_policies, "its role has no policy")
    interface = instance.nics[0]
    _need(any(one.egress_rules for one in interface.group_set), "its security groups let nothing out")
    detour = config.get("egress") or {}
    way_out = (
        detour.get("proxy") or detour.get("mirror") or network.has_way_out(backend("ec2", group.region), interface)
    )
    _need(way_out, "its subnet has no default route, and it has no proxy")
    address = config.get("address", interface.private_ip_address)
    _need(address == interface.private_ip_address, f"it has the address {interface.private_ip_address}, not {address}")
    aws(group.region, "secretsmanager:GetSecretValue", SecretId=config["secret"])


def _boot(group: Group, instance: Thing) -> None:
    config = _config(group)
    if not script.playing or "record" not in config:
        return
    try:
        _check_surroundings(group, instance, config)
        record, volume = _record(group), config["volumeId"]
        aws(group.region, "ec2:AttachVolume", VolumeId=volume, InstanceId=instance.id, Device="/dev/sdp")
        may_join = record in {"none", "rejoin", "restoring"} or config.get("restore")
        _need(volume in _formatted or may_join, "its volume is blank, but its record is set")
        if config.get("restore"):
            aws(
                group.region,
                "ssm:PutParameter",
                Name=config["parameters"]["restored"],
                Value=config["restore"],
                Overwrite=True,
            )
        _formatted.add(volume)
        hook = {"AutoScalingGroupName": config["group"], "LifecycleHookName": config["hook"], "InstanceId": instance.id}
        aws(group.region, "autoscaling:CompleteLifecycleAction", LifecycleActionResult="CONTINUE", **hook)
        _write_record(group, f"{config['revision']} {instance.id}")
    except RefusalError as refusal:
        group.fail(refusal.message if refusal.code == "Unhealthy" else str(refusal))


scaling.on_launch.append(_boot)


def _all() -> list[Group]:
    return [group for group in scaling.groups().values() if "record" in _config(group)]


def _find(name: str) -> Group:
    found = [group for group in _all() if name in {group.name, _config(group)["server"]}]
    require(len(found) == 1, "NoSuchServer", f"{len(found)} servers are called {name}")
    return found[0]


@after("ssm:PutParameter")
def report_again(call: Call, result: Json) -> None:
    """Fill in a health report that was deleted and created again, as make_round in server.py does within a minute."""
    for group in _all() if result["Version"] == 1 else []:
        if (group.region, _config(group)["record"]) == (call.region, call.params["Name"]):
            for instance_id in group.machines:
                if group.state(instance_id) == "InService":
                    _write_record(group, f"{_config(group)['revision']} {instance_id}")


def _record_if_any(group: Group) -> str:
    try:
        return _record(group)
    except RefusalError:
        return ""


def describe() -> list[Json]:
    """List the servers of all accounts."""
    servers = []
    for owner in scaling.accounts():
        with acting_as(owner):
            servers += _describe_account()
    return sorted(servers, key=lambda server: (server["Name"], server["Group"]))


def _describe_account() -> list[Json]:
    servers = []
    for group in _all():
        instance_id = next(iter(group.machines), "")
        servers.append(
            {"Name": _config(group)["server"], "Group": group.name, "Revision": _config(group)["revision"]}
            | {"InstanceID": instance_id, "State": group.state(instance_id) if instance_id else ""}
            | {"Record": _record_if_any(group), "Problem": group.problem}
            | {"Account": account_id(), "Region": group.region, "Config": _config(group)}
        )
    return servers


def make_unhealthy(name: str) -> None:
    """Set the health report to "unhealthy", as a server does when its health check fails."""
    _write_record(_find(name), "unhealthy")


def kill(name: str) -> None:
    """Terminate the server's instance, and keep its ASG from launching a replacement."""
    group = _find(name)
    group.held = True
    for instance_id in list(group.machines):
        scaling.terminate(group, instance_id)


def revive(name: str) -> None:
    """Mark a running instance healthy again. Terminate one that never became healthy, as a hook's timeout would."""
    group = _find(name)
    group.held = False
    for instance_id in list(group.machines):
        if group.problem:
            scaling.terminate(group, instance_id)
        else:
            _write_record(group, f"{_config(group)['revision']} {instance_id}")
