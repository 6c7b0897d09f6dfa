"""INBOX's mail, each with the folders where it may belong."""

from mailsort.commands.command import ShowToFile
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Named, Outcome
from mailsort.commands.screens import ToFile, Unfiled
from mailsort.learn.examples import INBOX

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
        bases = [
            verdict.basis,
            *(one.record.verdict.basis for one in ledger.verdicts.about(identity)),
        ]
        row = Unfiled(
            Named(known.arrived, identity, known.subject, known.sender),
            message.sender_name,
            message.opening,
            is_read=any(holder.is_read for holder in ledger.folders.holding(identity)),
            is_urgent="urgent" in bases,
            is_placed=known.placed,
            guesses=[by_name[name] for name in verdict.guesses],
        )
        listed.append(row)
    return [ToFile(ledger.folders.size(INBOX), listed)]
