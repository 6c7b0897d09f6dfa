"""Render a reply as plain text, as HTML, or as a whole message for the user's own INBOX."""

import re
from email import policy
from email.message import EmailMessage
from email.utils import formatdate
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from mailsort import templates
from mailsort.config import Web
from mailsort.feedback import proof
from mailsort.feedback.replies.page import Line, Page, Span
from mailsort.mail import wire
from mailsort.mail.message import Message

TAG = "[mailsort]"
MARKER = "To answer mailsort, write your commands above this line."

_PREFIX = {
    "command": "* ",
    "item": "  - ",
    "quote": "  | ",
    "problem": "Not done: ",
    "message": "- ",
    "detail": "  ",
    "fixes": "  ",
}
_MESSAGE_ID = re.compile(r"[!-;=?-~]{1,200}")
_MOST_REFERENCES = 10
# Roundcube decodes a mailto: link twice, so it would end the subject at "&", and spoil "+" and "%".
# Their full-width forms pass through every client, and a command is read with the plain ones.
_FULL_WIDTH = str.maketrans("&+%", "\uff06\uff0b\uff05")


class Parties(NamedTuple):
    sender: str
    to: str
    reply_to: str
    web: Web | None = None


def text(page: Page) -> str:
    lines: list[str] = []
    for line in page.lines:
        if line.kind in ("command", "heading", "message") and lines:
            lines.append("")
        lines.append(_PREFIX.get(line.kind, "") + _plain(line))
    return "\n".join(lines) + "\n"


def _plain(line: Line) -> str:
    if line.kind == "offer":
        return "You can send: " + "  |  ".join(span.text for span in line.spans)
    if line.kind == "fixes":
        return "You can send: " + "  |  ".join(span.command for span in line.spans)
    text = "".join(map(_marked, line.spans)).rstrip()
    return f"{text}:" if line.kind == "heading" else text


def _marked(span: Span) -> str:
    return {"mark": f"*{span.text}*", "link": ""}.get(span.style, span.text)


def html(page: Page, address: str, web: Web | None = None) -> str:
    """A button opens its act on the page, or without one, a mail to `address`.

    A page with no `url` is out of a phone's reach, so then each button also has that mail.
    """

    def by_mail(command: str) -> str:
        subject = quote(command.translate(_FULL_WIDTH), safe="")
        return f"mailto:{quote(address, safe='@')}?subject={subject}"  # RFC 6068

    def target(command: str) -> str:
        return f"{web.address}/act?do={quote(command, safe='')}" if web else by_mail(command)

    also = by_mail if web and not web.url else None
    blocks = [(kind, list(lines)) for kind, lines in groupby(page.lines, lambda line: line.kind)]
    return templates.render("reply.html", blocks=blocks, marker=MARKER, target=target, also=also)


def mail(
    page: Page,
    subject: str,
    parties: Parties,
    secret: str,
    now: float,
    request: Message | None,
) -> bytes:
    """Marked as automatic (RFC 3834 §5), and threaded to the request if there is one."""
    sender, to, reply_to, web = parties
    body = EmailMessage(policy.default)
    body.set_content(f"{MARKER}\n\n{text(page)}", cte="quoted-printable")
    body.add_alternative(html(page, reply_to, web), subtype="html", cte="quoted-printable")
    fields = [
        ("From", f"mailsort <{sender}>"),
        ("To", to),
        ("Reply-To", reply_to),
        ("Subject", wire.header_text(f"{'Re: ' if request else ''}{TAG} {subject[:150]}".strip())),
        ("Date", formatdate(now)),
        ("Message-ID", proof.message_id(secret, page.codes, sender.rpartition("@")[2])),
        ("Auto-Submitted", "auto-replied" if request else "auto-generated"),
        (wire.OWN_HEADER, "yes"),
    ]
    if request and _MESSAGE_ID.fullmatch(request.message_id):
        earlier = filter(_MESSAGE_ID.fullmatch, request.thread[-_MOST_REFERENCES:])
        fields.append(("In-Reply-To", f"<{request.message_id}>"))
        fields.append(("References", " ".join(f"<{id}>" for id in (*earlier, request.message_id))))
    header = "".join(f"{name}: {_folded(value)}\n" for name, value in fields)
    return header.encode() + body.as_bytes()


def _folded(value: str) -> str:
    return re.sub(r"(?<=\?=) (?==\?)|(?<=>) (?=<)", "\n ", wire.one_line(value))
