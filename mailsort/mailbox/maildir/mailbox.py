"""One Maildir as a mailbox.

A folder's reference is its path within the Maildir, and a copy's is its file's name without flags.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from mailsort.config import Folders, Names, Server
from mailsort.errors import Problem
from mailsort.mailbox import spelling
from mailsort.mailbox.maildir import (
    births,
    deleting,
    delivery,
    moving,
    places,
    provenance,
    reading,
    sharing,
    subscriptions,
    trash,
)
from mailsort.mailbox.maildir.homes import Home
from mailsort.mailbox.maildir.reading import Entry
from mailsort.mailbox.protocol import INBOX_REF, Changes, Copy, Fetched, Listed, Unfetched
from mailsort.mailbox.roles import Roles
from mailsort.state import files

_CLOCK_GRAIN_NS = 2 * 10**9  # a change within it may leave a directory's time as it was
_TIME_IN_NAME = re.compile(r"\d{9,10}(?=\.)")
_GUID_IN_UIDLIST = re.compile(rb" G([0-9a-f]{32})")

_roles = lru_cache(maxsize=8)(Roles)


class Maildir:
    def __init__(self, home: Home, names: Folders, doveadm: Names) -> None:
        self._home, self._names, self._doveadm = home, names, doveadm
        self._entries: dict[str, dict[str, Entry]] = {}  # as last listed, by folder and reference

    @classmethod
    def at(cls, path: Path, names: Folders) -> "Maildir":
        if not path.is_dir():
            raise Problem(
                f"{path} is not a folder. Name a Maildir: the one that holds cur and new."
            )
        return cls(Home("", path, Server()), names, ())

    def mark(self) -> str:
        return " ".join([*self._births(), self._inbox_guid()])

    def has_mark(self, mark: str) -> bool:
        """Dovecot's name for INBOX survives a move to another disk."""
        old_root, old_inbox, old_guid = mark.split(" ")
        root, inbox = self._births()
        is_same_place = old_root == root and old_inbox in ("", inbox)
        if is_same_place and (births.has_time(root) or not old_guid):
            return True
        return bool(old_guid) and old_guid == self._inbox_guid()

    def _births(self) -> tuple[str, str]:
        root = births.of(self._home.maildir)
        if not root:
            raise FileNotFoundError(f"{self._home.maildir} is missing")
        return root, births.of(self._home.inbox / "cur")

    def _inbox_guid(self) -> str:
        with suppress(OSError):
            with open(self._home.inbox / "dovecot-uidlist", "rb", opener=files.private) as file:
                found = _GUID_IN_UIDLIST.search(file.readline(1000))
            return found[1].decode() if found else ""
        return ""

    def folders(self) -> list[Listed]:
        roles = _roles(self._names, self._home.server)
        return [
            Listed(
                name, roles.kind(name), places.of_path(self._home, path), births.of(path / "cur")
            )
            for name, path in places.folders(self._home).items()
            if not sharing.has_more_readers(path, self._home.inbox)
        ]

    def has(self, folder: str) -> bool:
        return folder == INBOX_REF or reading.is_folder(self._home.maildir, self._path(folder))

    def trash(self) -> Listed:
        return trash.choose(self._home, _roles(self._names, self._home.server))

    def server_names(self, folder: str) -> tuple[str, ...]:
        return places.mailboxes(self._home, folder)

    def changes(self, folder: str, cursor: str, floor: str = "") -> Changes:
        """Files cost no download, so no floor is ever set."""
        current = self._cursor(folder)
        if current and current == cursor:
            return Changes(cursor, None)
        entries = self._list(folder)
        if (
            self._cursor(folder, settled=False) != current
        ):  # a listing can miss a file being renamed
            entries = entries | self._list(folder)
        copies = [_copy(entries[name]) for name in sorted(entries)]
        if not self.has(folder):
            raise FileNotFoundError(f"{self._path(folder)} has just been renamed or deleted")
        return Changes(current, copies)

    def older(self, folder: str, floor: str | None, since: float = 0) -> list[str]:
        return sorted(self._list(folder))

    def _cursor(self, folder: str, settled: bool = True) -> str:
        """Empty while a change could still hide in the clock's grain."""
        boxes = [self._path(folder) / box for box in reading.BOXES]
        found = [box.stat() for box in boxes if box.exists()]
        changed = max((status.st_ctime_ns for status in found), default=0)
        if settled and abs(time.time_ns() - changed) <= _CLOCK_GRAIN_NS:
            return ""
        return " ".join(f"{status.st_ino}:{status.st_ctime_ns}" for status in found)

    def _list(self, folder: str) -> dict[str, Entry]:
        self._entries[folder] = {e.name: e for e in reading.entries(self._path(folder))}
        return self._entries[folder]

    def current(self, folder: str, refs: Sequence[str]) -> list[Copy]:
        return list(map(_copy, self._chosen(folder, refs)))

    def fetch(
        self, folder: str, refs: Sequence[str], is_brief: bool = False
    ) -> Iterator[Fetched | Unfetched]:
        is_fresh = False
        for ref in refs:
            fetched = self._fetch(folder, ref)
            if fetched == Unfetched(ref, "") and not is_fresh:  # its flags may have changed
                self._list(folder)
                fetched, is_fresh = self._fetch(folder, ref), True
            yield fetched

    headers = fetch

    def _fetch(self, folder: str, ref: str) -> Fetched | Unfetched:
        entry = self._entries.get(folder, {}).get(ref) or reading.entry(self._path(folder), ref)
        if not entry:
            return Unfetched(ref, "")
        path = entry.path
        try:
            raw, status = reading.read(path), path.stat()
        except OSError as error:
            return _unfetched(ref, error)
        stored = status.st_mtime
        if named := _TIME_IN_NAME.match(ref):  # a copy may have lost the file's time
            stored = min(stored, int(named[0]) + 1)
        origin = provenance.of(ref, births.of(path), status.st_nlink)
        return Fetched(ref, raw, stored, reading.keywords_of(entry), provenance=origin)

    def download(self, folder: str, ref: str, file: IO[bytes]) -> Unfetched | None:
        for entry in self._chosen(folder, [ref]):
            try:
                file.writelines(reading.pieces(entry.path))
            except OSError as error:
                return _unfetched(ref, error)
            return None
        return Unfetched(ref, "")

    evidence = staticmethod(provenance.evidence)
    lineage = staticmethod(provenance.lineage)

    def tag(self, folder: str, refs: Sequence[str], keyword: str, is_set: bool) -> None:
        """A folder's list of keywords is Dovecot's to write."""

    def move(self, source: str, target: str, refs: Sequence[str]) -> None:
        moving.move(self._home, self._doveadm, self._chosen(source, refs), source, target)

    def moves_in_two_steps(self) -> bool:
        return True  # doveadm copies, and then expunges

    def remove(self, folder: str, refs: Sequence[str]) -> None:
        for entry in self._chosen(folder, refs):
            entry.path.unlink(missing_ok=True)

    def _chosen(self, folder: str, refs: Sequence[str]) -> list[Entry]:
        """A large folder is listed only if a file has other flags than the usual ones."""
        known = self._entries.setdefault(folder, {})
        found = [reading.entry(self._path(folder), ref, known.get(ref)) for ref in refs]
        if None in found:
            entries = self._list(folder)
            return [entries[ref] for ref in refs if ref in entries]
        return [entry for entry in found if entry]

    def create(self, name: str) -> str:
        on_disk = places.folders(self._home)
        path = on_disk.get(name) or places.for_new(self._home, on_disk, spelling.of_name(name))
        if name not in on_disk:
            delivery.make_folder(self._home.maildir, path)
        return places.of_path(self._home, path)

    def subscribe(self, folder: str) -> None:
        subscriptions.change(self._home, self._doveadm, folder, is_wanted=True)

    def delete_if_empty(self, folder: str) -> None:
        if folder != INBOX_REF and deleting.if_empty(self._home.maildir, self._path(folder)):
            subscriptions.change(self._home, self._doveadm, folder, is_wanted=False)

    def append(
        self, folder: str, chunks: Iterable[bytes], read: bool = False, arrived: float | None = None
    ) -> str:
        if folder == INBOX_REF:
            root = path = delivery.make_inbox(self._home)
        else:
            root, path = self._home.maildir, self._path(folder)
        stored = delivery.store(root, path, chunks, read)
        if arrived is not None:
            os.utime(stored, (arrived, arrived))
        return stored.name.partition(":")[0]

    def close(self) -> None:
        pass

    def _path(self, folder: str) -> Path:
        return places.path(self._home, folder)


def _copy(entry: Entry) -> Copy:
    return Copy(entry.name, "S" in entry.flags, "F" in entry.flags, "R" in entry.flags)


def _unfetched(ref: str, error: OSError) -> Unfetched:
    why = "" if isinstance(error, FileNotFoundError) else str(error)
    return Unfetched(ref, why, isinstance(error, reading.UnreadableFile))
