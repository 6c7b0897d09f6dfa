"""`why`: the verdict as it was recorded, with its reasons marked in the message."""

from contextlib import suppress
from difflib import get_close_matches

from mailsort.commands import finding
from mailsort.commands.desk import Desk
from mailsort.commands.language import Command
from mailsort.commands.refused import Refused
from mailsort.feedback.replies import excerpt
from mailsort.feedback.replies.page import Page, faint, link, strong, title
from mailsort.learn.decide import decide, reasons_for
from mailsort.learn.filter import Folder
from mailsort.mail import mime
from mailsort.mail.keyword import Searchable
from mailsort.mail.words import fold
from mailsort.mailbox.maildir import reading as maildir
from mailsort.sorter import thresholds
from mailsort.sync.copies import copies
from mailsort.verdict import IMPORTANCE, Reason, Verdict, importance, percent


def why(desk: Desk, command: Command) -> None:
    found = finding.candidates(desk, command)
    if not found:
        _never_seen(desk, command)
        return
    identity, page = found[0].identity, desk.page
    page.say(strong(found[0].label))
    if command.folder:
        reasons = _another_folder(desk, identity, command.folder)
        _show_reasons(page, command.folder.name, reasons, may_edit=True)
    else:
        verdict = _verdict(desk, identity)
        reasons = verdict.reasons
        _show_reasons(page, verdict.best, reasons, may_edit=verdict.basis != "rule")
        if verdict.runner_up and identity in desk.ledger.messages:
            page.offer(f"why {verdict.runner_up}: {finding.reference(identity)}")
    excerpt.show(page, found[0].subject, _text(desk, identity), reasons)
    if found[1:]:
        page.add("heading", "Older messages")
        finding.list_others(desk, "why", found[1:])


def _verdict(desk: Desk, identity: str) -> Verdict:
    recorded = desk.ledger.decisions.about(identity)
    if not recorded:
        desk.page.say("mailsort has no verdict on record for it. This is what it would say today.")
        verdict = desk.foresight.explained(identity)[0]
        _show_verdict(desk.page, verdict, "would be")
        return verdict
    decision, state = recorded[0]
    verdict = decision.verdict
    _show_verdict(desk.page, verdict, "was to be" if state == "overruled" else "was")
    if state == "overruled":
        desk.page.say("Your own Sieve rule, or the mail server, put it somewhere else.")
    return verdict


def _show_verdict(page: Page, verdict: Verdict, tense: str) -> None:
    done = {
        "file": "left in" if verdict.folder == "INBOX" else "filed in",
        "forward": f"forwarded to {verdict.forward_to}, and kept in",
        "discard": "discarded, as mail for",
    }[verdict.action]
    page.say(f"It {tense} {done} ", strong(verdict.folder), f". {verdict.explanation}")
    if verdict.basis != "unsorted":
        runner_up = f" The runner-up: {verdict.runner_up}." if verdict.runner_up else ""
        page.say(f"Confidence in {verdict.best}: {percent(verdict.confidence)}.{runner_up}")


def _another_folder(desk: Desk, identity: str, folder: Folder) -> tuple[Reason, ...]:
    if identity not in desk.ledger.messages:
        raise Refused("Its text is not kept. Drag it out of Trash first.")
    filter_, (verdict, scores) = (
        desk.foresight.without(identity),
        desk.foresight.explained(identity),
    )
    is_best = verdict.best == folder.name
    sure = verdict.confidence if is_best else scores.confidence(filter_.position[folder.id])
    desk.page.say(
        f"Today, the confidence in {folder.name} is {percent(sure)}."
        f" The likeliest folder is {verdict.best}."
    )
    return reasons_for(filter_, desk.texts[identity], scores, folder.id)


def _never_seen(desk: Desk, command: Command) -> None:
    """A message that was forwarded whole can be judged though it is not in the mailbox."""
    if not (desk.about and desk.about.sender):
        name, colon, rest = command.text.partition(":")
        places = {fold(f.name): f.name for f in desk.ledger.folders.destinations()}
        if colon and (close := get_close_matches(fold(name), places, 1)):
            meant = places[close[0]]
            raise Refused(
                f'You have no folder "{name}". Did you mean {meant}?', f"why {meant}:{rest}"
            )
        raise finding.not_found(command)
    verdict = decide(
        desk.foresight.training.filter, Searchable(desk.about), thresholds(desk.config)
    )
    desk.page.say(strong(title(desk.about.subject)), " is not in your mailbox.")
    _show_verdict(desk.page, verdict, "would be")
    _show_reasons(desk.page, verdict.best, verdict.reasons, may_edit=True)
    excerpt.show(desk.page, desk.about.subject, desk.about.body, verdict.reasons)


def _show_reasons(page: Page, folder: str, reasons: tuple[Reason, ...], may_edit: bool) -> None:
    if not reasons:
        page.say(f"Nothing in it speaks for {folder}.")
        return
    page.add("heading", f"What speaks for {folder}")
    for reason in reasons:
        level = IMPORTANCE[importance(reason, reasons)] + ", against" * (reason.weight < 0)
        verbs = ("more", "less") if may_edit and not reason.term.startswith("(") else ()
        links = (link(verb, f"{verb} {folder}: {reason.term}") for verb in verbs)
        page.item(strong(reason.term), faint(f" {level}"), *links)


def _text(desk: Desk, identity: str) -> str:
    """As it was written if its file is there, or else the words that the ledger keeps."""
    for copy in copies(desk.ledger, desk.user, {identity}):
        with suppress(OSError, mime.Unreadable):
            return mime.text(mime.parse(maildir.read(copy.entry.path)))
    return desk.texts[identity].message.body if identity in desk.ledger.messages else ""
