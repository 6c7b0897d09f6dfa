"""The folders, and the copies that each held at the last sync."""

import sqlite3
from typing import NamedTuple

import msgspec

from mailsort.learn.examples import INBOX
from mailsort.learn.filter import DESTINATIONS, Folder
from mailsort.state.ledger.meta import Meta


class Doubt(msgspec.Struct, frozen=True):
    """It may not be the folder for which the user chose its action."""

    old_name: str
    mail: tuple[str, ...] = ()  # some that it held. The doubt ends if that comes back.
    told: bool = False


class Known(NamedTuple):
    folder: Folder
    mark: str = ""
    cursor: str = ""
    gone: float | None = None
    doubt: Doubt | None = None

    @property
    def present(self) -> bool:
        return self.gone is None


class KnownCopy(msgspec.Struct, frozen=True, gc=False):
    identity: str | None
    read_since: float | None
    left_since: float | None = None  # since when it has been read and not flagged


class LeftCopy(NamedTuple):
    """In INBOX."""

    identity: str
    ref: str


class Holder(NamedTuple):
    """Where one copy of a message is."""

    folder: int
    ref: str
    is_read: bool


class Folders:
    def __init__(self, db: sqlite3.Connection, meta: Meta) -> None:
        self._db, self._meta = db, meta

    def known(self) -> list[Known]:
        found = []
        for *folder, mark, cursor, gone, doubt in self._db.execute("SELECT * FROM folders"):
            decoded = msgspec.json.decode(doubt, type=Doubt) if doubt else None
            found.append(Known(Folder(*folder), mark, cursor, gone, decoded))
        return found

    def present(self) -> list[Folder]:
        return [known.folder for known in self.known() if known.present]

    def destinations(self) -> list[Folder]:
        return [folder for folder in self.present() if folder.kind in DESTINATIONS]

    def names(self) -> dict[int, str]:
        return {known.folder.id: known.folder.name for known in self.known()}

    def put(self, known: Known, earlier: Known | None) -> None:
        if known == earlier:
            return
        doubt = msgspec.json.encode(known.doubt) if known.doubt else None
        row = (*msgspec.structs.astuple(known.folder), known.mark, known.cursor, known.gone, doubt)
        self._db.execute("REPLACE INTO folders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        if not earlier or known._replace(cursor="") != earlier._replace(cursor=""):
            self._meta.revise()

    def set_doubt(self, folder: int, doubt: Doubt | None) -> None:
        stored = msgspec.json.encode(doubt) if doubt else None
        self._db.execute("UPDATE folders SET doubt = ? WHERE id = ?", (stored, folder))
        self._meta.revise()

    def copies(self, folder: int) -> dict[str, KnownCopy]:
        query = "SELECT ref, identity, read_since, left_since FROM copies WHERE folder = ?"
        rows = self._db.execute(query, (folder,))
        return {ref: KnownCopy(identity, read, left) for ref, identity, read, left in rows}

    def identities(self, folder: int) -> dict[str, str | None]:
        """Of its copies, by reference."""
        return dict(
            self._db.execute("SELECT ref, identity FROM copies WHERE folder = ?", (folder,))
        )

    def left_in_inbox(self, before: float, judged_before: float, most: int) -> list[LeftCopy]:
        """Read, and neither flagged nor placed. Those that were judged longest ago come first."""
        rows = self._db.execute(
            "SELECT identity, ref FROM copies JOIN messages USING (identity)"
            " WHERE folder = ? AND left_since <= ? AND judged <= ? AND NOT placed"
            " ORDER BY judged, arrived DESC LIMIT ?",
            (INBOX, before, judged_before, most),
        )
        return list(map(LeftCopy._make, rows))

    def note_judged(self, copies: list[LeftCopy], now: float) -> None:
        query = "UPDATE copies SET judged = ? WHERE folder = ? AND ref = ?"
        self._db.executemany(query, [(now, INBOX, copy.ref) for copy in copies])

    def forget_judging(self) -> None:
        self._db.execute("UPDATE copies SET judged = 0 WHERE folder = ? AND judged", (INBOX,))

    def mail_in(self, folder: int) -> set[str]:
        query = "SELECT identity FROM copies WHERE folder = ? AND identity NOT NULL"
        return {identity for (identity,) in self._db.execute(query, (folder,))}

    def unread_outside_inbox(self) -> set[str]:
        query = "SELECT identity FROM copies WHERE read_since IS NULL AND folder != ?"
        return {identity for (identity,) in self._db.execute(query, (INBOX,))}

    def size(self, folder: int) -> int:
        query = "SELECT count(identity) FROM copies WHERE folder = ?"
        return int(self._db.execute(query, (folder,)).fetchone()[0])

    def arrival_times(self, ref: str) -> list[float]:
        """Of a folder's mail, oldest first."""
        rows = self._db.execute(
            "SELECT arrived FROM copies JOIN messages USING (identity) JOIN folders ON id = folder"
            " WHERE folders.ref = ? AND gone IS NULL ORDER BY arrived",
            (ref,),
        )
        return [time for (time,) in rows]

    def all_mail(self) -> set[str]:
        return set().union(*(self.mail_in(folder.id) for folder in self.present()))

    def put_copy(self, folder: int, ref: str, copy: KnownCopy) -> None:
        row = folder, ref, copy.identity, copy.read_since, copy.left_since
        self._db.execute("REPLACE INTO copies VALUES (?, ?, ?, ?, ?, 0)", row)

    def drop_copy(self, folder: int, ref: str) -> None:
        self._db.execute("DELETE FROM copies WHERE folder = ? AND ref = ?", (folder, ref))

    def holding(self, identity: str) -> list[Holder]:
        rows = self._db.execute(
            "SELECT folder, copies.ref, read_since NOT NULL FROM copies"
            " JOIN folders ON id = folder WHERE identity = ? AND gone IS NULL",
            (identity,),
        )
        return [Holder(folder, ref, bool(is_read)) for folder, ref, is_read in rows]
