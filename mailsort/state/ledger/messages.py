"""The messages, where each was last seen, and what each is an example of."""

import sqlite3
import zlib
from typing import NamedTuple

import msgspec

from mailsort.learn.examples import INBOX, Example, Origin
from mailsort.mail.message import Message
from mailsort.mail.terms import extract
from mailsort.state.ledger.meta import Meta

_DECODER = msgspec.json.Decoder(Message)


class Label(msgspec.Struct, frozen=True):
    folder: int
    origin: int
    time: float
    source: int = 0
    taught: float = 0.0

    @property
    def by_user(self) -> bool:
        return self.origin in (Origin.DRAG, Origin.BULK)


class Memory(msgspec.Struct, frozen=True):
    """What one message teaches."""

    labels: tuple[Label, ...] = ()
    muted: bool = False


class Entry(NamedTuple):
    identity: str
    arrived: float
    subject: str
    sender: str
    home: frozenset[int]
    placed: bool


class Messages:
    def __init__(self, db: sqlite3.Connection, meta: Meta) -> None:
        self._db, self._meta = db, meta

    def add(self, message: Message, arrived: float, now: float) -> None:
        self._db.execute(
            "INSERT INTO messages (identity, arrived, subject, sender, changed)"
            " VALUES (?, ?, ?, ?, ?)",
            (message.identity, arrived, message.subject, message.sender, now),
        )
        packed = zlib.compress(msgspec.json.encode(message), 1)
        terms, _ = extract(message)
        self._db.execute("INSERT INTO contents VALUES (?, ?, ?)", (message.identity, terms, packed))

    def __contains__(self, identity: str) -> bool:
        return bool(self._select("identity = ?", identity))

    def entry(self, identity: str) -> Entry:
        return self._select("identity = ?", identity)[0]

    def entries(self) -> list[Entry]:
        """Newest first."""
        return self._select("true ORDER BY arrived DESC")

    def in_inbox(self) -> list[Entry]:
        """Newest first."""
        files = "SELECT identity FROM files WHERE folder = ?"
        return self._select(f"identity IN ({files}) ORDER BY arrived DESC", INBOX)

    def _select(self, where: str, *values: object) -> list[Entry]:
        query = (
            f"SELECT identity, arrived, subject, sender, home, placed FROM messages WHERE {where}"
        )
        return [
            Entry(identity, arrived, subject, sender, frozenset(msgspec.json.decode(home)), placed)
            for identity, arrived, subject, sender, home, placed in self._db.execute(query, values)
        ]

    def content(self, identity: str) -> Message:
        row = self._db.execute("SELECT message FROM contents WHERE identity = ?", (identity,))
        return _DECODER.decode(zlib.decompress(row.fetchone()[0]))

    def terms(self, identity: str) -> bytes:
        row = self._db.execute("SELECT terms FROM contents WHERE identity = ?", (identity,))
        return bytes(row.fetchone()[0])

    def set_home(self, identity: str, home: frozenset[int], now: float, placed: bool) -> None:
        self._db.execute(
            "UPDATE messages SET home = ?, changed = ?, placed = placed OR ? WHERE identity = ?",
            (msgspec.json.encode(sorted(home)), now, placed, identity),
        )

    def new_deliveries(self, identity: str, seen: set[int]) -> set[int]:
        """Record deliveries of a message, and return those that were not known."""
        row = self._db.execute("SELECT deliveries FROM messages WHERE identity = ?", (identity,))
        known = set(msgspec.json.decode(row.fetchone()[0]))
        query = "UPDATE messages SET deliveries = ? WHERE identity = ?"
        self._db.execute(query, (msgspec.json.encode(sorted(known | seen)), identity))
        return seen - known

    def memory(self, identity: str) -> Memory:
        labels = self._db.execute("SELECT * FROM labels WHERE identity = ?", (identity,))
        muted = self._db.execute("SELECT 1 FROM messages WHERE identity = ? AND muted", (identity,))
        return Memory(tuple(Label(*row[1:]) for row in labels), bool(muted.fetchone()))

    def remember(self, identity: str, memory: Memory) -> None:
        self._db.execute("DELETE FROM labels WHERE identity = ?", (identity,))
        query = "UPDATE messages SET muted = ? WHERE identity = ?"
        if self._db.execute(query, (memory.muted, identity)).rowcount:
            self._db.executemany(
                "INSERT INTO labels VALUES (?, ?, ?, ?, ?, ?)",
                [(identity, *msgspec.structs.astuple(label)) for label in memory.labels],
            )
        self._meta.revise()

    def examples(self) -> list[Example]:
        """Every label, also those of folders that are no longer destinations."""
        columns = "time, origin, identity, folder, sender, source"
        rows = self._db.execute(f"SELECT {columns} FROM labels JOIN messages USING (identity)")
        return list(map(Example._make, rows))

    def moved_into(self, folder: int, since: float) -> list[str]:
        query = "SELECT identity FROM labels WHERE folder = ? AND taught >= ? AND origin IN (?, ?)"
        return [r[0] for r in self._db.execute(query, (folder, since, Origin.DRAG, Origin.BULK))]

    def read_and_unlabelled(self, before: float) -> list[tuple[str, int]]:
        """(identity, folder) of messages that were read before a time, and have no label."""
        return self._db.execute(
            "SELECT identity, folder FROM files JOIN messages USING (identity)"
            " WHERE read_since <= ? AND NOT muted"
            " AND identity NOT IN (SELECT identity FROM labels)",
            (before,),
        ).fetchall()

    def drop(self, identity: str) -> None:
        for table in ("labels", "contents", "messages"):
            self._db.execute(f"DELETE FROM {table} WHERE identity = ?", (identity,))
        self._meta.revise()

    def drop_unused(self, before: float) -> None:
        self._db.execute(
            "DELETE FROM messages WHERE changed < ?"
            " AND identity NOT IN (SELECT identity FROM labels)"
            " AND identity NOT IN (SELECT identity FROM files WHERE identity NOT NULL)",
            (before,),
        )
        self._db.execute(
            "DELETE FROM contents WHERE identity NOT IN (SELECT identity FROM messages)"
        )
