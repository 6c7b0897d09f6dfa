"""Owe the folders and moves of a confirmed suggestion, or of its undoing."""

from collections import Counter
from collections.abc import Sequence

from mailsort.commands.context import Context
from mailsort.commands.outcomes import FoldersDeleted, FoldersFilled
from mailsort.learn.suggestions.proposal import Proposal
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folder_acts import FolderAct
from mailsort.state.ledger.history import HistoryEntry
from mailsort.state.ledger.messages import Memory


def owe_folders(context: Context, proposed: Sequence[Proposal], entry: int) -> FoldersFilled:
    ledger = context.ledger
    had = {folder.name: folder.id for folder in ledger.folders.present()}
    for code, _ in ledger.requests.pending_suggestions(context.now):
        ledger.requests.take_pending(code)  # these are out of date now
    for one in proposed:
        act = FolderAct("make", one.folder, context.now, entry, tuple(one.mail))
        if one.folder in had:
            act = act._replace(kind="use", folder=had[one.folder])
        ledger.folder_acts.add(act)
    return filled(ledger, entry, sum(len(one.mail) for one in proposed))


def filled(ledger: Ledger, entry: int, planned: int) -> FoldersFilled:
    moves = ledger.journal.of_entry(entry)
    done = Counter(move.target for move in moves if move.state == "done")
    acts = [act for act in ledger.folder_acts.of_entry(entry) if act.kind != "delete"]
    is_over = all(act.state != "owed" for act in acts) and all(m.state != "owed" for m in moves)
    return FoldersFilled(entry, planned, [(act, done[act.folder]) for act in acts], is_over)


def unlearn_mail_filed_since(ledger: Ledger, entry: HistoryEntry) -> dict[str, int]:
    """The new mail that mailsort has put in the folders that it made. Returns where each lies."""
    filed = {}
    for act in _made(ledger, entry):
        for identity in ledger.folders.mail_in(act.folder) - entry.before.memories.keys():
            obeyed = [one for one in ledger.verdicts.about(identity) if one.outcome == "obeyed"]
            if any(one.record.verdict.folder_id == act.folder for one in obeyed):
                filed[identity] = act.folder
                memory = ledger.messages.memory(identity)
                ledger.messages.remember(identity, Memory(muted=memory.muted))
    return filed


def owe_deletions(context: Context, entry: HistoryEntry) -> list[FoldersDeleted]:
    ledger, names = context.ledger, context.ledger.folders.names()
    for act in ledger.folder_acts.of_entry(entry.id):
        if act.state == "owed":
            ledger.folder_acts.settle(act, "refused", "you undid it")
    acts = [
        ledger.folder_acts.add(
            FolderAct("delete", names[act.folder], context.now, entry.id, folder=act.folder)
        )
        for act in _made(ledger, entry)
    ]
    return [FoldersDeleted(acts)] if acts else []


def _made(ledger: Ledger, entry: HistoryEntry) -> list[FolderAct]:
    acts = ledger.folder_acts.of_entry(entry.id)
    return [act for act in acts if (act.kind, act.state) == ("make", "done")]
