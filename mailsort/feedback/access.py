"""Who may command: a user who logged in, or whoever knows the user's secret address.

Mail that is neither is dropped with a log line. It gets no reply and no bounce.
"""

import hashlib
import hmac
import logging
from contextlib import suppress

from mailsort import limits
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.mail import wire
from mailsort.mail.message import read
from mailsort.mail.mime import Unreadable
from mailsort.state import filters, spool, users
from mailsort.state.users import User
from mailsort.verdict import Envelope

log = logging.getLogger(__name__)

_HINT_CHARS = 8


def secret_address(config: Config, user: User, secret: str) -> str:
    """Empty where there is no feedback address."""
    local, _, domain = config.feedback_address.lower().partition("@")
    tag = config.recipient_delimiter[:1] + _hint(user.address) + secret
    return f"{local}{tag}@{domain}" if local else ""


def _hint(address: str) -> str:
    """Starts a user's token, so that it need not be compared with everyone's."""
    return hashlib.sha256(address.encode()).hexdigest()[:_HINT_CHARS]


def take(
    config: Config, cache: filters.Cache, to: str, raw: bytes, envelope: Envelope, login: str = ""
) -> User | None:
    """Queue a mail to the feedback address, durably, for the user whom it may command."""
    try:
        message = read(raw)
    except Unreadable as error:
        log.warning("%s: command refused: %s", envelope.queue_id, error)
        return None
    if envelope.sender == "" or message.automatic or message.report or message.own:
        log.warning("%s: command refused: it is automatic mail", envelope.queue_id)
        return None
    user = _by_secret(config, cache, to) or _by_login(config, login, message.sender)
    if not user:
        log.warning("%s: command refused: no login of its own, and no secret", envelope.queue_id)
        return None
    spool.commands(user).put([raw[: limits.READ_BYTES]])
    log.info("%s: hook=%s user=%s command taken", envelope.queue_id, envelope.hook, user.address)
    return user


def own_address_in(config: Config, cache: filters.Cache, user: User, raw: bytes) -> str:
    """The user's secret address, if the message is to that address alone."""
    if _hint(user.address).encode() not in wire.split(raw)[0].lower():
        return ""
    with suppress(filters.NoFilter, Unreadable):
        address, message = secret_address(config, user, cache.get(user).setup.secret), read(raw)
        if message.recipients == (address,) and not (message.automatic or message.report):
            return address
    return ""


def _by_secret(config: Config, cache: filters.Cache, to: str) -> User | None:
    tag = users.split_tag(config, to)[1]
    for state in users.states(config).glob("*") if len(tag) > _HINT_CHARS else ():
        if _hint(state.name) == tag[:_HINT_CHARS] and (user := users.named(config, state.name)):
            try:
                secret = cache.get(user).setup.secret
            except filters.NoFilter as error:
                raise Problem(f"A command for {user.address} must wait: {error}.") from error
            if hmac.compare_digest(secret.encode(), tag[_HINT_CHARS:].encode()):
                return user
    return None


def _by_login(config: Config, login: str, author: str) -> User | None:
    """From proves nothing. But mail in another user's name was not meant for the login's filter."""
    user = None
    with suppress(users.UnknownUser):
        user = users.by_login(config, login) if login else None
        if user and users.find(config, author) != user:
            return None
    return user
