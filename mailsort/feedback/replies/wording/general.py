"""Write the parts of a reply that any command may need, such as a refusal or a preview."""

from collections.abc import Sequence
from functools import singledispatch

from mailsort.commands import outcomes
from mailsort.commands.outcomes import Hold, Outcome, Rerouted
from mailsort.feedback.language.outcomes import NotDone, Unconfirmed, Understood, UnreadRefusals
from mailsort.feedback.language.spelling import line_of
from mailsort.feedback.replies.page import Page, count, faint, link, strong, title
from mailsort.learn.examples import INBOX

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
def _unconfirmed(outcome: Unconfirmed, page: Page) -> None:
    lines = list(dict.fromkeys(line_of(command, page.names) for command in outcome.commands))
    note = Page()
    note.say(faint("Earlier, you left these unconfirmed:"))
    for line in lines[:_SHOWN]:
        note.item(faint(line), link("see it again", f"try {line}"))
    note.more(len(lines), _SHOWN)
    _remind(page, note)


@word.register
def _unread_refusals(outcome: UnreadRefusals, page: Page) -> None:
    note = Page()
    note.say(faint("Earlier, these commands failed:"))
    for refused in outcome.lines[:_SHOWN]:
        offers = (link(offer, offer) for offer in refused.offers)
        note.item(
            strong(refused.line), faint(f"{' – ' if refused.line else ''}{refused.why}"), *offers
        )
    note.more(len(outcome.lines), _SHOWN)
    _remind(page, note)


def _remind(page: Page, note: Page) -> None:
    """A preview must end with its own code, so there the note comes first."""
    page.lines = [*note.lines, *page.lines] if page.asks else [*page.lines, *note.lines]


@word.register
def _cancelled(outcome: outcomes.Cancelled, page: Page) -> None:
    page.say("Cancelled: ", strong(line_of(outcome.command, page.names)), ". Nothing has changed.")


@word.register
def _can_undo(outcome: outcomes.CanUndo, page: Page) -> None:
    label = "undo" if outcome.steps == 1 else f"undo {outcome.steps}"
    page.add("offer", link(label, f"undo {outcome.steps} #{outcome.mark}"))


@word.register
def _panel(panel: outcomes.Panel, page: Page) -> None:
    in_inbox = list(filter(_is_news, panel.in_inbox or ()))
    is_the_same = panel.before == panel.after and not (panel.rerouted or in_inbox)
    if panel.in_inbox is not None and is_the_same:
        if page.is_preview:
            page.say("The mail that you have would be sorted as before.")
        return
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
    if in_inbox:
        among = f"the newest {panel.inbox_tried} in" if panel.inbox_tried else "those in"
        _inbox_changes(in_inbox, among, page)
        if panel.can_sweep and any(one.after.folder_id != INBOX for one in in_inbox):
            page.offer("sweep")
    if panel.is_paused:
        page.say(faint("That is how it would sort if it were not paused."))


def _inbox_changes(changes: Sequence[Rerouted], among: str, page: Page) -> None:
    page.say(f"It changes its mind about {count(len(changes))} among {among} INBOX:")
    for one in changes[:_SHOWN]:
        if one.after.folder_id != INBOX:
            page.item(title(one.subject), " would now go to ", strong(one.after.folder))
        elif one.before.folder_id != INBOX:
            page.item(title(one.subject), f" would no longer go to {one.before.folder}")
        else:
            page.item(
                title(one.subject), " would stay, but now looks like ", strong(one.after.best)
            )
    page.more(len(changes), _SHOWN)


def _is_news(one: Rerouted) -> bool:
    """One far-fetched guess in place of another is none."""
    return one.before.folder != one.after.folder or one.after.best in one.after.guesses
