"""The history: each drag and command, with what it replaced, so that undo is exact."""

import secrets
import sqlite3
from typing import Generic, Literal, NamedTuple, TypeVar

import msgspec

from mailsort.learn.preferences import Action, Preferences, Rule, Vote
from mailsort.state.ledger.folders import Doubt
from mailsort.state.ledger.messages import Memory

T = TypeVar("T")

# bulk: many messages dragged at once. The last three are commands that move mail, or its tidying.
Kind = Literal["drag", "rescue", "bulk", "command", "sweep", "suggest", "tidy"]
SUBJECT = "\N{OBJECT REPLACEMENT CHARACTER}"  # in a summary, stands for its message's subject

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
    """What an entry replaced. The mail that it moved is in the journal."""

    preferences: Patch | None = None
    memories: dict[str, Memory] = {}
    doubts: dict[int, Doubt] = {}  # that it ended, by folder
    unplaced: tuple[str, ...] = ()  # messages that it marked as placed by the user


class HistoryEntry(NamedTuple):
    time: float
    kind: Kind
    before: Before
    about: str = ""  # a message
    folders: dict[int, str] = {}  # that it is about, by id, as they were named then
    command: bytes = b""  # as commands/ encodes it
    summary: str = ""  # only of an entry that was migrated; it may hold SUBJECT
    mark: str = ""  # names it in a link, which must not undo another entry
    id: int = 0


_COLUMNS = ", ".join(HistoryEntry._fields)


class History:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, entry: HistoryEntry) -> int:
        """Returns its id. Only a migration gives an entry its id and its mark."""
        row = entry._asdict() | {
            "before": msgspec.json.encode(entry.before),
            "folders": msgspec.json.encode(entry.folders),
            "mark": entry.mark or secrets.token_hex(4),
            "id": entry.id or None,
        }
        slots = ", ".join(f":{name}" for name in row)
        added = self._db.execute(f"INSERT INTO history ({_COLUMNS}) VALUES ({slots})", row)
        return added.lastrowid or 0

    def latest(self, count: int = -1, since: float = 0) -> list[HistoryEntry]:
        """Newest first."""
        query = f"SELECT {_COLUMNS} FROM history WHERE time >= ? ORDER BY id DESC LIMIT ?"
        entries = []
        for time, kind, before, about, folders, *rest in self._db.execute(query, (since, count)):
            before = msgspec.json.decode(before, type=Before)
            folders = msgspec.json.decode(folders, type=dict[int, str])
            entries.append(HistoryEntry(time, kind, before, about, folders, *rest))
        return entries

    def amend(self, entry: HistoryEntry, before: Before) -> None:
        query = "UPDATE history SET before = ? WHERE id = ?"
        self._db.execute(query, (msgspec.json.encode(before), entry.id))

    def drop(self, entry_id: int) -> None:
        self._db.execute("DELETE FROM history WHERE id = ?", (entry_id,))
