"""MIME structure and text, read within the limits.

Raises Unreadable for a message past a limit on structure; such mail is delivered to INBOX.
"""

import base64
import email
import re
from collections.abc import Iterator
from dataclasses import dataclass

import webencodings
from mailparser.utils import RecoveringMessage, decode_header_part, mime_charset, mime_filename
from selectolax.lexbor import LexborHTMLParser

from mailsort import limits
from mailsort.mail import wire

_BLOCKS = "br,p,div,li,tr,td,th,h1,h2,h3,h4,h5,h6,blockquote,pre,hr,dt,dd,section,article"
# A parser opens these again in every block while they are unclosed, which can take gigabytes.
_FORMATTING = re.compile(
    r"(</?)(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/>])", re.I
)
_ASCII_LABELS = {"us-ascii", "ascii"}


class Unreadable(Exception):
    """The message is past a limit on its structure."""


class Part(RecoveringMessage):  # type: ignore[misc]
    """Stops the parser as soon as the tree, or a header in it, grows past the limits."""

    def __init__(self) -> None:
        super().__init__()
        self.depth = 0
        self.first: dict[str, str] = {}  # of each header, as it came
        self.family: list[None] = []

    def attach(self, payload: "Part") -> None:
        payload.depth, payload.family = self.depth + 1, self.family
        self.family.append(None)
        if payload.depth > limits.MIME_DEPTH or len(self.family) > limits.MIME_PARTS:
            raise Unreadable("its MIME parts are too many, or nested too deeply")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if len(self) >= limits.HEADER_COUNT:
            raise Unreadable("it has too many headers")
        room = limits.FIELD_CHARS // 4 if self.depth else limits.FIELD_CHARS
        super().set_raw(name, value[:room])
        self.first.setdefault(name.lower(), value[:room])


def parse(raw: bytes) -> Part:
    """The tree of the first part of a message."""
    header, body = wire.split(wire.without_mbox_line(raw[: limits.READ_BYTES]))
    if len(header) > limits.HEADER_BYTES:
        raise Unreadable("its header is too large")
    header = re.sub(rb"(?m)^([!-9;-~]++)[ \t]++:", rb"\1:", header)  # RFC 5322 §4.5
    lines = (header + body).splitlines(keepends=True)[: limits.READ_LINES]
    return email.message_from_bytes(b"".join(lines), _class=Part)


def raw_field(part: Part, name: str) -> str:
    """A header's first value, unfolded, with raw UTF-8 read (RFC 6532)."""
    value = part.first.get(name, "")
    return " ".join(value.encode(errors="surrogateescape").decode(errors="replace").split())


def field(part: Part, name: str) -> str:
    """A header's text, with its encoded words read."""
    return wire.one_line(decode_header_part(raw_field(part, name)))


def sorted_to(raw: bytes) -> str:
    """The folder that a stored message's X-Mailsort-Folder names."""
    return str(decode_header_part(wire.folder_field(raw)[: limits.FIELD_CHARS])).strip()


def content(part: Part) -> str:
    """A text part's characters. Mail labelled ASCII, or not at all, is read as UTF-8."""
    payload = part.get_payload(decode=True)
    label = mime_charset(part, "ascii")
    encoding = None if label in _ASCII_LABELS else webencodings.lookup(label)
    text, _ = webencodings.decode(payload or b"", encoding or webencodings.UTF8)
    return str(text)


def html_text(html: str, quoted: str = "") -> str:
    """What a reader sees of a page, a block to a line, with a lone > for each `quoted` element."""
    html = "<".join(html[: limits.HTML_CHARS].split("<", limits.HTML_TAGS)[: limits.HTML_TAGS])
    html = _FORMATTING.sub(r"\1span", html)
    page = LexborHTMLParser(re.sub(r"[\r\n]+", " ", html) if "<pre" not in html else html)
    page.strip_tags(["head", "style", "script", "template"])
    for node in reversed(page.css(quoted) if quoted else []):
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
    return parse(base64.b64decode(encoded + "A" * (-len(encoded) % 4)).rstrip(b"\0"))


@dataclass
class _Budget:
    """What is left to a whole message, however it is split into parts."""

    tags: int = limits.HTML_TAGS
    characters: int = 2 * limits.HTML_CHARS

    def html_text(self, html: str) -> str:
        html = "<".join(html[: self.characters].split("<", self.tags)[: self.tags])
        self.tags, self.characters = self.tags - html.count("<"), self.characters - len(html)
        return html_text(html)


def _texts(part: Part, depth: int, budget: _Budget) -> Iterator[str]:
    """Everything readable in a part: plain text, HTML, attachment names and attached messages."""
    if depth > limits.MIME_DEPTH:
        raise Unreadable("its attached messages are nested too deeply")
    if name := mime_filename(part):
        yield wire.one_line(decode_header_part(name))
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
                if len(tokens & said) > 0.8 * len(tokens):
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
