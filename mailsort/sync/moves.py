"""mailsort's own moves: owed in the journal, carried out, and settled by the sync that sees them.

A message that cannot be moved stays where it is. After a crash, what is still owed is done next.
"""

from collections import defaultdict

from mailsort.learn.examples import Origin
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folders import Holder
from mailsort.state.ledger.journal import Act
from mailsort.state.ledger.messages import Label, Memory
from mailsort.state.ledger.verdicts import Recorded
from mailsort.sync.account import Account
from mailsort.sync.teaching import as_dragged
from mailsort.verdict import VerdictRecord


def owe(ledger: Ledger, act: Act, is_asked_for: bool = False) -> Act | None:
    """None if the message has left that folder, or the user placed it and did not ask for this."""
    holders = ledger.folders.holding(act.identity)
    copies = [holder.ref for holder in holders if holder.folder == act.source]
    is_there_already = any(holder.folder == act.target for holder in holders)
    if not copies or is_there_already:
        return None
    if ledger.messages.known(act.identity).placed and not is_asked_for:
        return None
    if any(other.state == "owed" and other.target for other in ledger.journal.about(act.identity)):
        return None
    return ledger.journal.add(act._replace(copy=copies[0]))


def carry_out(account: Account, acts: list[Act]) -> None:
    """Call right after a sync, and outside any transaction."""
    ledger, mailbox = account.ledger, account.mailbox
    refs = {folder.id: folder.ref for folder in ledger.folders.present()}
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


def follow_copy(ledger: Ledger, act: Act, holders: list[Holder]) -> Act:
    """The folder that it leaves has been made anew, so its copy has another reference."""
    for holder in holders:
        if holder.folder == act.source:
            return ledger.journal.point_to(act, holder.ref)
    return act


def settle_if_seen(
    ledger: Ledger, act: Act, holders: list[Holder], was_dragged: bool, now: float
) -> bool:
    """Returns whether it is done."""
    original = [one for one in holders if (one.folder, one.ref) == (act.source, act.copy)]
    has_arrived = any(holder.folder == act.target for holder in holders)
    if was_dragged:
        _refuse(ledger, act, now, "you moved it first")
    elif act.kind == "file" and not has_arrived and any(one.is_read for one in original):
        _refuse(ledger, act, now, "you read it first")
    elif has_arrived and not original:
        settle_done(ledger, act, now)
        return True
    return False


def settle_done(ledger: Ledger, act: Act, now: float) -> None:
    ledger.journal.settle(act, "done", now)
    record(ledger, act)
    memory = ledger.messages.memory(act.identity)
    # A guess teaches nothing, until it is read where it lies.
    if act.kind == "sweep" or (act.kind == "file" and memory.labels):
        ledger.messages.remember(act.identity, Memory(muted=memory.muted))
    elif act.kind == "suggest" and not memory.muted:  # the user has confirmed its place
        label = Label(act.target, Origin.BULK, ledger.messages.known(act.identity).arrived)
        ledger.messages.remember(act.identity, Memory((label,)))
    elif act.kind == "tidy":  # it has been read, and would teach at once
        ledger.messages.remember(act.identity, Memory(muted=True))
    elif act.kind == "put" and not any(label.by_user for label in memory.labels):
        # It comes out of Trash, and has only now been read. Its home is still the earlier one.
        source = min(ledger.messages.known(act.identity).home - {act.target}, default=0)
        ledger.messages.remember(act.identity, as_dragged(memory, source, act.target, set(), now))


def record(ledger: Ledger, act: Act, why_not: str = "") -> None:
    """The verdict on mail that is sorted after it arrives, once it is known what came of it."""
    if act.kind == "file" and act.verdict:
        verdict = act.verdict.in_inbox("unsorted", why_not) if why_not else act.verdict
        known, name = ledger.messages.known(act.identity), f"arrival {act.identity}"
        made = VerdictRecord(act.identity, act.time, known.subject, known.sender, verdict)
        ledger.verdicts.add(name, made)
        ledger.verdicts.settle(Recorded(name, "unknown", False, made), "obeyed", seen=True)


def _refuse(ledger: Ledger, act: Act, now: float, reason: str) -> None:
    ledger.journal.settle(act, "refused", now, reason)
    record(ledger, act, reason)


def give_up(account: Account) -> None:
    """Call after the sync that follows `carry_out`, for the moves that it has not seen."""
    ledger = account.ledger
    with ledger.transaction():
        for act in ledger.journal.owed_moves():
            _refuse(ledger, act, account.now, "it could not be moved")
