"""Delete mailsort's earlier replies and digests from INBOX once a newer one replaces them.

Only a copy that mailsort stored itself is deleted: the ledger has its reference and a hash of its
content, and both must still match. One that the user has flagged or moved is never deleted.
Whatever fails, the message stays. What the user must still hear of is passed on by reminding.py.
"""

import logging
from collections.abc import Collection, Mapping, Sequence

from mailsort.mail import wire
from mailsort.mailbox.protocol import INBOX_REF, Fetched
from mailsort.state.ledger.own_mail import Kind, Own
from mailsort.sync.account import Account

log = logging.getLogger(__name__)

_ANSWERS = ("reply", "listing")
_BY_WORTH = ("listing", "welcome", "digest", "link", "reply")


def note_moved(account: Account) -> None:
    """Call after a sync. In a Maildir, a message that is moved back may get its old reference."""
    for id in account.ledger.own_mail.missed_by_sync(account.now):
        account.ledger.own_mail.drop(id)


def read_marks(account: Account) -> dict[int, bool]:
    """By id, whether each is read. Not those that the user has flagged, moved or deleted."""
    mail = account.ledger.own_mail.all()
    ids = {one.ref: one.id for one in mail if one.ref}
    copies = account.mailbox.current(INBOX_REF, list(ids)) if ids else []
    owed = {one.id: False for one in mail if one.ref is None}
    return owed | {ids[copy.ref]: copy.is_read for copy in copies if not copy.is_flagged}


def displaced(
    account: Account, kind: Kind, asks: Collection[str], is_read: Mapping[int, bool]
) -> tuple[list[Own], list[Own]]:
    """Those that are gone once such a message is stored, and those that stay. Newest first."""
    mail, waiting = account.ledger.own_mail.all(), account.ledger.held.codes(account.now)
    kept = _kept(kind, asks, [one for one in mail if one.id in is_read], waiting, is_read)
    return [one for one in mail if one not in kept and (one.id in is_read or one.ref == "")], kept


def has_unread(account: Account, kind: Kind) -> bool:
    refs = [one.ref for one in account.ledger.own_mail.all() if one.kind == kind and one.ref]
    return bool(refs) and not all(one.is_read for one in account.mailbox.current(INBOX_REF, refs))


def clear(account: Account) -> None:
    try:
        _clear(account)
    except OSError as error:  # the next message tries again
        log.warning("%s: earlier replies stay for now: %s", account.user.address, error)


def _clear(account: Account) -> None:
    record = account.ledger.own_mail
    waiting = account.ledger.held.codes(account.now)
    stored = {one.ref: one for one in record.all() if one.ref}
    if len(stored) > 1:
        is_read = read_marks(account)
        there = [one for one in stored.values() if one.id in is_read]
        old = _outdated(there, waiting, is_read)
        _remove(account, {ref: one.identity for ref, one in stored.items() if one in old})
        for one in stored.values():
            if one in old:
                record.note_removed(one.id)
            elif one not in there:
                record.drop(one.id)
    for one in record.all():
        if one.ref == "" and not _waits(one, waiting):
            record.drop(one.id)


def _outdated(
    mail: Sequence[Own], waiting: Collection[str], is_read: Mapping[int, bool]
) -> list[Own]:
    """`mail` is newest first."""
    if not mail:
        return []
    newest, *earlier = mail
    kept = _kept(newest.kind, newest.asks, earlier, waiting, is_read)
    return [one for one in earlier if one not in kept]


def _kept(
    kind: Kind,
    asks: Collection[str],
    earlier: Sequence[Own],
    waiting: Collection[str],
    is_read: Mapping[int, bool],
) -> list[Own]:
    """Beside a new message there is room for one other. `earlier` is newest first.

    But anyone may ask for a link to sign in, so that displaces only its like.
    """
    if kind == "link":
        return [one for one in earlier if one.kind != "link"]
    outdated = {kind, "reply"} if kind in _ANSWERS else {kind}
    last = {one.kind: one for one in reversed(earlier) if one.kind not in outdated}
    digests = [last["digest"]] if "digest" in last else []
    answers = [] if kind in _ANSWERS else [one for one in earlier if one.kind in _ANSWERS][:1]
    unread = [one for one in (*digests, *answers) if not is_read[one.id]]
    # One whose codes the new message has is asked again, as after an edit.
    questions = [one for one in earlier if _waits(one, waiting) and not set(one.asks) <= set(asks)]
    spare = [last[each] for each in _BY_WORTH if each in last and not _waits(last[each], asks)]
    kept = [*unread, *questions, *spare][:1]
    if kind == "digest":  # nobody asked for it, so it displaces nothing that they have yet to use
        unused = [last[each] for each in ("welcome", "link") if each in last]
        kept += [one for one in unused if not is_read[one.id] and one not in kept]
    return kept


def _waits(message: Own, waiting: Collection[str]) -> bool:
    return any(code in waiting for code in message.asks)


def _remove(account: Account, identities: dict[str, str]) -> None:
    """`identities` is by reference. After a restore, a reference may name another message."""
    mailbox = account.mailbox
    if not identities:
        return
    same = [
        copy.ref
        for copy in mailbox.fetch(INBOX_REF, list(identities))
        if isinstance(copy, Fetched) and wire.identity(copy.raw) == identities[copy.ref]
    ]
    unflagged = [copy.ref for copy in mailbox.current(INBOX_REF, same) if not copy.is_flagged]
    mailbox.remove(INBOX_REF, unflagged)
