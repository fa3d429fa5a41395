"""CloudWatch alarms. They are stored, and never evaluated."""

from http import HTTPStatus

from botocore import parsers, serialize
from botocore.model import DenormalizedStructureBuilder
from werkzeug import Request

from . import gate, wire
from .api import Call, before, require
from .wire import Reply

SERVICE = "cloudwatch"
CBOR = "smithy-rpc-v2-cbor"
ERROR = DenormalizedStructureBuilder().with_members({"__type": {"type": "string"}, "message": {"type": "string"}})

# CloudWatch has several protocols. The provider and moto share the query protocol.
wire.model(SERVICE).metadata["protocol"] = "query"


@before("cloudwatch:PutMetricAlarm")
def check_actions(call: Call) -> None:
    """Reject an action in another region, with CloudWatch's error."""
    for arn in call.params.get("AlarmActions", []) + call.params.get("OKActions", []):
        region = arn.split(":")[3]
        message = f"Invalid region {region} specified. Only {call.region} is supported."
        require(region == call.region, "ValidationError", message)


def serve_cbor(request: Request) -> Reply:
    """Answer a request in CBOR, which today's Go SDK sends and moto lacks, by translating it."""
    action, parser = request.path.split("/")[-1], parsers.create_parser(CBOR)
    params = parser.parse_data_item(parser.get_peekable_stream_from_bytes(request.get_data()))
    query = wire.encode_request(SERVICE, action, "", params)
    query.environ["HTTP_AUTHORIZATION"] = request.headers.get("Authorization", "")
    reply = gate.serve(query)

    headers = {"Content-Type": "application/cbor", "Smithy-Protocol": "rpc-v2-cbor"}
    encode = serialize.create_serializer(CBOR, include_validation=False)._serialize_body_params
    if reply.status >= HTTPStatus.BAD_REQUEST:
        refusal = wire.decode_refusal(SERVICE, reply)
        body = encode({"__type": refusal.code, "message": refusal.message}, ERROR.build_model())
        return Reply(reply.status, headers | {"X-Amzn-Query-Error": f"{refusal.code};Sender"}, body)
    shape = wire.model(SERVICE).operation_model(action).output_shape
    return Reply(reply.status, headers, encode(wire.decode_result(SERVICE, action, reply), shape) if shape else b"")
