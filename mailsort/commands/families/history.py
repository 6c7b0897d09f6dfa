"""`history` lists past drags and commands, and `forget` stops a message from being learned from.

The history entry for each change is built here too.
"""

import msgspec

from mailsort.commands import command as commands
from mailsort.commands import outcomes
from mailsort.commands.change import Change
from mailsort.commands.command import Changing
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Outcome, Step
from mailsort.commands.refusals import Because, Refused
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.history import HistoryEntry, Kind
from mailsort.state.ledger.messages import Memory

_USUALLY_LISTED = 20
_MOST_LISTED = 500
_DECODER = msgspec.json.Decoder(Changing)


def entry_for(context: Context, change: Change) -> HistoryEntry:
    """The journal has the mail that a sweep or a suggestion moves, so its command need not."""
    command, about = change.command, ""
    kind: Kind = "command"
    match command:
        case commands.Sweep():
            kind, command = "sweep", commands.Sweep(command.folder)
        case commands.Suggest():
            kind, command = "suggest", commands.Suggest()
        case commands.SetTidy():
            kind = "tidy"
        case commands.MakeRule():
            command = commands.MakeRule(command.rule)
        case commands.Belongs() | commands.Forget():
            about = command.message
    folders = {seen.id: seen.name for seen in change.rests_on}
    encoded = msgspec.json.encode(command)
    return HistoryEntry(context.now, kind, change.inverse, about, folders, encoded)


def step_of(ledger: Ledger, entry: HistoryEntry) -> Step:
    acts = [act for act in ledger.journal.of_entry(entry.id) if act.kind != "put"]
    filed = None
    if acts or entry.kind in ("sweep", "suggest"):
        filed = sum(act.state == "done" for act in acts)
    known = ledger.messages.find(entry.about)
    is_remembered = known and (known.subject or ledger.messages.has_text(entry.about))
    return Step(
        entry.time,
        entry.kind,
        command=_DECODER.decode(entry.command) if entry.command else None,
        subject=known.subject if known and is_remembered else None,
        folders=entry.folders,
        messages=len(entry.before.memories),
        filed=filed,
        summary=entry.summary,
    )


def listing(context: Context, command: commands.ShowHistory) -> list[Outcome]:
    ledger = context.ledger
    entries = ledger.history.latest(min(command.steps or _USUALLY_LISTED, _MOST_LISTED))
    steps = [step_of(ledger, entry) for entry in entries]
    return [outcomes.HistoryList(steps, entries[0].mark if entries else "")]


def forget(context: Context, command: commands.Forget) -> Change:
    if not context.ledger.messages.has_text(command.message):
        raise Refused(Because.NO_SUCH_MESSAGE)
    said = outcomes.Forgotten(context.message(command.message))
    return Change(command, [said], memories={command.message: Memory(muted=True)})
