"""Parse raw mail into a Message, which has the fields and text that sorting uses.

The ledger keeps no more of a message's content than this.
"""

import re
from functools import lru_cache

import msgspec

from mailsort.mail import headers, marks, mime, recovery, wire
from mailsort.mail.words import fold, normal, words

_ID = re.compile(r"<([^<>\s]+)>")
_QUOTATION = re.compile(
    r"^[ \t]*(?:>|-{2,} ?(?:original message|forwarded (?:by|message))|on .{5,200} wrote:)",
    re.I | re.M,
)
_BARE_ADDRESSES = re.compile(r"(?:[\w.+-]++@[\w.-]++(?:, ?|$))*+", re.A)
_ENVELOPE_FIELDS = ("delivered-to", "x-original-to", "x-delivered-to", "envelope-to")
_ENVELOPE_ADDRESS = re.compile(r"(?<![^\s<,])[^\s<>,;@]++@[^\s<>,;]++")
_RECEIVED_FOR = re.compile(r"\sfor\s++<?([^\s<>,;@]++@[^\s<>,;]++)", re.I)
_MOST_ADDRESSES = 50
_LINK = re.compile(r"[<(\[]? ?https?://\S+ ?[>)\]]?")
_ORNAMENT = re.compile(r"[-=_*~#|.>]{3,}")
_OPENING_CHARS = 600  # enough to get past a firm's banner and menu
_COVER_NOTE_CHARS = 100  # above a forward, which is then what the message says
_HEADER_LINE = re.compile(r"(?im)^[ >]*(?:(?:from|to|cc|date|sent|subject): .*|-+ ?forwarded .*)")
_SEARCHED_FOR_OPENING = 4000  # characters; ads pad their first line with invisible ones


class Message(msgspec.Struct, frozen=True, omit_defaults=True):
    identity: str
    subject: str = ""
    sender: str = ""
    sender_name: str = ""
    recipients: tuple[str, ...] = ()
    delivered_to: tuple[str, ...] = ()  # the addresses that it came by, if they are not among those
    list_id: str = ""
    message_id: str = ""
    thread: tuple[str, ...] = ()  # the ids of the messages that it answers
    fresh: str = ""  # folded words, up to the first quotation
    quoted: str = ""  # folded words, from there on
    opening: str = ""  # the start of its own text as it was written, less links and ornaments
    header: str = ""  # see headers.py
    automatic: bool = False  # RFC 3834 §2
    bulk: bool = False  # it says that it was sent to a list, or to subscribers
    report: bool = False  # a bounce, RFC 6522
    own: bool = False  # one of mailsort's replies
    spam: bool = False  # a spam filter has marked it
    forged: bool = False  # it fails DMARC, so its From proves even less than usual
    is_dropped: bool = False  # it was deleted long ago, and the ledger has let go of its text

    @property
    def body(self) -> str:
        return f"{self.fresh} {self.quoted}".strip()


def read(raw: bytes, identity: str = "") -> Message:
    """Raises mime.Unreadable past a limit on structure. A known identity may be passed."""
    message, header = of(mime.parse(raw), identity or wire.identity(raw)), wire.split(raw)[0]
    return msgspec.structs.replace(
        message, spam=marks.is_spam(header), forged=marks.fails_dmarc(header)
    )


def of(part: mime.Part, identity: str) -> Message:
    text = mime.text(part)
    quotation = _QUOTATION.search(text)
    cut = quotation.start() if quotation else len(text)
    opening = _opening(text[:cut])
    is_forward = quotation and "forwarded" in quotation[0].lower()
    if not opening or (is_forward and len(opening) < _COVER_NOTE_CHARS):
        opening = _opening(_HEADER_LINE.sub("", text[:_SEARCHED_FOR_OPENING]))
    author = mime.raw_field(part, "from")
    name, sender = next(iter(_mailboxes(author)), ("", fold(mime.field(part, "from"))))
    to = _mailboxes(mime.raw_field(part, "to")) + _mailboxes(mime.raw_field(part, "cc"))
    answers = f"{mime.raw_field(part, 'references')} {mime.raw_field(part, 'in-reply-to')}"
    list_id = mime.raw_field(part, "list-id")
    recipients = tuple(dict.fromkeys(address for _, address in to))
    return Message(
        identity=identity,
        subject=mime.field(part, "subject"),
        sender=sender,
        sender_name=name,
        recipients=recipients,
        delivered_to=tuple(one for one in _delivered_to(part) if one not in recipients),
        list_id=fold(next(iter(_ID.findall(list_id)), list_id)),
        message_id=next(iter(_ID.findall(mime.raw_field(part, "message-id"))), ""),
        thread=tuple(dict.fromkeys(_ID.findall(answers))),
        fresh=words(text[:cut]),
        quoted=words(text[cut:]),
        opening=opening,
        header=headers.kept(part),
        automatic=_automatic(part),
        bulk=_bulk(part),
        report=part.get_content_type() == "multipart/report"
        or mime.raw_field(part, "return-path") == "<>"
        or sender.startswith("mailer-daemon"),
        own=wire.OWN_HEADER.lower() in part.first,
    )


def _opening(text: str) -> str:
    start = _LINK.sub(" ", text[:_SEARCHED_FOR_OPENING])
    start = " ".join((start if start.isascii() else normal(start)).split())
    return wire.one_line(_ORNAMENT.sub(" ", start[: 2 * _OPENING_CHARS])[:_OPENING_CHARS].strip())


@lru_cache(maxsize=1024)
def _mailboxes(header: str) -> tuple[tuple[str, str], ...]:
    """(name, address) of each mailbox. Cached: it is slow, and the same headers recur."""
    first = ",".join(header.split(",")[:_MOST_ADDRESSES])
    if _BARE_ADDRESSES.fullmatch(first):
        return tuple(("", address) for address in first.lower().replace(",", " ").split())
    return tuple(
        (wire.one_line(name), fold(wire.one_line(address)))
        for name, address in recovery.addresses(first)
        if address
    )


def _delivered_to(part: mime.Part) -> list[str]:
    """As servers record it: RFC 9228, RFC 5321 §4.4, and the fields of Postfix and Exim."""
    found = []
    for name, value in part.raw_items():
        if name.lower() in _ENVELOPE_FIELDS:
            found += _ENVELOPE_ADDRESS.findall(value)
        elif name.lower() == "received":
            found += _RECEIVED_FOR.findall(value)
    texts = (one.encode(errors="surrogateescape").decode(errors="replace") for one in found)
    return list(dict.fromkeys(fold(wire.one_line(text)) for text in texts))[:_MOST_ADDRESSES]


def _automatic(part: mime.Part) -> bool:
    submitted = mime.raw_field(part, "auto-submitted").partition(";")[0].strip().lower()
    return (
        submitted not in ("", "no")
        or mime.raw_field(part, "precedence").lower() in ("bulk", "list", "junk", "auto_reply")
        or any(name in part.first for name in ("list-id", "x-autoreply", "x-autorespond"))
    )


def _bulk(part: mime.Part) -> bool:
    precedence = mime.raw_field(part, "precedence").lower()
    return precedence in ("bulk", "list") or bool({"list-id", "list-unsubscribe"} & set(part.first))
