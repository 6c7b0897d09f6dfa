"""The verdicts as they were given, and whether delivery obeyed each."""

import sqlite3
from typing import Literal, NamedTuple

import msgspec

from mailsort.learn.examples import INBOX
from mailsort.state.ledger.meanings import KeptMeanings
from mailsort.verdict import VerdictRecord

# unknown: there is no sign of the message yet. overruled: it was delivered somewhere else.
Outcome = Literal["unknown", "obeyed", "overruled"]


class Recorded(NamedTuple):
    name: str
    outcome: Outcome
    seen: bool  # a sync has met the copy that was delivered under it
    record: VerdictRecord


class Verdicts:
    def __init__(self, db: sqlite3.Connection, meanings: KeptMeanings) -> None:
        self._db, self._meanings = db, meanings

    def add(self, name: str, record: VerdictRecord) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO verdicts VALUES (?, ?, ?, 'unknown', 0, ?)",
            (name, record.identity, record.time, msgspec.json.encode(record)),
        )
        if record.verdict.meaning:
            self._meanings.add({record.identity: record.verdict.meaning})

    def about(self, identity: str) -> list[Recorded]:
        """Newest first."""
        return self._select("identity = ?", identity)

    def since(self, time: float, most: int = -1) -> list[Recorded]:
        """Newest first, and one for each message: a retry or a content filter gives it several."""
        chosen: dict[str, Recorded] = {}
        for found in self._select("time >= ?", time, most):
            newer = chosen.get(found.record.identity)
            if not newer or (newer.outcome == "unknown" and found.outcome != "unknown"):
                chosen[found.record.identity] = found
        return list(chosen.values())

    def without_text(self) -> list[Recorded]:
        """Newest first: those on mail that went straight to Trash, or was never stored."""
        return self._select("time >= ? AND identity NOT IN (SELECT identity FROM contents)", 0)

    def has_filed_unread(self, after: float, until: float) -> bool:
        """Whether some mail with a verdict from that time lies unread outside INBOX."""
        query = (
            "SELECT 1 FROM verdicts JOIN copies USING (identity)"
            " WHERE time > ? AND time <= ? AND read_since IS NULL AND folder != ?"
        )
        return bool(self._db.execute(query, (after, until, INBOX)).fetchone())

    def first_on_trial(self) -> float | None:
        query = "SELECT min(time) FROM verdicts WHERE instr(record, ?)"
        [(time,)] = self._db.execute(query, (b'"ground":"trial"',))
        return None if time is None else float(time)

    def awaited_forwards(self) -> set[str]:
        """The messages that are to be forwarded, if they turn up."""
        waiting = self._select("outcome = 'unknown' AND instr(record, ?)", b'"forward_to"')
        return {found.record.identity for found in waiting}

    def _select(self, where: str, value: object, most: int = -1) -> list[Recorded]:
        query = f"SELECT name, outcome, seen, time, record FROM verdicts WHERE {where}"
        found = []
        for *row, time, blob in self._db.execute(
            f"{query} ORDER BY time DESC LIMIT ?", (value, most)
        ):
            record = msgspec.json.decode(blob, type=VerdictRecord)
            name, outcome, seen = row
            record = msgspec.structs.replace(record, time=time)
            found.append(Recorded(name, outcome, bool(seen), record))
        return found

    def settle(self, recorded: Recorded, outcome: Outcome, seen: bool) -> None:
        query = "UPDATE verdicts SET outcome = ?, seen = ? WHERE name = ?"
        self._db.execute(query, (outcome, seen, recorded.name))
