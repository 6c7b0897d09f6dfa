"""`find`: the mail whose sender or subject has some words, and where each message went."""

from mailsort.commands.command import Find
from mailsort.commands.context import Context
from mailsort.commands.families import fixes
from mailsort.commands.outcomes import Found, Match, Named, Outcome
from mailsort.mail.words import fold, words
from mailsort.verdict import Verdict

_LISTED = 100
_MOST_WORDS = 20


def find(context: Context, command: Find) -> list[Outcome]:
    found = matching(context, command.words)
    return [Found(command.words, len(found), [match(context, one) for one in found[:_LISTED]])]


def matching(context: Context, text: str) -> list[Named]:
    """Newest first. Each word may be a part of one, so "bank" finds northbank.example.

    Discarded mail is known only by its verdict.
    """
    ledger, wanted = context.ledger, words(text).split()[:_MOST_WORDS]
    if not wanted:
        return []
    found = {}
    for record in (one.record for one in ledger.verdicts.without_text()):
        has = fold(f"{record.subject} {record.sender_name} {record.sender}")
        if all(word in has for word in wanted):
            found[record.identity] = Named(
                record.time, record.identity, record.subject, record.sender
            )
    for one in ledger.messages.having(wanted):
        found[one.identity] = Named(one.arrived, one.identity, one.subject, one.sender)
    commands = ledger.requests.identities()
    return sorted((one for one in found.values() if one.identity not in commands), reverse=True)


def match(context: Context, message: Named) -> Match:
    ledger, identity = context.ledger, message.identity
    moved = [act.verdict for act in ledger.journal.about(identity) if act.state == "done"]
    given = [
        one.record.verdict for one in ledger.verdicts.about(identity) if one.outcome == "obeyed"
    ]
    verdict = next(filter(None, [*reversed(moved), *given]), None)
    known = ledger.messages.find(identity)
    offered = fixes.of(context, message, verdict or Verdict("unsorted"))
    return Match(message, verdict, bool(known and known.placed), offered)
