"""Store a ledger's single values, such as the user's preferences, by key and as JSON."""

import secrets
import sqlite3
from typing import TypeVar

import msgspec

T = TypeVar("T")


class Meta:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, key: str, default: T) -> T:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return msgspec.json.decode(row[0], type=type(default)) if row else default

    def set(self, key: str, value: object) -> None:
        self._db.execute("REPLACE INTO meta VALUES (?, ?)", (key, msgspec.json.encode(value)))

    @property
    def revision(self) -> str:
        """Differs whenever anything that the filter depends on has changed."""
        return self.get("revision", "")

    @property
    def labels_revision(self) -> str:
        """Differs whenever the examples may have changed."""
        return self.get("labels revision", "")

    def revise(self) -> None:
        self.set("revision", secrets.token_hex(8))

    def revise_labels(self) -> None:
        self.revise()
        self.set("labels revision", self.revision)
