"""The pipe hook, for fetchmail, getmail, procmail and Postfix's pipe(8).

Returns only once the message is stored. The sorter is imported late, so that even with a broken
numpy the mail reaches INBOX.
"""

import logging
import shutil
import time
from tempfile import SpooledTemporaryFile
from typing import IO

from mailsort import limits
from mailsort.config import Config
from mailsort.hooks import storing
from mailsort.mail import wire
from mailsort.mailbox import users
from mailsort.state import accounts, locks
from mailsort.state.accounts import User
from mailsort.verdict import Envelope, Placement, Verdict, log_line

log = logging.getLogger(__name__)


def deliver(config: Config, to: str, source: IO[bytes], sender: str | None) -> None:
    with SpooledTemporaryFile(limits.READ_BYTES) as file:
        shutil.copyfileobj(source, file)
        message = storing.Incoming(file)
        envelope = Envelope("pipe", wire.queue_id(message.head), sender, accounts.plain(to))
        if accounts.is_feedback(config, to):
            _command(config, to, message.head, envelope)
            return
        user = users.recipient(config, to, create=True)
        try:
            placement = _sort(config, user, message.head, envelope)
        except Exception:
            log.exception("%s: not sorted: the classifier failed", user.address)
            placement = Placement(Verdict("unsorted", "the classifier failed"))
        if placement:
            log.info("%s", log_line(user.address, envelope, placement.verdict))
            storing.store(config, user, message, envelope, placement)
            # A daemon hears of the delivery, and forwards it without holding up the next one.
            is_forwarded = placement.verdict.action == "forward"
            if is_forwarded and not locks.is_held(accounts.daemon_lock(config)):
                _follow_up(config, user)


def _sort(config: Config, user: User, raw: bytes, envelope: Envelope) -> Placement | None:
    """None for a command. Fetched mail has no envelope, so the secret address is found in To."""
    from mailsort.feedback import access
    from mailsort.sorter import Sorter
    from mailsort.state.filters import Cache

    cache = Cache()
    if access.is_to_secret_address(config, cache, user, raw) and envelope.sender != "":
        access.queue(user, raw, envelope)
        _follow_up(config, user)
        return None
    return Sorter(config, cache).sort(user, raw, envelope)


def _command(config: Config, to: str, raw: bytes, envelope: Envelope) -> None:
    from mailsort.feedback import access
    from mailsort.state.filters import Cache

    if user := access.take(config, Cache(), to, raw, envelope):
        _follow_up(config, user)


def _follow_up(config: Config, user: User) -> None:
    """Do what a daemon would do next. The mail is safe by now, so a failure is only logged."""
    try:
        from mailsort.feedback import upkeep

        upkeep.run(config, user, time.time())
    except Exception as error:
        log.error("%s: left for `mailsort learn` or the daemon: %s", user.address, error)
