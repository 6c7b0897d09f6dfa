"""Store each known message, where it was last seen, and its folder labels for training."""

import sqlite3
import zlib
from typing import NamedTuple

import msgspec

from mailsort.learn.examples import INBOX, Example, Origin
from mailsort.mail.message import Message
from mailsort.mail.terms import extract
from mailsort.mail.words import fold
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


class Trace(msgspec.Struct, frozen=True, omit_defaults=True):
    """What tells a user's drag from a second delivery, or from a restore."""

    deliveries: tuple[int, ...] = ()  # as mail/wire.py tells them apart
    guids: tuple[tuple[str, str], ...] = ()  # these and the instances are the mailbox's Lineage
    instances: tuple[str, ...] = ()
    visited: tuple[int, ...] = ()  # the folders that have held it
    names: tuple[str, ...] = ()  # that those had when it came; a backup knows them by these
    vanished: tuple[int, ...] = ()  # those that lost it, and not by a move
    copied: tuple[int, ...] = ()  # where it was last put while the original stayed
    ambiguous: tuple[int, ...] = ()  # likewise, where that may have been a restore
    is_lost_to_a_restore: bool = False  # no folder holds it since one was restored without it
    movers: tuple[str, ...] = ()  # the installations of mailsort known to have marked it as moved


class KnownMessage(NamedTuple):
    identity: str
    arrived: float
    subject: str
    sender: str
    home: frozenset[int]
    placed: bool
    changed: float
    deleted: float | None


_IDS, _TRACE = msgspec.json.Decoder(list[int]), msgspec.json.Decoder(Trace)


def _folded_has(text: str, words: str) -> bool:
    return all(map(fold(text).__contains__, words.split()))


