"""Dispatches a call: first the checks, then our handler or moto's, then the fixes to moto's state."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http import HTTPStatus
from typing import TypeVar

import jmespath
from werkzeug import Request
from werkzeug.exceptions import HTTPException

from . import wire
from .caller import account_id
from .wire import Json, RefusalError, Reply, Thing, moto

GLOBAL_SERVICES = {"iam", "route53", "s3", "sts"}


@dataclass
class Call:
    """One API request. Changes to params reach moto only for EC2, IAM and Elastic Load Balancing."""

    service: str
    action: str
    region: str
    params: Json
    request: Request
    external: bool = False

    @property
    def name(self) -> str:
        """Return the name by which the call is registered, such as ec2:CreateVpc."""
        return f"{self.service}:{self.action}"

    @property
    def changes(self) -> bool:
        """Return whether the call is mutating."""
        return not re.match("Describe|Get|List|Head|BatchGet|Encrypt|Decrypt|AssumeRole", self.action)

    @property
    def ec2(self) -> Thing:
        """Return moto's EC2 in the call's region."""
        return backend("ec2", self.region)


F = TypeVar("F")
Check = Callable[[Call], None]
Answer = Callable[[Call], object]
Repair = Callable[[Call, Json], None]

_checks: dict[str, list[Check]] = defaultdict(list)
_answers: dict[str, list[Answer]] = defaultdict(list)
_repairs: dict[str, list[Repair]] = defaultdict(list)


def _registrar(table: dict[str, list[F]], names: Iterable[str]) -> Callable[[F], F]:
    def register(function: F) -> F:
        for name in names:
            table[name].append(function)
        return function

    return register


def before(*names: str) -> Callable[[Check], Check]:
    """Register a function that may reject the call or fill in its parameters. The name "*" matches every call."""
    return _registrar(_checks, names)


def instead(*names: str) -> Callable[[Answer], Answer]:
    """Register a function that handles the call instead of moto."""
    return _registrar(_answers, names)


def after(*names: str) -> Callable[[Repair], Repair]:
    """Register a function that receives the result of a successful call."""
    return _registrar(_repairs, names)


def require(condition: object, code: str, message: str, status: int = 400) -> None:
    """Refuse the call unless the condition holds."""
    if not condition:
        raise RefusalError(code, message, status)


def log(line: str) -> None:
    """Write to the log."""
    sys.stderr.write(f"aws: {line}\n")


def partition(region: str) -> str:
    """Return a region's partition."""
    return str(moto("utilities.utils").get_partition(region))


def backend(service: str, region: str) -> Thing:
    """Return moto's state of a service in the current account."""
    place = partition(region) if service in GLOBAL_SERVICES else region
    return getattr(moto(f"{service}.models"), f"{service}_backends")[account_id()][place]


def replace(owner: object, name: str, value: object) -> None:
    """Monkey-patch an attribute of moto, and fail if this version lacks it."""
    getattr(owner, name)
    setattr(owner, name, value)


def run(call: Call) -> Reply:
    """Carry out a call, or raise RefusalError."""
    try:
        for check in _checks["*"] + _checks[call.name]:
            check(call)
        answers = _answers[call.name]
        reply = wire.encode_result(call.service, call.action, answers[0](call)) if answers else _ask_moto(call)
    except moto("core.exceptions").ServiceException as error:
        raise RefusalError(error.code, error.message) from error
    except HTTPException as error:
        raise wire.decode_refusal(
            call.service, Reply(error.code or 400, {}, str(error.description).encode())
        ) from error
    if repairs := _repairs[call.name]:
        result = wire.decode_result(call.service, call.action, reply)
        for repair in repairs:
            repair(call, result)
    return reply


def forward(call: Call) -> Json:
    """Return moto's own answer."""
    return wire.decode_result(call.service, call.action, _ask_moto(call))


def aws(region: str, name: str, **params: object) -> Json:
    """Call AWS from within the front, with the same checks and fixes as an external call."""
    service, action = name.split(":")
    request = wire.encode_request(service, action, region, params)
    return wire.decode_result(service, action, run(Call(*wire.decode_request(request), request)))


def _ask_moto(call: Call) -> Reply:
    request = call.request
    responder = getattr(moto(f"{call.service}.responses"), wire.SERVICES[call.service])()
    responder.get_current_account = account_id
    handle = responder._dispatch
    if call.service == "s3":
        handle = responder.key_response if "/" in request.path.strip("/") else responder.bucket_response
    elif call.name in {"route53:ListTagsForResource", "route53:ChangeTagsForResource"}:
        handle = responder.list_or_change_tags_for_resource_request
    # moto's RDS needs the parameters in a mapping of its own, so it parses them itself.
    elif wire.protocol(call.service) in {"ec2", "query"} and call.service != "rds":
        responder.parse_parameters = lambda _: vars(responder).update(params=call.params)
    status, headers, body = handle(request, request.url, dict(request.headers))
    reply = Reply(int(status), headers, body.encode() if isinstance(body, str) else body or b"")
    if reply.status >= HTTPStatus.BAD_REQUEST:
        raise wire.decode_refusal(call.service, reply)
    return reply


def filtered(things: Iterable[Json], params: Json, fields: dict[str, str]) -> list[Json]:
    """Apply EC2's filters to descriptions. Fields maps each filter's name to a JMESPath expression."""
    kept = list(things)
    for wanted in params.get("Filters", []):
        name = wanted["Name"]
        tagged = (
            {name: f"Tags[?Key == `{json.dumps(name.removeprefix('tag:'))}`].Value"} if name.startswith("tag:") else {}
        )
        path = (fields | tagged | {"tag-key": "Tags[].Key", "tag-value": "Tags[].Value"}).get(name, "")
        require(path, "InvalidParameterValue", f"The filter '{name}' is invalid")
        search = jmespath.compile(f"[{path}][]").search
        pattern = "|".join(re.escape(value).replace(r"\*", ".*").replace(r"\?", ".") for value in wanted["Values"])
        kept = [thing for thing in kept if any(re.fullmatch(pattern, _text(value)) for value in search(thing))]
    return kept


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def tag_map(tags: Iterable[Json]) -> dict[str, str]:
    """Turn a list of tags into a dictionary."""
    return {tag["Key"]: tag.get("Value") or "" for tag in tags}
