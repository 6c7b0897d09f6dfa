"""`undo` takes back the latest drags and commands, and returns any mail that mailsort moved."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from mailsort.commands import outcomes
from mailsort.commands.change import Change, Move, Undoing
from mailsort.commands.command import Undo
from mailsort.commands.context import Context
from mailsort.commands.families.history import step_of
from mailsort.commands.outcomes import Outcome
from mailsort.commands.refusals import Because, Refused
from mailsort.learn.examples import INBOX
from mailsort.learn.preferences import Action, Preferences
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folder_acts import FolderAct
from mailsort.state.ledger.folders import Doubt
from mailsort.state.ledger.history import Before, HistoryEntry
from mailsort.state.ledger.journal import Act
from mailsort.state.ledger.messages import Memory

_RECENT_SECONDS = 7 * 86400  # after this, a user may not remember what a step moved
_DRAGS = ("drag", "rescue", "bulk")


def undo(context: Context, command: Undo) -> Change:
    ledger = context.ledger
    entries = ledger.history.latest(command.steps)
    if not entries:
        raise Refused(Because.NOTHING_TO_UNDO)
    if command.mark and command.mark != entries[0].mark:
        raise Refused(Because.HISTORY_HAS_MOVED_ON)
    preferences, memories, doubts = _before(ledger, entries)
    made, renamed = _folders_made(ledger, entries)
    # A folder that the user has renamed is theirs now. It keeps its mail, and what that teaches.
    for identity in set().union(*map(ledger.folders.mail_in, renamed)):
        if not any(identity in e.before.memories and e.kind != "suggest" for e in entries):
            memories.pop(identity, None)
    moved = _moved(ledger, entries)
    for identity, folder in _filed_since(ledger, made, memories).items():
        moved[identity].append(Act("file", identity, context.now, INBOX, folder))
        memories[identity] = Memory(muted=ledger.messages.memory(identity).muted)
    # Each message goes back to where it was before the first of these entries moved it.
    returns = [Move(identity, acts[-1].target, acts[0].source) for identity, acts in moved.items()]
    returns = [move for move in returns if move.source not in (move.target, *renamed)]
    is_old = any(_is_an_old_move(context, entry) for entry in entries)
    undoing = Undoing(
        entries=tuple(entry.id for entry in entries),
        before=Before(doubts=doubts, unplaced=_unplaced(entries)),
        returns=tuple(returns),
        asked_for=_moved_by(moved, "put"),
        tidied=_moved_by(moved, "tidy"),
        deletes=tuple(act.folder for act in made),
        takes_back_old_moves=is_old and bool(len(returns) > 1 or made or renamed),
        revives=_revived(ledger, preferences, doubts),
        is_recent=not any(e.summary or context.now - e.time > _RECENT_SECONDS for e in entries),
    )
    names = ledger.folders.names()
    said = outcomes.Undone(
        [step_of(ledger, entry)._replace(time=0.0) for entry in entries],
        command.steps,
        had_drags=any(e.kind in _DRAGS and not ledger.journal.of_entry(e.id) for e in entries),
        renamed=[names[folder] for folder in renamed],
        revived=[(names[action.folder], action) for action in undoing.revives],
    )
    return Change(command, [said], preferences, memories, undoes=undoing)


def would_move(context: Context, undoing: Undoing) -> list[Outcome]:
    ledger, names = context.ledger, context.ledger.folders.names()
    routes = Counter(
        (names[move.source], names[move.target])
        for move in undoing.returns
        if any(holder.folder == move.source for holder in ledger.folders.holding(move.identity))
    )
    deleted = [names[folder] for folder in undoing.deletes]
    moves = [(source, target, number) for (source, target), number in routes.items()]
    return [outcomes.WouldReturn(moves, deleted)] if moves or deleted else []


def _before(
    ledger: Ledger, entries: Sequence[HistoryEntry]
) -> tuple[Preferences, dict[str, Memory], dict[int, Doubt]]:
    preferences, memories, doubts = ledger.preferences, dict[str, Memory](), dict[int, Doubt]()
    for entry in entries:
        if entry.before.preferences:
            preferences = entry.before.preferences.undo(preferences)
        memories |= entry.before.memories
        doubts |= entry.before.doubts
    return preferences, memories, doubts


def _revived(
    ledger: Ledger, preferences: Preferences, doubts: dict[int, Doubt]
) -> tuple[Action, ...]:
    trusted = {one.folder.id for one in ledger.folders.known() if one.present and not one.doubt}
    actions = (one for one in preferences.actions if one not in ledger.preferences.actions)
    return tuple(one for one in actions if one.folder in trusted - doubts.keys())


def _folders_made(
    ledger: Ledger, entries: Sequence[HistoryEntry]
) -> tuple[list[FolderAct], list[int]]:
    """Those that have the name that mailsort gave them, and the ids of those that do not."""
    names = ledger.folders.names()
    acts = [act for entry in entries for act in ledger.folder_acts.of_entry(entry.id)]
    made = [act for act in acts if (act.kind, act.state) == ("make", "done")]
    renamed = [act.folder for act in made if names[act.folder] != act.name]
    return [act for act in made if act.folder not in renamed], renamed


def _moved(ledger: Ledger, entries: Sequence[HistoryEntry]) -> dict[str, list[Act]]:
    """Each message's moves, oldest first."""
    moved = defaultdict(list)
    for entry in reversed(entries):
        for act in ledger.journal.of_entry(entry.id):
            if act.state == "done":
                moved[act.identity].append(act)
    return moved


def _moved_by(moved: dict[str, list[Act]], kind: str) -> tuple[str, ...]:
    return tuple(one for one, acts in moved.items() if any(act.kind == kind for act in acts))


def _filed_since(
    ledger: Ledger, made: Sequence[FolderAct], known: dict[str, Memory]
) -> dict[str, int]:
    """The new mail that mailsort has put in the folders that it made, and where each lies."""
    filed = {}
    for act in made:
        for identity in sorted(ledger.folders.mail_in(act.folder) - known.keys()):
            obeyed = [one for one in ledger.verdicts.about(identity) if one.outcome == "obeyed"]
            if any(one.record.verdict.folder_id == act.folder for one in obeyed):
                filed[identity] = act.folder
    return filed


def _unplaced(entries: Sequence[HistoryEntry]) -> tuple[str, ...]:
    """Not a message that the user has also dragged, since that stays where they put it."""
    dragged = {one for entry in entries if entry.kind in _DRAGS for one in entry.before.memories}
    return tuple(one for entry in entries for one in entry.before.unplaced if one not in dragged)


def _is_an_old_move(context: Context, entry: HistoryEntry) -> bool:
    ledger = context.ledger
    if context.now - entry.time <= _RECENT_SECONDS:
        return False
    return bool(ledger.journal.of_entry(entry.id) or ledger.folder_acts.of_entry(entry.id))
