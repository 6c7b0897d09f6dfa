"""Write the reply to `why`."""

from mailsort.commands import outcomes
from mailsort.feedback.language.arguments import can_be_typed
from mailsort.feedback.language.outcomes import AlsoFound, Others
from mailsort.feedback.language.spelling import reference
from mailsort.feedback.replies.page import Page, count, faint, link, strong, title
from mailsort.feedback.replies.wording import excerpt, recent
from mailsort.feedback.replies.wording.general import word
from mailsort.feedback.replies.wording.recent import fix_links, whereabouts
from mailsort.learn.reasons import FOLDERS_NAME, OTHER_WORDS, SAME_THREAD, USUAL_WORDING, Reasons
from mailsort.mail.terms import BULK
from mailsort.state.ledger.journal import Act
from mailsort.verdict import IMPORTANCE, Reason, importance, percent

_OTHERS_SHOWN = 5
_PHRASES = {FOLDERS_NAME: "The folder's name", SAME_THREAD: "The same thread", BULK: "Bulk mail"}
_SUMS = {
    USUAL_WORDING: "Wording that this sender always uses",
    OTHER_WORDS: "Many other words, a little each",
}
_WORTH_A_WORD = 0.2  # of all that speaks for a folder
_TENSES = {
    "obeyed": "was",
    "overruled": "was to be",
    "unknown": "was to be",
    "today": "would be",
    "absent": "would be",
}


@word.register
def _explanation(outcome: outcomes.Explanation, page: Page) -> None:
    verdict, message, fate = outcome.verdict, outcome.message, outcome.fate
    if fate == "absent":
        page.say(strong(title(message.subject)), " is not in your mailbox.")
    else:
        _headline(page, message)
    page.say(
        f"It {_TENSES[fate]} {_deed(outcome)} ",
        strong(verdict.folder),
        f"{' after you had read it' if outcome.is_tidied else ''}. {because(outcome)}",
    )
    if fate == "today":
        page.say("mailsort has no verdict on record for it. This is what it would say today.")
    _fixes(page, outcome.fixes)
    if outcome.drag:
        forget = link("forget", f"forget {reference(outcome.drag.identity)}")
        page.item("The drag that this rests on: ", page.label(outcome.drag), forget)
    elif verdict.drag:
        page.item("The message that you dragged has since been deleted.")
    if fate == "overruled":
        page.say("Your own Sieve rule, or the mail server, put it somewhere else.")
    elif fate == "unknown":
        page.say("mailsort has not seen it arrive. It may have been refused, or deleted at once.")
    if outcome.forward and outcome.forward.state != "done":
        page.say(_unfinished_forward(outcome.forward, page))
    rival = verdict.runner_up if verdict.runner_up in verdict.guesses else ""
    if verdict.basis not in ("unsorted", "suggested"):
        runner_up = f" The runner-up: {rival}." if rival else ""
        page.say(f"Confidence in {verdict.best}: {percent(verdict.confidence)}.{runner_up}")
    may_edit = verdict.basis != "rule" and verdict.best in outcome.folders
    if verdict.basis not in ("suggested", "kind"):
        _reasons(page, verdict.best, Reasons(verdict.reasons, verdict.rest), may_edit)
    if rival in outcome.folders and outcome.can_compare:
        page.add("fixes", link(f"why not {rival}?", f"why {rival}: {reference(message.identity)}"))
    excerpt.show(page, message.subject, outcome.text, verdict.reasons)


def _headline(page: Page, message: outcomes.Named) -> None:
    details = f" from {message.sender or 'nobody'}, {page.when(message.time)}"
    page.say(strong(title(message.subject)), faint(details))


def because(outcome: outcomes.Explanation) -> str:
    said = outcome.verdict.past_explanation if outcome.is_past else outcome.verdict.explanation
    if outcome.is_tidied and outcome.verdict.basis in ("urgent", "new", "answer"):
        said = f"Until then it stayed in INBOX. {said}"
    if outcome.fixes and outcome.fate != "unknown":
        said += whereabouts(outcome.fixes, outcome.verdict.folder)
    return said


