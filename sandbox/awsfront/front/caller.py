"""The account that the current call acts in. Every lookup of moto's state goes by it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from werkzeug import Request

from .wire import ACCOUNT, Json, moto

_current = ContextVar("account", default=ACCOUNT)

# The account files, by account ID.
files: dict[str, Json] = {}


def account_id() -> str:
    """Return the ID of the current account."""
    return _current.get()


def contents() -> Json:
    """Return the current account's account file, which is empty if it has none."""
    return files.get(account_id(), {})


@contextmanager
def acting_as(account: str) -> Iterator[None]:
    """Make an account the current one."""
    token = _current.set(account)
    try:
        yield
    finally:
        _current.reset(token)


def signer(request: Request) -> str:
    """Return the account of a request's access key: the one that issued it, the one that it spells, or the default."""
    found = re.search(r"Credential=([^/]+)/", request.headers.get("Authorization", ""))
    key = found[1] if found else ""
    if key.startswith(("AKIA", "ASIA")):
        return str(moto("iam.models").get_account_id_from(key))
    return key if re.fullmatch(r"\d{12}", key) else ACCOUNT
