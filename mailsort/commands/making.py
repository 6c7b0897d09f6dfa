"""Apply a planned change to the ledger, and add the history entry that `undo` needs.

Nothing is decided here, so the change must have been planned against the current ledger.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from mailsort.commands import holding, results
from mailsort.commands.change import Change, Move, Undoing
from mailsort.commands.context import Context
from mailsort.commands.families import history
from mailsort.commands.families.recent import PERIOD_SECONDS
from mailsort.commands.outcomes import FoldersDeleted, FoldersFilled, Moves, NewAddress, Outcome
from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Folder
from mailsort.learn.suggestions.proposal import Proposal
from mailsort.state import accounts
from mailsort.state.ledger.folder_acts import FolderAct
from mailsort.state.ledger.folders import Known
from mailsort.state.ledger.journal import Act
from mailsort.sync import moves


def make(context: Context, change: Change) -> list[Outcome]:
    """Returns what could not be known before: the moves that are owed, or the new address."""
    ledger, said = context.ledger, list[Outcome]()
    entry = ledger.history.add(history.entry_for(context, change)) if change.is_in_history else 0
    if change.undoes:
        said += _undo(context, change.undoes)
    if change.sweeps:
        said.append(_owe_sweep(context, change.sweeps, entry))
    if change.proposals:
        said.append(_owe_proposals(context, change.proposals, entry))
    if change.makes:
        _owe_folder(context, change.makes, entry)
    if change.put:
        said += _owe_put(context, change.put, entry)
    if change.preferences:
        if ledger.preferences.digest not in PERIOD_SECONDS:
            ledger.meta.set("digested", context.now)  # a first daily or weekly one starts from here
        ledger.preferences = change.preferences
        ledger.folders.forget_judging()
    for identity, memory in change.memories.items():
        ledger.messages.remember(identity, memory)
    if change.trusts:
        ledger.folders.set_doubt(change.trusts, None)
    if change.renews_secret:
        ledger.new_secret()
        user = context.account.user
        said.append(NewAddress(accounts.secret_address(context.config, user, ledger.secret)))
    return said


def _owe_sweep(context: Context, sweeps: dict[str, int], entry: int) -> Moves:
    preview, acts = context.preview(), []
    for identity, folder in sweeps.items():
        verdict = preview.explain(identity)[0]
        if verdict.folder_id != folder:  # something has been taught since the plan was shown
            continue
        filing = replace(verdict, action="file", forward_to="")
        act = Act("sweep", identity, context.now, INBOX, folder, entry=entry, verdict=filing)
        if owed := moves.owe(context.ledger, act):
            acts.append(owed)
    return Moves("sweep", acts, len(sweeps))


def _owe_proposals(context: Context, proposals: Sequence[Proposal], entry: int) -> FoldersFilled:
    ledger = context.ledger
    had = {folder.name: folder.id for folder in ledger.folders.present()}
    for code in holding.suggestions(context):  # these are out of date now
        ledger.held.drop(code)
    for one in proposals:
        act = FolderAct("make", one.folder, context.now, entry, tuple(one.mail))
        if one.folder in had:
            act = act._replace(kind="use", folder=had[one.folder])
        ledger.folder_acts.add(act)
    return results.folders_filled(ledger, entry, sum(len(one.mail) for one in proposals))


def _owe_folder(context: Context, folder: Folder, entry: int) -> None:
    """It is entered as one that has just gone, so the sync that finds it gives it that id."""
    ledger = context.ledger
    ledger.folders.put(Known(replace(folder, since=context.now), gone=context.now), None)
    if all(act.name != folder.name for act in ledger.folder_acts.owed()):
        ledger.folder_acts.add(FolderAct("make", folder.name, context.now, entry))


def _owe_put(context: Context, put: Move, entry: int) -> list[Outcome]:
    ledger = context.ledger
    ledger.messages.set_placed(put.identity, True)
    ledger.arrivals.drop(put.identity)
    act = Act("put", put.identity, context.now, put.source, put.target, entry=entry)
    owed = moves.owe(ledger, act, is_asked_for=True)
    return [Moves("put", [owed], 1, ledger.folders.names()[put.target])] if owed else []


def _undo(context: Context, undoing: Undoing) -> list[Outcome]:
    ledger, names = context.ledger, context.ledger.folders.names()
    for entry in undoing.entries:
        ledger.journal.withdraw(entry, context.now)
        ledger.folder_acts.withdraw(entry)
        ledger.history.drop(entry)
    returns: dict[int, list[Act | None]] = defaultdict(list)
    for move in undoing.returns:
        back = Act("return", move.identity, context.now, move.source, move.target)
        returns[move.target].append(moves.owe(ledger, back, move.identity in undoing.asked_for))
    for identity in undoing.before.unplaced:
        ledger.messages.set_placed(identity, False)
    for identity in undoing.tidied:
        ledger.messages.set_placed(identity, True)
    for folder, doubt in undoing.before.doubts.items():
        ledger.folders.set_doubt(folder, doubt)
    said: list[Outcome] = [
        Moves("return", [act for act in owed if act], len(owed), names[target])
        for target, owed in returns.items()
    ]
    deletions = [
        ledger.folder_acts.add(FolderAct("delete", names[id], context.now, 0, folder=id))
        for id in undoing.deletes
    ]
    return [*said, FoldersDeleted(deletions)] if deletions else said
