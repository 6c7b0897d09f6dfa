"""The verdicts as they were given, and the forwards that were made."""

import sqlite3
from typing import Literal

import msgspec

from mailsort.verdict import VerdictRecord

# made: the message has not been seen in a folder. overruled: it was put somewhere else.
State = Literal["made", "followed", "overruled"]


class Decisions:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, name: str, decision: VerdictRecord, state: State = "made") -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO decisions VALUES (?, ?, ?, ?, ?)",
            (name, decision.identity, decision.time, state, msgspec.json.encode(decision)),
        )

    def drop(self, name: str) -> None:
        self._db.execute("DELETE FROM decisions WHERE name = ?", (name,))

    def about(self, identity: str) -> list[tuple[VerdictRecord, State]]:
        return self._select("identity = ?", identity)

    def since(self, time: float, most: int = -1) -> list[tuple[VerdictRecord, State]]:
        return self._select("time >= ?", time, most)

    def unseen(self, since: float) -> list[VerdictRecord]:
        """Those whose message has not turned up in a folder."""
        return [decision for decision, _ in self._select("state = 'made' AND time >= ?", since)]

    def _select(
        self, where: str, value: object, most: int = -1
    ) -> list[tuple[VerdictRecord, State]]:
        """Newest first."""
        query = f"SELECT decision, state FROM decisions WHERE {where} ORDER BY time DESC LIMIT ?"
        return [
            (msgspec.json.decode(decision, type=VerdictRecord), state)
            for decision, state in self._db.execute(query, (value, most))
        ]

    def settle(self, identity: str, state: State) -> None:
        query = "UPDATE decisions SET state = ? WHERE identity = ? AND state != 'followed'"
        self._db.execute(query, (state, identity))

    def forwarded_since(self, time: float) -> set[str]:
        return {r[0] for r in self._db.execute("SELECT * FROM forwards WHERE time >= ?", (time,))}

    def was_forwarded(self, identity: str) -> bool:
        query = "SELECT 1 FROM forwards WHERE identity = ?"
        return bool(self._db.execute(query, (identity,)).fetchone())

    def add_forward(self, identity: str, time: float) -> None:
        self._db.execute("INSERT INTO forwards VALUES (?, ?)", (identity, time))
