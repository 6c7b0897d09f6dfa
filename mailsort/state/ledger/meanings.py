"""Store the urgency and kind that the language model found for each message that it has read."""

import sqlite3
from collections.abc import Mapping

import msgspec

from mailsort.meaning import weights
from mailsort.verdict import Meaning

_DECODER = msgspec.json.Decoder(Meaning)


class KeptMeanings:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, meanings: Mapping[str, Meaning]) -> None:
        rows = [(one, weights.version(), msgspec.json.encode(meanings[one])) for one in meanings]
        self._db.executemany("REPLACE INTO meanings VALUES (?, ?, ?)", rows)

    def all(self) -> dict[str, Meaning]:
        """By identity."""
        query = "SELECT identity, meaning FROM meanings WHERE weights = ?"
        rows = self._db.execute(query, (weights.version(),))
        return {identity: _DECODER.decode(meaning) for identity, meaning in rows}
