"""Record each move and forward that mailsort makes, before and after it is made.

It is committed as "owed" first, and marked as done or refused afterwards. So after a crash, a sync
can tell mailsort's moves from the user's, and a report never shows a planned move as done.
"""

import sqlite3
from typing import Any, Literal, NamedTuple

import msgspec

from mailsort.verdict import Verdict

# file: new mail, where it is sorted after it arrives. put: by `belongs`. return: by `undo`.
Kind = Literal["file", "sweep", "suggest", "tidy", "put", "return", "forward"]
State = Literal["owed", "done", "refused", "unknown"]  # unknown: its result was not recorded
UNDONE = "you undid it"


class Act(NamedTuple):
    kind: Kind
    identity: str
    time: float
    source: int = 0
    target: int = 0
    copy: str = ""
    address: str = ""
    entry: int = 0
    verdict: Verdict | None = None
    state: State = "owed"
    reason: str = ""  # completes "It was not done: ...", or says why it still waits
    settled: float = 0.0
    untold: bool = False
    id: int | None = None


class Journal:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, act: Act) -> Act:
        row: list[Any] = list(act)
        row[Act._fields.index("verdict")] = act.verdict and msgspec.json.encode(act.verdict)
        slots = ", ".join("?" * len(row))
        return act._replace(
            id=self._db.execute(f"INSERT INTO journal VALUES ({slots})", row).lastrowid
        )

    def settle(
        self, act: Act, state: State, now: float, reason: str = "", tell: bool = False
    ) -> None:
        query = "UPDATE journal SET state = ?, settled = ?, reason = ?, untold = ? WHERE id = ?"
        self._db.execute(query, (state, now, reason, tell, act.id))

    def withdraw(self, entry: int, now: float) -> None:
        """The user has undone a history entry, so what it still owes is not done."""
        for act in self.of_entry(entry):
            if act.state == "owed":
                self.settle(act, "refused", now, UNDONE)

    def point_to(self, act: Act, copy: str) -> Act:
        self._db.execute("UPDATE journal SET copy = ? WHERE id = ?", (copy, act.id))
        return act._replace(copy=copy)

    def told(self, act: Act) -> None:
        self._db.execute("UPDATE journal SET untold = 0 WHERE id = ?", (act.id,))

    def current(self, act: Act) -> Act:
        return self._select("id = ?", act.id)[0]

    def owed_moves(self) -> list[Act]:
        return self._select("state = 'owed' AND kind != 'forward'")

    def owed_forwards(self) -> list[Act]:
        return self._select("state = 'owed' AND kind = 'forward'")

    def untold(self) -> list[Act]:
        return self._select("state = 'refused' AND untold")

    def about(self, identity: str) -> list[Act]:
        return self._select("identity = ?", identity)

    def of_entry(self, entry: int) -> list[Act]:
        return self._select("entry = ?", entry)

    def done_since(self, time: float) -> list[Act]:
        return self._select("state = 'done' AND settled >= ?", time)

    def forwards_since(self, time: float) -> list[Act]:
        return self._select("kind = 'forward' AND time >= ?", time)

    def _select(self, where: str, *values: object) -> list[Act]:
        """Oldest first."""
        acts = []
        for row in self._db.execute(f"SELECT * FROM journal WHERE {where} ORDER BY id", values):
            act, stored = Act(*row), row[Act._fields.index("verdict")]
            acts.append(act._replace(verdict=stored and msgspec.json.decode(stored, type=Verdict)))
        return acts
