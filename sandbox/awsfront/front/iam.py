"""IAM's quotas, conflicts and managed policies."""

import json
import re
from functools import cache

from .api import Call, after, backend, before, instead, partition, require
from .caller import account_id
from .wire import Json, moto

SIZES = {"Role": 10240, "User": 2048, "Policy": 6144, "Trust": 2048}


def _require_size(kind: str, *documents: str) -> None:
    size = len(re.sub(r"\s", "", "".join(documents)))
    require(size <= SIZES[kind], "LimitExceeded", f"Maximum policy size of {SIZES[kind]} bytes exceeded: {size}", 409)


def _require_partition(call: Call, document: str) -> None:
    for named in re.findall(r'"arn:([a-z-]+):', document):
        require(
            named == partition(call.region), "MalformedPolicyDocument", f'Partition "{named}" is not valid for resource'
        )


@before("iam:PutRolePolicy", "iam:PutUserPolicy")
def check_inline_policy(call: Call) -> None:
    """Check the partition and the size. The limit applies to all of a role's or user's inline policies together."""
    iam, kind = backend("iam", call.region), call.action.removeprefix("Put").removesuffix("Policy")
    owner = iam.get_role(call.params["RoleName"]) if kind == "Role" else iam.get_user(call.params["UserName"])
    _require_size(kind, *(owner.policies | {call.params["PolicyName"]: call.params["PolicyDocument"]}).values())
    _require_partition(call, call.params["PolicyDocument"])


@before("iam:CreatePolicy", "iam:CreatePolicyVersion")
def check_managed_policy(call: Call) -> None:
    """Check the policy's size and the partition of its ARNs."""
    _require_size("Policy", call.params["PolicyDocument"])
    _require_partition(call, call.params["PolicyDocument"])


@before("iam:CreateRole", "iam:UpdateAssumeRolePolicy")
def check_trust(call: Call) -> None:
    """Validate the trust policy, because moto accepts any string for a new role."""
    document = call.params.get("AssumeRolePolicyDocument") or call.params["PolicyDocument"]
    _require_size("Trust", document)
    moto("iam.policy_validation").IAMTrustPolicyDocumentValidator(document).validate()


@before("iam:CreateRole", "iam:CreateUser")
def check_name(call: Call) -> None:
    """Reject a name that is taken, ignoring case."""
    iam, name = backend("iam", call.region), call.params.get("RoleName") or call.params["UserName"]
    others = (iam.roles if call.action == "CreateRole" else iam.users).values()
    require(
        all(one.name.lower() != name.lower() for one in others), "EntityAlreadyExists", f"{name} already exists.", 409
    )


@before("iam:DeletePolicy")
def check_policy_unused(call: Call) -> None:
    """Reject deleting a policy that is attached or has more than one version."""
    policy = backend("iam", call.region).get_policy(call.params["PolicyArn"])
    require(not policy.attachment_count, "DeleteConflict", "Cannot delete a policy attached to entities.", 409)
    require(len(policy.versions) == 1, "DeleteConflict", "This policy has more than one version.", 409)


@before("iam:DeleteUser")
def check_user_unused(call: Call) -> None:
    """Reject deleting a user that has an access key."""
    user = backend("iam", call.region).get_user(call.params["UserName"])
    require(not user.access_keys, "DeleteConflict", "Cannot delete entity, must delete access keys first.", 409)


@after("iam:CreateUser")
def set_first_boundary(call: Call, _: Json) -> None:
    """Store a new user's permissions boundary, which moto ignores."""
    set_boundary(call)


@instead("iam:PutUserPermissionsBoundary", "iam:DeleteUserPermissionsBoundary")
def set_boundary(call: Call) -> None:
    """Store a user's permissions boundary. Nothing enforces it."""
    user, arn = backend("iam", call.region).get_user(call.params["UserName"]), call.params.get("PermissionsBoundary")
    user.permissions_boundary = arn and {"PermissionsBoundaryType": "Policy", "PermissionsBoundaryArn": arn}


@instead("iam:ListInstanceProfileTags")
def list_profile_tags(call: Call) -> Json:
    """Serve this call, which moto lacks."""
    profile = backend("iam", call.region).get_instance_profile(call.params["InstanceProfileName"])
    return {"Tags": profile.tags, "IsTruncated": False}


@cache
def _aws_policies() -> Json:
    return dict(json.loads(moto("iam.aws_managed_policies").aws_managed_policies_data))


@before("iam:AttachRolePolicy", "iam:AttachUserPolicy", "iam:GetPolicy", "iam:GetPolicyVersion")
def load_aws_policy(call: Call) -> None:
    """Load an AWS managed policy when it is first named, because loading all of them is slow."""
    iam, arn = backend("iam", call.region), call.params["PolicyArn"]
    name = arn.split("/")[-1]
    if ":iam::aws:policy/" in arn and name in _aws_policies():
        policy = moto("iam.models").AWSManagedPolicy.from_data(name, account_id(), call.region, _aws_policies()[name])
        if policy.arn not in iam.managed_policies:
            iam.managed_policies[policy.arn] = policy
            iam.aws_managed_policies.append(policy)
