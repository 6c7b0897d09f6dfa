"""MIME structure and text, read within the limits.

Raises Unreadable for a message past a limit on structure; such mail is delivered to INBOX.
"""

import base64
import email
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import webencodings
from selectolax.lexbor import LexborHTMLParser

from mailsort import limits
from mailsort.mail import recovery, wire

_BLOCKS = "br,p,div,li,tr,td,th,h1,h2,h3,h4,h5,h6,blockquote,pre,hr,dt,dd,section,article"
# A parser opens these again in every block while they are unclosed, which can take gigabytes.
_FORMATTING = re.compile(
    r"(</?)(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/>])", re.I
)
_ASCII_LABELS = {"us-ascii", "ascii"}
_SAME_TEXT = 0.8  # an alternative with more of its words already said is skipped; a round figure
_FIELD_CHARS_IN_A_PART = limits.FIELD_CHARS // 4  # less, since a message may have hundreds of parts


class Unreadable(Exception):
    """The message is past a limit on its structure."""


class Part(recovery.RecoveringMessage):  # type: ignore[misc]
    """Stops the parser as soon as the tree, or a header in it, grows past the limits."""

    def __init__(self) -> None:
        super().__init__()
        self.depth = 0
        self.first: dict[str, str] = {}  # of each header, as it came
        self.part_numbers = count(1)  # one counter for the whole tree

    def attach(self, payload: "Part") -> None:
        payload.depth = self.depth + 1
        payload.part_numbers = self.part_numbers
        if payload.depth > limits.MIME_DEPTH or next(self.part_numbers) > limits.MIME_PARTS:
            raise Unreadable("its MIME parts are too many, or nested too deeply")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if len(self) >= limits.HEADER_COUNT:
            raise Unreadable("it has too many headers")
        room = _FIELD_CHARS_IN_A_PART if self.depth else limits.FIELD_CHARS
        super().set_raw(name, value[:room])
        self.first.setdefault(name.lower(), value[:room])


def parse(raw: bytes) -> Part:
    """The tree of the first part of a message."""
    header, body = wire.split(wire.without_mbox_line(raw[: limits.READ_BYTES]))
    if len(header) > limits.HEADER_BYTES:
        raise Unreadable("its header is too large")
    if b"\n" in header:  # the parser would start a field at a bare CR, where servers see none
        header = re.sub(rb"\r(?!\n)", b" ", header)
    header = re.sub(rb"(?m)^([!-9;-~]++)[ \t]++:", rb"\1:", header)  # RFC 5322 §4.5
    lines = (header + body).splitlines(keepends=True)[: limits.READ_LINES]
    return email.message_from_bytes(b"".join(lines), _class=Part)


def raw_field(part: Part, name: str) -> str:
    """A header's first value, unfolded, with raw UTF-8 read (RFC 6532)."""
    value = part.first.get(name, "")
    return " ".join(value.encode(errors="surrogateescape").decode(errors="replace").split())


def field(part: Part, name: str) -> str:
    """A header's text, with its encoded words read."""
    return wire.one_line(recovery.decoded(raw_field(part, name)))


def sorted_to(raw: bytes) -> str:
    """The folder that a stored message's X-Mailsort-Folder names."""
    return recovery.decoded(wire.folder_field(raw)[: limits.FIELD_CHARS]).strip()


def content(part: Part) -> str:
    """A text part's characters. Mail labelled ASCII, or not at all, is read as UTF-8."""
    payload = part.get_payload(decode=True)
    label = recovery.charset(part, "ascii")
    encoding = None if label in _ASCII_LABELS else webencodings.lookup(label)
    text, _ = webencodings.decode(payload or b"", encoding or webencodings.UTF8)
    return str(text)


def _cut_html(html: str, characters: int, tags: int) -> str:
    pieces = html[:characters].split("<", tags)
    return "<".join(pieces[:tags])


def html_text(html: str, quoted: str = "") -> str:
    """What a reader sees of a page, a block to a line, with a lone > for each `quoted` element."""
    html = _cut_html(html, limits.HTML_CHARS, limits.HTML_TAGS)
    html = _FORMATTING.sub(r"\1span", html)
    if "<pre" not in html:
        html = re.sub(r"[\r\n]+", " ", html)
    page = LexborHTMLParser(html)
    page.strip_tags(["head", "style", "script", "template"])
    if quoted:
        for node in reversed(page.css(quoted)):
            node.replace_with("\n>\n")
    for node in page.css(_BLOCKS):
        node.insert_before("\n")
        if node.tag != "br":
            node.insert_after("\n")
    return page.body.text() if page.body else ""


def attached_message(part: Part) -> Part | None:
    """The message inside a message/rfc822 part, even one that is wrongly in base64."""
    if part.get_content_type() not in ("message/rfc822", "message/global"):
        return None
    inner = part.get_payload(0) if part.is_multipart() else None
    if not isinstance(inner, Part):
        return None
    if raw_field(part, "content-transfer-encoding").lower() != "base64" or inner.keys():
        return inner
    encoded = re.sub(r"[^A-Za-z0-9+/]", "", str(inner.get_payload()))[: limits.HTML_CHARS]
    padding = "A" * (-len(encoded) % 4)  # unlike =, it is valid at any length; it decodes to zeros
    return parse(base64.b64decode(encoded + padding).rstrip(b"\0"))


@dataclass
class _Budget:
    """What is left to a whole message, however it is split into parts."""

    tags: int = limits.HTML_TAGS
    characters: int = 2 * limits.HTML_CHARS

    def html_text(self, html: str) -> str:
        html = _cut_html(html, self.characters, self.tags)
        self.tags -= html.count("<")
        self.characters -= len(html)
        return html_text(html)


def _texts(part: Part, depth: int, budget: _Budget) -> Iterator[str]:
    """Everything readable in a part: plain text, HTML, attachment names and attached messages."""
    if depth > limits.MIME_DEPTH:
        raise Unreadable("its attached messages are nested too deeply")
    if name := recovery.filename(part):
        yield wire.one_line(recovery.decoded(name))
    if inner := attached_message(part):
        yield field(inner, "subject")
        yield from _texts(inner, depth + 1, budget)
    elif part.is_multipart():
        yield from _joined(part, depth, budget)
    elif part.get_content_type() == "text/html":
        yield budget.html_text(content(part))
    elif part.get_content_maintype() in ("text", "multipart"):  # multipart: its boundary is missing
        yield content(part)


def children(part: Part) -> list[Part]:
    return [child for child in part.get_payload() if isinstance(child, Part)]


def _joined(part: Part, depth: int, budget: _Budget) -> Iterator[str]:
    """The children's text. An alternative that says the same as an earlier one adds nothing."""
    alternatives = part.get_content_type() == "multipart/alternative"
    said: set[str] = set()
    for child in children(part):
        for text in _texts(child, depth + 1, budget):
            if alternatives:
                tokens = set(text[: limits.TEXT_CHARS].split())
                if len(tokens & said) > _SAME_TEXT * len(tokens):
                    continue
                said |= tokens
            yield text


def text(part: Part) -> str:
    """The message's text, up to the limit."""
    read = ""
    for piece in _texts(part, 0, _Budget()):
        read += piece[: limits.TEXT_CHARS] + "\n"
        if len(read) >= limits.TEXT_CHARS:
            break
    return read[: limits.TEXT_CHARS]
