"""Detect when an address has a new owner, so that they do not inherit the old owner's ledger.

The mailbox is the same if its mark (an id from the back end) matches, or else if it holds half of
the ledger's mail. If not, the ledger is set aside whole, and brought back if that mark or mail
returns. Only the same delivery counts as the same mail: a list's message to the new owner is not
the old owner's copy.
"""

import logging
import shutil
from contextlib import suppress
from pathlib import Path

from mailsort.mail import wire
from mailsort.mailbox.protocol import Declined, Fetched, Mailbox, Unavailable
from mailsort.state import files, spool
from mailsort.state import ledger as ledgers
from mailsort.state.accounts import User
from mailsort.state.ledger import Ledger

log = logging.getLogger(__name__)

ASIDE = "other-mailbox"
_LEAST_SHARED = 3  # one or two messages in common prove nothing
# Of a larger account, half of each folder's newest mail must be known.
_MOST_DOWNLOADED, _SAMPLE = 1000, 50

_Mail = dict[str, set[int]]  # each message's deliveries, where they are known


def is_same(ledger: Ledger, mailbox: Mailbox) -> bool:
    if not ledger.mailbox_mark or mailbox.has_mark(ledger.mailbox_mark):
        return True
    known = _known_mail(ledger)
    if ledger.windows.all() and len(known) > _MOST_DOWNLOADED:
        return _is_mostly_in(_stored_mail(mailbox, _SAMPLE), known)
    return bool(known) and _is_mostly_in(known, _stored_mail(mailbox, 0))


def set_aside(user: User) -> None:
    """What is queued may be the earlier owner's too. Their forwards wait with their ledger."""
    for queue in (spool.commands(user), spool.verdicts(user), spool.handed(user)):
        for path in queue.waiting():
            path.unlink()
    aside = ledgers.set_aside(user, ASIDE)
    if spool.outbox(user).folder.exists():
        spool.outbox(user).folder.rename(_outbox_of(aside))
    files.sync_folder(user.state)
    log.warning("%s has another mailbox now. What was learned is kept as %s", user.address, aside)


def returned(user: User, ledger: Ledger, mailbox: Mailbox, by_mail: bool) -> Path | None:
    """The ledger that was set aside, and whose mailbox this turns out to be."""
    for path in reversed(ledgers.kept_aside(user, ASIDE)):
        try:
            with ledgers.read_only(path) as old:
                if old.secret == ledger.secret:  # the admin has restored it, or a backup of it
                    continue
                if old.mailbox_mark and mailbox.has_mark(old.mailbox_mark):
                    return path
                if by_mail and _is_mostly_in_ledger(old, ledger):
                    return path
        except ledgers.Damaged:
            continue
    return None


def bring_back(user: User, aside: Path) -> None:
    interim = ledgers.set_aside(user, "replaced")
    ledgers.move(aside, user.ledger_path)
    if _outbox_of(aside).exists():
        shutil.rmtree(spool.outbox(user).folder, ignore_errors=True)
        _outbox_of(aside).rename(spool.outbox(user).folder)
    files.sync_folder(user.state)
    log.warning("%s has their mailbox back. The ledger in between is %s", user.address, interim)


def _outbox_of(aside: Path) -> Path:
    return aside.with_suffix(".outbox")


def _is_mostly_in_ledger(old: Ledger, ledger: Ledger) -> bool:
    known = old.folders.all_mail()
    shared = known & ledger.folders.all_mail()
    if 2 * len(shared) < len(known):  # the usual answer, which needs no message's trace
        return False
    return _is_mostly_in(_known_mail(old), _known_mail(ledger))


def _is_mostly_in(known: _Mail, found: _Mail) -> bool:
    shared = 0
    for identity in known.keys() & found.keys():
        if known[identity] & found[identity] or not (known[identity] and found[identity]):
            shared += 1
    return shared >= _LEAST_SHARED and 2 * shared >= len(known)


def _known_mail(ledger: Ledger) -> _Mail:
    identities = ledger.folders.all_mail()
    return {one: set(ledger.messages.trace(one).deliveries) for one in identities}


def _stored_mail(mailbox: Mailbox, newest: int) -> _Mail:
    """The newest of each folder, or with 0 all."""
    found: _Mail = {}
    for folder in (one for one in mailbox.folders() if one.kind != "copies"):
        with suppress(*(Declined, Unavailable) if folder.ref else ()):
            refs = mailbox.older(folder.ref, None)[-newest:]
            for copy in mailbox.fetch(folder.ref, refs, is_brief=True):
                if isinstance(copy, Fetched):
                    found.setdefault(wire.identity(copy.raw), set()).add(wire.delivery(copy.raw))
    return found
