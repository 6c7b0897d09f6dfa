"""Run the commands of one request, in order. Every front end comes through here.

A command that is refused changes nothing. A session only queues moves in the journal. They are
carried out afterwards, and `results.current` tells what became of them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from msgspec.structs import replace

from mailsort.commands import command as commands
from mailsort.commands import (
    forecast,
    holding,
    making,
    outcomes,
    panel,
    planning,
    policy,
    proposing,
)
from mailsort.commands.change import Change
from mailsort.commands.command import Changing, Command, SuggestionEdit
from mailsort.commands.context import Context
from mailsort.commands.families import suggest
from mailsort.commands.outcomes import Outcome
from mailsort.commands.panel import Sample
from mailsort.commands.preview import Preview
from mailsort.commands.refusals import Because, Outdated, Refused
from mailsort.learn.preferences import ProfileKind
from mailsort.state.ledger.held import new_code


class Session:
    def __init__(self, context: Context, asker: str, is_brief: bool = False) -> None:
        """`asker` is what the front end has seen proved: see policy.py.

        A brief session does not tell how the filter takes a change, which may need a fit.
        """
        self._is_brief = is_brief
        self._context, self._ledger, self._asker = context, context.ledger, asker
        self._first: Sample | None = None  # from before the first change that was made
        self._entries = 0  # that it has added to history
        # All the changes of an asker who is not trusted wait together, so one yes confirms them.
        self._code = new_code()
        self._has_unmade_edit = False  # of a suggestion

    def run(self, command: Command) -> Sequence[Outcome]:
        """Raises Refused."""
        with self._ledger.transaction():
            said = self._run(command)
            self._context.keep_meanings()
        return said

    def note_unmade_edit(self) -> None:
        """The suggestion that waits is not what the user wants, so it cannot be confirmed now."""
        self._has_unmade_edit = True

    def closing(self) -> list[Outcome]:
        """What is said once, after all commands."""
        context, said = self._context, list[Outcome]()
        if self._first:
            compared = panel.compare(self._first, Sample.of(context.preview()))
            can_sweep, is_paused = not context.account.on_trial, self._ledger.preferences.paused
            said.append(replace(compared, is_paused=is_paused, can_sweep=can_sweep))
        if self._entries:
            said.append(outcomes.CanUndo(self._entries, self._ledger.history.latest(1)[0].mark))
        if held := self._held():
            if not all(change.moves_mail_only for change in held):
                before = Sample.of(context.preview())
                with self._as_if_confirmed():
                    said.append(panel.compare(before, Sample.of(context.preview())))
            said.append(outcomes.HeldTogether([one.command for one in held], self._code))
        return said

    def _run(self, command: Command) -> Sequence[Outcome]:
        if isinstance(command, commands.Report):
            return planning.report(self._context, command)
        if isinstance(command, commands.Try):
            return self._try(command.command, command.under)
        if isinstance(command, commands.Confirm):
            return self._confirm(command.code)
        if isinstance(command, commands.Cancel):
            changes = holding.take(self._context, command.code)
            return [outcomes.Cancelled(change.command) for change in changes]
        if isinstance(command, SuggestionEdit):
            return self._edit(command)
        assert isinstance(command, Changing)
        return self._change(command)

    def _change(self, command: Changing) -> Sequence[Outcome]:
        context, is_trusted = self._context, policy.is_trusted(self._asker)
        with self._as_if_confirmed():
            change = planning.plan(context, command)
            previews = cache(lambda: self._previews(change))
            if change.is_empty or (change.proposals and context.account.on_trial):
                return forecast.details(context, change, previews()[1])
            compared = cache(lambda: panel.compare(*map(Sample.of, previews())))
            hold = policy.hold(change, self._asker, compared)
            would = self._would(change, *previews()) if hold else []
            if hold and is_trusted and not change.moves_mail_only:
                would.append(compared())
        if not hold:
            return self._make(change, previews)
        if is_trusted:
            return [outcomes.NotMade(change.command, would, hold, self._hold_alone(change))]
        holding.put(context, self._code, [*self._held(), change])
        return [outcomes.NotMade(change.command, would, hold)]

    def _try(self, command: Changing, under: ProfileKind | None) -> Sequence[Outcome]:
        if not policy.is_trusted(self._asker):  # a yes would make it, so it needs the same warning
            return self._change(command)
        context = self._context
        change = planning.plan(context, command)
        before, after = self._previews(change, under)
        if change.is_empty or (change.proposals and context.account.on_trial):
            return forecast.details(context, change, after)
        would = self._would(change, before, after)
        if not change.moves_mail_only:
            would.append(panel.compare(Sample.of(before), Sample.of(after)))
        code = "" if self._ledger.is_read_only else self._hold_alone(change)
        return [outcomes.NotMade(change.command, would, None, code)]

    def _confirm(self, code: str) -> Sequence[Outcome]:
        """All of its changes are made as they were shown, or none is."""
        shown, said = holding.take(self._context, code), list[Outcome]()
        if self._has_unmade_edit and any(change.proposals for change in shown):
            raise Refused(Because.SUGGESTION_IS_UNEDITED)
        earlier = self._first, self._entries
        try:
            for held in shown:
                change = planning.plan(self._context, held.command)
                if not change.is_the_same_as(held):
                    raise Refused(Outdated([one.command for one in shown]))
                if change.proposals:
                    self._context.require_no_trial()
                said.append(outcomes.Confirmed(change.command))
                said += self._make(change, partial(self._previews, change))
        except Refused:
            self._first, self._entries = earlier
            raise
        return said

    def _edit(self, edit: SuggestionEdit) -> Sequence[Outcome]:
        """No code can confirm what the user has edited away. But a stranger edits only a copy."""
        context, waiting = self._context, holding.suggestions(self._context)
        if not waiting:
            raise Refused(Because.NO_SUGGESTION)
        code = list(waiting)[-1]
        if not policy.is_trusted(self._asker):
            self.note_unmade_edit()
            if self._code not in waiting:
                holding.put(context, self._code, [*self._held(), waiting[code]])
            code = self._code
        for each in waiting if policy.is_trusted(self._asker) else [code]:
            changes = [self._edited(change, edit) for change in holding.get(context, each)]
            holding.put(context, each, [change for change in changes if not change.is_empty])
        left = holding.suggestions(context).get(code)
        shown = proposing.shown(context, left.proposals if left else ())
        return [outcomes.SuggestionEdited(shown, "" if code == self._code else code)]

    def _edited(self, change: Change, edit: SuggestionEdit) -> Change:
        if not change.proposals:
            return change
        proposals = suggest.edited(self._context, change.proposals, edit)
        return planning.plan(self._context, commands.Suggest(proposals))

    def _make(
        self, change: Change, previews: Callable[[], tuple[Preview, Preview]]
    ) -> list[Outcome]:
        said: list[Outcome] = [*change.outcomes]
        if not self._is_brief:
            before, after = previews()
            said += forecast.consequences(self._context, change, before, after)
            if not change.waits_for_folders and not change.renews_secret:
                self._first = self._first or Sample.of(before)
        if change.undoes:
            self._entries = max(self._entries - len(change.undoes.entries), 0)
        self._entries += change.is_in_history
        return [*making.make(self._context, change), *said]

    def _previews(
        self, change: Change, under: ProfileKind | None = None
    ) -> tuple[Preview, Preview]:
        """Before and after it."""
        context = self._context
        before = context.preview()
        if change.moves_mail_only:
            return before, before
        taught = change.applied_to(before.training.taught)
        if under:
            before = context.preview_of(before.training.taught.decided_by(under))
            taught = taught.decided_by(under)
        Sample.of(before)  # so that most of its verdicts carry over
        return before, context.preview_of(taught, before)

    def _would(self, change: Change, before: Preview, after: Preview) -> list[Outcome]:
        consequences = forecast.consequences(self._context, change, before, after)
        return [*change.outcomes, *consequences, *forecast.details(self._context, change, after)]

    def _hold_alone(self, change: Change) -> str:
        holding.put(self._context, code := new_code(), [change])
        return code

    def _held(self) -> list[Change]:
        is_waiting = self._code in holding.codes(self._context)
        return holding.get(self._context, self._code) if is_waiting else []

    @contextmanager
    def _as_if_confirmed(self) -> Iterator[None]:
        """So that a held command builds on those that were held before it."""
        held = self._held()
        with self._ledger.rehearsal():
            for change in held:
                making.make(self._context, change)
            yield
