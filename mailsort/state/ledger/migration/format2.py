"""Copy a ledger of format 2, which is attached as `old`."""

import sqlite3

import msgspec

from mailsort.state.ledger.history import Before
from mailsort.state.ledger.migration import sentences

_UNCHANGED_TABLES = (
    "meta", "folders", "copies", "contents", "labels", "sent", "verdicts", "journal", "folder_acts",
    "arrivals", "requests",
)  # fmt: skip


def copy(db: sqlite3.Connection) -> None:
    for table in _UNCHANGED_TABLES:
        db.execute(f"INSERT INTO main.{table} SELECT * FROM old.{table}")
    columns = ", ".join(name for _, name, *_ in db.execute("PRAGMA old.table_info(messages)"))
    db.execute(f"INSERT INTO main.messages ({columns}) SELECT * FROM old.messages")
    for id, time, summary, about, before in db.execute("SELECT * FROM old.history").fetchall():
        sentences.add_entry(db, id, time, summary, about, msgspec.json.decode(before, type=Before))
    # The journal still names entries that were undone, so their ids must not be given out again.
    db.execute("DELETE FROM main.sqlite_sequence")
    db.execute("INSERT INTO main.sqlite_sequence SELECT * FROM old.sqlite_sequence")
    sentences.add_held_lines(db, db.execute("SELECT * FROM old.pending").fetchall())
