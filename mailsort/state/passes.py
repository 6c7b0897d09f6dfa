"""Store the web page's sign-in links and sessions, each as a file in its user's state directory.

The file is named by a hash of the token and of the ledger's secret. So the disk holds no token, and
they all end with `new address`, with `erase`, or when the mailbox gets a new owner.
"""

import hmac
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Literal

from mailsort.config import Config
from mailsort.state import accounts, files
from mailsort.state.accounts import User

Kind = Literal["link", "session"]
SECONDS: dict[Kind, int] = {"link": 15 * 60, "session": 30 * 86400}

_TOKEN = re.compile(rf"([0-9a-f]{{{accounts.HINT_CHARS}}})[\w-]{{43}}", re.A)


def issue(user: User, secret: str, kind: Kind, now: float) -> str:
    for path in _folder(user).glob(f"{kind}-*"):
        if not _is_fresh(path, kind, now):
            path.unlink(missing_ok=True)
    token = accounts.hint(user.address) + secrets.token_urlsafe(32)
    files.make_folder(_folder(user))
    files.write(_path(user, secret, kind, token), [b"%d" % now])
    return token


def claimants(config: Config, token: str) -> list[User]:
    """Whose it may be."""
    found = _TOKEN.fullmatch(token)
    return accounts.with_hint(config, found[1]) if found else []


def is_valid(user: User, secret: str, kind: Kind, token: str, now: float) -> bool:
    return _is_fresh(_path(user, secret, kind, token), kind, now)


def end(user: User, secret: str, kind: Kind, token: str) -> bool:
    """Returns whether it was there. Of two who use one link at once, only one hears that."""
    with suppress(FileNotFoundError):
        _path(user, secret, kind, token).unlink()
        return True
    return False


def end_all(user: User) -> None:
    for path in _folder(user).glob("*-*"):
        path.unlink(missing_ok=True)


def _is_fresh(path: Path, kind: Kind, now: float) -> bool:
    with suppress(FileNotFoundError, ValueError):
        return abs(now - int(path.read_bytes())) < SECONDS[kind]
    return False


def _folder(user: User) -> Path:
    return user.state / "passes"


def _path(user: User, secret: str, kind: Kind, token: str) -> Path:
    return (
        _folder(user) / f"{kind}-{hmac.new(secret.encode(), token.encode(), 'sha256').hexdigest()}"
    )
