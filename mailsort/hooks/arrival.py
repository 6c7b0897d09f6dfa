"""Sort new mail that is already in INBOX, where mailsort has no hook in the delivery path.

A sync queues each new message. One transaction takes it off that queue, and records its verdict
with any move and forward that are to follow. Whatever fails, the message stays in INBOX.
"""

import logging
import time
from tempfile import TemporaryFile

from msgspec.structs import replace

from mailsort import forwarding, sync
from mailsort.feedback import access, queue
from mailsort.learn.examples import INBOX
from mailsort.mailbox.protocol import INBOX_REF, Declined, Fetched
from mailsort.sorter import Sorter
from mailsort.state import filters, installation
from mailsort.state.ledger.journal import Act
from mailsort.state.ledger.messages import Memory
from mailsort.sync import moves, tags
from mailsort.sync.account import Account
from mailsort.training import publish
from mailsort.verdict import Envelope, Verdict, VerdictRecord, log_line

log = logging.getLogger(__name__)

_ENVELOPE = Envelope("imap")
_BATCH = 200  # verdicts, before their mail is moved


def sort(account: Account, started: float, turn: float) -> bool:
    """Call right after a sync. `started` is when sorting begins, if it has not before.

    Commands come first, whenever they arrived. No batch begins after `turn` seconds, so that a
    stream of mail holds up no forward. Returns whether mail is left for that reason.
    """
    ledger = account.ledger
    if not ledger.arrivals.since:
        ledger.arrivals.begin(started)
    if not ledger.arrivals.waiting():
        return False
    publish(ledger, account.config, account.user)
    hook, tried, end = _Hook(account), set[str](), time.monotonic() + turn
    while waiting := [one for one in ledger.arrivals.waiting() if one not in tried]:
        if tried and time.monotonic() >= end:
            return True
        if not (hook.take_commands(waiting) and queue.answer(account, turn)):
            return True
        tried.update(waiting[:_BATCH])
        hook.take(waiting[:_BATCH])
        sync.finish_moves(account)
    return False


class _Hook:
    def __init__(self, account: Account) -> None:
        self._account, self._ledger, self._cache = account, account.ledger, filters.Cache()
        # Mail that has been stored is never deleted, so a discard always goes to Trash.
        sorting = replace(account.config.sorting, delete_discards=False)
        self._sorter = Sorter(replace(account.config, sorting=sorting), self._cache)
        self._not_commands: set[str] = set()

    def take_commands(self, waiting: list[str]) -> bool:
        """Queue them. Returns False if one may be among the mail that cannot be fetched now.

        A command stays in INBOX, and teaches nothing. If it is queued twice, it still runs once.
        """
        account, ledger = self._account, self._ledger
        for identity in (one for one in waiting if one not in self._not_commands):
            message, ref = ledger.messages.content(identity), self._ref(identity)
            if ref and access.may_be_to_secret_address(account.user, message):
                if not (raw := self._fetch(ref)):
                    return False
                is_command = access.is_to_secret_address(
                    account.config, self._cache, account.user, raw
                )
                if is_command:
                    access.queue(account.user, raw, _ENVELOPE)
                if is_command or message.sender == account.user.address:  # or for another daemon
                    with ledger.transaction():
                        ledger.messages.remember(identity, Memory(muted=True))
                        ledger.arrivals.drop(identity)
            self._not_commands.add(identity)
        return True

    def take(self, batch: list[str]) -> None:
        waiting = set(self._ledger.arrivals.waiting())
        claimed = self._claim([identity for identity in batch if identity in waiting])
        for copy in self._account.mailbox.fetch(INBOX_REF, list(claimed)):
            if isinstance(copy, Fetched):  # or its note stays for the next sync
                verdict = self._sorter.classify(self._account.user, copy.trusted)
                self._obey(claimed[copy.ref], copy.ref, verdict)

    def _ref(self, identity: str) -> str:
        holders = self._ledger.folders.holding(identity)
        return next((holder.ref for holder in holders if holder.folder == INBOX), "")

    def _fetch(self, ref: str) -> bytes:
        [fetched] = self._account.mailbox.fetch(INBOX_REF, [ref])
        return fetched.trusted if isinstance(fetched, Fetched) else b""

    def _claim(self, batch: list[str]) -> dict[str, str]:
        """By reference, those that are this daemon's to sort. The rest no longer wait."""
        account, ledger = self._account, self._ledger
        name, begun = installation.name(account.config), set(ledger.arrivals.claiming)
        unsorted = {self._ref(one): one for one in batch if not ledger.verdicts.about(one)}
        free, kept, has_rival = {}, set(), False
        for copy in account.mailbox.current(INBOX_REF, list(unsorted)):
            identity, claimants = unsorted[copy.ref], tags.claimants(tags.SEEN, copy.keywords)
            has_rival |= bool(claimants - {name})
            if not claimants or (claimants == {name} and identity in begun):
                free[copy.ref] = identity
            if moves.objection("file", copy):  # it is claimed too, since its flags may change
                kept.add(copy.ref)
        if free and not account.on_trial:  # which changes nothing, and must hinder no other
            ledger.arrivals.claiming = [
                *begun.intersection(ledger.arrivals.waiting()),
                *free.values(),
            ]
            won = tags.claim(account.mailbox, INBOX_REF, list(free), tags.SEEN, name)
            has_rival |= not all(won.values())
            free = {ref: identity for ref, identity in free.items() if won.get(ref)}
        free = {ref: identity for ref, identity in free.items() if ref not in kept}
        with ledger.transaction():
            for identity in set(batch) - set(free.values()):
                ledger.arrivals.drop(identity)
            if has_rival:
                self._note_rival()
        return free

    def _note_rival(self) -> None:
        account, arrivals = self._account, self._ledger.arrivals
        if not arrivals.has_rival(account.now):
            log.warning("%s: %s", account.user.address, tags.RIVAL)
        arrivals.rival_seen = account.now

    def _obey(self, identity: str, ref: str, verdict: Verdict) -> None:
        account, ledger = self._account, self._ledger
        target = self._trash() if verdict.action == "discard" else verdict.folder_id
        act = Act("file", identity, account.now, INBOX, target, verdict=verdict)
        if verdict.action != "forward":
            with ledger.transaction():
                self._owe(act)
        else:
            with TemporaryFile(dir=account.user.state) as whole:
                if account.mailbox.download(INBOX_REF, ref, whole):
                    return
                known = ledger.messages.known(identity)
                record = VerdictRecord(identity, account.now, known.subject, known.sender, verdict)
                with ledger.transaction():
                    if self._owe(act):
                        forwarding.owe(
                            ledger, account.config, account.user, record, whole, act.time
                        )
        log.info("%s", log_line(account.user.address, _ENVELOPE, verdict))

    def _owe(self, act: Act) -> bool:
        """False if the user has placed it meanwhile."""
        ledger = self._ledger
        if not ledger.arrivals.drop(act.identity):
            return False
        if not act.target:
            moves.record(ledger, act, "there is no Trash, and none could be made")
        elif act.target == INBOX:
            moves.record(ledger, act)
        elif not moves.owe(ledger, act):
            moves.record(ledger, act, "you have it in that folder already")
        return True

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
