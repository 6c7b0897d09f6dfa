"""The commands that only report: `keywords`, `folders`, `status` and `help`."""

from collections import Counter

from mailsort.commands import verbs
from mailsort.commands.desk import Desk
from mailsort.commands.language import Command
from mailsort.commands.panel import Effect, Snapshot
from mailsort.feedback import access
from mailsort.feedback.replies.page import Page, count, faint, link, strong
from mailsort.learn import vocabulary
from mailsort.learn.filter import DESTINATIONS, Folder
from mailsort.learn.keywords import still_counted
from mailsort.sorter import on_trial
from mailsort.verdict import percent

_WEEK = 7 * 86400
_HELP = {
    "add": "Mail with these keywords leans to that folder. Also subject:, to: and list:.",
    "weight": 'Set how much it counts: from 0 to 2, or from "a bit" to "a lot".',
    "more": "One step up. less is one step down.",
    "remove": "It no longer counts for that folder, whether learned, added or in a rule.",
    "always": "A hard rule. never is its opposite.",
    "try": "See what any change would do, without making it.",
    "undo": "Take back the last two drags or commands. history lists them.",
    "why": "Explain a message. You can also forward it with why. forget unlearns it.",
    "keywords": "List what counts for a folder. folders and status give an overview.",
    "sweep": "File what is in INBOX now, after a preview.",
    "forward": "Also send that folder's new mail on.",
    "discard": "Put that folder's new mail in Trash. keep ends either.",
    "profile": "Read your filter as a short prototype, linear model or rules.",
    "use": "Let that profile decide. use default goes back.",
    "digest": "Get a summary daily or weekly, or switch it off.",
    "pause": "Leave all new mail in INBOX until you send resume.",
    "new": "Replace your secret address for commands.",
}


def help_(desk: Desk, _: Command) -> None:
    desk.page.say("Drag mail between folders to teach mailsort. Or send commands, one a line:")
    for verb, meaning in _HELP.items():
        desk.page.item(strong(verbs.USAGE[verb]), f" – {meaning}")
    desk.page.offer("status", "folders", "keywords")


def keywords(desk: Desk, command: Command) -> None:
    filter_ = desk.foresight.training.filter
    if filter_.profile:
        desk.page.say(f"Your {filter_.profile.kind} profile decides, and profile shows its terms.")
    for folder in [command.folder] if command.folder else filter_.setup.folders:
        desk.page.add("heading", folder.name)
        listed = len(desk.page.lines)
        _said(desk, folder)
        _learned(desk, folder, 25 if command.folder else 8)
        if len(desk.page.lines) == listed:
            desk.page.say(faint("Nothing yet."))


def _said(desk: Desk, folder: Folder) -> None:
    setup = desk.foresight.training.filter.setup
    trust = {known.vote: known.trust for known in setup.keywords}
    for rule in setup.preferences.rules:
        if rule.folder == folder.id:
            desk.page.item("Rule: ", strong(rule.said(folder.name)))
    for vote in setup.preferences.votes:
        if vote.folder == folder.id:
            how = "Added" if vote.weight else "Halved" if vote.learned else "Removed"
            weight = f" = {vote.weight:g}" * bool(vote.weight)
            counts = f", of which {percent(trust[vote])} counts" if trust.get(vote, 1) < 1 else ""
            links = [
                link(v, f"{v} {folder.name}: {vote.keyword}") for v in ("more", "less", "remove")
            ]
            desk.page.item(f"{how}: ", strong(str(vote.keyword)), weight, faint(counts), *links)


def _learned(desk: Desk, folder: Folder, most: int) -> None:
    training = desk.foresight.training
    filter_, position = training.filter, training.filter.position[folder.id]
    terms = vocabulary.learned(
        filter_.model,
        position,
        most,
        lambda row: desk.texts[training.examples[row].identity].message,
    )
    counted = still_counted(filter_.lowered.get(position, []), terms)
    if kept := [str(term) for term, share in zip(terms, counted, strict=True) if share]:
        desk.page.item(f"Learned: {', '.join(kept)}")


def folders(desk: Desk, _: Command) -> None:
    sizes = Counter(example.folder for example in desk.ledger.messages.examples())
    preferences = desk.ledger.preferences
    for folder in desk.ledger.folders.destinations():
        does = ""
        if action := preferences.action(folder.id):
            does = f", forwards to {action.address}" if action.kind == "forward" else ", discards"
        size = count(sizes[folder.id], "example")
        desk.page.item(
            strong(folder.name), f": {size}{does}", link("keywords", f"keywords {folder.name}")
        )
    if others := [f.name for f in desk.ledger.folders.present() if f.kind not in DESTINATIONS]:
        desk.page.say(faint(f"Never filed in: {', '.join(others)}."))


def status(desk: Desk, _: Command) -> None:
    page, filter_ = desk.page, desk.foresight.training.filter
    preferences = filter_.setup.preferences
    if on_trial(desk.config, desk.user):
        page.say(strong("mailsort is on trial: it records verdicts, and moves nothing."))
    elif preferences.paused:
        page.say(strong("Sorting is paused."), link("resume", "resume"))
    decider = f"Your {filter_.profile.kind} profile" if filter_.profile else "The default model"
    page.say(
        f"{decider} decides, from {count(len(filter_.model.label), 'example')},"
        f" {count(len(preferences.votes), 'keyword')} and {count(len(preferences.rules), 'rule')}."
        f" Digest: {preferences.digest}."
    )
    if address := access.secret_address(desk.config, desk.user, desk.ledger.secret):
        page.say(f"Your secret address for commands is {address}")
    _week(page, desk)
    snapshot = Snapshot.of(desk.foresight)
    Effect(snapshot, snapshot).show(page, desk.names, desk.texts)
    page.offer("folders", "history", "sweep")


def _week(page: Page, desk: Desk) -> None:
    verdicts = [d.verdict for d, _ in desk.ledger.decisions.since(desk.now - _WEEK)]
    filed = sum(v.folder != "INBOX" and v.action != "discard" for v in verdicts)
    discarded = sum(v.action == "discard" for v in verdicts)
    forwarded = len(desk.ledger.decisions.forwarded_since(desk.now - _WEEK))
    page.say(
        f"In the last 7 days it saw {count(len(verdicts))}: {filed:,} filed,"
        f" {discarded:,} discarded, {forwarded:,} forwarded."
    )
