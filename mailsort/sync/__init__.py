"""Bring a user's ledger up to date with their mailbox.

Mail is read first, and where it lies is then written in one transaction. If that fails or is
killed, the next sync finds the same changes.
"""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mailsort import mailbox as mailboxes
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.state import ledger as ledgers
from mailsort.state.accounts import User
from mailsort.state.ledger import retention
from mailsort.state.locks import locked
from mailsort.sync import backlog, deliveries, folder_acts, folders, moves, ownership
from mailsort.sync.account import Account
from mailsort.sync.applying import Applying
from mailsort.sync.scan import Progress, Scan

_TRIES = 3
_MOVE_TRIES = 3  # the later ones find a folder that was renamed, and a copy too many
_RIPEN_SECONDS = 3600  # weak examples come in batches, since each batch costs a fit


@contextmanager
def synced(
    config: Config,
    user: User,
    now: float,
    wait: float = 120,
    afresh: bool = False,
    progress: Progress | None = None,
) -> Iterator[Account]:
    """Sole use of the ledger that belongs to the user's mailbox, up to date."""
    with locked(user.lock_path, wait), closing(mailboxes.of(config, user)) as mailbox:
        with ledgers.under_lock(user, afresh) as ledger:
            is_same = ownership.is_same(ledger, mailbox)
        if not is_same:
            ownership.set_aside(user)
        with ledgers.under_lock(user, afresh=True, wait=wait) as ledger:
            account = Account(config, user, ledger, mailbox, now)
            has_appeared = sync(account, progress)
            while not backlog.is_enough(ledger):
                sync(account, progress, reads_old_mail=True)
            earlier = ownership.returned(user, ledger, mailbox, by_mail=has_appeared)
            if not earlier:
                finish_moves(account)
                yield account
                return
        ownership.bring_back(user, earlier)
        with ledgers.under_lock(user) as ledger:
            account = Account(config, user, ledger, mailbox, now)
            sync(account)
            finish_moves(account)
            yield account


def read_old_mail(account: Account, seconds: float, progress: Progress | None = None) -> None:
    """No further round begins after that long."""
    end = time.monotonic() + seconds
    while backlog.left(account.ledger):
        sync(account, progress, reads_old_mail=True)
        if time.monotonic() >= end:
            return


def sync(account: Account, progress: Progress | None = None, reads_old_mail: bool = False) -> bool:
    """Returns whether mail has appeared that mailsort did not see delivered."""
    for _ in range(_TRIES):
        try:
            return _sync(account, progress, reads_old_mail)
        except FileNotFoundError as error:  # a folder was renamed or deleted under the scan
            trouble = error
    raise Problem(
        f"The mailbox is missing, or keeps changing: {trouble}. What was learned is kept."
    )


def finish_moves(account: Account) -> None:
    """Do the moves that the journal owes, with their folders, and record what became of each."""
    folder_acts.make_owed(account, sync)
    _move(account)
    folder_acts.delete_owed(account, sync)


def _move(account: Account) -> None:
    for _ in range(_MOVE_TRIES):
        if not (acts := account.ledger.journal.owed_moves()):
            return
        moves.carry_out(account, acts)
        sync(account)
    moves.give_up(account)


def _follow_store(account: Account) -> None:
    """Through another back end, folders are known by their names, and all mail is read again."""
    ledger, kind = account.ledger, mailboxes.store(account.config).kind
    if ledger.meta.get("store", "") != kind:
        for known in ledger.folders.known():
            ledger.folders.put(known._replace(mark="", cursor=""), known)
        ledger.meta.set("reading again", True)
        ledger.meta.set("store", kind)


def _sync(account: Account, progress: Progress | None, reads_old_mail: bool) -> bool:
    ledger, mailbox, now = account.ledger, account.mailbox, account.now
    with ledger.transaction():
        retention.follow_clock(ledger.db, ledger.meta, now)
        _follow_store(account)
    mark, known = mailbox.mark(), ledger.folders.known()
    scan = Scan(account)
    found = scan.run(reads_old_mail, progress)
    matches = folders.match(known, found, ledger.folders.mail_in, now)
    deliveries.collect(account)
    deliveries.owe_unhanded_forwards(account, matches)
    if not mailbox.has_mark(mark):
        raise Problem("The mailbox was replaced while it was read.")
    with ledger.transaction():
        is_reading_again = ledger.meta.get("reading again", False)
        applying = Applying(account, matches, is_first_start=not known or is_reading_again)
        has_appeared = applying.apply()
        if is_reading_again:
            ledger.meta.set("reading again", False)
        if abs(now - ledger.meta.get("ripened", 0.0)) >= _RIPEN_SECONDS:
            applying.teaching.ripen()
            retention.tidy(ledger.db, ledger.meta, now)
            ledger.meta.set("ripened", now)
        scan.keep_progress()
        ledger.mailbox_mark = mark
    return has_appeared
