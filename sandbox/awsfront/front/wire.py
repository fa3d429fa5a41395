"""Converts between AWS's wire protocols and dictionaries in the shape of the AWS CLI's JSON."""

import base64
import html
import importlib
import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

import xmltodict
from botocore import parsers, serialize
from werkzeug import Request

Json = dict[str, Any]
# moto's and botocore's objects, whose attributes differ by kind and have no usable types.
Thing = Any

# The account of a caller whose access key names no other.
ACCOUNT = "123456789012"
SERVICES = {
    "autoscaling": "AutoScalingResponse",
    "cloudwatch": "CloudWatchResponse",
    "ec2": "EC2Response",
    "elb": "ELBResponse",
    "elbv2": "ELBV2Response",
    "iam": "IamResponse",
    "kms": "KmsResponse",
    "logs": "LogsResponse",
    "rds": "RDSResponse",
    "route53": "Route53",
    "s3": "S3Response",
    "secretsmanager": "SecretsManagerResponse",
    "service-quotas": "ServiceQuotasResponse",
    "ssm": "SimpleSystemManagerResponse",
    "sts": "TokenResponse",
}


@dataclass
class Reply:
    """An HTTP response."""

    status: int
    headers: dict[str, str]
    body: bytes


class RefusalError(Exception):
    """An AWS API error. One that came from moto keeps moto's reply."""

    def __init__(self, code: str, message: str, status: int = 400, reply: Reply | None = None) -> None:
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.status, self.reply = code, message, status, reply


def moto(module: str) -> Thing:
    """Import a part of moto on first use, since most runs need only some."""
    return importlib.import_module("moto." + module)


def model(service: str) -> Thing:
    """Return botocore's description of a service."""
    return moto("core.utils").get_service_model(service)


def protocol(service: str) -> str:
    """Return ec2, query, json or rest-xml."""
    return str(model(service).protocol)


def dumps(value: object) -> str:
    """Write JSON as the AWS CLI would."""

    def plain(other: object) -> str:
        if isinstance(other, bytes):
            return base64.b64encode(other).decode()
        return other.isoformat() if isinstance(other, datetime) else str(other)

    return json.dumps(value, default=plain, sort_keys=True, ensure_ascii=False)


def decode_request(request: Request) -> tuple[str, str, str, Json]:
    """Return the service, action, region and parameters of a request."""
    body = request.get_data()
    scope = re.search(r"Credential=[^/]+/\d+/([^/]+)/([^/]+)/", request.headers.get("Authorization", ""))
    if not scope:
        raise RefusalError("MissingAuthenticationToken", "The request is not signed", 403)
    region, service = scope.groups()
    if service == "elasticloadbalancing":
        service = "elb" if request.values.get("Version") == "2012-06-01" else "elbv2"
    service = {"monitoring": "cloudwatch", "servicequotas": "service-quotas"}.get(service, service)
    if service not in SERVICES:
        raise RefusalError("NotImplemented", f"The stand-in does not serve {service}")
    if protocol(service) == "json":
        return service, request.headers["X-Amz-Target"].split(".")[-1], region, json.loads(body or "{}")
    if protocol(service) == "rest-xml":
        params: Json = {"Path": request.path, "Query": request.query_string.decode()}
        if service == "route53" and body:
            params |= next(iter(xmltodict.parse(body, force_list=("Change", "Tag")).values()))
        return service, _rest_action(service, request), region, params
    action = request.values["Action"]
    parser = moto("core.parsers").PROTOCOL_PARSERS[protocol(service)]()
    params = parser.parse({"query_params": request.values.to_dict()}, model(service).operation_model(action))
    return service, action, region, params


