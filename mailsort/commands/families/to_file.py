"""List the mail in INBOX for the web page, each message with the folders where it may belong."""

from mailsort.commands.command import ShowToFile
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Named, Outcome
from mailsort.commands.screens import ToFile, Unfiled
from mailsort.learn import urgency
from mailsort.learn.examples import INBOX
from mailsort.verdict import Verdict

LISTED = 50


def to_file(context: Context, command: ShowToFile) -> list[Outcome]:
    ledger, preview, listed = context.ledger, context.preview(), []
    by_name = {folder.name: folder for folder in preview.filter.setup.folders}
    commands = ledger.requests.identities()
    for known in ledger.messages.in_inbox(LISTED, command.skipped):
        identity = known.identity
        if identity in commands:
            continue
        message, verdict = context.texts[identity].message, preview.verdict(identity)
        given = [verdict, *(one.record.verdict for one in ledger.verdicts.about(identity))]
        is_likeliest = verdict.guesses[:1] == (verdict.best,) and not known.placed
        is_urgent = any(map(_is_urgent, given))
        guesses = verdict.guesses if is_likeliest or not is_urgent else ()
        row = Unfiled(
            Named(known.arrived, identity, known.subject, known.sender),
            message.sender_name,
            message.opening,
            is_read=any(holder.is_read for holder in ledger.folders.holding(identity)),
            is_urgent=is_urgent,
            is_likely=is_likeliest and (verdict.moves or verdict.basis == "unsure"),
            guesses=[by_name[name] for name in guesses],
        )
        listed.append(row)
    return [ToFile(ledger.folders.size(INBOX), listed)]


def _is_urgent(verdict: Verdict) -> bool:
    """Mail that was to stay in INBOX anyway may be urgent too."""
    sounds_urgent = verdict.meaning and urgency.is_urgent(verdict.meaning, "usual")
    return verdict.basis == "urgent" or bool(sounds_urgent and not verdict.moves)
