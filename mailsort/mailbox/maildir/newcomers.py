"""Whom the hooks that store mail may deliver to, when an address has no Maildir.

Only a sure stranger raises UnknownUser. Any other Problem or OSError means that the mail must wait.
"""

import logging
import os
import subprocess

from mailsort.config import Config, Learning
from mailsort.errors import Problem
from mailsort.state import files, users
from mailsort.state.users import MailRootMissing, UnknownUser, User

log = logging.getLogger(__name__)

_DOVEADM_SECONDS = 10


def check(config: Config, address: str) -> None:
    """Raise what `admit` would, and make nothing."""
    try:
        users.find(config, address)
    except (UnknownUser, MailRootMissing) as absence:
        _newcomer(config, address, absence)


def admit(config: Config, address: str) -> User:
    """The user, with a Maildir made for them if their mailbox is new."""
    try:
        return users.find(config, address)
    except (UnknownUser, MailRootMissing) as absence:
        user = _newcomer(config, address, absence)
    if not users.is_directory(user.maildir):
        files.make_folder(user.maildir)
        log.info("%s: made %s for their first mail", user.address, user.maildir)
    return user


def _newcomer(config: Config, address: str, absence: Problem) -> User:
    spellings = (users.split_tag(config, address)[0], address)
    named = (users.named(config, spelling) for spelling in spellings)
    candidates = list(dict.fromkeys(user for user in named if user))
    for user in candidates:
        _refuse_to_replace(user)
    for user in candidates:
        if users.is_directory(users.home(config, user)):
            return user
    if isinstance(absence, UnknownUser):
        for user in candidates:
            if known := _ask_dovecot(config, user):
                _refuse_to_replace(known)
                return known
    raise absence


def _refuse_to_replace(user: User) -> None:
    """A new Maildir would hide the old one, which may be on a disk that is not mounted."""
    if users.is_directory(user.state) and not users.is_directory(user.maildir):
        raise Problem(
            f"The Maildir of {user.address} is missing: {user.maildir}. Restore it, or run"
            f" `mailsort erase {user.address}` if the mailbox is gone for good."
        )


def _ask_dovecot(config: Config, user: User) -> User | None:
    """Whose mailbox Dovecot says it is. None if nobody's, or if there is no Dovecot."""
    if not config.learning.doveadm or set("*?") & set(user.address):  # doveadm's wildcards
        return None
    try:
        done = subprocess.run(
            [*config.learning.doveadm, "user", "-f", "user", "--", user.address],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_DOVEADM_SECONDS,
        )
    except FileNotFoundError:
        return None
    except subprocess.TimeoutExpired:
        raise Problem(f"Dovecot did not say in time whether {user.address} is a user.") from None
    if done.returncode == os.EX_OK:
        return users.named(config, done.stdout) or user
    if done.returncode == os.EX_NOUSER or _is_only_installed(config, done.stderr):
        return None
    raise Problem(
        f"Dovecot cannot say whether {user.address} is a user: {' '.join(done.stderr.split())}."
        " Mend that, or set learning.doveadm = [] if Dovecot does not serve this mail."
    )


def _is_only_installed(config: Config, complaint: str) -> bool:
    """Whether nothing in the config speaks of a Dovecot, and none has left its socket here."""
    is_configured = config.server.separator or config.learning.doveadm != Learning().doveadm
    return not is_configured and "No such file or directory" in complaint
