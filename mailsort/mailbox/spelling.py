"""Convert between a folder's directory, its mailbox name in Dovecot, and its name in mailsort.

All three are built from the levels of its hierarchy, exactly as the user's mail client wrote them.
"""

import re
import unicodedata
from pathlib import PurePath

from mailsort.config import Server
from mailsort.mail import wire

Levels = tuple[str, ...]

_SLASH_IN_LEVEL = "\N{FULLWIDTH SOLIDUS}"  # it folds to "/", so a user can type either
_USUAL_ESCAPES = re.compile(r"\\(2e|2f|5c|7e)")


def name(levels: Levels) -> str:
    """What mailsort calls a folder: printable, composed, and with / only between levels."""
    shown = (wire.one_line(level).replace("/", _SLASH_IN_LEVEL) for level in levels)
    return unicodedata.normalize("NFC", "/".join(shown))


def of_name(name: str) -> Levels:
    return tuple(level.replace(_SLASH_IN_LEVEL, "/") for level in name.split("/"))


def of_directory(server: Server, place: PurePath) -> Levels:
    """`place` is relative to the Maildir."""
    stored = list(place.parts)
    if place.name.startswith("."):
        stored = place.name[1:].split(".")
    return tuple(decoded(_unescaped(server, level)) for level in stored)


def directory(server: Server, levels: Levels, nested: bool) -> PurePath:
    """Where Dovecot would make a folder. `nested` is its LAYOUT=fs."""
    stored = [_escaped(server, encoded(level), "/" if nested else "./") for level in levels]
    if nested:
        return PurePath(*stored)
    return PurePath("." + ".".join(stored))


def of_mailbox(server: Server, mailbox: str) -> Levels:
    levels = mailbox.removeprefix(server.prefix).split(server.separator or "/")
    return tuple(level for level in levels if level)


def mailboxes(server: Server, levels: Levels) -> tuple[str, ...]:
    """What Dovecot calls a folder. If the server was not read, either usual separator may do."""
    if not levels:
        return ("INBOX",)
    if server.separator:
        return (server.prefix + server.separator.join(levels),)
    if len(levels) == 1 or any("/" in level for level in levels):
        return (".".join(levels),)
    if any("." in level for level in levels):
        return ("/".join(levels),)
    return "/".join(levels), ".".join(levels)


def _unescaped(server: Server, level: str) -> str:
    """listescape writes a character that the layout cannot hold as its escape and two digits."""
    if server.escape:
        escapes = re.compile(re.escape(server.escape) + "([0-7][0-9a-fA-F])")
    elif server.separator:
        return level
    else:
        escapes = _USUAL_ESCAPES
    return escapes.sub(lambda found: chr(int(found[1], 16)), level)


def _escaped(server: Server, level: str, reserved: str) -> str:
    if not server.escape:
        return level
    special = re.compile(f"^~|[{re.escape(reserved + server.escape)}]")
    return special.sub(lambda found: f"{server.escape}{ord(found[0]):02x}", level)


def decoded(level: str) -> str:
    """Modified UTF-7 (RFC 3501 §5.1.3), or UTF-8 as it stands."""
    if "&" not in level or not level.isascii():
        return level
    from imapclient import imap_utf7  # slow to import, and most deliveries never need it

    try:
        text: str = imap_utf7.decode(level.encode())
        return text if encoded(text) == level else level
    except UnicodeError:
        return level


def encoded(level: str) -> str:
    if "&" not in level and level.isascii():
        return level
    from imapclient import imap_utf7

    return str(imap_utf7.encode(level).decode())
