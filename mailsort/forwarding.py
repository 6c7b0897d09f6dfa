"""Queue forwards, and send them through the SMTP relay (RFC 5228 §4.2).

A forward is queued once its message is delivered. It gets a row in the journal and a copy in the
user's outbox, so it is sent even if the message is deleted. Whatever fails here, the user's own
copy stays.
"""

import hashlib
import logging
import re
import smtplib
import socket
from email.utils import formatdate
from itertools import chain
from typing import IO

from mailsort import limits, transfer
from mailsort import relay as relays
from mailsort.config import Config
from mailsort.domains import in_ascii
from mailsort.errors import Problem
from mailsort.mail import resending, wire
from mailsort.state import files, spool
from mailsort.state.accounts import User
from mailsort.state.attempts import Attempts
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.journal import Act
from mailsort.state.locks import locked
from mailsort.verdict import VerdictRecord

log = logging.getLogger(__name__)

MOST_HOPS = 5
GIVE_UP_SECONDS = 5 * 86400  # as Postfix's maximal_queue_lifetime
_MARK = re.compile(rb"\(mailsort forward\)\s+id\s+(\w+)")


def owe(
    ledger: Ledger, config: Config, user: User, record: VerdictRecord, file: IO[bytes], now: float
) -> None:
    """Journal the forward of a message that has been delivered, or why it is not made."""
    file.seek(0)
    head = file.read(limits.READ_BYTES)
    mark = hashlib.sha256(user.address.encode()).hexdigest()[:16]
    marks = set(_MARK.findall(wire.split(head)[0]))
    is_loop = mark.encode() in marks
    if is_loop:
        log.warning("%s: %s stays: it has been forwarded before", user.address, record.identity)
    if any(act.kind == "forward" for act in ledger.journal.about(record.identity)):
        return
    recent = [act for act in ledger.journal.forwards_since(now - 3600) if act.state != "refused"]
    if is_loop:
        refuse(ledger, record, "it had been forwarded for you before", now)
    elif len(marks) >= MOST_HOPS:
        refuse(ledger, record, f"it had been forwarded {MOST_HOPS} times already", now)
    elif len(recent) >= config.forward.per_hour:
        cap = f"this server forwards at most {config.forward.per_hour} messages an hour for you"
        refuse(ledger, record, cap, now)
    else:
        trace = f"by {socket.gethostname()} (mailsort forward) id {mark}; {formatdate(now)}"
        start = wire.without_return_path(wire.without_mbox_line(head))
        lines = [
            f"{record.verdict.forward_to}\n".encode(),
            wire.with_trace(start, [("Received", trace)]),
        ]
        spool.outbox(user).put(chain(lines, files.chunks(file)), record.identity)
        ledger.journal.add(_act(record))


def refuse(ledger: Ledger, record: VerdictRecord, reason: str, now: float) -> None:
    log.warning("%s is not forwarded to %s: %s", record.identity, record.verdict.forward_to, reason)
    act = _act(record)._replace(state="refused", reason=reason, settled=now, untold=True)
    ledger.journal.add(act)


def _act(record: VerdictRecord) -> Act:
    verdict = record.verdict
    return Act(
        "forward", record.identity, record.time, verdict.folder_id, address=verdict.forward_to
    )


def send(ledger: Ledger, config: Config, user: User, now: float, wait: float) -> bool:
    """Hand what is owed to the relay. Returns whether nothing is left.

    One process talks to a relay at a time, so a relay that hangs cannot occupy every worker.
    """
    outbox = _Outbox(ledger, config, user, now)
    if acts := outbox.due():
        relay = relays.of(config, user)
        try:
            with locked(relay.lock_path, wait), relay.connected() as client:
                for act in acts:
                    try:
                        with _attempts(user, act.identity).counted():
                            outbox.send(client, act, relay.is_users_own)
                    except BaseException:
                        client.close()  # a QUIT might become part of the message
                        raise
        except (OSError, Problem) as error:
            log.warning("%s: forwards wait for %s: %s", user.address, relay.settings.relay, error)
    owed = {act.identity for act in ledger.journal.owed_forwards()}
    for path in spool.outbox(user).folder.glob("*"):
        if path.name not in owed:
            _attempts(user, path.name).forget()
            path.unlink()
    return not owed


