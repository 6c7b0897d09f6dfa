"""Follow a Maildir's folders as they are made, renamed and deleted."""

import time
from pathlib import Path

from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Folder
from mailsort.mailbox.maildir import places
from mailsort.mailbox.maildir import reading as maildir
from mailsort.mailbox.roles import Roles
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folders import Known, Stamp
from mailsort.state.users import User

_CLOCK_GRAIN_NS = 2 * 10**9


def stamp(path: Path, is_inbox: bool) -> Stamp:
    if is_inbox and not path.exists():  # one at a path of its own is made with its first mail
        return Stamp(0, (0, 0))
    boxes = [path / box for box in maildir.BOXES]
    changed = tuple(box.stat().st_mtime_ns if box.exists() else 0 for box in boxes)
    return Stamp(path.stat().st_ino, changed, time.time_ns() - max(changed) > _CLOCK_GRAIN_NS)


def track(ledger: Ledger, user: User, roles: Roles, now: float) -> list[Known]:
    """Bring the ledger's folders up to date, and return those that exist."""
    on_disk = places.folders(user)
    known = ledger.folders.known()
    first_start = not known
    matches = _matched(ledger, known, on_disk)
    next_id = max((k.folder.id for k in known), default=INBOX - 1) + 1
    for name, path in on_disk.items():
        place = places.of_path(user, path)
        if old := matches.get(name):
            folder = Folder(old.folder.id, name, roles.kind(name), place, old.folder.since)
        else:
            since = 0 if first_start and maildir.entries(path) else now
            folder = Folder(next_id, name, roles.kind(name), place, since)
            next_id += 1
        if not old or (folder, True) != old[:2]:
            ledger.folders.put(folder, present=True)
    for old in known:
        if old.present and old not in matches.values():
            ledger.folders.put(old.folder, present=False)
    return [k for k in ledger.folders.known() if k.present]


def _matched(ledger: Ledger, known: list[Known], on_disk: dict[str, Path]) -> dict[str, Known]:
    """Which known folder each one on disk is.

    A rename keeps the inode. But a new folder may get a deleted one's inode, and must not get its
    actions, so an inode counts only along with a file or a time that is still the same.
    """
    stamps = {name: stamp(path, name == "INBOX") for name, path in on_disk.items()}

    def shares_files(name: str, old: Known) -> bool:
        names = {entry.name for entry in maildir.entries(on_disk[name])}
        return not names.isdisjoint(ledger.folders.files(old.folder.id))

    def same_directory(name: str, old: Known) -> bool:
        return stamps[name].inode == old.stamp.inode and (
            (old.present and name == old.folder.name)
            or any(a == b for a, b in zip(stamps[name].changed, old.stamp.changed, strict=True))
            or shares_files(name, old)
        )

    def same_name(name: str, old: Known) -> bool:
        return name == old.folder.name and old.present

    def came_back(name: str, old: Known) -> bool:
        return name == old.folder.name and not old.present and shares_files(name, old)

    matches = {"INBOX": known[0]} if known else {}
    free = sorted(known[1:], key=lambda old: not old.present)
    for is_same in (came_back, same_directory, same_name):
        for name in on_disk:
            if name not in matches and (old := next((k for k in free if is_same(name, k)), None)):
                matches[name] = old
                free.remove(old)
    return matches
