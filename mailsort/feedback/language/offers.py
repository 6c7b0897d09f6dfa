"""Explain why a command was refused, and suggest commands to send instead.

Each suggestion is tried first, so that none would itself be refused.
"""

from mailsort.commands import command as commands
from mailsort.commands import holding, planning, proposing
from mailsort.commands.command import Changing
from mailsort.commands.refusals import Refused
from mailsort.feedback.language.asking import Asking
from mailsort.feedback.language.outcomes import NotDone
from mailsort.feedback.language.parsing import parse
from mailsort.feedback.language.refusals import as_mistake
from mailsort.feedback.language.resolving import resolve
from mailsort.feedback.language.spelling import line_of
from mailsort.feedback.language.typed import Mistake

_SLIPS_MENDED = 3  # in one line, such as its verb and its folder


def checked(asking: Asking, refusal: Mistake | Refused, slips: int = _SLIPS_MENDED) -> NotDone:
    """A suggestion that has a fault of its own gives way to the advice for that fault."""
    if isinstance(refusal, Refused):
        refusal = as_mistake(refusal.refusal, asking.context.ledger.folders.names())
    why, offers = [str(refusal)], []
    for offer in refusal.offers:
        try:
            offers.append(_accepted(asking, offer))
        except (Mistake, Refused) as further:
            if slips:
                advice = checked(asking, further, slips - 1)
                why.append(advice.why)
                offers += advice.offers
    return NotDone(" ".join(dict.fromkeys(why)), list(dict.fromkeys(offers)))


def _accepted(asking: Asking, line: str) -> str:
    """The line in full, since it will come without a message that was forwarded with this one."""
    context = asking.context
    typed = parse(line, context.ledger.folders.present())
    if typed.verb == "help":
        return str(typed)
    command = resolve(asking, typed).command
    changing = command.command if isinstance(command, commands.Try) else command
    if isinstance(changing, Changing):
        line = line_of(planning.plan(context, changing).command, context.ledger.folders.names())
        return f"try {line}" if typed.is_tried else line
    if asking.about and not typed.text and typed.verb == "why":
        raise Mistake("Forward the message again.")
    if isinstance(command, commands.Report):
        planning.report(context, command)
    elif isinstance(command, commands.Confirm | commands.Cancel):
        holding.get(context, command.code)
    elif isinstance(command, commands.RenameProposal):
        proposing.folder_name(context, command.new)
    return str(typed)
