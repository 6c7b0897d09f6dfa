"""Find the message that `why` or `forget` is about."""

import re

from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Named
from mailsort.mail.message import Message
from mailsort.mail.words import words

_SHORT_ID = 8
_VERDICTS_SEARCHED = 5000
_POINTING = frozenset(
    {"this", "that", "it", "one", "mail", "message", "is", "here", "in", "my", "inbox", "please"}
)


def reference(identity: str) -> str:
    """Names one message in a command."""
    return f"#{identity[:_SHORT_ID]}"


def candidates(context: Context, command: Command) -> list[Named]:
    """Newest first."""
    mail = _all_mail(context)
    if re.fullmatch(rf"#[0-9a-f]{{{_SHORT_ID}}}", command.text.lower()):
        return [found for found in mail if found.identity.startswith(command.text[1:].lower())]
    wanted = words(command.text)
    parts = set(wanted.split())
    only_points = parts <= _POINTING
    subjects = [(found, words(found.subject)) for found in mail]
    named = [found for found, subject in subjects if subject == wanted]
    if not (named or only_points):
        named = [found for found, subject in subjects if parts <= set(subject.split())]
    if context.about and (only_points or not named):
        return _like(context, context.about, subjects)
    if not wanted or (only_points and not named):
        raise Refused(f"Add words from the message's subject, or forward it with {command.verb}.")
    return named


def not_found(command: Command) -> Refused:
    if not command.text:
        return Refused("mailsort does not know that message.")
    return Refused(f'No message that mailsort knows has a subject like "{command.text}".')


def _all_mail(context: Context) -> list[Named]:
    """Discarded mail is known only by its verdict."""
    known = {}
    for found in context.ledger.verdicts.since(0, _VERDICTS_SEARCHED):
        record = found.record
        known[record.identity] = Named(record.time, record.identity, record.subject, record.sender)
    for one in context.ledger.messages.with_text():
        known[one.identity] = Named(one.arrived, one.identity, one.subject, one.sender)
    return sorted(known.values(), reverse=True)


def _like(context: Context, forwarded: Message, subjects: list[tuple[Named, str]]) -> list[Named]:
    """Forwarding may change a message's bytes, so it is found by its subject, sender and id."""
    subject = words(forwarded.subject)
    alike = [f for f, other in subjects if other == subject and forwarded.sender in ("", f.sender)]
    same = [
        f for f in alike if context.texts[f.identity].message.message_id == forwarded.message_id
    ]
    return same if forwarded.message_id and same else alike
