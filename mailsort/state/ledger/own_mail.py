"""The messages that mailsort has itself put in INBOX, each with the copy that it stored."""

import sqlite3
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from mailsort.learn.examples import INBOX

# A listing is a reply that lists messages with their buttons. A link is one to sign in.
Kind = Literal["reply", "listing", "digest", "welcome", "link"]


class RefusedLine(msgspec.Struct, frozen=True):
    line: str  # empty if the whole mail was refused
    why: str
    offers: tuple[str, ...]


class Own(NamedTuple):
    id: int
    kind: Kind
    asks: list[str]  # the codes that it asks the user to confirm
    refused: list[RefusedLine]  # that it tells of
    ref: str | None  # None: it is still owed. Empty: it is removed, or the server told none.
    identity: str
    stored: float


_REFUSED = msgspec.json.Decoder(list[RefusedLine])


class OwnMail:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(
        self, request: str, kind: Kind, asks: Sequence[str], refused: Sequence[RefusedLine]
    ) -> None:
        query = "REPLACE INTO own_mail (request, kind, asks, refused) VALUES (?, ?, ?, ?)"
        self._db.execute(query, (request, kind, " ".join(asks), msgspec.json.encode(refused)))

    def note_stored(self, request: str, ref: str, identity: str, now: float) -> None:
        query = "UPDATE own_mail SET ref = ?, identity = ?, stored = ? WHERE request = ?"
        self._db.execute(query, (ref, identity, now, request))

    def all(self) -> list[Own]:
        """Newest first."""
        rows = self._db.execute(f"SELECT {', '.join(Own._fields)} FROM own_mail ORDER BY id DESC")
        return [
            Own(id, kind, asks.split(), _REFUSED.decode(refused), *rest)
            for id, kind, asks, refused, *rest in rows
        ]

    def missed_by_sync(self, synced: float) -> list[int]:
        """The ids of those that were stored before a sync, which did not find them in INBOX."""
        rows = self._db.execute(
            "SELECT id FROM own_mail WHERE ref != '' AND stored < ? AND NOT EXISTS"
            " (SELECT 1 FROM copies WHERE folder = ? AND copies.ref = own_mail.ref)",
            (synced, INBOX),
        )
        return [id for (id,) in rows]

    def note_removed(self, id: int) -> None:
        self._db.execute("UPDATE own_mail SET ref = '' WHERE id = ?", (id,))

    def drop(self, id: int) -> None:
        self._db.execute("DELETE FROM own_mail WHERE id = ?", (id,))
