"""Check what a refusal suggests, so that no suggestion is itself refused."""

from contextlib import suppress

from mailsort.commands import confirming
from mailsort.commands.change import Change
from mailsort.commands.command import Refused
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Refusal
from mailsort.commands.parsing import parse
from mailsort.commands.table import VERBS, Does

_SLIPS_MENDED = 3  # in one line, such as its verb and its folder


class _Rehearsed(Exception):
    """Takes back what a handler has written."""


def checked(context: Context, refusal: Refused, slips: int = _SLIPS_MENDED) -> Refusal:
    """A suggestion that has a fault of its own gives way to the advice for that fault."""
    why, offers = [str(refusal)], []
    for offer in refusal.offers:
        try:
            offers.append(_accepted(context, offer))
        except Refused as further:
            if slips:
                advice = checked(context, further, slips - 1)
                why.append(advice.why)
                offers += advice.offers
    return Refusal(" ".join(dict.fromkeys(why)), list(dict.fromkeys(offers)))


def _accepted(context: Context, line: str) -> str:
    """The line in full, since it will come without a message that was forwarded with this one."""
    command = parse(line, context.ledger.folders.present())
    verb = VERBS[command.verb]
    if verb.does == Does.ACT:
        if command.is_preview:
            raise Refused(f"{command.verb} cannot be tried.")
        with suppress(_Rehearsed), context.ledger.transaction():
            (verb.handler or confirming.take)(context, command)
            raise _Rehearsed
        return str(command)
    assert verb.handler
    result = verb.handler(context, command)
    if isinstance(result, Change) and result.line:
        return f"try {result.line}" if command.is_preview else result.line
    for outcome in () if isinstance(result, Change) else result:
        if isinstance(outcome, Refusal):
            raise Refused(outcome.why)
    if context.about and not command.text and command.verb == "why":
        raise Refused("Forward the message again.")
    return str(command)
