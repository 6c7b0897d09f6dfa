"""Checks that mailsort can read a user's mail."""

import heapq
import os
from collections.abc import Iterator
from pathlib import Path

from mailsort.admin.doctor.finding import Finding
from mailsort.config import Config
from mailsort.mailbox.maildir import places
from mailsort.mailbox.maildir import reading as maildir
from mailsort.state.users import User

_NEWEST = 5  # of each folder. A change of storage shows first in new mail.


def mail_of(config: Config, user: User) -> Iterator[Finding]:
    state = Path(config.state_dir)
    owner = state.stat().st_uid if state.is_dir() else os.geteuid()
    try:
        for folder in places.folders(user).values():
            _require_open(folder, owner, 0o5)
            for entry in heapq.nlargest(_NEWEST, maildir.entries(folder), lambda e: e.name):
                _require_open(entry.path, owner, 0o4)
                maildir.read(entry.path)
    except FileNotFoundError:
        return  # it was moved meanwhile
    except OSError as error:
        fix = f"mailsort needs plain or compressed Maildirs that uid {owner} can read."
        yield Finding("FAIL", f"{user.address}: mail cannot be read: {error}", fix)


def _require_open(path: Path, uid: int, rights: int) -> None:
    """Root reads anything, so the mode is asked."""
    status = path.stat()
    granted = status.st_mode >> 6 if status.st_uid == uid else status.st_mode >> 3 | status.st_mode
    if uid and granted & rights != rights:
        raise PermissionError(f"{path} is closed to uid {uid}")
