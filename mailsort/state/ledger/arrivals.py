"""Queue the new mail in INBOX that still needs a verdict, where mail is sorted after delivery."""

import sqlite3

from mailsort.state.ledger.meta import Meta

_RIVAL_SECONDS = 7 * 86400


class Arrivals:
    def __init__(self, db: sqlite3.Connection, meta: Meta) -> None:
        self._db, self._meta = db, meta

    @property
    def since(self) -> float:
        """Older mail is not new. 0 until a daemon has run."""
        return self._meta.get("sorting since", 0.0)

    def begin(self, since: float) -> None:
        self._meta.set("sorting since", since)
        self._db.execute("DELETE FROM arrivals WHERE stored < ?", (since,))

    def advance(self, since: float, now: float) -> None:
        """What waits already goes on waiting."""
        self._meta.set("sorting since", since)
        self._meta.set("looked for new mail", now)

    @property
    def looked(self) -> float:
        return self._meta.get("looked for new mail", 0.0)

    @property
    def passed_over(self) -> int:
        """How many messages have come to INBOX since the last that was seen to be a delivery."""
        return self._meta.get("passed over", 0)

    @passed_over.setter
    def passed_over(self, number: int) -> None:
        self._meta.set("passed over", number)

    @property
    def claiming(self) -> list[str]:
        """The messages that this ledger's daemon may have claimed, and has yet to sort."""
        return self._meta.get("claiming", [])

    @claiming.setter
    def claiming(self, identities: list[str]) -> None:
        self._meta.set("claiming", identities)

    @property
    def rival_seen(self) -> float:
        """When another mailsort had last sorted a message first."""
        return self._meta.get("rival seen", 0.0)

    @rival_seen.setter
    def rival_seen(self, time: float) -> None:
        self._meta.set("rival seen", time)

    def has_rival(self, now: float) -> bool:
        return abs(now - self.rival_seen) < _RIVAL_SECONDS

    def add(self, identity: str, stored: float) -> None:
        self._db.execute("INSERT OR IGNORE INTO arrivals VALUES (?, ?)", (identity, stored))

    def waiting(self) -> list[str]:
        """Oldest first. IMAP gives whole seconds, so within one the order is that of adding."""
        rows = self._db.execute("SELECT identity FROM arrivals ORDER BY stored, rowid")
        return [row[0] for row in rows]

    def drop(self, identity: str) -> bool:
        """Returns whether it was waiting."""
        query = "DELETE FROM arrivals WHERE identity = ?"
        return bool(self._db.execute(query, (identity,)).rowcount)
