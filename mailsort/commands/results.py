"""Update a command's outcomes from the journal, once its moves and folder changes were tried."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from mailsort.commands.outcomes import FoldersDeleted, FoldersFilled, Moves, Outcome
from mailsort.state.ledger import Ledger


def current(ledger: Ledger, said: Sequence[Outcome]) -> list[Outcome]:
    """The same outcomes, as the journal has them now."""
    return [_current(ledger, outcome) for outcome in said]


def _current(ledger: Ledger, outcome: Outcome) -> Outcome:
    match outcome:
        case Moves():
            return replace(outcome, acts=list(map(ledger.journal.current, outcome.acts)))
        case FoldersFilled():
            return folders_filled(ledger, outcome.entry, outcome.planned)
        case FoldersDeleted():
            return replace(outcome, acts=list(map(ledger.folder_acts.current, outcome.acts)))
    return outcome


def folders_filled(ledger: Ledger, entry: int, planned: int) -> FoldersFilled:
    moves = ledger.journal.of_entry(entry)
    done = Counter(move.target for move in moves if move.state == "done")
    acts = [act for act in ledger.folder_acts.of_entry(entry) if act.kind != "delete"]
    is_over = all(act.state != "owed" for act in acts) and all(m.state != "owed" for m in moves)
    return FoldersFilled(entry, planned, [(act, done[act.folder]) for act in acts], is_over)
