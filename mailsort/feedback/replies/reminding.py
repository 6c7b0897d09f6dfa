"""Have a new message repeat what the user must not lose with the ones that it displaces.

That is each change that still waits for a yes, and each refusal that they have not read.
"""

from collections.abc import Mapping, Sequence

from mailsort.commands import holding
from mailsort.commands.command import Changing
from mailsort.commands.context import Context
from mailsort.commands.families.history import step_of
from mailsort.commands.outcomes import NotMade, Outcome
from mailsort.feedback.language.outcomes import NotDone, Unconfirmed, Understood, UnreadRefusals
from mailsort.feedback.language.spelling import line_of
from mailsort.feedback.replies import clearing
from mailsort.state.ledger.own_mail import Kind, Own, RefusedLine
from mailsort.sync.account import Account

_MOST_REFUSALS = 50  # the newest


def reminders(
    account: Account,
    kind: Kind,
    asks: Sequence[str],
    is_read: Mapping[int, bool],
    said: Sequence[Outcome] = (),
) -> list[Outcome]:
    """For a message of that kind, which asks to confirm those codes and has `said` already."""
    gone, kept = clearing.displaced(account, kind, asks, is_read)
    shown = {*asks, *(code for one in kept for code in one.asks)}
    previewed = [one.command for one in said if isinstance(one, NotMade)]
    waiting = [command for one in gone for command in _unmade(account, one, shown, previewed)]
    unread = [line for one in gone if not is_read.get(one.id, True) for line in one.refused]
    told = refused_in(said)
    refused = [line for line in dict.fromkeys(unread) if line not in told][:_MOST_REFUSALS]
    return [
        *([UnreadRefusals(refused)] if refused else []),
        *([Unconfirmed(waiting)] if waiting else []),
    ]


def refused_in(outcomes: Sequence[Outcome]) -> list[RefusedLine]:
    """With those that it repeats."""
    refused: list[RefusedLine] = []
    for before, outcome in zip([None, *outcomes], outcomes, strict=False):
        if isinstance(outcome, NotDone):
            line = before.line if isinstance(before, Understood) else ""
            refused.append(RefusedLine(line, outcome.why, tuple(outcome.offers)))
        elif isinstance(outcome, UnreadRefusals):
            refused += outcome.lines
    return refused


def _unmade(
    account: Account, preview: Own, shown: set[str], previewed: Sequence[Changing]
) -> list[Changing]:
    """A change that was asked for again has another code, so the old one outlasts its making."""
    ledger, context = account.ledger, Context(account)
    codes = [code for code in holding.codes(context) if code in preview.asks and code not in shown]
    if not codes:
        return []
    entries = [
        one for one in ledger.history.latest(since=preview.stored) if one.time > preview.stored
    ]
    made = [step_of(ledger, entry).command for entry in entries if entry.command]
    names = ledger.folders.names()
    settled = {line_of(command, names) for command in (*made, *previewed) if command}
    held = [change.command for code in codes for change in holding.get(context, code)]
    return [command for command in held if line_of(command, names) not in settled]
