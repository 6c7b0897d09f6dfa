"""Parse and run the command lines of one mail or one `tell`, in order.

A line that is refused changes nothing, and the rest still run.
"""

from collections.abc import Sequence
from time import process_time

from msgspec.structs import replace

from mailsort import limits
from mailsort.commands import policy
from mailsort.commands.outcomes import FoldersFilled, Outcome, SuggestionEdited
from mailsort.commands.refusals import Refused
from mailsort.commands.session import Session
from mailsort.feedback import held_lines
from mailsort.feedback.language import offers
from mailsort.feedback.language.asking import Asking
from mailsort.feedback.language.messages import Ambiguous
from mailsort.feedback.language.outcomes import Help, NoCommand, NotDone, Understood
from mailsort.feedback.language.parsing import is_a_bare_answer, only_reads, parse, split
from mailsort.feedback.language.proposals import is_an_edit
from mailsort.feedback.language.resolving import resolve
from mailsort.feedback.language.typed import Mistake

_ECHOED_CHARS = 200


def run(asking: Asking, asker: str, lines: Sequence[str]) -> list[Outcome]:
    """Moves are only owed when this returns. `results.current` tells what became of them."""
    if not lines:
        return [
            NotDone("No command was found. Quoted and forwarded text is not read."),
            NoCommand(bool(asking.context.config.web), bool(asking.open_codes())),
        ]
    if len(lines) > limits.COMMANDS_PER_MAIL:
        return [NotDone(f"One mail may have {limits.COMMANDS_PER_MAIL} commands. Split it up.")]
    if not asking.context.ledger.is_read_only:
        held_lines.convert(asking.context)
    session, lines = Session(asking.context, asker), _in_order(asking, lines)
    said: list[Outcome] = []
    end = process_time() + limits.COMMAND_MAIL_SECONDS
    for number, line in enumerate(lines):
        if number and asker != policy.ADMIN and process_time() > end:
            said.append(_cut_short(lines[number:]))
            break
        said += _run_line(asking, session, line, policy.is_trusted(asker))
    return _with_only_the_last_proposals(said) + session.closing()


def _run_line(asking: Asking, session: Session, line: str, is_trusted: bool) -> list[Outcome]:
    echo = line[:_ECHOED_CHARS]
    try:
        typed = parse(line, asking.context.ledger.folders.present())
        echo = str(typed)
        if typed.verb == "help":
            return [Understood(echo), Help()]
        command, older = resolve(asking, typed)
        return [Understood(echo), *session.run(command), *([older] if older else [])]
    except Ambiguous as mistake:
        return [Understood(echo), NotDone(str(mistake)), mistake.among]
    except (Mistake, Refused) as refusal:
        if is_an_edit(*split(line)):
            session.note_unmade_edit()
        said = offers.checked(asking, refusal)
        return [Understood(echo), said if is_trusted else _only_to_try(said)]


def _only_to_try(said: NotDone) -> NotDone:
    """A reply's links go to the secret address, so none may carry out a stranger's words."""
    return replace(said, offers=[one if only_reads(one) else f"try {one}" for one in said.offers])


def _cut_short(rest: Sequence[str]) -> Outcome:
    left = "The last command was" if len(rest) == 1 else f"The last {len(rest)} commands were"
    return NotDone(
        f"This mail has taken as long as one may. {left} not run. Send the rest again,"
        f" from: {rest[0][:_ECHOED_CHARS]}"
    )


def _in_order(asking: Asking, lines: Sequence[str]) -> Sequence[str]:
    """Whoever writes "yes" and then "drop Ads" means the suggestion without Ads."""
    edits = [line for line in lines if is_an_edit(*split(line))]
    others = [line for line in lines if line not in edits]
    if any(split(line)[0] == "suggest" for line in others):  # the edits are for this new one
        return _without_small_talk(asking, lines)
    return [*edits, *_without_small_talk(asking, others)]


def _without_small_talk(asking: Asking, lines: Sequence[str]) -> Sequence[str]:
    """Beside other commands, a yes or no counts only as the first line, to an open question."""
    others = [line for line in lines if not is_a_bare_answer(line)]
    if not others:
        return lines[:1]
    has_a_code = any(split(line)[0] in ("confirm", "cancel") for line in others)
    if is_a_bare_answer(lines[0]) and not has_a_code and asking.open_codes():
        return [lines[0], *others]
    return others


def _with_only_the_last_proposals(said: Sequence[Outcome]) -> list[Outcome]:
    """An edit need not list the proposals, if another edit or the confirmation follows."""
    states = [one for one in said if isinstance(one, SuggestionEdited | FoldersFilled)]
    return [
        replace(one, is_superseded=one is not states[-1])
        if isinstance(one, SuggestionEdited)
        else one
        for one in said
    ]
