"""Where a user's folders are, and what Dovecot calls them.

A place is a folder's path within the Maildir, as a ledger stores it. INBOX's place is empty,
wherever INBOX is.
"""

from pathlib import Path, PurePath
from urllib.parse import unquote

from mailsort.mailbox import spelling
from mailsort.mailbox.maildir import reading as maildir
from mailsort.state.users import User


def folders(user: User) -> dict[str, Path]:
    return maildir.folders(user.maildir, user.server, user.inbox)


def path(user: User, place: str) -> Path:
    if not place:
        return user.inbox
    return user.maildir / _relative(place)


def of_path(user: User, folder: Path) -> str:
    if folder == user.inbox:
        return ""
    return maildir.quoted(str(folder.relative_to(user.maildir)))


def mailboxes(user: User, place: str) -> tuple[str, ...]:
    return spelling.mailboxes(user.server, spelling.of_directory(user.server, _relative(place)))


def _relative(place: str) -> PurePath:
    return PurePath(unquote(place, errors="surrogateescape"))
