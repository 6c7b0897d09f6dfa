"""Find the commands in a mail, as people write them.

Only what the user typed is read. Quoted, forwarded and attached text is never run.
"""

import re
import unicodedata
from dataclasses import dataclass

from mailsort import limits
from mailsort.feedback.commands import verbs
from mailsort.feedback.replies.render import MARKER, TAG
from mailsort.mail import message, mime
from mailsort.mail.message import Message
from mailsort.mail.words import words

_QUOTING = (
    "blockquote, .gmail_quote, .gmail_signature, .yahoo_quoted, .protonmail_quote,"
    " .moz-cite-prefix, .moz-forward-container, .moz-signature, #Signature"
)
_STRAIGHT = str.maketrans("“”„‟«»‘’‚", '""""""\'\'\'', "\u200b\ufeff\u00ad\u200e\u200f")
_PREFIXES = re.compile(
    r"(?:(?:re|aw|sv|antw|res|r|(fwd?|wg|tr|rv|enc|vs|i)) ?(?:\[\d+\])?: *)+", re.I
)
_DECORATION = re.compile(
    r"^(?:[-*•] |\d\d?[.)] )?(?:please,? )?| ?<(?:mailto|https?):[^<> ]*>", re.I
)
_THE_REST_IS_NOT_THEIRS = re.compile(
    r"--|__|—{2}|(?:begin forwarded|anfang der weitergeleiteten|début du message réexpédié)"
    rf"|\*?(?:from|von|de|van|da|från|od|от) ?:\*? |{re.escape(MARKER[:30])}",
    re.I,
)
_ATTRIBUTION = re.compile(
    r"(?:wrote|writes|schrieb\b.*|a écrit|escribió|scritto|schreef\b.*) ?:$", re.I
)
_HEADER = re.compile(r"\*?([^\s:]+) ?:\*? \S")
_SIGN_OFF = re.compile(
    r"(?:(?:many )?thanks?(?: you)?|thx|cheers|(?:best|kind|warm)?\s?(?:regards|wishes)|best|yours"
    r"|sincerely|bye|danke|gruß|grüße|merci|gracias|saludos)(?:\W*$|, \w+\W*$)"
    r"|sent from |get outlook",
    re.I,
)
_SUBJECT = re.compile(
    r"^[> *]*(?:subject|betreff|objet|asunto|oggetto|assunto|onderwerp|тема|件名) ?:[ *]*(.+)",
    re.I | re.M,
)
_WRAPPED_AT = range(71, 80)


@dataclass(frozen=True)
class Request:
    lines: list[str]
    about: Message | None = None  # a forwarded message; only its subject, if it came inline


def from_text(text: str) -> Request:
    """For `mailsort tell`, where nothing is wrapped."""
    lines = _typed(_lines(text))
    return Request(_commands(lines, wrapped=False) or [line for line in lines if line][:1])


def from_mail(raw: bytes) -> Request:
    """Raises mime.Unreadable."""
    part = mime.parse(raw)
    body, is_wrapped = _own_text(part)
    lines = _lines(body)
    typed = _typed(lines)
    commands, about = _commands(typed, is_wrapped), _forwarded(part)
    subject = _clean(mime.field(part, "subject"))
    prefixes = _PREFIXES.match(subject)
    subject = _DECORATION.sub("", subject[prefixes.end() :] if prefixes else subject)
    is_forward = bool(prefixes and prefixes[1]) and bool(about or len(typed) < len(lines))
    if is_forward and not about:
        about = Message("", subject)
    # The subject of a real reply or forward was written for another mail, perhaps by someone else.
    if is_forward:
        is_theirs = not commands and about is not None and words(subject) != words(about.subject)
        is_theirs &= verbs.split(subject)[0] in ("why", "forget")
    elif prefixes and (about or "in-reply-to" in part or "references" in part):
        is_theirs = not commands and not (about and words(subject) in words(about.subject))
    else:
        is_theirs = True
    if is_theirs and TAG not in subject and verbs.is_command(subject) and subject not in commands:
        is_title = commands and verbs.split(subject)[0] not in verbs.USAGE
        commands = commands if is_title else [subject, *commands]
    return Request(commands or ["why"] * is_forward, about)


