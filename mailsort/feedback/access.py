"""Decide whose filter a command mail may change, and queue the mail for that user.

The sender must have logged in, or have written to the user's secret address. Any other mail is
dropped with a log line. It gets no reply and no bounce.
"""

import hmac
import logging
from contextlib import suppress
from email.utils import parseaddr

from mailsort import limits
from mailsort.config import Config
from mailsort.domains import in_unicode
from mailsort.errors import Problem
from mailsort.mail import headers, wire
from mailsort.mail.message import Message, read
from mailsort.mail.mime import Unreadable
from mailsort.mailbox import users
from mailsort.mailbox.protocol import UnknownUser
from mailsort.state import accounts, enrolment, filters, spool
from mailsort.state.accounts import User
from mailsort.verdict import Envelope

log = logging.getLogger(__name__)


def take(
    config: Config, cache: filters.Cache, to: str, raw: bytes, envelope: Envelope, login: str = ""
) -> User | None:
    """Queue a mail to the feedback address, durably, for the user whom it may command."""
    try:
        message = read(raw)
    except Unreadable as error:
        log.warning("%s: command refused: %s", envelope.queue_id, error)
        return None
    if envelope.sender == "" or _is_automatic(message):
        log.warning("%s: command refused: it is automatic mail", envelope.queue_id)
        return None
    user = _by_secret(config, cache, to) or _by_login(config, login, message.sender)
    if not user:
        log.warning("%s: command refused: no login of its own, and no secret", envelope.queue_id)
        return None
    if enrolment.by_config(config, user) == "untouched" and not config.sorting.opt_in:
        log.warning("%s: command refused: %s is left untouched", envelope.queue_id, user.address)
        return None
    # The secret address may have stood only in the envelope.
    queue(user, wire.with_trace(wire.without_mbox_line(raw), [("Delivered-To", to)]), envelope)
    return user


def queue(user: User, raw: bytes, envelope: Envelope) -> None:
    spool.commands(user).put([raw[: limits.READ_BYTES]])
    log.info("%s: hook=%s user=%s command taken", envelope.queue_id, envelope.hook, user.address)


def may_be_to_secret_address(user: User, message: Message) -> bool:
    """Or to one that the user had earlier, or has with another mailsort."""
    return accounts.hint(user.address) in " ".join(headers.values(message.header, "to")).lower()


def is_to_secret_address(config: Config, cache: filters.Cache, user: User, raw: bytes) -> bool:
    """Whether a person has written to the user's secret address, and to nobody else."""
    with suppress(filters.NoFilter, Unreadable):
        secret, message = cache.get(user).setup.secret, read(raw)
        address = parseaddr(accounts.secret_address(config, user, secret))[1]
        to = [in_unicode(recipient) for recipient in message.recipients]
        if to == [in_unicode(address)] and not _is_automatic(message):
            return secret in wire.first_field(raw, "to").lower()
    return False


def _is_automatic(message: Message) -> bool:
    return message.automatic or message.report or message.own


def _by_secret(config: Config, cache: filters.Cache, to: str) -> User | None:
    tag = accounts.split_tag(config, to)[1]
    hint, claimed = tag[: accounts.HINT_CHARS], tag[accounts.HINT_CHARS :]
    for user in accounts.with_hint(config, hint) if claimed else ():
        try:
            secret = cache.get(user).setup.secret
        except filters.NoFilter as error:
            raise Problem(f"A command for {user.address} must wait: {error}.") from error
        if hmac.compare_digest(secret.encode(), claimed.encode()):
            return user
    return None


def _by_login(config: Config, login: str, author: str) -> User | None:
    """From proves nothing. But mail in another user's name was not meant for the login's filter."""
    user = None
    with suppress(UnknownUser):
        user = users.by_login(config, login) if login else None
        if user and users.find(config, author) != user:
            return None
    return user
