"""Check, for `doctor`, that the daemon can read, write and watch the Maildirs."""

import heapq
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from mailsort.mailbox.maildir import places, reading
from mailsort.mailbox.maildir.homes import Home
from mailsort.mailbox.protocol import Fault

_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_NEWEST = 5  # files of each folder are read. A change of storage shows first in new mail.


def of_maildir(home: Home, uid: int) -> Iterator[Fault]:
    new = home.inbox / "new"
    status = (new if new.is_dir() else home.maildir).stat()
    is_closed = uid != 0 and (status.st_uid != uid or status.st_mode & 0o700 != 0o700)
    if is_closed or os.statvfs(home.maildir).f_flag & os.ST_RDONLY:
        fix = "Give it and state_dir to the mail user, on a writable disk."
        yield Fault(f"uid {uid} cannot write to {home.maildir}", fix)
    try:
        for folder in places.folders(home).values():
            _require_open(folder, uid, 0o5)
            for entry in heapq.nlargest(_NEWEST, reading.entries(folder), lambda e: e.name):
                _require_open(entry.path, uid, 0o4)
                reading.read(entry.path)
    except FileNotFoundError:
        return  # it was moved meanwhile
    except OSError as error:
        fix = f"mailsort needs plain or compressed Maildirs that uid {uid} can read."
        yield Fault(f"{home.address}: mail cannot be read: {error}", fix)


def _require_open(path: Path, uid: int, rights: int) -> None:
    """Root reads anything, so the mode is asked."""
    status = path.stat()
    granted = status.st_mode >> 6 if status.st_uid == uid else status.st_mode >> 3 | status.st_mode
    if uid and granted & rights != rights:
        raise PermissionError(f"{path} is closed to uid {uid}")


def watch_limit() -> int:
    return int(_WATCH_LIMIT.read_text()) if _WATCH_LIMIT.exists() else sys.maxsize


def of_watches(roots: list[Path], limit: int) -> Iterator[Fault]:
    """Each directory under a root takes a watch, whether or not it holds mail."""
    needed = sum(1 for root in roots for _ in os.walk(root))
    if needed >= 0.8 * limit:  # other programs of the same uid need some too
        yield Fault(
            f"inotify needs about {needed:,} watches, and allows {limit:,}",
            f"Run `sysctl fs.inotify.max_user_watches={2 * needed}`, and keep it in /etc/sysctl.d.",
        )
