"""Record the folders that mailsort is to create or delete, as for `suggest` and its `undo`.

A folder has no id until a sync has seen it. So its row lists the mail that is to be moved there.
"""

import sqlite3
from typing import Literal, NamedTuple

import msgspec

from mailsort.state.ledger.journal import UNDONE, State


class FolderAct(NamedTuple):
    kind: Literal["make", "use", "delete"]  # use: the user has that folder already
    name: str
    time: float
    entry: int  # in history
    mail: tuple[str, ...] = ()  # until its moves are owed
    folder: int = 0
    state: State = "owed"
    reason: str = ""
    id: int | None = None


class FolderActs:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, act: FolderAct) -> FolderAct:
        row = (*act[:4], msgspec.json.encode(act.mail), *act[5:])
        added = self._db.execute("INSERT INTO folder_acts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        return act._replace(id=added.lastrowid)

    def settle(self, act: FolderAct, state: State, reason: str = "") -> None:
        query = "UPDATE folder_acts SET mail = '[]', folder = ?, state = ?, reason = ? WHERE id = ?"
        self._db.execute(query, (act.folder, state, reason, act.id))

    def withdraw(self, entry: int) -> None:
        for act in self.of_entry(entry):
            if act.state == "owed":
                self.settle(act, "refused", UNDONE)

    def current(self, act: FolderAct) -> FolderAct:
        return self._select("id = ?", act.id)[0]

    def owed(self) -> list[FolderAct]:
        return self._select("state = 'owed'")

    def of_entry(self, entry: int) -> list[FolderAct]:
        return self._select("entry = ?", entry)

    def _select(self, where: str, *values: object) -> list[FolderAct]:
        """Oldest first."""
        rows = self._db.execute(f"SELECT * FROM folder_acts WHERE {where} ORDER BY id", values)
        return [
            FolderAct(
                kind, name, time, entry, msgspec.json.decode(mail, type=tuple[str, ...]), *rest
            )
            for kind, name, time, entry, mail, *rest in rows
        ]
