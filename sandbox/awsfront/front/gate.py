"""Wraps each external request with OnCall notifications, injected faults, the signature check and logging."""

import json
import math
import threading
import traceback
import urllib.request
from dataclasses import dataclass, field
from unittest.mock import patch

from werkzeug import Request
from werkzeug.exceptions import HTTPException

from . import api, caller, scaling, wire
from .api import Call
from .wire import Json, RefusalError, Reply, moto

# moto is not thread-safe, and Python runs one thread at a time anyway.
lock = threading.RLock()

THROTTLING = {"ec2": ("RequestLimitExceeded", 503), "s3": ("SlowDown", 503)}


@dataclass
class State:
    """The settings that tests have made, and the calls recorded for them."""

    calls: list[Json] = field(default_factory=list)
    # The replies to successful mutating calls, by the invocation ID that an SDK sends with every retry of a call.
    answered: dict[str, Reply] = field(default_factory=dict)
    faults: list[Json] = field(default_factory=list)
    watcher: str = ""
    unchecked_calls: float = math.inf


state = State()


def serve(request: Request) -> Reply:
    """Answer an AWS request in the account of its access key."""
    with lock:
        account = caller.signer(request)
    with caller.acting_as(account):
        return _serve(request)


def _serve(request: Request) -> Reply:
    """An error in the stand-in is a 400, since clients retry a 500 for minutes."""
    service, entry = "ec2", {}
    try:
        with lock:
            call = Call(*wire.decode_request(request), request, external=True)
        service = call.service
        # The provider's SDK may drop a reply that arrives before it has finished sending, which happens only on
        # loopback. It then retries, and the retry would be rejected as a duplicate rule or name.
        invocation = request.headers.get("Amz-Sdk-Invocation-Id", "")
        if invocation in state.answered:
            return state.answered[invocation]
        if call.changes:
            entry = json.loads(wire.dumps(describe(call)))
            _notify(entry)
        with lock:
            reply = _run(call, entry)
            if invocation and call.changes:
                state.answered[invocation] = reply
            return reply
    except RefusalError as error:
        refusal = error
    except Exception as error:
        api.log(traceback.format_exc())
        refusal = RefusalError("SandboxFault", repr(error))
    if entry:
        entry["Error"] = refusal.code
        api.log(f"{entry['Action']} refused: {refusal}")
    return wire.encode_refusal(service, refusal)


def describe(call: Call) -> Json:
    """Return a call as tests see it."""
    return {"Action": call.name, "Account": caller.account_id(), "Region": call.region, "Input": call.params}


def _notify(entry: Json) -> None:
    if state.watcher:
        urllib.request.urlopen(state.watcher, json.dumps(entry).encode()).close()


def _run(call: Call, entry: Json) -> Reply:
    if entry:
        state.calls.append(entry)
    _inject(call)
    state.unchecked_calls -= 1
    if state.unchecked_calls < 0 and call.service == "s3":
        # Only moto's S3 knows which resource a request is about.
        with patch.object(moto("settings"), "INITIAL_NO_AUTH_ACTION_COUNT", 0):
            return api.run(call)
    if state.unchecked_calls < 0:
        _authorise(call)
    reply = api.run(call)
    if call.changes and call.service in {"ec2", "autoscaling"}:
        scaling.reconcile()
    return reply


def _inject(call: Call) -> None:
    for fault in state.faults:
        if fault["Action"] != call.name or fault["Contains"] not in wire.dumps(call.params):
            continue
        fault["Skip"] -= 1
        if fault["Skip"] < 0 and (not fault["Times"] or -fault["Skip"] <= fault["Times"]):
            usual = "ThrottlingException" if wire.protocol(call.service) == "json" else "Throttling"
            code, status = (fault["Code"], 400) if fault["Code"] else THROTTLING.get(call.service, (usual, 400))
            raise RefusalError(code, "Injected by the test", status)


def _authorise(call: Call) -> None:
    request = call.request
    try:
        signed = moto("iam.access_control").IAMRequest(
            caller.account_id(),
            request.method,
            request.full_path.rstrip("?"),
            {},
            request.get_data(),
            request.headers,
            call.action,
        )
        signed.check_signature()
        signed.check_action_permitted("*")
    except moto("core.exceptions").ServiceException as error:
        raise RefusalError(error.code, error.message, 403) from error
    except HTTPException as error:
        raise wire.decode_refusal("iam", Reply(error.code or 403, {}, str(error.description).encode())) from error
