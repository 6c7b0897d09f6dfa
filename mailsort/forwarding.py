"""Forward mail (RFC 5228 §4.2).

A forward starts from the copy in the user's Maildir, once that is seen there. So every hook
forwards the same way, and only mail that was really delivered is forwarded. Whatever fails here,
the local copy stays. While the relay is down, the forward waits in the user's outbox.
"""

import hashlib
import logging
import re
import smtplib
import socket
from email.utils import formatdate
from pathlib import Path

from mailsort.config import Config, host_and_port
from mailsort.mail import wire
from mailsort.mailbox.maildir import reading as maildir
from mailsort.state import spool
from mailsort.state.ledger import Ledger
from mailsort.state.locks import locked
from mailsort.state.users import User

log = logging.getLogger(__name__)

_MOST_HOPS = 5
_GIVE_UP_SECONDS = 5 * 86400
_RELAY_SECONDS = 30
_UNCOMMITTED = ".new-"
_MARK = re.compile(rb"\(mailsort forward\)\s+id\s+(\w+)")


def queue(ledger: Ledger, config: Config, user: User, path: Path, to: str, now: float) -> None:
    try:
        raw = maildir.read(path, whole=True)
    except maildir.UnreadableFile as error:
        log.warning("%s: a message is not forwarded to %s: %s", user.address, to, error)
        return
    identity = wire.identity(raw)
    mark = hashlib.sha256(user.address.encode()).hexdigest()[:16]
    marks = _MARK.findall(wire.split(raw)[0])
    if (
        mark.encode() in marks
        or len(marks) >= _MOST_HOPS
        or ledger.decisions.was_forwarded(identity)
    ):
        refusal = "it has been forwarded before"
    elif not config.forward.allows(to):
        refusal = "that domain is not in forward.allowed_domains"
    elif len(ledger.decisions.forwarded_since(now - 3600)) >= config.forward.per_hour:
        refusal = "forward.per_hour is used up"
    else:
        trace = f"by {socket.gethostname()} (mailsort forward) id {mark}; {formatdate(now)}"
        copy = wire.with_trace(wire.without_return_path(raw), [("Received", trace)])
        spool.outbox(user).put([to.encode() + b"\n", copy], _UNCOMMITTED + identity)
        ledger.decisions.add_forward(identity, now)
        return
    log.warning("%s: %s is not forwarded to %s: %s", user.address, identity, to, refusal)


def release(ledger: Ledger, user: User) -> None:
    """Call after the commit. What was rolled back will be queued again, so it must not go."""
    for path in spool.outbox(user).folder.glob(f"{_UNCOMMITTED}*"):
        if ledger.decisions.was_forwarded(identity := path.name.removeprefix(_UNCOMMITTED)):
            path.rename(path.with_name(identity))
        else:
            path.unlink()


def send(config: Config, user: User, now: float, wait: float) -> bool:
    """Hand the outbox to the relay. Returns whether it is now empty.

    One process talks to the relay at a time, so a relay that hangs cannot occupy every worker.
    """
    outbox = spool.outbox(user)
    if not outbox.waiting():
        return True
    try:
        with (
            locked(Path(config.state_dir) / "relay.lock", wait),
            smtplib.SMTP(
                *host_and_port("relay", config.forward.relay), socket.gethostname(), _RELAY_SECONDS
            ) as relay,
        ):
            for path in outbox.waiting():
                _send_one(relay, user, path, now)
    except OSError as error:
        log.warning("%s: forwards wait for %s: %s", user.address, config.forward.relay, error)
    return not outbox.waiting()


def _send_one(relay: smtplib.SMTP, user: User, path: Path, now: float) -> None:
    """The envelope names the user, so SPF passes and a bounce goes to them, not to the sender."""
    first_line, _, copy = path.read_bytes().partition(b"\n")
    to = first_line.decode()
    options = ["BODY=8BITMIME"] * (not copy.isascii())
    options += ["SMTPUTF8"] * (not (user.address + to).isascii())
    try:
        relay.sendmail(user.address, [to], re.sub(rb"\r?\n", b"\r\n", copy), options)
        log.info("%s: forwarded %s to %s", user.address, path.name, to)
    except smtplib.SMTPNotSupportedError as error:
        log.error("%s: the relay cannot forward %s: %s", user.address, path.name, error)
    except (smtplib.SMTPResponseException, smtplib.SMTPRecipientsRefused) as error:
        code = (
            error.smtp_code
            if isinstance(error, smtplib.SMTPResponseException)
            else error.recipients[to][0]
        )
        if code < 500 and now - path.stat().st_mtime < _GIVE_UP_SECONDS:
            log.warning("%s: the forward of %s waits: %s", user.address, path.name, error)
            return
        log.error("%s: the relay refused to forward %s: %s", user.address, path.name, error)
    path.unlink()
