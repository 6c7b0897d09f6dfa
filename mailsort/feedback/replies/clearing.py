"""Delete mailsort's earlier replies and digests from INBOX once a newer one replaces them.

Only a copy that mailsort stored itself is deleted: the ledger has its reference and a hash of its
content, and both must still match. One that the user has flagged or moved is never deleted.
Whatever fails, the message stays.
"""

import logging
from collections.abc import Collection, Sequence

from mailsort.mail import wire
from mailsort.mailbox.protocol import INBOX_REF, Fetched
from mailsort.state.ledger.own_mail import Kind, Own
from mailsort.sync.account import Account

log = logging.getLogger(__name__)

_ANSWERS = ("reply", "refusal", "listing")
_MOST_AFTER_AN_ANSWER = 2
# Beside an answer, if there is room. Of two with one rank, the newer is kept.
_RANKS = {"refusal": 1, "listing": 1, "welcome": 2, "digest": 3, "link": 4}


def note_moved(account: Account) -> None:
    """Call after a sync. In a Maildir, a message that is moved back may get its old reference."""
    for id in account.ledger.own_mail.missed_by_sync(account.now):
        account.ledger.own_mail.drop(id)


def unshown_codes(account: Account) -> list[str]:
    """Newest first: those that wait, and whose preview is not in INBOX after the next answer."""
    waiting = account.ledger.held.codes(account.now)
    asking = [one for one in account.ledger.own_mail.all() if _waits(one, waiting)]
    kept = next((one for one in asking if one.ref != ""), None)
    codes = [code for one in asking if one is not kept for code in one.asks if code in waiting]
    return [code for code in dict.fromkeys(codes) if not (kept and code in kept.asks)]


def has_unread(account: Account, kind: Kind) -> bool:
    refs = [one.ref for one in account.ledger.own_mail.all() if one.kind == kind and one.ref]
    return bool(refs) and not all(one.is_read for one in account.mailbox.current(INBOX_REF, refs))


def clear(account: Account) -> None:
    try:
        _clear(account)
    except OSError as error:  # the next message tries again
        log.warning("%s: earlier replies stay for now: %s", account.user.address, error)


def _clear(account: Account) -> None:
    record, mailbox = account.ledger.own_mail, account.mailbox
    waiting = account.ledger.held.codes(account.now)
    stored = {one.ref: one for one in record.all() if one.ref}
    if len(stored) > 1:
        copies = mailbox.current(INBOX_REF, list(stored))
        is_read = {copy.ref: copy.is_read for copy in copies if not copy.is_flagged}
        there = [one for ref, one in stored.items() if ref in is_read]
        unread = [one.id for ref, one in stored.items() if not is_read.get(ref)]
        old = _outdated(there, waiting, unread)
        _remove(account, {ref: one.identity for ref, one in stored.items() if one in old})
        for one in stored.values():
            if one in old:
                record.note_removed(one.id)
            elif one not in there:
                record.drop(one.id)
    for one in record.all():
        if one.ref == "" and not _waits(one, waiting):
            record.drop(one.id)


def _outdated(mail: Sequence[Own], waiting: Collection[str], unread: Collection[int]) -> list[Own]:
    """`mail` is newest first. Each message outdates the earlier ones of its kind.

    An answer to a command also outdates plain replies, and refusals that were read. It leaves room
    for only one other message. The last preview that awaits a yes always stays, and so does a
    digest that is still unread.
    """
    if not mail:
        return []
    newest, *earlier = mail
    question = next((one for one in earlier if _waits(one, waiting)), None)
    if question and set(question.asks) <= set(newest.asks):  # it is asked again, as after an edit
        question = None
    is_an_answer = newest.kind in _ANSWERS
    seen = {newest.kind, "reply"} if is_an_answer else {newest.kind}
    kept, spare = [newest], []
    for one in earlier:
        is_last = one.kind not in seen
        if one is question or (is_last and one.kind == "digest" and one.id in unread):
            kept.append(one)
        elif is_last:
            spare.append(one)
        if one is not question:
            seen.add(one.kind)
    if is_an_answer:
        spare = [one for one in spare if one.kind != "refusal" or one.id in unread]
        spare.sort(key=lambda one: _RANKS[one.kind])
        del spare[max(_MOST_AFTER_AN_ANSWER - len(kept), 0) :]
    return [one for one in earlier if one not in (*kept, *spare)]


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
