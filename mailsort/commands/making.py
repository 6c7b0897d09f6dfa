"""Write a change into the ledger, with the history entry that takes it back."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from mailsort.commands import suggested
from mailsort.commands.change import Change, Put
from mailsort.commands.command import Command
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Moves, Outcome
from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Folder
from mailsort.state.ledger.folder_acts import FolderAct
from mailsort.state.ledger.folders import Known
from mailsort.state.ledger.history import Before, HistoryEntry, Patch
from mailsort.state.ledger.journal import Act
from mailsort.sync import moves


def make(context: Context, command: Command, change: Change) -> list[Outcome]:
    """Returns the moves that it owes."""
    ledger = context.ledger
    owed: list[Outcome] = []
    if change.undoes:
        owed += _owe_returns(context, change.undoes)
        for entry in change.undoes:
            owed += suggested.owe_deletions(context, entry)
            ledger.history.drop(entry)
    else:
        entry_id = _add_entry(context, command, change)
        if change.sweeps:
            owed.append(_owe_sweep(context, change, entry_id))
        if change.proposals:
            owed.append(suggested.owe_folders(context, change.proposals, entry_id))
        if change.makes:
            _owe_folder(context, change.makes, entry_id)
        if change.put:
            owed += _owe_put(context, change.put, entry_id)
    if change.preferences:
        if ledger.preferences.digest == "off" and change.preferences.digest != "off":
            ledger.meta.set("digested", context.now)  # the first one starts from here
        ledger.preferences = change.preferences
        ledger.folders.forget_judging()
    for identity, memory in change.memories.items():
        ledger.messages.remember(identity, memory)
    if change.trusts:
        ledger.folders.end_doubt(change.trusts)
    return owed


def _add_entry(context: Context, command: Command, change: Change) -> int:
    ledger, patch = context.ledger, None
    if change.preferences:
        patch = Patch.between(ledger.preferences, change.preferences)
    moved = [*change.sweeps, *(identity for one in change.proposals for identity in one.mail)]
    memories = {i: ledger.messages.memory(i) for i in (*change.memories, *moved)}
    summary = change.summary or change.line or command.line
    return ledger.history.add(context.now, summary, Before(patch, memories), change.about)


def _owe_sweep(context: Context, change: Change, entry: int) -> Moves:
    preview, acts = context.preview(), []
    for identity, folder in change.sweeps.items():
        verdict = preview.explain(identity)[0]
        if verdict.folder_id != folder:  # something has been taught since the plan was shown
            continue
        filing = replace(verdict, action="file", forward_to="")
        act = Act("sweep", identity, context.now, INBOX, folder, entry=entry, verdict=filing)
        if owed := moves.owe(context.ledger, act):
            acts.append(owed)
    return Moves("sweep", acts, len(change.sweeps))


def _owe_folder(context: Context, folder: Folder, entry: int) -> None:
    """It is entered as one that has just gone, so the sync that finds it gives it that id."""
    ledger = context.ledger
    ledger.folders.put(Known(folder, gone=context.now), None)
    if all(act.name != folder.name for act in ledger.folder_acts.owed()):
        ledger.folder_acts.add(FolderAct("make", folder.name, context.now, entry))


def _owe_put(context: Context, put: Put, entry: int) -> list[Outcome]:
    ledger = context.ledger
    ledger.messages.mark_placed(put.identity)
    ledger.arrivals.drop(put.identity)
    act = Act("put", put.identity, context.now, put.source, put.target, entry=entry)
    owed = moves.owe(ledger, act, is_asked_for=True)
    return [Moves("put", [owed], 1, ledger.folders.names()[put.target])] if owed else []


def _owe_returns(context: Context, entries: Sequence[HistoryEntry]) -> list[Outcome]:
    """Each message goes back to where it was before the first of these entries moved it."""
    ledger, done = context.ledger, defaultdict(list)
    for entry in reversed(entries):
        for act in ledger.journal.of_entry(entry.id):
            if act.state == "owed":
                ledger.journal.settle(act, "refused", context.now, "you undid it")
            elif act.state == "done":
                done[act.identity].append(act)
        for identity, folder in suggested.unlearn_mail_filed_since(ledger, entry).items():
            done[identity].append(Act("file", identity, context.now, INBOX, folder))
    returns: dict[int, list[Act | None]] = defaultdict(list)
    for identity, acts in done.items():
        kinds, source, target = {act.kind for act in acts}, acts[-1].target, acts[0].source
        if source == target:
            continue
        back = Act("return", identity, context.now, source, target)
        returns[target].append(moves.owe(ledger, back, is_asked_for="put" in kinds))
        if "tidy" in kinds:  # or it would be tidied again
            ledger.messages.mark_placed(identity)
    names = ledger.folders.names()
    return [
        Moves("return", [act for act in owed if act], len(owed), names[target])
        for target, owed in returns.items()
    ]
