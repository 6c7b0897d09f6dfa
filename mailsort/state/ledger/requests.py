"""Record which command mails have been run, and queue replies and notices for INBOX."""

import sqlite3


class Requests:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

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
        query = "SELECT identity, reply FROM requests WHERE reply NOT NULL ORDER BY time, rowid"
        return self._db.execute(query).fetchall()

    def reword(self, identity: str, reply: bytes) -> None:
        self._db.execute("UPDATE requests SET reply = ? WHERE identity = ?", (reply, identity))

    def answered(self, identity: str) -> None:
        self._db.execute("UPDATE requests SET reply = NULL WHERE identity = ?", (identity,))
