"""Sort mail after it has arrived in INBOX, where no hook meets it on its way there.

A sync notes each new delivery. The note is taken in one transaction with the verdict, and with the
move and the forward that it owes. Whatever fails, the message stays in INBOX.
"""

import logging
import time

from msgspec.structs import replace

from mailsort import forwarding, sync
from mailsort.feedback import access
from mailsort.learn.examples import INBOX
from mailsort.mailbox.protocol import INBOX_REF, Declined, Fetched
from mailsort.sorter import Sorter
from mailsort.state import filters
from mailsort.state.ledger.folders import Holder
from mailsort.state.ledger.journal import Act
from mailsort.state.ledger.messages import Memory
from mailsort.sync import moves
from mailsort.sync.account import Account
from mailsort.training import publish
from mailsort.verdict import Envelope, Verdict, VerdictRecord, log_line

log = logging.getLogger(__name__)

_ENVELOPE = Envelope("imap")
_BATCH = 200  # verdicts, before their mail is moved


def sort(account: Account, started: float, turn: float) -> bool:
    """Call right after a sync. `started` is when this daemon did; only the first one's counts.

    No batch begins after `turn` seconds, so that a stream of mail holds up no command or forward.
    Returns whether mail is left for that reason.
    """
    ledger = account.ledger
    if not (since := ledger.arrivals.since):
        since = ledger.arrivals.since = started
    ledger.arrivals.drop_before(since)
    if not ledger.arrivals.waiting():
        return False
    publish(ledger, account.config, account.user)
    hook, tried, end = _Hook(account), set[str](), time.monotonic() + turn
    while batch := [one for one in ledger.arrivals.waiting() if one not in tried][:_BATCH]:
        if tried and time.monotonic() >= end:
            return True
        tried.update(batch)
        for identity in batch:
            hook.take(identity)
        sync.finish_moves(account)
    return False


class _Hook:
    def __init__(self, account: Account) -> None:
        self._account, self._ledger, self._cache = account, account.ledger, filters.Cache()
        # Mail that has been stored is never deleted, so a discard always goes to Trash.
        sorting = replace(account.config.sorting, delete_discards=False)
        self._sorter = Sorter(replace(account.config, sorting=sorting), self._cache)

    def take(self, identity: str) -> None:
        account, ledger = self._account, self._ledger
        copies = [holder for holder in ledger.folders.holding(identity) if holder.folder == INBOX]
        if not copies or ledger.verdicts.about(identity):  # another hook has sorted it
            ledger.arrivals.drop(identity)
            return
        if not (raw := self._fetch(copies[0], whole=False)):
            return
        if access.is_to_secret_address(account.config, self._cache, account.user, raw):
            self._command(identity, raw)
        elif any(copy.is_read for copy in copies):
            ledger.arrivals.drop(identity)
        else:
            self._obey(identity, copies[0], self._sorter.classify(account.user, raw))

    def _fetch(self, copy: Holder, whole: bool) -> bytes:
        """Empty if it cannot be had now. Its note stays for the next sync then."""
        [fetched] = self._account.mailbox.fetch(INBOX_REF, [copy.ref], whole)
        return fetched.trusted if isinstance(fetched, Fetched) else b""

    def _command(self, identity: str, raw: bytes) -> None:
        """It stays in INBOX, and teaches nothing. If it is queued twice, it still runs once."""
        access.queue(self._account.user, raw, _ENVELOPE)
        with self._ledger.transaction():
            self._ledger.messages.remember(identity, Memory(muted=True))
            self._ledger.arrivals.drop(identity)

    def _obey(self, identity: str, copy: Holder, verdict: Verdict) -> None:
        account, ledger = self._account, self._ledger
        whole = b""
        if verdict.action == "forward" and not (whole := self._fetch(copy, whole=True)):
            return
        target = self._trash() if verdict.action == "discard" else verdict.folder_id
        act = Act("file", identity, account.now, INBOX, target, verdict=verdict)
        with ledger.transaction():
            if not ledger.arrivals.drop(identity):  # the user has placed it meanwhile
                return
            if not target:
                moves.record(ledger, act, "there is no Trash, and none could be made")
            elif target == INBOX:
                moves.record(ledger, act)
            elif not moves.owe(ledger, act):
                moves.record(ledger, act, "you have it in that folder already")
            if whole:
                known = ledger.messages.known(identity)
                record = VerdictRecord(identity, account.now, known.subject, known.sender, verdict)
                forwarding.owe(ledger, account.config, account.user, record, whole, (), account.now)
        log.info("%s", log_line(account.user.address, _ENVELOPE, verdict))

    def _trash(self) -> int:
        """Its id, or 0."""
        account = self._account
        trash = account.mailbox.trash()
        if not account.mailbox.has(trash.ref):
            try:
                account.mailbox.create(trash.name)
            except Declined as error:
                log.warning("%s: Trash cannot be made: %s", account.user.address, error)
            sync.sync(account)
        return next((one.id for one in self._ledger.folders.present() if one.ref == trash.ref), 0)
