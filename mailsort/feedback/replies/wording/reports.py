"""Write the replies to `help`, `keywords`, `folders`, `status` and `page`."""

from itertools import groupby

from mailsort.commands import outcomes
from mailsort.feedback.language.folder_names import quoted
from mailsort.feedback.language.outcomes import Help, NoCommand
from mailsort.feedback.language.periods import period
from mailsort.feedback.language.verbs import FIRST, VERBS
from mailsort.feedback.replies.page import Page, Span, count, faint, link, strong
from mailsort.feedback.replies.wording.general import word
from mailsort.learn.preferences import Vote
from mailsort.sync import tags
from mailsort.verdict import IMPORTANCE


@word.register
def _help(_: Help, page: Page) -> None:
    page.say("Drag mail between folders to teach mailsort. Or send commands, one a line:")
    for name in FIRST:
        page.item(strong(VERBS[name].usage), f" – {VERBS[name].help}")
    page.offer("recent", "status")
    page.add("heading", "More commands")
    for verb in VERBS.values():
        if verb.help and verb.name not in FIRST:
            page.item(strong(verb.usage), f" – {verb.help}")
    page.offer("folders", "keywords")


@word.register
def _no_command(outcome: NoCommand, page: Page) -> None:
    if outcome.answers_a_preview:
        page.say(
            "To answer the preview, reply with just ", strong("yes"), " or ", strong("no"), "."
        )
    else:
        page.say("To file a message, drag it. To look for one, send ", strong("find WORDS"), ".")
    page.offer(*["page"] if outcome.has_page else [], "recent", "help")


@word.register
def _page_link(outcome: outcomes.PageLink, page: Page) -> None:
    page.say(Span(outcome.url, "url"))
    page.say(f"The link works once, in the next {outcome.minutes} minutes. Keep it to yourself.")


@word.register
def _model_lacking(_: outcomes.ModelLacking, page: Page) -> None:
    page.say(
        strong("mailsort cannot tell urgent mail just now, so it leaves most mail in INBOX."),
        " Its language model is missing or damaged. If that lasts, tell your admin.",
    )


@word.register
def _profile_decides(outcome: outcomes.ProfileDecides, page: Page) -> None:
    page.say(f"Your {outcome.kind} profile decides, and profile shows its terms.")


@word.register
def _keywords(outcome: outcomes.FolderKeywords, page: Page) -> None:
    page.add("heading", outcome.folder)
    for rule in outcome.rules:
        page.item("Rule: ", strong(rule.said(outcome.folder)))
    for vote, trust in outcome.votes:
        _vote(vote, trust, outcome.folder, page)
    for level, terms in groupby(outcome.learned, lambda pair: pair[1]):
        listed = ", ".join(str(term) for term, _ in terms)
        page.item(f"Learned, of {IMPORTANCE[level]} importance: {listed}")
    if not (outcome.rules or outcome.votes or outcome.learned):
        page.say(faint("Nothing yet."))


def _vote(vote: Vote, trust: float, folder: str, page: Page) -> None:
    how, weight = ("Halved" if vote.learned else "Removed"), ""
    if vote.weight:
        how, weight = "Added", f" = {vote.weight:g}"
    counts = ", weakened by mail with it in other folders" if trust < 1 else ""
    links = [link(verb, f"{verb} {folder}: {vote.keyword}") for verb in ("more", "less", "remove")]
    page.item(f"{how}: ", strong(str(vote.keyword)), weight, faint(counts), *links)


@word.register
def _folders(outcome: outcomes.FolderList, page: Page) -> None:
    for row in outcome.rows:
        does = ""
        if row.action and row.is_doubted:
            does = f", its {row.action.kind} is switched off"
        elif row.action:
            does = f", forwards to {row.action.address}" if row.action.address else ", discards"
        details = f": {count(row.examples, 'example')}{does}"
        page.item(strong(row.name), details, link("keywords", f"keywords {row.name}"))
    if outcome.others:
        page.say(faint(f"Never filed in: {', '.join(outcome.others)}."))


@word.register
def _status(status: outcomes.Status, page: Page) -> None:
    preferences = status.preferences
    if status.why_stopped:
        page.say(strong("New mail is not being sorted:"), f" {status.why_stopped}.")
    if status.left_to_read:
        page.say(f"It has yet to read up to {count(status.left_to_read)} of your older mail.")
    if status.on_trial:
        page.say(strong("mailsort is on trial: it records verdicts, and moves nothing."))
        if status.trial:
            word(status.trial, page)
        if status.may_start:
            page.say("You can switch it on yourself.")
            page.offer("start")
        page.add("heading", "Your filter")
    elif preferences.paused:
        page.say(strong("Sorting is paused."), link("resume", "resume"))
    if status.has_rival:
        page.say(f"Note that {tags.RIVAL}.")
    for folder in status.paused_folders:
        page.say(strong(f"{folder} is paused."), link("resume", f"resume {quoted(folder)}"))
    tidy = "off" if preferences.tidy_after is None else f"after {period(preferences.tidy_after)}"
    digest = "of unread mail" if preferences.digest == "unread" else preferences.digest
    decider = f"Your {status.profile} profile" if status.profile else "The default model"
    page.say(
        f"{decider} decides, from {count(status.examples, 'example')},"
        f" {count(len(preferences.votes), 'keyword')} and {count(len(preferences.rules), 'rule')}."
        f" Digest: {digest}. Tidy: {tidy}. Caution: {preferences.caution}."
    )
    if status.secret_address:
        page.say(f"Your secret address for commands is {status.secret_address}")
    states, record = [act.state for act in status.forwards], status.record
    if status.on_trial and not record.moved:
        page.say(f"In the last 7 days it saw {count(record.seen)}.")
    else:
        page.say(
            f"In the last 7 days it saw {count(record.seen)}: {status.filed:,} filed,"
            f" {status.discarded:,} discarded, {states.count('done'):,} forwarded."
        )
    if record.seen and not status.on_trial:
        page.say(f"You corrected {record.dragged_back:,}, and filed {record.drags_needed:,} more.")
    if "owed" in states:
        page.say(f"Waiting to be sent on: {count(states.count('owed'))}.")
    if "refused" in states:
        page.say(f"Not sent on: {count(states.count('refused'))}. why gives the reason for each.")
    page.offer("recent", "folders", "history", *[] if status.on_trial else ["sweep"])
