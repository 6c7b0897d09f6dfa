"""Run a request's commands in order. A line that is refused changes nothing, and the rest go on."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from mailsort import limits
from mailsort.commands import changes, heeding, lists, profile, sweep, unlearning, verbs, why
from mailsort.commands.desk import Desk
from mailsort.commands.language import Command, parse
from mailsort.commands.panel import Effect, Snapshot
from mailsort.commands.refused import Refused
from mailsort.feedback import access
from mailsort.feedback.replies.page import Page, faint, strong
from mailsort.state.ledger.requests import Held

Handler = Callable[[Desk, Command], None]

_REPORTS: dict[str, Handler] = {
    "why": why.why,
    "history": unlearning.history,
    "keywords": lists.keywords,
    "folders": lists.folders,
    "status": lists.status,
    "help": lists.help_,
    "profile": profile.show,
    "sweep": sweep.preview,
}
_CHANGES: dict[str, Handler] = {
    **dict.fromkeys(changes.CHANGES, changes.apply),
    "undo": unlearning.undo,
    "forget": unlearning.forget,
}


class _TakeBack(Exception):
    pass


def run(desk: Desk, lines: Sequence[str]) -> None:
    """The reply is left on the desk's page."""
    if not lines:
        desk.page.add("problem", "No command was found. Quoted and forwarded text is not read.")
        lists.help_(desk, Command("help"))
    elif len(lines) > limits.COMMANDS_PER_MAIL:
        desk.page.add(
            "problem", f"One mail may have {limits.COMMANDS_PER_MAIL} commands. Split it up."
        )
    else:
        _Run(desk).all(lines)


class _Run:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._page = desk, desk.page
        self._first: Snapshot | None = None  # from before the first change that was made
        self._lessons = 0

    def all(self, lines: Sequence[str]) -> None:
        desk, page = self._desk, self._page
        for line in lines:
            said = len(page.lines)
            try:
                command = parse(line, desk.ledger.folders.present())
                page.add("command", str(command))
                with desk.ledger.transaction():
                    self._one(command)
            except Refused as refusal:
                if len(page.lines) == said:
                    page.add("command", line[:200])
                page.add("problem", str(refusal))
                page.offer(*refusal.offers)
        if self._first:
            Effect(self._first, Snapshot.of(desk.foresight)).show(page, desk.names, desk.texts)
            if desk.ledger.preferences.paused:
                page.say(faint("That is how it would sort if it were not paused."))
        if self._lessons:
            label = "undo" if self._lessons == 1 else f"undo {self._lessons}"
            page.add("offer", unlearning.undo_link(desk, label, self._lessons))

    def _one(self, command: Command) -> None:
        if command.verb in _REPORTS:
            _REPORTS[command.verb](self._desk, command)
        elif command.verb in _CHANGES:
            self._change(command, confirmed=command.verb == "undo")
        elif command.trial:
            raise Refused(f"{command.verb} cannot be tried.")
        elif command.verb == "confirm":
            self._confirm(command.text)
        else:
            _new_address(self._desk)

    def _change(self, command: Command, confirmed: bool) -> None:
        desk, page = self._desk, self._page
        before, said, held = Snapshot.of(desk.foresight), len(page.lines), ""
        with suppress(_TakeBack), desk.ledger.transaction():
            _CHANGES[command.verb](desk, command)
            if command.verb in verbs.VOTES:
                heeding.show(desk, command)
            effect = Effect(before, Snapshot.of(desk.foresight))
            held = "" if confirmed or command.trial else _why_held(desk, command, effect)
            if held or command.trial:
                raise _TakeBack
            self._first = self._first or before
            undone = unlearning.steps(command) if command.verb == "undo" else -1
            self._lessons = max(self._lessons - undone, 0)
            return
        effect.show(page, desk.names, desk.texts)
        _as_preview(page, said, held or "This is only a trial.")
        if held:
            page.offer(f"confirm {desk.ledger.requests.hold(Held(str(command)), desk.now)}")
        else:
            page.offer(str(command).removeprefix("try "))

    def _confirm(self, code: str) -> None:
        desk = self._desk
        held = desk.ledger.requests.release(code, desk.now)
        if not held:
            raise Refused(f"Nothing is waiting under {code}. A code works once, and for 7 days.")
        desk.page.say("Confirmed: ", strong(held.line))
        if held.swept:
            self._first = self._first or Snapshot.of(desk.foresight)
            sweep.carry_out(desk, held.swept)
            self._lessons += 1
        else:
            self._change(parse(held.line, desk.ledger.folders.present()), confirmed=True)


def _why_held(desk: Desk, command: Command, effect: Effect) -> str:
    if command.verb == "forward" and desk.by_mail:
        return "Held: this would send your mail to another address, so please confirm it."
    if effect.is_wall_of_red:
        return "Held: this would re-route much of the mail that you filed, so please confirm it."
    return ""


def _as_preview(page: Page, start: int, why_not: str) -> None:
    """What was written about a change becomes an account of what it would do."""
    written = page.lines[start:]
    del page.lines[start:]
    page.say(strong(f"{why_not} Nothing has changed."), " If it were made:")
    page.lines += [
        line
        for line in written
        if line.kind != "offer" or line.spans[0].command.startswith("always")
    ]


def _new_address(desk: Desk) -> None:
    if not desk.config.feedback_address:
        raise Refused("This server has no feedback_address in its config.")
    desk.ledger.new_secret()
    address = access.secret_address(desk.config, desk.user, desk.ledger.secret)
    desk.page.say("Your address for commands is now ", strong(address))
    desk.page.say(
        faint("The old one is gone for good, and links in earlier replies no longer work.")
    )
