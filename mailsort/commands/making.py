"""Write a change into the ledger, with the history entry that takes it back."""

from msgspec.structs import replace

from mailsort.commands import suggested
from mailsort.commands.change import Change
from mailsort.commands.command import Command
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Moves, Outcome
from mailsort.learn.examples import INBOX
from mailsort.state.ledger.history import Before, HistoryEntry, Patch
from mailsort.state.ledger.journal import Act
from mailsort.sync import moves


def make(context: Context, command: Command, change: Change) -> list[Outcome]:
    """Returns the moves that it owes."""
    ledger = context.ledger
    owed: list[Outcome] = []
    if change.undoes:
        for entry in change.undoes:
            owed += _owe_returns(context, entry)
            owed += suggested.owe_deletions(context, entry)
            ledger.history.drop(entry)
    else:
        entry_id = _add_entry(context, command, change)
        if change.sweeps:
            owed.append(_owe_sweep(context, change, entry_id))
        if change.proposals:
            owed.append(suggested.owe_folders(context, change.proposals, entry_id))
    if change.preferences:
        if ledger.preferences.digest == "off" and change.preferences.digest != "off":
            ledger.meta.set("digested", context.now)  # the first one starts from here
        ledger.preferences = change.preferences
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
    summary = change.summary or command.line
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


def _owe_returns(context: Context, entry: HistoryEntry) -> list[Outcome]:
    ledger, acts = context.ledger, []
    swept = ledger.journal.of_entry(entry.id)
    done = {act.identity: act.target for act in swept if act.state == "done"}
    done |= suggested.unlearn_mail_filed_since(ledger, entry)
    for act in swept:
        if act.state == "owed":
            ledger.journal.settle(act, "refused", context.now, "you undid the sweep")
    for identity, folder in done.items():
        back = Act("return", identity, context.now, folder, INBOX)
        if owed := moves.owe(ledger, back):
            acts.append(owed)
    return [Moves("return", acts, len(done))] if done else []