def name_of(term: str) -> str:
    return _PHRASES.get(term, term)


def _fixes(page: Page, fixes: outcomes.Fixes | None) -> None:
    if fixes and (links := fix_links(fixes)):
        page.add("fixes", *links)


def _deed(outcome: outcomes.Explanation) -> str:
    verdict, forward = outcome.verdict, outcome.forward
    if verdict.action == "discard":
        return "discarded, as mail for"
    if forward and forward.state == "done" and outcome.fate == "obeyed":
        return f"forwarded to {forward.address}, and kept in"
    if verdict.action == "forward" and outcome.fate in ("today", "absent"):
        return f"forwarded to {verdict.forward_to}, and kept in"
    return "left in" if verdict.folder == "INBOX" else "filed in"


def _unfinished_forward(act: Act, page: Page) -> str:
    if act.state == "refused":
        return f"It was not sent on to {act.address}: {act.reason}."
    if act.state == "unknown":
        return f"It was queued for {act.address or 'forwarding'}, and the result is not on record."
    because = f": {act.reason}" if act.reason else ""
    return (
        f"It has been waiting to be sent on to {act.address} since {page.when(act.time)}{because}."
    )


@word.register
def _comparison(outcome: outcomes.Comparison, page: Page) -> None:
    _headline(page, outcome.message)
    page.say(
        f"Today, the confidence in {outcome.folder} is {percent(outcome.confidence)}."
        f" The likeliest folder is {outcome.best}."
    )
    _fixes(page, outcome.fixes)
    _reasons(page, outcome.folder, outcome.reasons, may_edit=True)
    excerpt.show(page, outcome.message.subject, outcome.text, outcome.reasons.named)


@word.register
def _also_found(outcome: AlsoFound, page: Page) -> None:
    page.add("heading", f"{count(outcome.total, 'other message')} with those words")
    for match in outcome.listed:
        name = reference(match.message.identity)
        detail = faint(f" {recent.fate(match)} {name}")
        page.item(f"{page.label(match.message)}.", detail, link("why", f"why {name}"))
    page.more(outcome.total, len(outcome.listed))
    if outcome.words and outcome.total > len(outcome.listed):
        page.offer(f"find {outcome.words}")


@word.register
def _others(outcome: Others, page: Page) -> None:
    if outcome.are_older:
        page.add("heading", "Older messages")
    page.say(f"{count(len(outcome.messages))} with such a subject:")
    for message in outcome.messages[:_OTHERS_SHOWN]:
        command = f"{outcome.verb} {reference(message.identity)}"
        tap = link(outcome.verb.removesuffix(":"), command)
        if outcome.are_older:
            page.item(page.label(message), faint(f" {reference(message.identity)}"), tap)
        else:
            page.add("message", page.label(message))
            page.add("fixes", tap)
    page.more(len(outcome.messages), _OTHERS_SHOWN)


def _reasons(page: Page, folder: str, reasons: Reasons, may_edit: bool) -> None:
    if not (reasons.named or reasons.rest):
        page.say(f"Nothing in it speaks for {folder}.")
        return
    page.add("heading", f"What speaks for {folder}")
    for reason in reasons.named:
        level = IMPORTANCE[importance(reason, reasons.named)]
        if reason.weight < 0:
            level += ", against"
        verbs = ("more", "less") if may_edit and can_be_typed(reason.term) else ()
        links = (link(verb, f"{verb} {folder}: {reason.term}") for verb in verbs)
        page.item(
            strong(name_of(reason.term)),
            _evidence(reason, folder),
            faint(f" {level}"),
            *links,
        )
    total = sum(reason.weight for reason in (*reasons.named, *reasons.rest))
    for one in reasons.rest:
        if one.weight >= _WORTH_A_WORD * total:
            page.item(faint(_SUMS[one.term]))


def _evidence(reason: Reason, folder: str) -> str:
    if reason.term == FOLDERS_NAME:
        return " (it is in the message)"
    if not reason.everywhere:
        return ""
    return f" ({reason.inside:,} of {reason.everywhere:,} with it are in {folder})"
