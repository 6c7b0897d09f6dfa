"""List the IMAP users and their logins, from the config or by asking doveadm."""

import logging
import pwd
import subprocess
import threading
import time
from collections.abc import Iterable
from math import inf

from mailsort.config import Config
from mailsort.state import accounts
from mailsort.state.accounts import User

log = logging.getLogger(__name__)

_DOVEADM_SECONDS = 30
# For so long, Dovecot is not asked again. One that cannot list its users logs each question.
_FRESH_SECONDS, _FAILED_SECONDS = 60, 600
_FIRST_PERSON_UID, _NOBODY_UID = 1000, 65534  # login.defs(5)


class Directory:
    """Safe across threads."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._logins: dict[User, str] = {}
        self._asked, self._asking = -inf, threading.Lock()
        self.trouble = ""  # why Dovecot has not listed its users
        self._is_fixed = not config.imap or config.imap.users is not None
        if config.imap:
            self._logins = self._by_user(config.imap.users or ())
        for account in config.account:
            for user in self._by_user([account.address]):
                self._logins[user] = account.login or account.address

    def has(self, user: User) -> bool:
        """A user who is known already costs no question."""
        if user not in self._logins:
            self._refresh()
        return user in self._logins or bool(self.trouble and user.state.is_dir())

    def is_sure_stranger(self, user: User) -> bool:
        """Dovecot is asked anew, since mail will be refused on its word."""
        self._refresh(at_once=True)
        return not self.trouble and user not in self._logins

    def everyone(self) -> list[User]:
        self._refresh()
        met = accounts.with_state(self._config) if self.trouble else []
        return sorted({*self._logins, *met}, key=lambda user: user.address)

    def login(self, user: User) -> str:
        if self._config.domains_share_mailboxes:
            return self._logins.get(user, user.address.partition("@")[0])
        return self._logins.get(user, user.address)

    def _refresh(self, at_once: bool = False) -> None:
        if self._is_fixed:
            return
        with self._asking:
            wait = _FAILED_SECONDS if self.trouble else _FRESH_SECONDS
            if not at_once and time.monotonic() - self._asked < wait:
                return
            trouble = self._ask()
            if trouble and trouble != self.trouble:
                log.info("Dovecot does not list its users: %s", trouble)
            self.trouble, self._asked = trouble, time.monotonic()

    def _ask(self) -> str:
        """Returns what went wrong. The users who were known stay known then."""
        if not self._config.learning.doveadm:
            return "learning.doveadm is empty"
        try:
            done = subprocess.run(
                [*self._config.learning.doveadm, "user", "*"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_DOVEADM_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        if done.returncode or not done.stdout.strip():
            return done.stderr.strip().rpartition(": ")[2] or "its list is empty"
        logins = done.stdout.splitlines()
        if self._config.domains_share_mailboxes:
            logins = [login for login in logins if not _is_a_service(login)]
        self._logins = self._by_user(logins)
        return ""

    def _by_user(self, logins: Iterable[str]) -> dict[User, str]:
        domain = next(iter(self._config.domains), "")
        found: dict[User, str] = {}
        for login in logins:
            if user := accounts.named(self._config, login if "@" in login else f"{login}@{domain}"):
                found.setdefault(user, login)
        return found


def _is_a_service(login: str) -> bool:
    """Dovecot lists these among system users. They read no mail, and most have no home."""
    try:
        uid = pwd.getpwnam(login).pw_uid
    except KeyError:
        return False
    return uid < _FIRST_PERSON_UID or uid == _NOBODY_UID
