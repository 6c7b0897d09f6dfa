"""The words for what any command may come to."""

from collections.abc import Sequence
from functools import singledispatch

from mailsort.commands import outcomes
from mailsort.commands.outcomes import Hold, Outcome, Rerouted
from mailsort.feedback.language.outcomes import NotDone, Understood
from mailsort.feedback.language.spelling import line_of
from mailsort.feedback.replies.page import Page, count, faint, link, strong, title
from mailsort.learn.examples import INBOX
from mailsort.verdict import Verdict

_SHOWN = 8
_WHY_NOT_MADE: dict[Hold | None, str] = {
    None: "This is only a trial.",
    "forward": "Held: this would send your mail to another address, so please confirm it.",
    "discard": "Held: you would no longer see this mail, so please confirm it.",
    "wall of red": "Held: this would re-route much of the mail that you filed, so please confirm"
    " it.",
    "old moves": "Held: this would take back moves that are over a week old, so please confirm it.",
    "revival": "Held: this would bring back a forward or a discard, so please confirm it.",
    "unproven": "Held until you confirm it.",
}
_TALLIED = ("would go where you put them", "would go to another folder", "would wait in INBOX")


@singledispatch
def word(outcome: Outcome, page: Page) -> None:
    raise NotImplementedError(f"{type(outcome).__name__} has no wording")


@word.register
def _understood(outcome: Understood, page: Page) -> None:
    page.add("command", outcome.line)


@word.register
def _not_done(outcome: NotDone, page: Page) -> None:
    page.add("problem", outcome.why)
    page.offer(*outcome.offers)


@word.register
def _confirmed(outcome: outcomes.Confirmed, page: Page) -> None:
    page.say("Confirmed: ", strong(line_of(outcome.command, page.names)))


@word.register
def _not_made(outcome: outcomes.NotMade, page: Page) -> None:
    if outcome.hold in _WHY_NOT_MADE:
        why_not = _WHY_NOT_MADE[outcome.hold]
        page.say(strong(f"{why_not} Nothing has changed."), " If it were made:")
    preview = Page(page.names, is_preview=True)
    for would in outcome.would:
        word(would, preview)
    page.lines += [line for line in preview.lines if not (outcome.hold and line.kind == "offer")]
    if outcome.hold is None:
        page.offer(line_of(outcome.command, page.names))
        page.codes += [outcome.code] if outcome.code else []
    elif outcome.code:
        page.ask(outcome.code)


@word.register
def _held_together(outcome: outcomes.HeldTogether, page: Page) -> None:
    warning = Page()
    warning.say(
        strong("Nothing has changed yet."),
        " A link, or a mail that you answer, can put a stranger's words in a mail from you. If you"
        " did not mean to write these commands, ignore this.",
    )
    page.lines[:0] = warning.lines
    page.add("heading", "Reply yes to confirm")
    for command in outcome.commands:
        page.item(strong(line_of(command, page.names)))
    page.ask(outcome.code)


@word.register
def _cancelled(outcome: outcomes.Cancelled, page: Page) -> None:
    page.say("Cancelled: ", strong(line_of(outcome.command, page.names)), ". Nothing has changed.")


@word.register
def _can_undo(outcome: outcomes.CanUndo, page: Page) -> None:
    label = "undo" if outcome.steps == 1 else f"undo {outcome.steps}"
    page.add("offer", link(label, f"undo {outcome.steps} #{outcome.mark}"))


@word.register
def _panel(panel: outcomes.Panel, page: Page) -> None:
    page.add("heading", "Status")
    if tried := sum(panel.after):
        page.say(f"Tried on {count(tried)} that you have, each as if it were new:")
        labels = list(_TALLIED)
        if panel.before.backlog or panel.after.backlog:
            labels.append("that you never moved out of INBOX would be filed")
        for label, old, new in zip(labels, panel.before, panel.after, strict=False):
            change = "" if old == new else f" (before: {old:,})"
            page.item(strong(f"{new:,}"), f" {label}", faint(change))
        if panel.after.backlog and panel.in_inbox is None:
            page.say(faint("Those last are a backlog. They stay in INBOX, unless you send sweep."))
    else:
        page.say("You have filed no mail that this could be tried on.")
    if panel.rerouted:
        page.say(f"{count(len(panel.rerouted))} that you filed would now go elsewhere:")
        for one in panel.rerouted[:_SHOWN]:
            where = f" is in {one.lies_in}, and would go to "
            page.item(title(one.subject), where, strong(one.after.folder))
        page.more(len(panel.rerouted), _SHOWN)
    if panel.in_inbox is not None:
        among = f"the newest {panel.inbox_tried} in" if panel.inbox_tried else "those in"
        _inbox_changes(panel.in_inbox, among, page)
        if panel.can_sweep and any(one.after.folder_id != INBOX for one in panel.in_inbox):
            page.offer("sweep")
    if panel.is_paused:
        page.say(faint("That is how it would sort if it were not paused."))


def _inbox_changes(changes: Sequence[Rerouted], among: str, page: Page) -> None:
    if not changes:
        page.say(f"No message among {among} INBOX changes its predicted folder.")
        return
    page.say(f"The predicted folder changes for {count(len(changes))} among {among} INBOX:")
    for one in changes[:_SHOWN]:
        page.item(title(one.subject), f": {_guess(one.before)} → ", strong(_guess(one.after)))
    page.more(len(changes), _SHOWN)


def _guess(verdict: Verdict) -> str:
    return verdict.folder if verdict.folder == verdict.best else f"perhaps {verdict.best}"
