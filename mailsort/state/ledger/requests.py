"""Command mails that were run, replies that are owed, and changes that wait for `confirm`."""

import secrets
import sqlite3

import msgspec

from mailsort.learn.suggestions.proposal import Proposal
from mailsort.state.ledger.meta import Meta

PENDING_SECONDS = 7 * 86400


class PendingChange(msgspec.Struct, frozen=True):
    line: str
    swept: dict[str, int] = {}  # for a sweep: the folder that was shown for each message
    proposals: tuple[Proposal, ...] = ()  # for a suggestion


class Requests:
    def __init__(self, db: sqlite3.Connection, meta: Meta) -> None:
        self._db, self._meta = db, meta

    def __contains__(self, identity: str) -> bool:
        query = "SELECT 1 FROM requests WHERE identity = ?"
        return bool(self._db.execute(query, (identity,)).fetchone())

    def identities(self) -> set[str]:
        return {identity for (identity,) in self._db.execute("SELECT identity FROM requests")}

    def count_since(self, time: float) -> int:
        query = "SELECT count(*) FROM requests WHERE time >= ?"
        return int(self._db.execute(query, (time,)).fetchone()[0])

    def add(self, identity: str, time: float, reply: bytes | None) -> None:
        self._db.execute("INSERT INTO requests VALUES (?, ?, ?)", (identity, time, reply))

    def owed(self) -> list[tuple[str, bytes]]:
        query = "SELECT identity, reply FROM requests WHERE reply NOT NULL ORDER BY time"
        return self._db.execute(query).fetchall()

    def reword(self, identity: str, reply: bytes) -> None:
        self._db.execute("UPDATE requests SET reply = ? WHERE identity = ?", (reply, identity))

    def answered(self, identity: str) -> None:
        self._db.execute("UPDATE requests SET reply = NULL WHERE identity = ?", (identity,))

    def add_pending(self, change: PendingChange, time: float) -> str:
        code = "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(6))
        self._db.execute(
            "REPLACE INTO pending VALUES (?, ?, ?)", (code, time, msgspec.json.encode(change))
        )
        self._meta.set("last preview", time)
        return code

    def waiting(self, now: float) -> dict[str, PendingChange]:
        """By code, oldest first."""
        query = "SELECT code, change FROM pending WHERE time >= ? ORDER BY time, rowid"
        rows = self._db.execute(query, (now - PENDING_SECONDS,))
        return {code: msgspec.json.decode(change, type=PendingChange) for code, change in rows}

    def last_shown(self) -> list[str]:
        """The codes that are left of the last request that got any."""
        time = self._meta.get("last preview", 0.0)
        return [
            row[0] for row in self._db.execute("SELECT code FROM pending WHERE time = ?", (time,))
        ]

    def take_pending(self, code: str) -> PendingChange:
        [(change,)] = self._db.execute("SELECT change FROM pending WHERE code = ?", (code,))
        self._db.execute("DELETE FROM pending WHERE code = ?", (code,))
        return msgspec.json.decode(change, type=PendingChange)

    def pending_suggestions(self, now: float) -> list[tuple[str, PendingChange]]:
        """With their codes, newest first."""
        return [(code, one) for code, one in reversed(self.waiting(now).items()) if one.proposals]

    def change_pending(self, code: str, change: PendingChange) -> None:
        query = "UPDATE pending SET change = ? WHERE code = ?"
        self._db.execute(query, (msgspec.json.encode(change), code))
