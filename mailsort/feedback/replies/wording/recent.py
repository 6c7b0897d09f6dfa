"""Write the replies to `recent` and `find`, the digest, and the links that correct a verdict."""

from mailsort.commands import outcomes
from mailsort.commands.outcomes import Deed, Fixes, How, Topic
from mailsort.feedback.language.folder_names import quoted
from mailsort.feedback.language.spelling import reference
from mailsort.feedback.replies.page import Page, Span, count, faint, link, strong, title
from mailsort.feedback.replies.wording.general import word
from mailsort.feedback.replies.wording.history import summary_of
from mailsort.verdict import percent

_LESSONS_SHOWN = 10
_FOLDERS_OFFERED = 6
_DID: dict[How, str] = {
    "filed": "Filed in",
    "swept": "Swept into",
    "tidied": "Tidied into",
    "discarded": "Discarded, as mail for",
    "left": "Left in",
    "tried": "Would have gone to",
}
_HEADINGS: dict[Topic, str] = {
    "filed": "Filed in {}",
    "forwarded": "Forwarded to {}",
    "discarded": "Discarded",
    "close": "Close calls",
}


def fix_links(fixes: Fixes) -> list[Span]:
    name, links = reference(fixes.identity), []
    for folder in fixes.folders if fixes.can_move else ():
        links.append(link(f"belongs in {folder}", f"belongs {folder}: {name}"))
    if fixes.sender and fixes.folders:
        folder = fixes.folders[0]
        rule = f"always {folder}: {fixes.sender} {name}"
        links.append(link(f"always {folder} for this sender", rule))
    return links


def whereabouts(fixes: Fixes, expected: str) -> str:
    """Empty if the message is where mailsort put it."""
    if expected in fixes.lies_in:
        return ""
    return f" Now in {' and '.join(fixes.lies_in)}." if fixes.lies_in else " No longer there."


@word.register
def _recent(outcome: outcomes.Recent, page: Page) -> None:
    did = "moved, forwarded or discarded"
    if outcome.folder:
        did = "left" if outcome.folder == "INBOX" else "sorted"
    where = f" {'in' if did == 'left' else 'into'} {outcome.folder}" if outcome.folder else ""
    number = count(outcome.total) if outcome.total else "nothing"
    if outcome.on_trial and did != "left":
        did = f"would have {did}"
    page.say(f"In the last {outcome.days} days, mailsort {did} {number}{where}.")
    if outcome.on_trial:
        page.say("It is on trial here, and moves nothing.")
    for deed, fixes in outcome.listed:
        _deed(page, deed, fixes, _guess(deed))
    if older := outcome.total - len(outcome.listed):
        page.say(faint(f"Not listed: {count(older, 'older message')}."))
    if not outcome.folder:
        folders = dict.fromkeys([*outcome.more_in[:_FOLDERS_OFFERED], "INBOX"])
        page.offer(*(f"recent {quoted(folder)}" for folder in folders))


def _guess(deed: Deed) -> str:
    if deed.how != "left":
        return ""
    guesses = deed.verdict.guesses
    return f" It may belong in {' or '.join(guesses)}." if guesses else " No folder seems to fit."


def fate(match: outcomes.Match) -> str:
    """Where a message is, and why."""
    verdict, lies_in = match.verdict, " and ".join(match.fixes.lies_in)
    if match.is_placed or not verdict:
        if not lies_in:
            return "It is no longer in your mailbox."
        return (
            f"You put it in {lies_in}."
            if match.is_placed
            else f"In {lies_in}. mailsort did not move it."
        )
    if verdict.action == "discard":
        return f"Discarded, as mail for {verdict.folder}. {verdict.explanation}"
    did = _DID["left" if verdict.folder == "INBOX" else "filed"]
    return (
        f"{did} {verdict.folder}. {verdict.explanation}{whereabouts(match.fixes, verdict.folder)}"
    )


@word.register
def _found(outcome: outcomes.Found, page: Page) -> None:
    has = "has" if outcome.total <= 1 else "have"
    number = count(outcome.total) if outcome.total else "No message"
    page.say(f'{number} {has} "{outcome.words}" in the sender or subject.')
    for match in outcome.listed:
        message = match.message
        sender = f" from {message.sender or 'nobody'}, {page.when(message.time)}"
        page.add("message", strong(title(message.subject)), sender)
        page.add("detail", fate(match))
        fixes = fix_links(match.fixes) if match.verdict else []
        if match.verdict or match.fixes.lies_in:
            page.add("fixes", *fixes, link("why", f"why {reference(message.identity)}"))
    if older := outcome.total - len(outcome.listed):
        page.say(faint(f"Not listed: {count(older, 'older message')}. Add a word to find those."))


@word.register
def _digest(outcome: outcomes.DigestReport, page: Page) -> None:
    if outcome.is_empty:
        page.say(f"Nothing has been moved or learned since {page.when(outcome.since)}.")
    if outcome.trial:
        word(outcome.trial, page)
    for section in outcome.sections:
        page.add("heading", f"{_HEADINGS[section.topic].format(section.name)} ({section.total:,})")
        for deed, fixes in section.listed:
            verdict = deed.verdict
            sure = f" {percent(verdict.confidence)} for {verdict.best}."
            _deed(page, deed, fixes, sure if section.topic == "close" else "")
        page.more(section.total, len(section.listed))
    if lessons := outcome.lessons:
        page.add("heading", f"Learned ({count(len(lessons), 'lesson')})")
        for step in lessons[:_LESSONS_SHOWN]:
            page.item(summary_of(step))
        page.more(len(lessons), _LESSONS_SHOWN)


@word.register
def _left_unread(outcome: outcomes.LeftUnread, page: Page) -> None:
    has = "has" if outcome.total == 1 else "have"
    page.say(f"{count(outcome.total)} that mailsort filed {has} lain unread for a day or more.")
    for deed, fixes in outcome.listed:
        _deed(page, deed, fixes)
    if older := outcome.total - len(outcome.listed):
        page.say(faint(f"Not listed: {count(older, 'older message')}."))


def done(deed: Deed, fixes: Fixes, when: str = "") -> str:
    forwarded = f", and forwarded to {deed.forwarded_to}" if deed.forwarded_to else ""
    place, expected = (deed.verdict.detail, "INBOX") if deed.how == "tried" else (deed.folder,) * 2
    return f"{_DID[deed.how]} {place}{forwarded}{when}.{whereabouts(fixes, expected)}"


def _deed(page: Page, deed: Deed, fixes: Fixes, note: str = "") -> None:
    message = deed.message
    page.add("message", strong(title(message.subject)), f" from {message.sender or 'nobody'}")
    page.add("detail", done(deed, fixes, f", {page.when(message.time)}") + note)
    page.add("fixes", *fix_links(fixes), link("why", f"why {reference(message.identity)}"))
