"""Mail that was delivered to INBOX and waits for a verdict, where mail is sorted after arrival."""

import sqlite3

from mailsort.state.ledger.meta import Meta


class Arrivals:
    def __init__(self, db: sqlite3.Connection, meta: Meta) -> None:
        self._db, self._meta = db, meta

    @property
    def since(self) -> float:
        """Older mail is never moved. 0 until a daemon has run."""
        return self._meta.get("sorting since", 0.0)

    @since.setter
    def since(self, time: float) -> None:
        self._meta.set("sorting since", time)

    def add(self, identity: str, stored: float) -> None:
        self._db.execute("INSERT OR IGNORE INTO arrivals VALUES (?, ?)", (identity, stored))

    def waiting(self) -> list[str]:
        """Oldest first."""
        return [row[0] for row in self._db.execute("SELECT identity FROM arrivals ORDER BY stored")]

    def drop(self, identity: str) -> bool:
        """Returns whether it was waiting."""
        query = "DELETE FROM arrivals WHERE identity = ?"
        return bool(self._db.execute(query, (identity,)).rowcount)

    def drop_before(self, time: float) -> None:
        self._db.execute("DELETE FROM arrivals WHERE stored < ?", (time,))
