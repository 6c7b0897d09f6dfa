"""`history`, `undo` and `forget`."""

from mailsort.commands import outcomes
from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.families import finding
from mailsort.commands.outcomes import Outcome, Step
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.history import HistoryEntry
from mailsort.state.ledger.messages import Memory

_USUALLY_LISTED = 20
_MOST_LISTED = 500


def step_of(ledger: Ledger, entry: HistoryEntry) -> Step:
    acts = [act for act in ledger.journal.of_entry(entry.id) if act.kind != "put"]
    filed = None
    if acts or entry.summary in ("sweep", "suggest"):
        filed = sum(act.state == "done" for act in acts)
    return Step(entry.time, entry.summary, filed)


def listing(context: Context, command: Command) -> list[Outcome]:
    ledger = context.ledger
    entries = ledger.history.latest(min(_steps(command) or _USUALLY_LISTED, _MOST_LISTED))
    steps = [step_of(ledger, entry) for entry in entries]
    return [outcomes.HistoryList(steps, entries[0].mark if entries else "")]


def undo(context: Context, command: Command) -> Change:
    ledger, asked = context.ledger, _steps(command) or 1
    entries = ledger.history.latest(asked)
    if not entries:
        raise Refused("There is nothing to undo.")
    if "#" in command.text and not command.text.endswith(entries[0].mark):
        raise Refused("Something was taught or undone since that link was made.", "history")
    preferences, had_drags = ledger.preferences, False
    memories: dict[str, Memory] = {}
    for entry in entries:
        if entry.before.preferences:
            preferences = entry.before.preferences.undo(preferences)
        memories |= entry.before.memories
        is_a_move = entry.summary == "suggest" or ledger.journal.of_entry(entry.id)
        had_drags |= bool(entry.before.memories) and not is_a_move
    said = outcomes.Undone([step_of(ledger, entry) for entry in entries], asked, had_drags)
    return Change([said], preferences, memories, undoes=entries)


def forget(context: Context, command: Command) -> Change | list[Outcome]:
    found = [
        one
        for one in finding.candidates(context, command)
        if context.ledger.messages.has_text(one.identity)
    ]
    if not found:
        raise finding.not_found(command)
    message = found[0]
    if len(found) > 1:
        return [
            outcomes.Refusal("Several messages fit. Say which one you mean."),
            outcomes.Others("forget", found),
        ]
    return Change(
        [outcomes.Forgotten(message)],
        memories={message.identity: Memory(muted=True)},
        summary=f'forget "{message.subject}"',
        line=f"forget {finding.reference(message.identity)}",
        about=message.identity,
    )


def _steps(command: Command) -> int:
    return int(command.text.partition(" ")[0] or 0)
