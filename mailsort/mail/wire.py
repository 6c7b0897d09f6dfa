"""Work on a message's raw bytes, which are never parsed and written out again.

Nothing here can fail on any input, so mail that cannot be parsed can still be stored.
"""

import base64
import hashlib
import re
import zlib
from functools import cache

from mailsort import limits

FOLDER_HEADER = "X-Mailsort-Folder"
STAMP_HEADER = "X-Mailsort-Stamp"
TICKET_HEADER = "X-Mailsort-Ticket"
PROBE_HEADER = "X-Probe-For-Mailsort"  # outside OWN_PREFIX, so that Postfix lets it through
OWN_HEADER = "X-Mailsort-Reply"
OWN_PREFIX = "x-mailsort-"

_HEADER_END = re.compile(rb"\n(?=\r?\n)")
_REST_OF_FIELD = rb"[ \t]*+:[^\n]*+(?:\n[ \t][^\n]*+)*+\n?"  # RFC 5322 §2.2.3, §4.5
_OWN_FIELDS = re.compile(rb"^x-mailsort-[!-9;-~]*+" + _REST_OF_FIELD, re.I | re.M)
_RECEIVED = re.compile(rb"^received" + _REST_OF_FIELD, re.I | re.M)
_RETURN_PATH = re.compile(rb"^return-path" + _REST_OF_FIELD, re.I | re.M)
_STABLE_FIELDS = re.compile(rb"^(?:message-id|date|from|subject)" + _REST_OF_FIELD, re.I | re.M)
_MBOX_LINE = re.compile(rb"\AFrom (?![ \t]*:)[^\n]*\n")
_PLAIN_VALUE = re.compile(r"[!-~]+(?: [!-~]+)*")
_QUEUE_ID = re.compile(rb"\(Postfix[^()]{0,40}\)\s+(?:with \w+\s+)?id (\w{1,32})")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")
_BLANKS = b" \t\r\n\0"
_IDENTIFYING_BYTES = 200_000


def split(raw: bytes) -> tuple[bytes, bytes]:
    """The header block, and the rest from the empty line on."""
    if raw.startswith((b"\n", b"\r\n")):
        return b"", raw
    end = _HEADER_END.search(raw)
    return (raw[: end.end()], raw[end.end() :]) if end else (raw, b"")


def identity(raw: bytes) -> str:
    """A name for the message that survives delivery, moves, added headers and other line ends."""
    header, body = split(without_mbox_line(raw[: limits.READ_BYTES]))
    fields = sorted(f.translate(None, _BLANKS).lower() for f in _STABLE_FIELDS.findall(header))
    content = body.translate(None, _BLANKS)[:_IDENTIFYING_BYTES]
    return hashlib.sha256(b"\n".join([*fields, content])).hexdigest()[:32]


def is_enough_for_identity(start: bytes) -> bool:
    """Whether no more of the message could change its identity."""
    return len(split(start)[1].translate(None, _BLANKS)) >= _IDENTIFYING_BYTES


def folder_field(raw: bytes) -> str:
    """The value of X-Mailsort-Folder, unfolded and not yet decoded."""
    return first_field(raw, FOLDER_HEADER)


def first_field(raw: bytes, name: str) -> str:
    """A header's first value, unfolded and not decoded."""
    found = _field_pattern(name).search(b"\n" + split(raw)[0])
    value = found[0].partition(b":")[2][: limits.FIELD_CHARS] if found else b""
    return re.sub(rb"\r?\n", b"", value).decode(errors="replace").strip()


def all_fields(header: bytes, name: str) -> list[str]:
    """Every value of a header, whole, with single spaces, and not decoded."""
    found = _field_pattern(name).findall(b"\n" + header)
    return [b" ".join(one.partition(b":")[2].split()).decode(errors="replace") for one in found]


@cache
def _field_pattern(name: str) -> re.Pattern[bytes]:
    """From the line end before a field, which is found several times as fast as a ^."""
    return re.compile(b"\n" + name.encode() + _REST_OF_FIELD.removesuffix(rb"\n?"), re.I)


def delivery(raw: bytes) -> int:
    """Tells one delivery of a message from another. A copy that a user makes has the same."""
    header = split(raw)[0]
    received = _RECEIVED.search(header)
    marks = [received[0] if received else b"", *_OWN_FIELDS.findall(header)]
    return zlib.crc32(b"".join(marks).translate(None, _BLANKS))


def queue_id(raw: bytes) -> str:
    """Postfix's name for the message, from its latest Received header."""
    found = _QUEUE_ID.search(raw, 0, 4000)
    return found[1].decode() if found else "-"


def without_mbox_line(raw: bytes) -> bytes:
    """Drop the "From " separator that procmail and Postfix's local(8) put before a message."""
    return _MBOX_LINE.sub(b"", raw, count=1)


def with_trace(raw: bytes, fields: list[tuple[str, str]]) -> bytes:
    """Put our fields on top, and drop any Return-Path and X-Mailsort-* that came with it."""
    header, body = split(raw)
    header = _OWN_FIELDS.sub(b"", header)
    if any(name == "Return-Path" for name, _ in fields):
        header = _RETURN_PATH.sub(b"", header)
    if header.startswith((b" ", b"\t")):  # would otherwise continue our last field
        fields = [*fields, ("X-Mailsort-Stray", "")]
    line_end = "\r\n" if raw[: raw.find(b"\n") + 1].endswith(b"\r\n") else "\n"
    added = "".join(f"{name}: {one_line(value)}{line_end}" for name, value in fields)
    return added.encode(errors="replace") + header + body


def without_return_path(raw: bytes) -> bytes:
    """A relayed message has no Return-Path (RFC 5321 §4.4)."""
    header, body = split(raw)
    return _RETURN_PATH.sub(b"", header) + body


def header_text(text: str) -> str:
    """Any text as a header value that decodes to exactly that text (RFC 2047)."""
    if _PLAIN_VALUE.fullmatch(text) and "=?" not in text:
        return text
    pieces = (text[i : i + 11].encode() for i in range(0, len(text), 11))  # 75 bytes a word at most
    return " ".join(f"=?utf-8?b?{base64.b64encode(piece).decode()}?=" for piece in pieces)


def one_line(text: str) -> str:
    """Text that is safe in a header, a log or a terminal: no control characters."""
    return text if text.isprintable() else _CONTROLS.sub(" ", text)
