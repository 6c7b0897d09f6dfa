"""MIME structure and text, read within the limits.

Raises Unreadable for a message past a limit on structure; such mail is delivered to INBOX.
"""

import base64
import codecs
import email
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import webencodings
from selectolax.lexbor import LexborHTMLParser, LexborNode

from mailsort import limits
from mailsort.mail import recovery, wire

_BLOCKS = "br,p,div,li,tr,td,th,h1,h2,h3,h4,h5,h6,blockquote,pre,hr,dt,dd,section,article"
# A parser opens these again in every block while they are unclosed, which can take gigabytes.
_FORMATTING = re.compile(
    r"(</?)(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/>])", re.I
)
_PREFORMATTED = 'pre, [style*="pre-wrap"], [style*="pre-line"], [style*="white-space: pre"]'
_BREAK = "\u2028"  # stands for a line's end while those of the source are still there
_COMMENT = re.compile(r'("(?:\\.|[^"\\])*+"?)|(?<![^\s;])\([^()]*\)')
_STRUCTURE = ("content-type", "content-transfer-encoding")
_CARDS = ("text/calendar", "text/x-vcalendar", "application/ics", "text/vcard", "text/x-vcard")
_FOLD = re.compile(r"\r?\n[ \t]")
_ESCAPE = re.compile(r"\\([nN,;\\])")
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
        value = value[:room]
        if name.lower() in _STRUCTURE:  # the library would take a comment for part of the value
            value = _COMMENT.sub(r"\1", value).strip()
        super().set_raw(name, value)
        self.first.setdefault(name.lower(), value)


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
    """A text part's characters. One that names no charset, or ASCII, is read as UTF-8."""
    payload = part.get_payload(decode=True) or b""
    label = recovery.charset(part, "ascii")
    encoding = None if label in _ASCII_LABELS else webencodings.lookup(label)
    if not encoding and part.get_content_type() == "text/html":
        payload = _page_in_utf8(payload)
    text, _ = webencodings.decode(payload, encoding or webencodings.UTF8)
    return str(text)


def _page_in_utf8(page: bytes) -> bytes:
    """By the charset that it names. After <plaintext>, no tree is built before the limits apply."""
    if page.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return page
    return LexborHTMLParser(b"<plaintext>" + page, encoding=True).raw_html.partition(b">")[2]


def soft_break(part: Part) -> str | None:
    """What joins the lines of a paragraph in flowed text (RFC 3676). None for other text."""
    if "flowed" not in part.first.get("content-type", "").lower():
        return None
    if str(part.get_param("format")).lower() != "flowed":
        return None
    return "" if str(part.get_param("delsp")).lower() == "yes" else " "


def _unflowed(text: str, joint: str) -> str:
    pieces, open_at = [], None  # the depth of quotation of the paragraph that goes on
    for line in text[: 2 * limits.TEXT_CHARS].splitlines():
        depth = len(line) - len(line.lstrip(">"))
        said = line[depth:].removeprefix(" ")
        if depth != open_at or said == "-- ":
            pieces.append("\n" + ">" * depth)
        flows = said.endswith(" ") and said != "-- "
        pieces.append(said[:-1] + joint if flows else said)
        open_at = depth if flows else None
    return "".join(pieces)


def _unescaped(text: str) -> str:
    """Of a calendar or a contact's card (RFC 5545 §3.1, §3.3.11; RFC 6350 §3)."""
    unfolded = _FOLD.sub("", text[: 2 * limits.TEXT_CHARS])
    return _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], unfolded)


def _cut_html(html: str, characters: int, tags: int) -> str:
    pieces = html[:characters].split("<", tags)
    return "<".join(pieces[:tags])


def html_text(html: str, quoted: str = "") -> str:
    """What a reader sees of a page, a block to a line, with a lone > for each `quoted` element."""
    html = _cut_html(html, limits.HTML_CHARS, limits.HTML_TAGS)
    html = _FORMATTING.sub(r"\1span", html)
    page = LexborHTMLParser(html)
    page.strip_tags(["head", "style", "script", "template"])
    if quoted:
        for node in reversed(page.css(quoted)):
            node.replace_with(f"{_BREAK}>{_BREAK}")
    for node in _preformatted_texts(page):
        node.replace_with((node.text_content or "").replace("\n", _BREAK))
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        if node.tag != "br":
            node.insert_after(_BREAK)
    text = page.body.text() if page.body else ""
    return text.replace("\n", " ").replace(_BREAK, "\n")


def _preformatted_texts(page: LexborHTMLParser) -> list[LexborNode]:
    texts: list[LexborNode] = []
    inside: set[int] = set()
    for block in page.css(_PREFORMATTED):
        if block.mem_id not in inside:
            nodes = list(block.traverse(include_text=True))
            inside.update(node.mem_id for node in nodes)
            texts += [node for node in nodes if node.is_text_node]
    return texts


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
    elif part.get_content_type() in _CARDS:
        yield _unescaped(content(part))
    elif part.get_content_maintype() in ("text", "multipart"):  # multipart: its boundary is missing
        joint = soft_break(part)
        yield content(part) if joint is None else _unflowed(content(part), joint)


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
