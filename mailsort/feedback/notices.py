"""Mail that mailsort writes unasked: one welcome, and the digest for those who switch it on."""

from collections import defaultdict

from mailsort.commands.finding import reference
from mailsort.config import Config
from mailsort.feedback import access, queue
from mailsort.feedback.replies.page import Page, count, faint, link, strong, title
from mailsort.sorter import on_trial
from mailsort.state.ledger import Ledger
from mailsort.state.users import User
from mailsort.verdict import VerdictRecord, percent

_PERIOD_SECONDS = {"daily": 86400, "weekly": 7 * 86400}
_CLOSE = (0.15, 0.05)  # how far below and above the threshold a call is close
_SHOWN = 10


def welcome(ledger: Ledger, config: Config, user: User, now: float) -> None:
    wanted = config.learning.welcome and config.feedback_address and not on_trial(config, user)
    if not wanted or ledger.meta.get("welcomed", False):
        return
    page = Page()
    page.say(
        "mailsort now files your new mail in your own folders, the way you have filed it so far."
    )
    page.item("When it is not sure, the message stays in INBOX.")
    page.item("To teach it, drag a message to the folder where it belongs, or back to INBOX.")
    page.item(
        "It never moves a message that you have placed, and your own filter rules come first."
    )
    page.say("You can also reply to this message with commands, one a line:")
    page.item(strong("add Invoices: invoice"), " gives a folder a keyword.")
    page.item(strong("why"), " and some words of a subject explains where a message went.")
    page.item(strong("pause"), " leaves all new mail in INBOX.")
    page.say(
        "Your address for commands is ", strong(access.secret_address(config, user, ledger.secret))
    )
    page.say("Keep it to yourself: whoever knows it can change your filter.")
    page.offer("help", "status", "digest weekly")
    with ledger.transaction():
        queue.owe(ledger, config, user, page, "Your mail now sorts itself", now)
        ledger.meta.set("welcomed", True)
    queue.deliver_owed(ledger, user)


def digest(ledger: Ledger, config: Config, user: User, now: float) -> None:
    how_often, since = ledger.preferences.digest, ledger.meta.get("digested", now)
    if (
        how_often == "off"
        or not config.feedback_address
        or now - since < _PERIOD_SECONDS[how_often]
    ):
        return
    page = _summary(ledger, config, since)
    with ledger.transaction():
        if page.lines:
            page.offer("status", "digest off")
            queue.owe(ledger, config, user, page, f"Your {how_often} digest", now)
        ledger.meta.set("digested", now)
    queue.deliver_owed(ledger, user)


def _summary(ledger: Ledger, config: Config, since: float) -> Page:
    forwarded, threshold = ledger.decisions.forwarded_since(since), config.sorting.threshold
    sections: dict[tuple[int, str], list[VerdictRecord]] = defaultdict(list)
    for decision, state in ledger.decisions.since(since):
        verdict = decision.verdict
        if state == "overruled":
            continue
        if verdict.action == "discard":
            sections[2, "Discarded"].append(decision)
        elif verdict.folder != "INBOX":
            sections[0, f"Filed in {verdict.folder}"].append(decision)
        if decision.identity in forwarded:
            sections[1, f"Forwarded to {verdict.forward_to}"].append(decision)
        is_close = -_CLOSE[0] <= verdict.confidence - threshold <= _CLOSE[1]
        if is_close and verdict.best != "INBOX" and verdict.basis in ("model", "keyword", "unsure"):
            sections[3, "Close calls"].append(decision)
    page = Page()
    for (_, heading), decisions in sorted(sections.items()):
        page.add("heading", f"{heading} ({len(decisions):,})")
        for decision in decisions[:_SHOWN]:
            verdict = decision.verdict
            how = f" {percent(verdict.confidence)} for {verdict.best}, now in {verdict.folder}"
            note = how if heading == "Close calls" else f" from {decision.sender}"
            page.item(
                title(decision.subject),
                faint(note),
                link("why", f"why {reference(decision.identity)}"),
            )
        page.more(len(decisions), _SHOWN)
    if lessons := ledger.lessons.latest(-1, since):
        page.add("heading", f"Learned ({count(len(lessons), 'lesson')})")
        for lesson in lessons[:_SHOWN]:
            page.item(lesson.summary)
        page.more(len(lessons), _SHOWN)
    return page
