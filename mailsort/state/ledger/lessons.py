"""The lessons: each drag and command, with what it replaced, so that undo is exact."""

import sqlite3
from typing import NamedTuple
from zlib import crc32

import msgspec

from mailsort.learn.preferences import Preferences
from mailsort.state.ledger.messages import Memory


class Before(msgspec.Struct, frozen=True, omit_defaults=True):
    preferences: Preferences | None = None
    memories: dict[str, Memory] = {}
    swept: dict[str, int] = {}  # the folder that a sweep moved each message to


class Lesson(NamedTuple):
    id: int
    time: float
    summary: str
    before: Before

    @property
    def mark(self) -> str:
        """Tells it from a later lesson that gets its id."""
        return f"#{crc32(repr(self[:3]).encode()):08x}"


class Lessons:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, time: float, summary: str, before: Before) -> None:
        values = (time, summary, msgspec.json.encode(before))
        self._db.execute("INSERT INTO lessons VALUES (NULL, ?, ?, ?)", values)

    def latest(self, count: int, since: float = 0) -> list[Lesson]:
        """Newest first."""
        query = "SELECT * FROM lessons WHERE time >= ? ORDER BY id DESC LIMIT ?"
        return [
            Lesson(id, time, summary, msgspec.json.decode(before, type=Before))
            for id, time, summary, before in self._db.execute(query, (since, count))
        ]

    def drop(self, lesson: Lesson) -> None:
        self._db.execute("DELETE FROM lessons WHERE id = ?", (lesson.id,))
