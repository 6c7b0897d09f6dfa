"""Find the message that `why` or `forget` is about."""

import re
from typing import NamedTuple

from mailsort.commands.desk import Desk
from mailsort.commands.language import Command
from mailsort.commands.refused import Refused
from mailsort.feedback.replies.page import count, day, faint, link, title
from mailsort.mail.words import words

_SHORT_ID = 8
_DECISIONS_SEARCHED = 5000
_SHOWN = 5
_POINTING = {
    "this",
    "that",
    "it",
    "one",
    "mail",
    "message",
    "is",
    "here",
    "in",
    "my",
    "inbox",
    "please",
}


class Found(NamedTuple):
    time: float
    identity: str
    subject: str
    sender: str

    @property
    def label(self) -> str:
        return f"{title(self.subject)} from {self.sender or 'nobody'}, {day(self.time)}"


def reference(identity: str) -> str:
    """Names one message in a command."""
    return f"#{identity[:_SHORT_ID]}"


def candidates(desk: Desk, command: Command) -> list[Found]:
    """Newest first. Discarded mail is known only by its verdict."""
    decisions = [d for d, _ in desk.ledger.decisions.since(0, _DECISIONS_SEARCHED)]
    known = {d.identity: Found(d.time, d.identity, d.subject, d.sender) for d in decisions}
    for entry in desk.ledger.messages.entries():
        known[entry.identity] = Found(entry.arrived, entry.identity, entry.subject, entry.sender)
    mail = sorted(known.values(), reverse=True)
    if re.fullmatch(rf"#[0-9a-f]{{{_SHORT_ID}}}", command.text.lower()):
        return [found for found in mail if found.identity.startswith(command.text[1:].lower())]
    about = desk.about
    wanted = words(command.text)
    parts = set(wanted.split())
    subjects = [(found, words(found.subject)) for found in mail]
    named = [found for found, subject in subjects if subject == wanted]
    if parts - _POINTING:
        named = named or [found for found, subject in subjects if parts <= set(subject.split())]
    if about and not (named and parts - _POINTING):
        forwarded = words(about.subject)
        alike = [found for found, subject in subjects if subject == forwarded]
        alike = [found for found in alike if about.sender in ("", found.sender)]
        stored = [found for found in alike if found.identity in desk.ledger.messages]
        same = [f for f in stored if desk.texts[f.identity].message.message_id == about.message_id]
        return same if about.message_id and same else alike
    if not (wanted and (named or parts - _POINTING)):
        raise Refused(f"Add words from the message's subject, or forward it with {command.verb}.")
    return named


def not_found(command: Command) -> Refused:
    return Refused(
        f"No message that mailsort knows has a subject like {title(command.text)}."
        if command.text
        else "mailsort does not know that message."
    )


def list_others(desk: Desk, verb: str, others: list[Found]) -> None:
    if others:
        desk.page.say(f"{count(len(others))} with such a subject:")
        for found in others[:_SHOWN]:
            command = f"{verb} {reference(found.identity)}"
            desk.page.item(found.label, faint(f" {reference(found.identity)}"), link(verb, command))
        desk.page.more(len(others), _SHOWN)
