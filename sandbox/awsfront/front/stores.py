"""SSM parameters, Secrets Manager secrets and S3 buckets."""

import re

from .api import Call, backend, before, require
from .caller import account_id
from .wire import moto

PARAMETER_SIZES = {"Standard": 4096, "Advanced": 8192, "Intelligent-Tiering": 8192}
MAX_LEVELS = 15


@before("ssm:PutParameter")
def check_parameter(call: Call) -> None:
    """Check the name and the tier's size limit, and reject a reference to another parameter."""
    name, value = call.params["Name"], call.params["Value"]
    valid = re.fullmatch(r"[\w.-]+|(/[\w.-]+)+", name, re.ASCII)
    require(
        valid,
        "ValidationException",
        f"Parameter name {name!r} must be a fully qualified name of letters, numbers and .-_",
    )
    require(
        name.count("/") <= MAX_LEVELS,
        "HierarchyLevelLimitExceededException",
        f"A hierarchy can have {MAX_LEVELS} levels",
    )
    old = backend("ssm", call.region).get_parameter(name)
    tier = call.params.get("Tier") or (old.tier if old else "Standard")
    fits = len(value.encode()) <= PARAMETER_SIZES[tier]
    require(
        fits,
        "ValidationException",
        f"{tier} tier parameters support a maximum parameter value of {PARAMETER_SIZES[tier]} characters.",
    )
    require(
        not (old and old.tier == "Advanced" and tier == "Standard"),
        "ValidationException",
        "An advanced parameter cannot be downgraded",
    )
    require(
        not re.search(r"{{.*}}", value),
        "ValidationException",
        'Parameter value can\'t nest another parameter. Do not use "{{}}" in the value.',
    )


@before("secretsmanager:CreateSecret")
def check_secret(call: Call) -> None:
    """Check the name, which stays taken while its secret is scheduled for deletion."""
    name, secrets = call.params["Name"], backend("secretsmanager", call.region).secrets
    require(
        re.fullmatch(r"[\w/+=.@-]+", name, re.ASCII),
        "ValidationException",
        "Invalid name. Use alphanumeric characters, or any of: -/_+=.@",
    )
    pending = name in secrets and secrets[name].is_deleted()
    require(
        not pending,
        "InvalidRequestException",
        "You can't create this secret because a secret with this name is already scheduled for deletion.",
    )


@before("s3:CreateBucket")
def check_bucket(call: Call) -> None:
    """Check the name's characters, and that no other account has it (S3 guide, "Bucket naming rules")."""
    name = call.params["Path"].strip("/")
    valid = re.fullmatch(r"(?!.*\.\.)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", name)
    require(valid, "InvalidBucketName", "The specified bucket is not valid.")
    _, owner = moto("s3.models").s3_backends.bucket_accounts.get(name, ("", account_id()))
    require(owner == account_id(), "BucketAlreadyExists", "The requested bucket name is not available.", 409)
