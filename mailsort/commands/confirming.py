"""Which pending change a `confirm` or a `cancel` means."""

from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.state.ledger.requests import PendingChange


def asked_about(context: Context) -> list[str]:
    """The codes that a bare yes can answer: those of the mail that it replies to."""
    waiting = context.ledger.requests.waiting(context.now)
    return [code for code in waiting if code in context.answers]


def take(context: Context, command: Command) -> PendingChange:
    code = command.text or _the_only_one(context, command.verb)
    if code not in context.ledger.requests.waiting(context.now):
        raise Refused(f"Nothing is waiting under {code}. A code works once, and for 7 days.")
    return context.ledger.requests.take_pending(code)


def _the_only_one(context: Context, verb: str) -> str:
    codes, waiting = asked_about(context), context.ledger.requests.waiting(context.now)
    if len(codes) == 1:
        return codes[0]
    if not waiting:
        raise Refused(f"Nothing is waiting for you to {verb} it.")
    newest = {waiting[code].line: code for code in codes or waiting}
    listed = "; ".join(f"{code} is {line}" for line, code in newest.items())
    why = "That preview has several changes." if codes else "This answers no preview that is open."
    raise Refused(f"{why} Say which: {listed}.", *(f"{verb} {code}" for code in newest.values()))
