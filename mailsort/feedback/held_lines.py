"""Convert the unconfirmed changes of a format 1 or 2 ledger, which stored them as command text.

The ledger's own migration cannot parse commands, so this runs before the user's next command.
"""

import logging

from mailsort.commands import holding, planning
from mailsort.commands.command import Changing, Suggest, Sweep, Undo
from mailsort.commands.context import Context
from mailsort.commands.refusals import Because, Refused
from mailsort.feedback.language.asking import Asking
from mailsort.feedback.language.parsing import parse
from mailsort.feedback.language.resolving import resolve
from mailsort.feedback.language.typed import Mistake
from mailsort.state.ledger.held import HeldLine

log = logging.getLogger(__name__)


def convert(context: Context) -> None:
    """Each keeps its code. One that could no longer be confirmed ends."""
    for code, time, held in context.ledger.held.take_lines():
        try:
            holding.put(context, code, [planning.plan(context, _command(context, held))], time)
        except (Mistake, Refused):
            log.info("%s: a held change no longer applies", context.account.user.address)


def _command(context: Context, held: HeldLine) -> Changing:
    command = resolve(Asking(context), parse(held.line, held.folders)).command
    if isinstance(command, Sweep):
        return Sweep(command.folder, held.swept)
    if isinstance(command, Suggest):
        return Suggest(held.proposals)
    newest = [entry.id for entry in context.ledger.history.latest(1)]
    if isinstance(command, Undo) and newest != [held.newest_entry]:
        raise Refused(Because.HISTORY_HAS_MOVED_ON)
    assert isinstance(command, Changing)
    return command
