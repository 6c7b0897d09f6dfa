"""Queue mailsort's own moves in the journal, make them, and mark them done once a sync sees them.

A message that cannot be moved stays where it is. After a crash, the next run makes the moves that
are still queued.
"""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from mailsort.learn.examples import INBOX, Origin
from mailsort.mailbox.protocol import INBOX_REF, Copy
from mailsort.state import installation
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folders import Holder
from mailsort.state.ledger.journal import Act, Kind
from mailsort.state.ledger.messages import KnownMessage, Label, Memory
from mailsort.state.ledger.verdicts import Recorded
from mailsort.sync import tags
from mailsort.sync.account import Account
from mailsort.sync.teaching import as_dragged
from mailsort.verdict import VerdictRecord

_BATCH = 200  # messages that move after one look at their flags
_USERS_OWN_KINDS = ("put", "return")  # as good as drags, so they are not claimed
READ, FLAGGED = "you read it first", "you flagged it"
ANSWERED, UNREAD = "you answered it, and marked it unread", "you marked it unread"
MOVED = "you moved it first"
_TAKEN = "another mailsort moved it first"
_ONE_TOO_MANY = "it is a second copy"
USERS_OWN_REASONS = (READ, FLAGGED, ANSWERED, UNREAD, MOVED)


def objection(kind: Kind, copy: Copy) -> str:
    """Why mailsort may not move a copy with these flags. Empty if it may.

    This and `placed` are all that keep mail where the user wants it. `belongs` names its message.
    """
    if kind == "put":
        return ""
    if copy.is_flagged:
        return FLAGGED
    if copy.is_answered and not copy.is_read:
        return ANSWERED
    if kind == "file" and copy.is_read:
        return READ
    return UNREAD if kind == "tidy" and not copy.is_read else ""


def movable(account: Account, kind: Kind, most: int) -> list[KnownMessage]:
    """INBOX's newest messages that are no commands, and not placed or flagged."""
    ledger, found = account.ledger, list[KnownMessage]()
    commands = ledger.requests.identities()
    for skipped in range(0, ledger.folders.size(INBOX), most):
        newest = ledger.messages.in_inbox(most, skipped)
        mail = [one for one in newest if not one.placed and len(one.home) == 1]
        kept = commands | kept_in_inbox(account, kind, [one.identity for one in mail])
        found += [one for one in mail if one.identity not in kept]
        if len(found) >= most:
            break
    return found[:most]


def kept_in_inbox(account: Account, kind: Kind, identities: Iterable[str]) -> set[str]:
    """For a preview: those whose flags would keep them there now."""
    by_ref = {
        holder.ref: identity
        for identity in identities
        for holder in account.ledger.folders.holding(identity)
        if holder.folder == INBOX
    }
    copies = account.mailbox.current(INBOX_REF, list(by_ref))
    return {by_ref[copy.ref] for copy in copies if objection(kind, copy)}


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
    moving: dict[tuple[int, int], list[Act]] = defaultdict(list)
    for act in acts:
        if act.source not in refs or act.target not in refs:
            continue
        holders = ledger.folders.holding(act.identity)
        if any(one.folder == act.target and not _is_original(one, act) for one in holders):
            if act.reason == _ONE_TOO_MANY or mailbox.moves_in_two_steps():
                mailbox.remove(refs[act.source], [act.copy])  # the copying is done
        else:
            moving[act.source, act.target].append(act)
    for (source, target), group in moving.items():
        for start in range(0, len(group), _BATCH):
            allowed = _allowed(account, refs[source], group[start : start + _BATCH])
            if account.config.sorts_after_arrival:
                allowed = _claimed(account, refs[source], allowed)
            if allowed:
                mailbox.move(refs[source], refs[target], [act.copy for act in allowed])


def _allowed(account: Account, source: str, acts: list[Act]) -> list[Act]:
    """By their flags at this moment. The rest are refused, or if they are gone left to the sync."""
    ledger, allowed = account.ledger, []
    copies = {copy.ref: copy for copy in account.mailbox.current(source, [a.copy for a in acts])}
    with ledger.transaction():
        for act in (act for act in acts if act.copy in copies):
            copy, kind = copies[act.copy], _asked_as(ledger, act)
            reason = objection(kind, copy)
            if kind not in _USERS_OWN_KINDS and _was_moved_by_another(account, act, copy):
                reason = MOVED
            if reason:
                _refuse(ledger, act, account.now, reason)
            else:
                allowed.append(act)
    return allowed


def _asked_as(ledger: Ledger, act: Act) -> Kind:
    """The undo of `belongs` names its message too."""
    done = [one.kind for one in ledger.journal.about(act.identity) if one.state == "done"]
    return "put" if act.kind == "return" and done[-1:] == ["put"] else act.kind


def own_marks(account: Account) -> frozenset[str]:
    """The name that this daemon's moves leave on a message, if they leave one."""
    config = account.config
    return frozenset({installation.name(config)} if config.sorts_after_arrival else ())


def _was_moved_by_another(account: Account, act: Act, copy: Copy) -> bool:
    """So the user has dragged it back, or that daemon is just about to move it."""
    if not (movers := tags.claimants(tags.MOVED, copy.keywords)):
        return False
    known = account.ledger.messages.trace(act.identity).movers
    return movers != own_marks(account) or not movers.issubset(known)


def _claimed(account: Account, source: str, acts: list[Act]) -> list[Act]:
    """Those that no other daemon will make too, or take for drags. The rest are refused."""
    ledger, name = account.ledger, installation.name(account.config)
    if undone := [act.copy for act in acts if act.kind == "return"]:
        account.mailbox.tag(source, undone, tags.MOVED + name, is_set=False)
    # Or a daemon that never saw it leave INBOX would sort it as new mail.
    if to_inbox := [act.copy for act in acts if act.target == INBOX]:
        account.mailbox.tag(source, to_inbox, tags.SEEN + name, is_set=True)
    if not (filing := [act for act in acts if act.kind not in _USERS_OWN_KINDS]):
        return acts
    with ledger.transaction():
        for act in filing:
            trace = ledger.messages.trace(act.identity)
            movers = tuple(sorted({*trace.movers, name}))
            ledger.messages.set_trace(act.identity, replace(trace, movers=movers))
    won = tags.claim(account.mailbox, source, [act.copy for act in filing], tags.MOVED, name)
    with ledger.transaction():
        for act in (act for act in filing if act.copy in won and not won[act.copy]):
            _refuse(ledger, act, account.now, _TAKEN)
    return [act for act in acts if act.kind in _USERS_OWN_KINDS or won.get(act.copy)]


def _is_original(holder: Holder, act: Act) -> bool:
    return (holder.folder, holder.ref) == (act.source, act.copy)


def take_back(ledger: Ledger, act: Act, copy: str, theirs: int, now: float) -> None:
    """The user moved the message at the same moment, to `theirs`. So mailsort's copy must go."""
    _refuse(ledger, act, now, MOVED)
    ledger.journal.add(
        Act("return", act.identity, now, act.target, theirs, copy, reason=_ONE_TOO_MANY)
    )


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
    has_arrived = any(holder.folder == act.target for holder in holders)
    if was_dragged:
        _refuse(ledger, act, now, MOVED)
    elif has_arrived and not any(_is_original(holder, act) for holder in holders):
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
