"""Run a request's commands in order. A line that is refused changes nothing, and the rest go on."""

from collections.abc import Sequence
from dataclasses import replace
from time import process_time

from mailsort import limits
from mailsort.commands import confirming, making, offers, outcomes, panel, suggested
from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.families import suggest, sweep
from mailsort.commands.outcomes import Outcome
from mailsort.commands.panel import Sample
from mailsort.commands.parsing import is_a_bare_answer, parse, split
from mailsort.commands.table import VERBS, Does
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.requests import PendingChange

_ECHOED_CHARS = 200


def only_reads(lines: Sequence[str]) -> bool:
    return all(word in VERBS and VERBS[word].does == Does.REPORT for word, _ in map(split, lines))


def run(context: Context, lines: Sequence[str]) -> list[Outcome]:
    """Moves are only owed when this returns. `with_results` tells what became of them."""
    if not lines:
        why = "No command was found. Quoted and forwarded text is not read."
        return [outcomes.Refusal(why), outcomes.Help()]
    if len(lines) > limits.COMMANDS_PER_MAIL:
        why = f"One mail may have {limits.COMMANDS_PER_MAIL} commands. Split it up."
        return [outcomes.Refusal(why)]
    request, lines = _Request(context), _in_order(context, lines)
    found: list[Outcome] = []
    end = process_time() + limits.COMMAND_MAIL_SECONDS
    for number, line in enumerate(lines):
        if number and context.asker != "admin" and process_time() > end:
            found.append(_cut_short(lines[number:]))
            break
        found += request.run(line)
    return suggest.with_only_the_last_state(found) + request.closing()


def _cut_short(rest: Sequence[str]) -> Outcome:
    left = "The last command was" if len(rest) == 1 else f"The last {len(rest)} commands were"
    return outcomes.Refusal(
        f"This mail has taken as long as one may. {left} not run. Send the rest again,"
        f" from: {rest[0][:_ECHOED_CHARS]}"
    )


def _in_order(context: Context, lines: Sequence[str]) -> Sequence[str]:
    """Whoever writes "yes" and then "drop Ads" means the suggestion without Ads."""
    edits = [line for line in lines if suggest.is_an_edit(*split(line))]
    others = [line for line in lines if line not in edits]
    if any(split(line)[0] == "suggest" for line in others):  # the edits are for this new one
        return _without_small_talk(context, lines)
    return [*edits, *_without_small_talk(context, others)]


def _without_small_talk(context: Context, lines: Sequence[str]) -> Sequence[str]:
    """Beside other commands, a yes or no counts only as the first line, to an open question."""
    others = [line for line in lines if not is_a_bare_answer(line)]
    if not others:
        return lines[:1]
    has_a_code = any(split(line)[0] in ("confirm", "cancel") for line in others)
    if is_a_bare_answer(lines[0]) and not has_a_code and confirming.asked_about(context):
        return [lines[0], *others]
    return others


def with_results(ledger: Ledger, found: Sequence[Outcome]) -> list[Outcome]:
    return [_with_result(ledger, outcome) for outcome in found]


def _with_result(ledger: Ledger, outcome: Outcome) -> Outcome:
    match outcome:
        case outcomes.Moves():
            return replace(outcome, acts=list(map(ledger.journal.current, outcome.acts)))
        case outcomes.FoldersFilled():
            return suggested.filled(ledger, outcome.entry, outcome.planned)
        case outcomes.FoldersDeleted():
            return replace(outcome, acts=list(map(ledger.folder_acts.current, outcome.acts)))
    return outcome


