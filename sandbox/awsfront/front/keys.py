"""The KMS keys that other services are asked to encrypt with. No key policy shares a key with another account."""

from .api import Call, backend, before, partition, require
from .caller import account_id


def require_key(region: str, name: str | None, code: str) -> None:
    """Reject a key or alias that this account lacks in this region (KMS guide, "Key identifiers")."""
    if not name:
        return
    kms = backend("kms", region)
    local = name.removeprefix(f"arn:{partition(region)}:kms:{region}:{account_id()}:")
    known = local.startswith("alias/aws/") or kms.alias_exists(local) or local.removeprefix("key/") in kms.keys
    require(known, code, f"The KMS key {name} does not exist in {region} of the account {account_id()}")


@before("ec2:CreateVolume")
def check_volume_key(call: Call) -> None:
    """Reject at once. EC2 accepts the call, and the volume then fails (API reference, CreateVolume, KmsKeyId)."""
    require_key(call.region, call.params.get("KmsKeyId"), "InvalidKMSKey.Id")


@before("secretsmanager:CreateSecret", "secretsmanager:UpdateSecret")
def check_secret_key(call: Call) -> None:
    """Reject a key that cannot encrypt the secret (API reference, CreateSecret, EncryptionFailure)."""
    require_key(call.region, call.params.get("KmsKeyId"), "EncryptionFailure")


@before("ssm:PutParameter")
def check_parameter_key(call: Call) -> None:
    """Reject a key that cannot encrypt the parameter (API reference, PutParameter, InvalidKeyId)."""
    require_key(call.region, call.params.get("KeyId"), "InvalidKeyId")
