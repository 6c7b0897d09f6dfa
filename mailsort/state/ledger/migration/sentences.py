"""Recover the facts that formats 1 and 2 stored only as text, such as a history entry's kind."""

import re
import sqlite3
from zlib import crc32

import msgspec
from msgspec.structs import replace

from mailsort.learn.examples import INBOX
from mailsort.state.ledger.folders import Folders
from mailsort.state.ledger.held import HeldLine
from mailsort.state.ledger.history import SUBJECT, Before, History, HistoryEntry, Kind
from mailsort.state.ledger.meta import Meta
from mailsort.verdict import VerdictRecord

_BY_FIRST_WORD: dict[str, Kind] = {
    "You": "drag",
    "sweep": "sweep",
    "suggest": "suggest",
    "tidy": "tidy",
}


def add_entry(
    db: sqlite3.Connection, id: int, time: float, summary: str, about: str | None, before: Before
) -> None:
    """A subject is taken out of the summary, so that it goes when its message's text does."""
    kind = _BY_FIRST_WORD.get(summary.partition(" ")[0], "command")
    mark = f"{crc32(repr((id, time, summary)).encode()):08x}"  # as in the links that users have
    if about:
        summary = re.sub(r'(?s)".*"', SUBJECT, summary)
    entry = HistoryEntry(time, kind, before, about or "", summary=summary, mark=mark, id=id)
    History(db).add(entry)


def add_held_lines(db: sqlite3.Connection, rows: list[tuple[str, float, bytes]]) -> None:
    """Call once the folders and the history are there."""
    folders = tuple(Folders(db, Meta(db)).present())
    for code, time, stored in rows:
        [(newest,)] = db.execute("SELECT max(id) FROM main.history WHERE time <= ?", (time,))
        line = msgspec.json.decode(stored, type=HeldLine)
        line = replace(line, folders=folders, newest_entry=newest or 0)
        row = (code, time, msgspec.json.encode(line))
        db.execute("INSERT INTO held_lines VALUES (?, ?, ?)", row)


def complete_trial_verdicts(db: sqlite3.Connection) -> None:
    """Format 1 gave only the name of the folder that a message would have gone to."""
    ids = {name: id for id, name in Folders(db, Meta(db)).names().items()}
    query = "SELECT name, record FROM main.verdicts WHERE instr(record, ?)"
    for name, stored in db.execute(query, (b'"trial"',)).fetchall():
        record = msgspec.json.decode(stored, type=VerdictRecord)
        verdict = record.verdict
        if verdict.basis == "trial" and not verdict.would_id:
            would = INBOX if verdict.detail == "INBOX" else ids.get(verdict.best, 0)
            stored = msgspec.json.encode(replace(record, verdict=replace(verdict, would_id=would)))
            db.execute("UPDATE main.verdicts SET record = ? WHERE name = ?", (stored, name))