def _own_text(part: mime.Part) -> tuple[str, bool]:
    """The first text that is not attached, and whether the client may have wrapped its lines."""
    if part.get_content_disposition() == "attachment" or part.get_filename():
        return "", False
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        found = map(_own_text, mime.children(part))
        if part.get_content_subtype() != "alternative":  # any later text was attached inline
            return next(found, ("", False))
        return next((text for text in found if text[0].strip()), ("", False))
    if part.get_content_type() == "text/html":
        return mime.html_text(mime.content(part), _QUOTING), False
    if part.get_content_type() != "text/plain":
        return "", False
    text = mime.content(part)[: limits.TEXT_CHARS]
    if str(part.get_param("format")).lower() != "flowed":
        return text, True
    return _unflowed(text, "" if str(part.get_param("delsp")).lower() == "yes" else " "), False


def _unflowed(text: str, space: str) -> str:
    """RFC 3676 §4. A space that someone left after a command does not swallow the next one."""
    lines = [""]
    for line in text.splitlines():
        line = line.removeprefix(" ")
        short = len(lines[-1]) + len(line.partition(" ")[0]) < 60
        if (
            line.startswith(">")
            or _THE_REST_IS_NOT_THEIRS.match(line)
            or lines[-1].startswith(">")
            or (short and not _is_unfinished(_clean(lines[-1])) and space)
        ):
            lines.append("")
        flows = line.endswith(" ") and line != "-- "
        lines[-1] += line[:-1] + space if flows else line
        lines += [""] * (not flows)
    return "\n".join(lines)


def _clean(line: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", line.translate(_STRAIGHT)).split())


def _lines(text: str) -> list[str]:
    return [_clean(line) for line in text[: limits.TEXT_CHARS].splitlines()]


def _typed(lines: list[str]) -> list[str]:
    """The lines before any signature or forwarded text. Quotations are left blank."""
    typed: list[str] = []
    for index, line in enumerate(lines):
        following = next((later for later in lines[index + 1 : index + 4] if later), "")
        headers = [_HEADER.match(text) for text in (line, following)]
        is_header = all(found and found[1].lower() not in verbs.USAGE for found in headers)
        is_unmarked_quote = _ATTRIBUTION.search(line[-200:]) and not following.startswith(">")
        if line.startswith((">", "|")):
            typed.append("")
        elif is_header or is_unmarked_quote or _THE_REST_IS_NOT_THEIRS.match(line):
            break
        else:
            typed.append("" if _ATTRIBUTION.search(line[-200:]) else line)
    return typed


def _commands(lines: list[str], wrapped: bool) -> list[str]:
    commands: list[str] = []
    previous = ""  # the last line, if it was part of a command
    for typed in lines:
        line = _DECORATION.sub("", typed)
        if (
            commands
            and _SIGN_OFF.match(line)
            and not _is_unfinished(commands[-1] if previous else "")
        ):
            break
        word = verbs.split(line)[0]
        starts_anew = verbs.is_command(line) and (word in verbs.USAGE and not _continues(line))
        is_full = len(previous) + 1 + len(line.partition(" ")[0]) >= _WRAPPED_AT.start
        was_wrapped = wrapped and is_full and len(previous) < _WRAPPED_AT.stop
        if line and previous and not starts_anew and (was_wrapped or _is_unfinished(commands[-1])):
            commands[-1] += " " + line
        elif line and verbs.is_command(line):
            commands.append(line)
        else:
            typed = ""
        previous = typed
    return commands


def _is_unfinished(command: str) -> bool:
    return command.endswith((",", "&", ":", "=")) or command.count('"') % 2 == 1


def _continues(line: str) -> bool:
    """Whether a line that starts with a verb is only more of a list of keywords."""
    before_colon = line.partition(":")[0]
    return "," in before_colon.rstrip(",") or before_colon.count('"') % 2 == 1


def _forwarded(part: mime.Part) -> Message | None:
    for child in part.walk():
        if inner := mime.attached_message(child):
            return message.of(inner, "")
    quoted = _SUBJECT.search(mime.text(part))
    return Message("", _clean(quoted[1])) if quoted else None
