"""Where a user's folders are, and what Dovecot calls them.

A place is a folder's path within the Maildir, as a ledger stores it. INBOX's place is empty,
wherever INBOX is.
"""

from pathlib import Path, PurePath
from urllib.parse import unquote

from mailsort.mailbox import spelling
from mailsort.mailbox.maildir import reading
from mailsort.mailbox.maildir.homes import Home


def folders(home: Home) -> dict[str, Path]:
    return reading.folders(home.maildir, home.server, home.inbox)


def path(home: Home, place: str) -> Path:
    if not place:
        return home.inbox
    return home.maildir / _relative(place)


def of_path(home: Home, folder: Path) -> str:
    if folder == home.inbox:
        return ""
    return reading.quoted(str(folder.relative_to(home.maildir)))


def mailboxes(home: Home, place: str) -> tuple[str, ...]:
    return spelling.mailboxes(home.server, spelling.of_directory(home.server, _relative(place)))


def for_new(home: Home, on_disk: dict[str, Path], levels: spelling.Levels) -> Path:
    """Where Dovecot would make a folder. An unknown layout is taken from the other folders."""
    inside = [path for path in on_disk.values() if home.maildir in path.parents]
    is_nested = any(not path.name.startswith(".") for path in inside)
    if home.server.layout:
        is_nested = home.server.layout == "fs"
    return home.maildir / spelling.directory(home.server, levels, is_nested)


def _relative(place: str) -> PurePath:
    return PurePath(unquote(place, errors="surrogateescape"))