@cache
def _rest_routes(service: str) -> list[tuple[str, str, re.Pattern[str], set[str]]]:
    routes = []
    for name in model(service).operation_names:
        operation = model(service).operation_model(name)
        path, _, query = operation.http["requestUri"].partition("?")
        marks = {query.partition("=")[0].lower()} - {""}
        for member in operation.input_shape.required_members if operation.input_shape else []:
            place = operation.input_shape.members[member].serialization
            if place.get("location") in {"querystring", "header"}:
                marks.add(place["name"].lower())
        pattern = re.sub(r"{\w+}", "[^/]+", re.sub(r"{\w+\+}", ".+", path.rstrip("/")))
        routes.append((name, operation.http["method"], re.compile(pattern + "/?"), marks))
    return sorted(routes, key=lambda route: -len(route[3]))


def _rest_action(service: str, request: Request) -> str:
    present = {key.lower() for key in [*request.args.keys(), *request.headers.keys()]}
    for name, method, pattern, marks in _rest_routes(service):
        if method == request.method and marks <= present and pattern.fullmatch(request.path):
            return name
    raise RefusalError("UnknownOperation", f"{request.method} {request.path}")


def encode_request(service: str, action: str, region: str, params: Json) -> Request:
    """Build the request that an SDK would send, with a credential scope but no real signature."""
    if service == "route53":
        # The SDKs also accept a hosted zone ID with the prefix that Route 53 returns.
        params = params | {key: params[key].split("/")[-1] for key in params.keys() & {"Id", "HostedZoneId"}}
    sent = serialize.create_serializer(protocol(service)).serialize_to_request(
        params, model(service).operation_model(action)
    )
    scope = f"AWS4-HMAC-SHA256 Credential=front/20000101/{region}/{model(service).signing_name}/aws4_request, "
    path, _, query = sent["url_path"].partition("?")
    return Request.from_values(
        path=path,
        query_string=query or dict(sent["query_string"]),
        method=sent["method"],
        headers={**sent["headers"], "Authorization": scope},
        data=sent["body"],
    )


def encode_result(service: str, action: str, result: object) -> Reply:
    """Make a reply from dictionaries, moto's objects or a mix of both."""
    serializers = moto("core.serialize")
    sent = serializers.get_serializer_class(service, protocol(service))(
        operation_model=model(service).operation_model(action),
        value_picker=serializers.XFormedAttributePicker(),
    ).serialize(result)
    return Reply(sent["status_code"], sent["headers"], sent["body"].encode())


def decode_result(service: str, action: str, reply: Reply) -> Json:
    """Read a reply that is not an error."""
    result: Json = parsers.create_parser(protocol(service)).parse(
        {"status_code": reply.status, "headers": reply.headers, "body": reply.body.strip()},
        model(service).operation_model(action).output_shape,
    )
    result.pop("ResponseMetadata", None)
    return result


def decode_refusal(service: str, reply: Reply) -> RefusalError:
    """Read an error. Some of moto's XML errors are encoded again, because the Go SDK cannot read their shape."""
    text = reply.body.decode()
    if protocol(service) == "json":
        fields = json.loads(text)
        return RefusalError(fields["__type"], fields.get("message") or fields.get("Message", ""), reply.status, reply)
    found = [
        re.search(rf"<{tag}>(?:<!\[CDATA\[)?(.*?)(?:]]>)?</{tag}>", text, re.DOTALL) for tag in ("Code", "Message")
    ]
    code, message = (html.unescape(match[1]) if match else text for match in found)
    return RefusalError(code or str(reply.status), message, reply.status, reply if service == "s3" else None)


def encode_refusal(service: str, refusal: RefusalError) -> Reply:
    """Write an error in the service's protocol."""
    if refusal.reply:
        return refusal.reply
    if protocol(service) == "json":
        body = json.dumps({"__type": refusal.code, "message": refusal.message})
        return Reply(refusal.status, {"Content-Type": "application/x-amz-json-1.1"}, body.encode())
    error = f"<Error><Code>{escape(refusal.code)}</Code><Message>{escape(refusal.message)}</Message></Error>"
    body = {"ec2": "<Response><Errors>{}</Errors></Response>", "s3": "{}"}.get(
        service, "<ErrorResponse>{}</ErrorResponse>"
    )
    return Reply(refusal.status, {"Content-Type": "text/xml"}, body.format(error).encode())
