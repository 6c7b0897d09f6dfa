"""Let a local user ask only about their own mail, where the Sieve socket is open to all of them.

The kernel gives the uid at the other end. If a request is refused, the mail goes to INBOX.
"""

import os
import pwd
import socket
import struct
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.state import accounts
from mailsort.state.accounts import User

# Round figures.
MOST_CONNECTIONS = 32  # for one uid; Postfix makes at most 20 deliveries at once
QUESTION_SECONDS = 10  # mailsort-ask gives up after 5
_DOVEADM_SECONDS = 2
_FRESH_SECONDS = 60

_UCRED = struct.Struct("iII")  # pid, uid and gid: unix(7)
_NO_SUCH_USER = 67  # sysexits.h


def limited_uid(config: Config, connection: socket.socket) -> int | None:
    """None for a peer who may ask about anyone: they could read the state itself."""
    if not (config.sieve and config.sieve.per_user):
        return None
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _UCRED.size)
    uid: int = _UCRED.unpack(credentials)[1]
    return None if uid in (0, os.geteuid()) else uid


class Shares:
    """Keeps one uid from taking all of the daemon's connections."""

    def __init__(self) -> None:
        self._open: Counter[int] = Counter()

    @contextmanager
    def taken(self, uid: int) -> Iterator[None]:
        if self._open[uid] >= MOST_CONNECTIONS:
            raise ConnectionRefusedError(f"uid {uid} has {MOST_CONNECTIONS} connections open")
        self._open[uid] += 1
        try:
            yield
        finally:
            self._open[uid] -= 1


def own_user(config: Config, uid: int, login: str) -> User:
    """The user whom the login names. Raises a Problem unless their mail is stored as this uid."""
    has_domain = "@" in login or not config.domains
    user = accounts.named(config, login if has_domain else f"{login}@{config.domains[0]}")
    if not user or _uid_of(config, user, has_domain) != uid:
        raise Problem(f"uid {uid} asked about the mail of {login}, which is not theirs.")
    return user


def _uid_of(config: Config, user: User, has_domain: bool) -> int | None:
    name = user.address.partition("@")[0]
    if config.imap and config.imap.system_users:
        try:
            return pwd.getpwnam(name).pw_uid
        except KeyError:
            return None
    doveadm, period = config.learning.doveadm, int(time.monotonic() // _FRESH_SECONDS)
    uid = _in_userdb(doveadm, user.address, period)
    return _in_userdb(doveadm, name, period) if uid is None and not has_domain else uid


@lru_cache(maxsize=4096)
def _in_userdb(doveadm: tuple[str, ...], login: str, period: int) -> int | None:
    """An answer is remembered until the period changes."""
    if not doveadm:
        raise Problem("sieve.per_user needs learning.doveadm, to look up each user's uid.")
    if {"*", "?"} & set(login):  # doveadm would list the users that match
        return None
    try:
        done = subprocess.run(
            [*doveadm, "user", "-f", "uid", "--", login],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_DOVEADM_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise Problem(f"doveadm does not tell the uid of {login}: {error}") from None
    if done.returncode == _NO_SUCH_USER:
        return None
    if done.returncode or not done.stdout.strip().isdecimal():
        raise Problem(f"doveadm does not tell the uid of {login}: {done.stderr.strip()}")
    return int(done.stdout)
