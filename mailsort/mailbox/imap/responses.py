"""Read LIST, STATUS, ACL and COPYUID responses (RFC 3501 §7.2), as imaplib hands them over. No I/O.

IMAPClient's parser would take a folder called NIL, 2026 or a[b for something else.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# A line; or the line up to a literal with that literal, and then the rest as the next item.
Lines = Sequence[bytes | tuple[bytes, bytes] | None]
Status = dict[str, str]

_NAME = rb'("(?:[^"\\]|\\.)*"|[^ "]+)'
_LIST = re.compile(rb'\(([^)]*)\) +(?:NIL|"\\?(.)") +' + _NAME, re.I | re.S)
_STATUS = re.compile(_NAME + rb" *\((.*)\)", re.S)
_ACL = re.compile(_NAME + rb"(.*)", re.S)
_NO_MAIL = {"\\noselect", "\\nonexistent"}


class Entry(NamedTuple):
    mailbox: str  # as the server spells it, in modified UTF-7
    separator: str
    attributes: tuple[str, ...]  # in lower case

    @property
    def holds_mail(self) -> bool:
        """A name that no command could carry is left alone."""
        is_sound = self.mailbox.isascii() and self.mailbox.isprintable()
        return is_sound and not _NO_MAIL.intersection(self.attributes)


def entries(lines: Lines) -> list[Entry]:
    return [
        Entry(_name(found[3]), _text(found[2] or b""), tuple(_text(found[1]).lower().split()))
        for found in _matches(_LIST, lines)
    ]


def statuses(lines: Lines) -> dict[str, Status]:
    """Of several about one mailbox, the later ones count."""
    merged: dict[str, Status] = {}
    for found in _matches(_STATUS, lines):
        words = _text(found[2]).split()
        items = zip(map(str.upper, words[::2]), words[1::2], strict=False)
        merged.setdefault(_name(found[1]), {}).update(items)
    return merged


def readers(lines: Lines) -> set[str]:
    found = set()
    for line in _matches(_ACL, lines):
        words = [_name(word) for word in re.findall(_NAME, line[2])]
        found |= {who for who, rights in zip(words[::2], words[1::2], strict=True) if "r" in rights}
    return {who for who in found if not who.startswith("-")}  # which takes rights away


def appended(answer: object) -> tuple[str, int]:
    """The UIDVALIDITY and the UID in an APPENDUID (RFC 4315 §3), or "" and 0."""
    text = answer if isinstance(answer, bytes) else b""
    found = re.match(rb"\[APPENDUID (\d{1,20}) (\d{1,20})\]", text, re.I)
    return (found[1].decode(), int(found[2])) if found else ("", 0)


def new_uids(lines: Sequence[bytes]) -> tuple[str, dict[int, int]]:
    """The target's UIDVALIDITY and each new UID (RFC 4315 §3). Nothing, if they are malformed."""
    validity, found = "", dict[int, int]()
    try:
        for line in lines:
            validity, old, new = line.decode().split()
            found.update(zip(_members(old), _members(new), strict=True))
    except (ValueError, AttributeError):
        return "", {}
    return validity, found


def _members(uid_set: str) -> Iterator[int]:
    for part in uid_set.split(","):
        ends = [int(end) for end in part.split(":")]
        yield from range(min(ends), max(ends) + 1)


def quoted(text: bytes) -> bytes:
    return b'"' + re.sub(rb'[\\"]', rb"\\\g<0>", text) + b'"'


def _matches(pattern: re.Pattern[bytes], lines: Lines) -> Iterator[re.Match[bytes]]:
    start = b""
    for line in lines:
        if isinstance(line, tuple):
            start += line[0].rpartition(b"{")[0] + quoted(line[1])
        elif start or line:
            if found := pattern.match(start + (line or b"")):  # a bad line costs only its folder
                yield found
            start = b""


def _name(spelt: bytes) -> str:
    if spelt.startswith(b'"'):
        spelt = re.sub(rb"\\(.)", rb"\1", spelt[1:-1], flags=re.S)
    return "INBOX" if spelt.upper() == b"INBOX" else _text(spelt)


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")
