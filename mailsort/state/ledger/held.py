"""Store the changes that wait for `confirm`, by their code. commands/ encodes and decodes them."""

import secrets
import sqlite3

import msgspec

from mailsort.learn.filter import Folder
from mailsort.learn.suggestions.proposal import Proposal

HELD_SECONDS = 7 * 86400

_CODE_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that looks like another
_CODE_LENGTH = 6


class HeldLine(msgspec.Struct, frozen=True):
    """A change that format 1 or 2 held as a line of text, with what the line meant then."""

    line: str
    swept: dict[str, int] = {}  # for a sweep: the folder that was shown for each message
    proposals: tuple[Proposal, ...] = ()  # for a suggestion
    folders: tuple[Folder, ...] = ()  # as they were named at the migration
    newest_entry: int = 0  # in history, when the change was shown


def new_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))


class Held:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def put(self, code: str, time: float, changes: bytes) -> None:
        """Changes that are put under a code again keep its time."""
        self._db.execute(
            "INSERT INTO held VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET changes = ?3",
            (code, time, changes),
        )

    def codes(self, now: float) -> list[str]:
        """Oldest first."""
        query = "SELECT code FROM held WHERE time >= ? ORDER BY time, rowid"
        return [code for (code,) in self._db.execute(query, (now - HELD_SECONDS,))]

    def get(self, code: str) -> bytes:
        [(changes,)] = self._db.execute("SELECT changes FROM held WHERE code = ?", (code,))
        return bytes(changes)

    def drop(self, code: str) -> None:
        self._db.execute("DELETE FROM held WHERE code = ?", (code,))

    def take_lines(self) -> list[tuple[str, float, HeldLine]]:
        """Each after its code and its time."""
        rows = self._db.execute("SELECT * FROM held_lines").fetchall()
        if rows:
            self._db.execute("DELETE FROM held_lines")
        return [(code, time, msgspec.json.decode(line, type=HeldLine)) for code, time, line in rows]
