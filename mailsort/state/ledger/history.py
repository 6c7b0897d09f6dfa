"""The history: each drag and command, with what it replaced, so that undo is exact."""

import sqlite3
from typing import Generic, NamedTuple, TypeVar
from zlib import crc32

import msgspec

from mailsort.learn.preferences import Action, Preferences, Rule, Vote
from mailsort.state.ledger.messages import Memory

T = TypeVar("T")

_LISTS = ("votes", "rules", "actions")


class ListPatch(msgspec.Struct, Generic[T], frozen=True, omit_defaults=True):
    """Turns a list back into an earlier one."""

    added: int = 0  # how many items at its end were not there
    removed: tuple[tuple[int, T], ...] = ()  # each with the place that it had

    @classmethod
    def between(cls, old: tuple[T, ...], new: tuple[T, ...]) -> "ListPatch[T]":
        kept, removed = 0, []
        for place, item in enumerate(old):
            if kept < len(new) and new[kept] == item:
                kept += 1
            else:
                removed.append((place, item))
        return cls(len(new) - kept, tuple(removed))

    def undo(self, new: tuple[T, ...]) -> tuple[T, ...]:
        old = list(new[: len(new) - self.added])
        for place, item in self.removed:
            old.insert(place, item)
        return tuple(old)


class Patch(msgspec.Struct, frozen=True, omit_defaults=True):
    """Turns preferences back into those before one command."""

    settings: Preferences  # without their lists
    votes: ListPatch[Vote] = ListPatch()
    rules: ListPatch[Rule] = ListPatch()
    actions: ListPatch[Action] = ListPatch()

    @classmethod
    def between(cls, old: Preferences, new: Preferences) -> "Patch":
        settings = msgspec.structs.replace(old, votes=(), rules=(), actions=())
        lists = [ListPatch.between(getattr(old, name), getattr(new, name)) for name in _LISTS]
        return cls(settings, *lists)

    def undo(self, new: Preferences) -> Preferences:
        lists = {name: getattr(self, name).undo(getattr(new, name)) for name in _LISTS}
        return msgspec.structs.replace(self.settings, **lists)


class Before(msgspec.Struct, frozen=True, omit_defaults=True):
    preferences: Patch | None = None
    memories: dict[str, Memory] = {}


class HistoryEntry(NamedTuple):
    id: int
    time: float
    summary: str
    before: Before

    @property
    def mark(self) -> str:
        """Names it in a link, which must not undo another entry."""
        return f"#{crc32(repr(self[:3]).encode()):08x}"


class History:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, time: float, summary: str, before: Before, about: str | None = None) -> int:
        """A summary may quote the subject of the message that it is `about`, and of no other."""
        values = (time, summary, about, msgspec.json.encode(before))
        added = self._db.execute("INSERT INTO history VALUES (NULL, ?, ?, ?, ?)", values)
        return added.lastrowid or 0

    def latest(self, count: int = -1, since: float = 0) -> list[HistoryEntry]:
        """Newest first."""
        query = "SELECT id, time, summary, before FROM history WHERE time >= ? ORDER BY id DESC"
        return [
            HistoryEntry(id, time, summary, msgspec.json.decode(before, type=Before))
            for id, time, summary, before in self._db.execute(f"{query} LIMIT ?", (since, count))
        ]

    def amend(self, entry: HistoryEntry, before: Before) -> None:
        query = "UPDATE history SET before = ? WHERE id = ?"
        self._db.execute(query, (msgspec.json.encode(before), entry.id))

    def drop(self, entry: HistoryEntry) -> None:
        self._db.execute("DELETE FROM history WHERE id = ?", (entry.id,))
