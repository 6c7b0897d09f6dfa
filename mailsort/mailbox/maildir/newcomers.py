"""Decide whether mail can be delivered to an address that has no Maildir yet.

UnknownUser is raised only if there is certainly no such user. Any other Problem or OSError means
that the mail must be deferred.
"""

import logging
import os
import subprocess

from mailsort.config import Config, Learning
from mailsort.errors import Problem
from mailsort.mailbox.maildir import homes
from mailsort.mailbox.maildir.homes import Home
from mailsort.mailbox.protocol import UnknownUser
from mailsort.state import accounts, files
from mailsort.state.accounts import User

log = logging.getLogger(__name__)

_DOVEADM_SECONDS = 10


def make_maildir(home: Home) -> None:
    if not homes.is_directory(home.maildir):
        files.make_folder(home.maildir)
        log.info("%s: made %s for their first mail", home.address, home.maildir)


def identify(config: Config, address: str, absence: Problem) -> User:
    spellings = (accounts.split_tag(config, address)[0], address)
    named = (accounts.named(config, spelling) for spelling in spellings)
    candidates = list(dict.fromkeys(user for user in named if user))
    for user in candidates:
        _refuse_to_replace(config, user)
    for user in candidates:
        if homes.is_directory(homes.topmost(config, homes.of(config, user.address))):
            return user
    if isinstance(absence, UnknownUser):
        for user in candidates:
            if known := _ask_dovecot(config, user):
                _refuse_to_replace(config, known)
                return known
    raise absence


def _refuse_to_replace(config: Config, user: User) -> None:
    """A new Maildir would hide the old one, which may be on a disk that is not mounted."""
    maildir = homes.of(config, user.address).maildir
    if homes.is_directory(user.state) and not homes.is_directory(maildir):
        raise Problem(
            f"The Maildir of {user.address} is missing: {maildir}. Restore it, or run"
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
        return accounts.named(config, done.stdout) or user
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