class Messages:
    def __init__(self, db: sqlite3.Connection, meta: Meta) -> None:
        self._db, self._meta = db, meta
        db.create_function("folded_has", 2, _folded_has)

    def add_unparsed(self, identity: str, now: float) -> None:
        """Until a sync has placed it, it counts as deleted."""
        query = "INSERT OR IGNORE INTO messages (identity, arrived, deleted) VALUES (?1, ?2, ?2)"
        self._db.execute(query, (identity, now))

    def add(self, message: Message, now: float) -> None:
        self.add_unparsed(message.identity, now)
        query = "UPDATE messages SET subject = ?, sender = ?, sender_name = ? WHERE identity = ?"
        self._db.execute(
            query, (message.subject, message.sender, message.sender_name, message.identity)
        )
        packed = zlib.compress(msgspec.json.encode(message), 1)
        terms, _ = extract(message)
        self._db.execute(
            "REPLACE INTO contents VALUES (?, ?, ?)", (message.identity, terms, packed)
        )

    def has_text(self, identity: str) -> bool:
        query = "SELECT 1 FROM contents WHERE identity = ? AND message NOT NULL"
        return bool(self._db.execute(query, (identity,)).fetchone())

    def add_print(self, print_: str, identity: str) -> None:
        self._db.execute("REPLACE INTO prints VALUES (?, ?)", (print_, identity))

    def with_print(self, print_: str) -> str | None:
        row = self._db.execute("SELECT identity FROM prints WHERE print = ?", (print_,)).fetchone()
        return row[0] if row else None

    def known(self, identity: str) -> KnownMessage:
        return self._select("identity = ?", identity)[0]

    def find(self, identity: str) -> KnownMessage | None:
        return next(iter(self._select("identity = ?", identity)), None)

    def with_text(self) -> list[KnownMessage]:
        """Newest first."""
        texts = "SELECT identity FROM contents WHERE message NOT NULL"
        return self._select(f"identity IN ({texts}) ORDER BY arrived DESC")

    def with_verdicts(self) -> list[KnownMessage]:
        return self._select("identity IN (SELECT identity FROM verdicts)")

    def in_inbox(self, most: int = -1, skipped: int = 0) -> list[KnownMessage]:
        """Newest first."""
        held = "SELECT 1 FROM copies WHERE identity = messages.identity AND folder = ?"
        where = f"EXISTS ({held}) ORDER BY arrived DESC LIMIT ? OFFSET ?"
        return self._select(where, INBOX, most, skipped)

    def put_away(self, most: int) -> list[KnownMessage]:
        """Examples of INBOX that have left it for an archive or a bin. Newest first."""
        gone = " EXCEPT ".join(
            f"SELECT identity FROM {table} WHERE folder = ?1" for table in ("labels", "copies")
        )
        has_text = "SELECT 1 FROM contents WHERE identity = messages.identity AND message NOT NULL"
        where = f"identity IN ({gone}) AND NOT placed AND EXISTS ({has_text})"
        return self._select(f"{where} ORDER BY +arrived DESC LIMIT ?2", INBOX, most)

    def placed_since(self, time: float) -> dict[str, frozenset[int]]:
        """Where the user has put each message that came after that."""
        return {one.identity: one.home for one in self._select("arrived >= ? AND placed", time)}

    def having(self, words: list[str]) -> list[KnownMessage]:
        """Those with all these folded words in their subject and their sender's name and address.

        SQLite's own `lower` is far quicker than `fold`, but knows only ASCII.
        """
        text = "subject || ' ' || sender_name || ' ' || sender"
        is_ascii = f"length(CAST({text} AS BLOB)) = length({text})"
        has_all = " AND ".join([f"instr(lower({text}), ?)"] * len(words))
        where = f"CASE WHEN {is_ascii} THEN {has_all} ELSE folded_has({text}, ?) END"
        return self._select(where, *words, " ".join(words))

    def _select(self, where: str, *values: object) -> list[KnownMessage]:
        query = f"SELECT {', '.join(KnownMessage._fields)} FROM messages WHERE {where}"
        return [
            KnownMessage(identity, arrived, subject, sender, frozenset(_IDS.decode(home)), *rest)
            for identity, arrived, subject, sender, home, *rest in self._db.execute(query, values)
        ]

    def content(self, identity: str) -> Message:
        """Of mail whose text is not kept, only its sender."""
        row = self._db.execute(
            "SELECT message, sender FROM messages LEFT JOIN contents USING (identity)"
            " WHERE identity = ?",
            (identity,),
        ).fetchone()
        if not (row and row[0]):
            return Message(identity, sender=row[1] if row else "", is_dropped=True)
        return _DECODER.decode(zlib.decompress(row[0]))

    def terms(self, identity: str) -> bytes:
        row = self._db.execute("SELECT terms FROM contents WHERE identity = ?", (identity,))
        return bytes(row.fetchone()[0])

    def update(self, known: KnownMessage) -> None:
        home = msgspec.json.encode(sorted(known.home))
        self._db.execute(
            "UPDATE messages SET arrived = ?, home = ?, placed = ?, changed = ?, deleted = ?"
            " WHERE identity = ?",
            (known.arrived, home, known.placed, known.changed, known.deleted, known.identity),
        )

    def set_placed(self, identity: str, is_placed: bool) -> None:
        self._db.execute("UPDATE messages SET placed = ? WHERE identity = ?", (is_placed, identity))

    def trace(self, identity: str) -> Trace:
        row = self._db.execute("SELECT trace FROM messages WHERE identity = ?", (identity,))
        return _TRACE.decode(row.fetchone()[0])

    def set_trace(self, identity: str, trace: Trace) -> None:
        query = "UPDATE messages SET trace = ? WHERE identity = ?"
        self._db.execute(query, (msgspec.json.encode(trace), identity))

    def memory(self, identity: str) -> Memory:
        labels = self._db.execute("SELECT * FROM labels WHERE identity = ?", (identity,))
        muted = self._db.execute("SELECT 1 FROM messages WHERE identity = ? AND muted", (identity,))
        return Memory(tuple(Label(*row[1:]) for row in labels), bool(muted.fetchone()))

    def remember(self, identity: str, memory: Memory) -> None:
        """A message that was never read has no terms, and so gets no labels."""
        self._db.execute("DELETE FROM labels WHERE identity = ?", (identity,))
        query = "UPDATE messages SET muted = ? WHERE identity = ?"
        self._db.execute(query, (memory.muted, identity))
        if self._db.execute("SELECT 1 FROM contents WHERE identity = ?", (identity,)).fetchone():
            self._db.executemany(
                "INSERT INTO labels VALUES (?, ?, ?, ?, ?, ?)",
                [(identity, *msgspec.structs.astuple(label)) for label in memory.labels],
            )
        self._meta.revise_labels()

    def examples(self) -> list[Example]:
        """Every label, also those of folders that are no longer destinations."""
        columns = "time, origin, identity, folder, sender, source"
        rows = self._db.execute(f"SELECT {columns} FROM labels JOIN messages USING (identity)")
        return list(map(Example._make, rows))

    def example_counts(self) -> dict[int, int]:
        """By folder."""
        return dict(self._db.execute("SELECT folder, count(*) FROM labels GROUP BY folder"))

    def as_examples(self, identity: str, memory: Memory) -> list[Example]:
        """What `examples` would give for a message, if it had this memory."""
        query = "SELECT sender FROM messages JOIN contents USING (identity) WHERE identity = ?"
        return [
            Example(label.time, label.origin, identity, label.folder, sender, label.source)
            for (sender,) in self._db.execute(query, (identity,))
            for label in memory.labels
        ]

    def moved_into(self, folder: int, since: float) -> list[str]:
        query = "SELECT identity FROM labels WHERE folder = ? AND taught >= ? AND origin IN (?, ?)"
        return [r[0] for r in self._db.execute(query, (folder, since, Origin.DRAG, Origin.BULK))]

    def read_and_unlabelled(self, before: float, is_tidied: bool) -> list[tuple[str, int]]:
        """(identity, folder) of messages that were read before a time, and have no label.

        Where INBOX is tidied, mail that waits there for that has not been left by choice.
        """
        return self._db.execute(
            "SELECT identity, folder FROM copies JOIN messages USING (identity)"
            " JOIN contents USING (identity) WHERE read_since <= ? AND NOT muted"
            " AND identity NOT IN (SELECT identity FROM labels)"
            " AND NOT (? AND folder = ? AND left_since NOT NULL AND NOT judged AND NOT placed)",
            (before, is_tidied, INBOX),
        ).fetchall()
