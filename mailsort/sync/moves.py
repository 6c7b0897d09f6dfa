"""mailsort's own moves: owed in the journal, carried out, and settled by the sync that sees them.

A message that cannot be moved stays where it is. After a crash, what is still owed is done next.
"""

from collections import defaultdict

from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folders import Holder
from mailsort.state.ledger.journal import Act
from mailsort.state.ledger.messages import Memory
from mailsort.sync.account import Account


def owe(ledger: Ledger, act: Act) -> Act | None:
    """None if the message has left that folder, or the user has placed it."""
    holders = ledger.folders.holding(act.identity)
    copies = [holder.ref for holder in holders if holder.folder == act.source]
    is_there_already = any(holder.folder == act.target for holder in holders)
    if not copies or is_there_already or ledger.messages.known(act.identity).placed:
        return None
    if any(other.state == "owed" and other.target for other in ledger.journal.about(act.identity)):
        return None
    return ledger.journal.add(act._replace(copy=copies[0]))


def carry_out(account: Account, acts: list[Act]) -> None:
    """Call right after a sync, and outside any transaction."""
    ledger, mailbox = account.ledger, account.mailbox
    refs = {folder.id: folder.ref for folder in ledger.folders.destinations()}
    moving: dict[tuple[int, int], list[str]] = defaultdict(list)
    for act in acts:
        if act.source not in refs or act.target not in refs:
            continue
        holders = ledger.folders.holding(act.identity)
        if any(holder.folder == act.target for holder in holders):
            mailbox.remove(refs[act.source], [act.copy])  # its move was cut short after the copying
        else:
            moving[act.source, act.target].append(act.copy)
    for (source, target), copies in moving.items():
        mailbox.move(refs[source], refs[target], copies)


def settle_if_seen(
    ledger: Ledger, act: Act, holders: list[Holder], was_dragged: bool, now: float
) -> None:
    has_left = all((holder.folder, holder.ref) != (act.source, act.copy) for holder in holders)
    if was_dragged:
        ledger.journal.settle(act, "refused", now, "you moved it first")
    elif has_left and any(holder.folder == act.target for holder in holders):
        ledger.journal.settle(act, "done", now)
        if act.kind == "sweep":  # a guess teaches nothing, until it is read where it lies
            muted = ledger.messages.memory(act.identity).muted
            ledger.messages.remember(act.identity, Memory(muted=muted))


def give_up(account: Account) -> None:
    """Call after the sync that follows `carry_out`, for the moves that it has not seen."""
    ledger = account.ledger
    with ledger.transaction():
        for act in ledger.journal.owed_moves():
            ledger.journal.settle(act, "refused", account.now, "it could not be moved")
