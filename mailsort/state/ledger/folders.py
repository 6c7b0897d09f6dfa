"""The folders, and the files that each held when it was last listed."""

import sqlite3
from typing import NamedTuple

import msgspec

from mailsort.learn.filter import DESTINATIONS, Folder
from mailsort.state.ledger.meta import Meta


class Stamp(msgspec.Struct, frozen=True):
    """What a folder looked like from outside when it was last listed."""

    inode: int = 0
    changed: tuple[int, ...] = ()  # the modification times of new and cur
    settled: bool = False  # if so, the same times mean the same files


class Known(NamedTuple):
    folder: Folder
    present: bool
    stamp: Stamp


class File(NamedTuple):
    identity: str | None
    read_since: float | None


class Folders:
    def __init__(self, db: sqlite3.Connection, meta: Meta) -> None:
        self._db, self._meta = db, meta

    def known(self) -> list[Known]:
        return [
            Known(Folder(*row[:5]), bool(row[5]), msgspec.json.decode(row[6], type=Stamp))
            for row in self._db.execute("SELECT * FROM folders ORDER BY id")
        ]

    def present(self) -> list[Folder]:
        return [known.folder for known in self.known() if known.present]

    def destinations(self) -> list[Folder]:
        return [folder for folder in self.present() if folder.kind in DESTINATIONS]

    def put(self, folder: Folder, present: bool) -> None:
        self._db.execute(
            "INSERT INTO folders VALUES (?1, ?2, ?3, ?4, ?5, ?6, '{}') ON CONFLICT DO UPDATE"
            " SET name = ?2, kind = ?3, path = ?4, present = ?6",
            (*msgspec.structs.astuple(folder), present),
        )
        self._meta.revise()

    def stamp(self, folder: int, stamp: Stamp) -> None:
        encoded = msgspec.json.encode(stamp)
        self._db.execute(
            "UPDATE folders SET stamp = ?1 WHERE id = ?2 AND stamp != ?1", (encoded, folder)
        )

    def files(self, folder: int) -> dict[str, File]:
        rows = self._db.execute("SELECT * FROM files WHERE folder = ?", (folder,))
        return {name: File(identity, read_since) for _, name, identity, read_since in rows}

    def put_file(self, folder: int, name: str, file: File) -> None:
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", (folder, name, *file))

    def drop_file(self, folder: int, name: str) -> None:
        self._db.execute("DELETE FROM files WHERE folder = ? AND name = ?", (folder, name))

    def holding(self, identity: str) -> list[tuple[int, str, bool]]:
        """(folder, file name, whether it is read) for each copy of a message."""
        return self._db.execute(
            "SELECT folder, files.name, read_since NOT NULL FROM files"
            " JOIN folders ON id = folder WHERE identity = ? AND present",
            (identity,),
        ).fetchall()
