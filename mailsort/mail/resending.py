"""Rewrite the header of a forward that is sent through the user's own mail provider.

From becomes the user's address, since providers refuse or rewrite any other. Replies still go to
the original sender. The body is not touched.
"""

import re
from email.charset import Charset
from email.utils import make_msgid, quote

from mailsort.domains import in_ascii
from mailsort.mail import recovery, wire

_FIELD = re.compile(rb"(?m)^([!-9;-~]+)[ \t]*:.*(?:\n[ \t].*)*\n?")
_KEPT = re.compile(
    rb"subject|date|in-reply-to|references|mime-version|content-.*|list-.*|auto-submitted"
    rb"|precedence|importance|reply-to",
    re.I,
)
_RENAMED = (b"from", b"to", b"cc", b"message-id")
_NAME_CHARS = 150


def as_user(header: bytes, user: str, to: str, marks: list[str]) -> bytes:
    """`marks` guard against loops, and providers may drop the Received fields that have them."""
    name, author = next(iter(recovery.addresses(wire.first_field(header, "from"))), ("", ""))
    shown = wire.one_line(f"{name} ({author})" if name and author else name or author)
    shown = shown.replace("@", " at ")[:_NAME_CHARS]  # a second address there looks like a forgery
    fields = [
        f"From: {_phrase(shown)} <{user}>",
        f"To: {to}",
        f"Message-ID: {make_msgid(domain=in_ascii(user).rpartition('@')[2])}",
        *(f"X-Forwarded-By: {mark}" for mark in marks),
    ]
    lines = [f"{field}\n".encode() for field in fields]
    for found in _FIELD.finditer(header):
        key = found[1].lower()
        if _KEPT.fullmatch(key):
            lines.append(found[0])
        elif key in _RENAMED:
            lines.append(b"Original-" + found[0])
        if key == b"from" and not wire.first_field(header, "reply-to"):
            lines.append(b"Reply-To" + found[0][len(key) :])
    return b"".join(lines)


def _phrase(text: str) -> str:
    return f'"{quote(text)}"' if text.isascii() else Charset("utf-8").header_encode(text)
