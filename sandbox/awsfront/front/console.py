"""The console output of an instance. moto returns one fixed text for all."""

import base64
from datetime import UTC, datetime

from . import scaling
from .api import Call, instead
from .wire import Json, Thing

_problems: dict[str, str] = {}


def _remember(group: scaling.Group, instance: Thing) -> None:
    _problems[instance.id] = group.problem


# The module servers is imported first, so the simulated boot has ended by then.
scaling.on_launch.append(_remember)


@instead("ec2:GetConsoleOutput")
def read_console(call: Call) -> Json:
    """Return a serial console's colours and line ends, and the last line of a simulated boot that failed."""
    instance = call.ec2.get_instance(call.params["InstanceId"])
    lines = [f"[\x1b[0;32m  OK  \x1b[0m] The stand-in has started {instance.id}."]
    if problem := _problems.get(instance.id):
        lines.append(f"paddock: FAILED: {problem}")
    output = base64.b64encode("".join(f"{line}\r\n" for line in lines).encode()).decode()
    return {"InstanceId": instance.id, "Timestamp": datetime.now(UTC), "Output": output}
