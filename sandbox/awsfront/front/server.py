"""The HTTP server: AWS's APIs, and the controls that the Go side calls."""

import importlib
import json
import math
import traceback
from collections.abc import Callable

from werkzeug import Request, Response

from . import alarms, api, caller, gate, images, instances, inventory, scaling, servers, wire
from .wire import Json, RefusalError, Reply, Thing

for _rules in ("limits", "balancers", "console", "dns", "endpoints", "hooks", "iam", "public", "spot", "stores"):
    importlib.import_module(f".{_rules}", __package__)


def _relayed(sent: Json) -> api.Call:
    request = Request.from_values(method="POST", headers=sent["Headers"], data=sent["Body"])
    return api.Call(*wire.decode_request(request), request)


CONTROLS: dict[str, Callable[[Thing], object]] = {
    "do": lambda call: api.aws(call["Region"], call["Action"], **call["Input"] or {}),
    "decode": lambda sent: gate.describe(_relayed(sent)),
    "relay": lambda sent: api.run(_relayed(sent)).body.decode(),
    "vanish": lambda wanted: instances.vanish(wanted["Region"], wanted["InstanceId"]),
    "snapshot": lambda _: inventory.snapshot(),
    "calls": lambda _: gate.state.calls,
    "watch": lambda url: setattr(gate.state, "watcher", url),
    "inject": gate.state.faults.append,
    "clear-faults": lambda _: gate.state.faults.clear(),
    "check-signatures": lambda check: setattr(gate.state, "unchecked_calls", 0 if check else math.inf),
    "publish-images": lambda _: images.publish(),
    "servers": lambda _: servers.describe(),
    "play": lambda play: setattr(servers.script, "playing", play),
    "fail-launches": lambda launches: setattr(servers.script, "doomed", launches),
    "make-unhealthy": servers.make_unhealthy,
    "kill": servers.kill,
    "revive": servers.revive,
}


def _control(request: Request) -> Reply:
    with gate.lock, caller.acting_as(request.args["account"]):
        try:
            status, result = 200, CONTROLS[request.path.removeprefix("/_front/")](json.loads(request.get_data()))
            scaling.reconcile()
        except RefusalError as refusal:
            status, result = 400, {"Code": refusal.code, "Message": refusal.message}
        except Exception:
            status, result = 400, {"Code": "SandboxFault", "Message": traceback.format_exc()}
        return Reply(status, {"Content-Type": "application/json"}, wire.dumps(result).encode())


def _answer(request: Request) -> Response:
    request.max_form_memory_size = None
    if request.path.startswith("/_front/"):
        reply = _control(request)
    elif request.path == "/moto-api/reset-auth":
        gate.state.unchecked_calls = float(request.get_data())
        reply = Reply(200, {"Content-Type": "application/json"}, b'{"status": "ok"}')
    elif "Smithy-Protocol" in request.headers:
        reply = alarms.serve_cbor(request)
    else:
        reply = gate.serve(request)
    headers = {key.lower(): str(value) for key, value in reply.headers.items() if key not in {"status", "server"}}
    response = Response(reply.body, reply.status, headers)
    if request.method == "HEAD" and "content-length" in headers:
        response.headers["Content-Length"] = headers["content-length"]
    return response


application = Request.application(_answer)
