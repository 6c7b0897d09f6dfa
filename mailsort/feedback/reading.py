"""Find the commands in a mail, and the message that it forwards.

Only what the user typed is read. Quoted, forwarded and attached text is never run.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mailsort.feedback import bodies, lines, signatures
from mailsort.feedback.language import parsing
from mailsort.feedback.replies.render import TAG
from mailsort.learn.filter import Folder
from mailsort.mail import message, mime
from mailsort.mail.message import Message
from mailsort.mail.words import holds, words

_PREFIXES = re.compile(
    r"(?:(?:re|aw|sv|antw|res|odp|r|回复|(fwd?|wg|tr|rv|enc|v[sbl]|pd|i|转发|轉寄|転送))"
    r" ?(?:\[\d+\])?: *)+",
    re.I,
)
_SUBJECT = re.compile(
    r"^[> *]*(?:subject|betreff|objet|asunto|oggetto|assunto|onderwerp|тема|件名) ?:[ *]*(.+)",
    re.I | re.M,
)


@dataclass(frozen=True)
class Request:
    lines: list[str]
    about: Message | None = None  # a forwarded message; only its subject and words, if inline
    is_borrowed: bool = False  # a line is the subject of the mail that this one answers
    only_thanks: bool = False


def from_text(text: str) -> Request:
    """For `mailsort tell`, where nothing is wrapped."""
    typed, _ = bodies.own_lines(bodies.Body(text))
    found = lines.commands(typed, wrapped=False, folders=())
    has_a_verb = any(parsing.starts_with_a_verb(line) for line, _ in found)
    meant = [
        line
        for line, is_doubtful in found
        if parsing.starts_with_a_verb(line) or not (is_doubtful and has_a_verb)
    ]
    return Request(meant or [line for line in typed if line][:1])


def from_mail(raw: bytes, folders: Sequence[Folder] = ()) -> Request:
    """Raises mime.Unreadable."""
    part = mime.parse(raw)
    body = bodies.of(part)
    typed, has_more = bodies.own_lines(body)
    found, about = lines.commands(typed, body.is_wrapped, folders), _forwarded(part)
    commands = [line for line, is_doubtful in found if not is_doubtful]
    subject = lines.clean(mime.field(part, "subject"))
    prefixes = _PREFIXES.match(subject)
    subject = subject[prefixes.end() :] if prefixes else subject
    is_forward = bool(prefixes and prefixes[1] and (about or has_more))
    # An inline forward may have its subject wrapped, or labelled in any language.
    if is_forward and (not about or (not about.sender and subject.startswith(about.subject))):
        about = Message("", subject)
    if about and not about.sender:  # its text tells it from others with that subject
        about = Message("", about.subject, quoted=words(mime.text(part)))
    # The subject of a real reply or forward was written for another mail, perhaps by someone else.
    is_theirs = TAG not in subject
    is_borrowed, is_a_reply = False, bool(prefixes) and _is_in_a_thread(part)
    if is_a_reply or (prefixes and (is_forward or about)):
        forwarded = f"{words(about.subject)} {about.quoted}" if about else ""
        is_theirs &= not commands and not holds(forwarded, words(subject))
        is_theirs &= not is_forward or parsing.is_about_a_forward(subject)
    subject = lines.bare(subject)
    if is_theirs and parsing.is_command(subject, folders) and not _is_title(subject, commands):
        commands, is_borrowed = [subject, *commands], is_a_reply and not (is_forward or about)
    # What may be a signature counts only if the mail would otherwise ask for nothing.
    commands = commands or [line for line, _ in found if lines.is_valid(line, folders)]
    commands = commands or (["why"] if is_forward else [line for line, _ in found])
    said = [*typed, subject] if TAG not in subject and not is_a_reply else typed
    only_thanks = not commands and signatures.only_thank(said, mime.field(part, "from"))
    return Request(commands, about, is_borrowed, only_thanks)


def _is_in_a_thread(part: mime.Part) -> bool:
    return "in-reply-to" in part or "references" in part


def _is_title(subject: str, commands: list[str]) -> bool:
    """Whether the subject only names or repeats what the body says."""
    repeats = any(f"{words(command)} ".startswith(f"{words(subject)} ") for command in commands)
    return repeats or bool(commands and not parsing.starts_with_a_verb(subject))


def _forwarded(part: mime.Part) -> Message | None:
    for child in part.walk():
        if inner := mime.attached_message(child):
            return message.of(inner, "")
    quoted = _SUBJECT.search(mime.text(part))
    return Message("", lines.clean(quoted[1])) if quoted else None
