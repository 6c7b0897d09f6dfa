"""Write a message into a Maildir.

Returns only after the file and its folder are synced. On any failure it raises OSError and leaves
no part of the message behind.
"""

import errno
import os
import secrets
import time
from collections.abc import Iterable
from pathlib import Path

from mailsort.mailbox.maildir.homes import Home, root_of
from mailsort.mailbox.maildir.reading import is_folder
from mailsort.state import files


def unique_name() -> str:
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    return f"{seconds}.M{nanoseconds // 1000:06}P{os.getpid()}R{secrets.token_hex(6)}.mailsort"


def prepare(maildir: Path, folder: Path) -> None:
    """Give a folder its cur, new and tmp. Only INBOX is made from nothing."""
    if not (maildir.is_dir() if folder == maildir else is_folder(maildir, folder)):
        raise OSError(errno.ENOENT, "the folder is gone", str(folder))
    for box in ("cur", "new", "tmp"):
        if (folder / box).is_symlink():
            raise OSError(errno.ELOOP, "a symbolic link is not followed", str(folder / box))
        files.make_folder(folder / box)


def make_folder(maildir: Path, folder: Path) -> None:
    """Never through a link, and never the Maildir itself."""
    path = maildir
    for level in (*folder.relative_to(maildir).parts, "cur"):
        if level == ".." or not path.is_dir() or (path / level).is_symlink():
            return
        path /= level
        files.make_folder(path)


def make_inbox(home: Home) -> Path:
    """An INBOX at a path of its own is made, unless the disk that should hold it may be missing."""
    inbox = home.inbox
    if home.server.inbox and not inbox.is_dir() and home.maildir.is_dir():
        with os.scandir(root_of(home.server.inbox)) as listing:
            if any(entry.name != "lost+found" for entry in listing):
                files.make_folder(inbox)
    return inbox


def store(maildir: Path, folder: Path, chunks: Iterable[bytes], read: bool = False) -> Path:
    prepare(maildir, folder)
    name = unique_name()
    path = folder / "cur" / f"{name}:2,S" if read else folder / "new" / name
    files.write(path, chunks, draft=folder / "tmp" / name)
    return path