class _Request:
    def __init__(self, context: Context) -> None:
        self._context, self._ledger = context, context.ledger
        self._first: Sample | None = None  # from before the first change that was made
        self._entries = 0  # that it has added to history
        self._has_failed_edit = False  # of a suggestion

    def run(self, line: str) -> list[Outcome]:
        echo = line[:_ECHOED_CHARS]
        try:
            command = parse(line, self._ledger.folders.present())
            echo = str(command)
            with self._ledger.transaction():
                return [outcomes.Understood(echo), *self._run(command)]
        except Refused as refusal:
            self._has_failed_edit |= suggest.is_an_edit(*split(line))
            return [outcomes.Understood(echo), offers.checked(self._context, refusal)]

    def closing(self) -> list[Outcome]:
        closing: list[Outcome] = []
        if self._first:
            compared = panel.compare(self._first, Sample.of(self._context.preview()))
            can_sweep = not self._context.account.on_trial
            is_paused = self._ledger.preferences.paused
            closing.append(replace(compared, is_paused=is_paused, can_sweep=can_sweep))
        if self._entries:
            closing.append(outcomes.CanUndo(self._entries, self._ledger.history.latest(1)[0].mark))
        return closing

    def _run(self, command: Command, confirmed: bool = False) -> Sequence[Outcome]:
        verb = VERBS[command.verb]
        if verb.does == Does.ACT and command.is_preview:
            raise Refused(f"{command.verb} cannot be tried.")
        is_unproven = self._context.asker == "login" and not confirmed
        if is_unproven and verb.does == Does.ACT and verb.handler:
            pending = PendingChange(command.line)
            code = self._ledger.requests.add_pending(pending, self._context.now)
            return [outcomes.NotMade([], f"confirm {code}", "unproven", code)]
        if command.verb == "cancel":
            return [outcomes.Cancelled(confirming.take(self._context, command).line)]
        if not verb.handler:
            return self._confirm(confirming.take(self._context, command))
        result = verb.handler(self._context, command)
        return self._change(command, result, confirmed) if isinstance(result, Change) else result

    def _confirm(self, pending: PendingChange) -> Sequence[Outcome]:
        command = parse(pending.line, self._ledger.folders.present())
        if pending.swept:
            change = sweep.confirmed(self._context, pending.swept)
            made = self._change(command, change, confirmed=True)
        elif pending.proposals:
            if self._has_failed_edit:
                raise Refused("Mend the line above first. The suggestion still waits.")
            change = suggest.confirmed(self._context, pending.proposals)
            made = self._change(command, change, confirmed=True)
        else:
            made = self._run(command, confirmed=True)
        return [outcomes.Confirmed(pending.line), *made]

    def _change(self, command: Command, change: Change, confirmed: bool) -> Sequence[Outcome]:
        context, said, hold = self._context, list(change.outcomes), change.hold
        current = context.preview()
        before = Sample.of(current)
        if not (change.sweeps or change.proposals):  # these move mail, and show their own plan
            after = context.preview_of(change.applied_to(current.training.taught))
            said += change.explain(after.filter) if change.explain else ()
            if command.is_preview or not (confirmed or change.undoes or change.is_no_slip):
                compared = panel.compare(before, Sample.of(after))
                hold = hold or ("wall of red" if panel.is_wall_of_red(compared) else None)
                if command.is_preview or hold:
                    said += [*change.if_not_made, compared]
        hold = hold or ("unproven" if context.asker == "login" else None)
        line = change.line or command.line
        pending = PendingChange(line, dict(change.sweeps), tuple(change.proposals))
        if command.is_preview:
            code = ""
            if context.asker != "admin":  # the admin's `try` has the ledger only for reading
                code = self._ledger.requests.add_pending(pending, context.now)
            return [outcomes.NotMade(said, line, None, code)]
        if hold and not confirmed:
            code = self._ledger.requests.add_pending(pending, context.now)
            return [outcomes.NotMade(said, f"confirm {code}", hold, code)]
        # The folders of a suggestion are yet to be made or deleted, so there is nothing to compare.
        if not (change.proposals or any(entry.summary == "suggest" for entry in change.undoes)):
            self._first = self._first or before
        if change.undoes:
            self._entries = max(self._entries - len(change.undoes), 0)
        else:
            self._entries += 1
        return [*making.make(context, command, change), *said]