def _header_as_user(copy: IO[bytes], user: str, to: str) -> bytes:
    """Leaves the file at the end of its own header."""
    start = copy.tell()
    header = wire.split(copy.read(limits.READ_BYTES))[0]
    copy.seek(start + len(header))
    marks = [f"(mailsort forward) id {mark.decode()}" for mark in _MARK.findall(header)]
    return resending.as_user(header, user, to, marks)


def _attempts(user: User, identity: str) -> Attempts:
    return Attempts(user, f"forward {identity}")


class _Outbox:
    def __init__(self, ledger: Ledger, config: Config, user: User, now: float) -> None:
        self._ledger, self._config, self._user, self._now = ledger, config, user, now
        self._folder = spool.outbox(user).folder

    def due(self) -> list[Act]:
        """Those that have failed come last, so that none stands in the way of the rest."""
        owed = [(_attempts(self._user, act.identity), act) for act in self._still_owed()]
        owed.sort(key=lambda pair: pair[0].last)
        return [act for attempts, act in owed if not attempts.must_wait(self._now)]

    def _still_owed(self) -> list[Act]:
        """What the user or the admin has forbidden since, and what is too old, is refused."""
        for act in self._ledger.journal.owed_forwards():
            if not (self._folder / act.identity).exists():  # the ledger is from a backup
                self._ledger.journal.settle(act, "unknown", self._now)
            elif not self._is_wanted(act):
                self._refuse(act, "that folder no longer forwards there", tell=False)
            elif not self._config.forward.allows(act.address):
                self._refuse(act, "this server does not forward to that domain")
            elif self._now - act.time > GIVE_UP_SECONDS:
                last = act.reason or "the mail server did not answer"
                if _attempts(self._user, act.identity).are_spent:
                    last = "mailsort failed on it"
                self._refuse(act, f"it could not be sent in five days: {last}")
        return self._ledger.journal.owed_forwards()

    def _is_wanted(self, act: Act) -> bool:
        return any(
            action.address == act.address and act.source in (0, action.folder)
            for action in self._ledger.preferences.actions
        )

    def send(self, relay: smtplib.SMTP, act: Act, as_user: bool) -> None:
        """The envelope names the user, so SPF passes and a bounce goes to them."""
        sender, to = in_ascii(self._user.address), in_ascii(act.address)
        try:
            with (self._folder / act.identity).open("rb") as copy:
                copy.readline()  # the address
                header = _header_as_user(copy, sender, to) if as_user else b""
                transfer.send(relay, sender, to, header, copy)
        except smtplib.SMTPNotSupportedError:
            self._refuse(act, "the mail server cannot send to or from such an address")
        except smtplib.SMTPResponseException as error:
            self._turned_away(act, error.smtp_code, error.smtp_error)
        else:
            self._ledger.journal.settle(act, "done", self._now)
            log.info("%s: forwarded %s to %s", self._user.address, act.identity, act.address)

    def _turned_away(self, act: Act, code: int, text: bytes | str) -> None:
        said = text.decode(errors="replace") if isinstance(text, bytes) else text
        reason = f"the mail server said {code} {wire.one_line(said)[:200]}"
        if code >= 500:
            self._refuse(act, reason)
        else:
            log.warning("%s: the forward of %s waits: %s", self._user.address, act.identity, reason)
            self._ledger.journal.settle(act, "owed", self._now, reason)

    def _refuse(self, act: Act, reason: str, tell: bool = True) -> None:
        log.error("%s: %s is not forwarded: %s", self._user.address, act.identity, reason)
        self._ledger.journal.settle(act, "refused", self._now, reason, tell)
