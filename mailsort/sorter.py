"""Give a verdict on a message for a user. Every hook and `classify` come through here.

If judging fails, the verdict is INBOX, with a log line. The hooks treat any other failure alike.
It never opens a ledger.
"""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import msgspec

from mailsort import mailbox as mailboxes
from mailsort.config import Config
from mailsort.learn.case import Reader
from mailsort.learn.decide import Thresholds, decide
from mailsort.learn.filter import Filter
from mailsort.mail import wire
from mailsort.mail.keyword import Searchable
from mailsort.mail.message import Message, read
from mailsort.mail.mime import Unreadable
from mailsort.mail.words import fold
from mailsort.meaning import model
from mailsort.state import enrolment, filters, spool
from mailsort.state.accounts import User
from mailsort.verdict import Envelope, Placement, Verdict, VerdictRecord

log = logging.getLogger(__name__)

_SIEVE_HOOKS = ("milter", "sieve")
_POLL_SECONDS = 0.02
_UNTOUCHED = Placement(Verdict("untouched"))
_OTHER_MAILBOX = Placement(Verdict("unsorted", "the mailbox is not the one that was learned"))


def thresholds(config: Config) -> Thresholds:
    sorting = config.sorting
    return Thresholds(sorting.threshold, max(sorting.threshold, sorting.discard_threshold))


def _fits_in_a_stamp(placement: Placement) -> bool:
    """A stamp is one line of text, which Sieve takes apart at each //."""
    return all(
        "//" not in f"{mailbox}/" and wire.one_line(mailbox) == mailbox
        for mailbox in placement.server_names
    )


def _wait_for_commands(user: User, seconds: float) -> bool:
    """One may be `pause`. Mail waits only until the oldest has been queued for so long."""
    while waiting := spool.commands(user).waiting():
        if abs(time.time() - spool.time_of(waiting[0])) >= seconds:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _as_delivered(message: Message, envelope: Envelope) -> Message:
    """A hook may see a message before any server has written its envelope into it."""
    to = message.delivered_to
    if "@" in envelope.recipient:
        to += (fold(envelope.recipient),)
    is_report = message.report or envelope.sender == ""
    return msgspec.structs.replace(message, report=is_report, delivered_to=to)


@dataclass
class Sorter:
    config: Config
    cache: filters.Cache
    queued: Callable[[Reader], Reader] = lambda reader: reader  # where threads share the encoder

    def classify(self, user: User, raw: bytes) -> Verdict:
        """Decide, and change nothing."""
        if self._is_untouched(user):
            return _UNTOUCHED.verdict
        return self._judge(user, raw, Envelope("classify"), may_write=False)[1].verdict

    def sort(self, user: User, raw: bytes, envelope: Envelope) -> Placement:
        """Decide, and record the verdict with its reasons."""
        if self._is_untouched(user):
            return _UNTOUCHED
        are_commands_run = _wait_for_commands(user, self.config.sorting.deadline_seconds / 2)
        message, placement = self._judge(user, raw, envelope, may_write=True)
        if placement.verdict.moves and not are_commands_run:
            why = "a command of yours had yet to be run"
            placement = Placement(placement.verdict.in_inbox("unsorted", why))
        if envelope.hook in _SIEVE_HOOKS and not _fits_in_a_stamp(placement):
            log.warning("%s: Sieve cannot be told the name %r", user.address, placement.folder)
            why = f"the name of {placement.folder} cannot be passed to the mail server"
            placement = Placement(placement.verdict.in_inbox("unsorted", why))
        verdict = placement.verdict
        record = VerdictRecord(
            message.identity,
            time.time(),
            message.subject,
            message.sender,
            verdict,
            message.sender_name,
        )
        try:
            encoded = msgspec.json.encode(record)
            spool.verdicts(user).put([encoded], durable=verdict.action != "file")
        except OSError as error:
            log.error("%s: the verdict cannot be recorded: %s", envelope.queue_id, error)
            return Placement(verdict.in_inbox("unsorted", "the verdict could not be recorded"))
        return placement

    def _is_untouched(self, user: User) -> bool:
        if enrolment.by_config(self.config, user) != "untouched":
            return False
        try:
            preferences = self.cache.get(user).setup.preferences
        except filters.NoFilter:
            return True
        return enrolment.mode(self.config, user, preferences) == "untouched"

    def _judge(
        self, user: User, raw: bytes, envelope: Envelope, may_write: bool
    ) -> tuple[Message, Placement]:
        message = None
        try:
            message = read(raw)
            message = _as_delivered(message, envelope)
            filter_ = self.cache.get(user)
            language_model = model.of(self.config, may_write)
            reader = self.queued(language_model.read) if language_model else None
            verdict = decide(filter_, Searchable(message), thresholds(self.config), reader)
            return message, self._place(user, filter_, verdict)
        except (Unreadable, filters.NoFilter) as error:
            log.warning("%s: not sorted: %s", user.address, error)
            why = str(error)
        except Exception:
            log.exception("%s: not sorted: the classifier failed", user.address)
            why = "the classifier failed"
        return message or Message(wire.identity(raw)), Placement(Verdict("unsorted", why))

    def _place(self, user: User, filter_: Filter, verdict: Verdict) -> Placement:
        mailbox = mailboxes.outline(self.config, user)
        if filter_.setup.mailbox and not mailbox.has_mark(filter_.setup.mailbox):
            return _OTHER_MAILBOX
        would = verdict.folder + ("" if verdict.action == "file" else f" ({verdict.action})")
        preferences = filter_.setup.preferences
        if enrolment.mode(self.config, user, preferences) != "on":
            tried = verdict.in_inbox("trial", would)
            return Placement(msgspec.structs.replace(tried, would_id=verdict.folder_id))
        if preferences.paused or verdict.folder_id in preferences.paused_folders:
            return Placement(verdict.in_inbox("paused", would))
        folder = filter_.setup.folders[filter_.position[verdict.folder_id]]
        if not mailbox.has(folder.ref):
            return Placement(verdict.in_inbox("gone"))
        if verdict.action != "discard":
            names = mailbox.server_names(folder.ref)
            return Placement(verdict, "file", folder.name, folder.ref, names)
        if self.config.sorting.delete_discards:
            with closing(mailboxes.of(self.config, user)) as live:  # an outline may be out of date
                is_same = not filter_.setup.mailbox or live.has_mark(filter_.setup.mailbox)
            return Placement(verdict, "drop") if is_same else _OTHER_MAILBOX
        trash = mailbox.trash()
        return Placement(verdict, "trash", trash.name, trash.ref, mailbox.server_names(trash.ref))
