"""Copy a ledger of format 1, which is attached as `old`."""

import sqlite3
from pathlib import Path
from typing import Any

import msgspec

from mailsort.learn.examples import INBOX
from mailsort.learn.preferences import Preferences
from mailsort.state.ledger.history import Before, Patch
from mailsort.state.ledger.journal import Act, Journal
from mailsort.state.ledger.messages import Memory
from mailsort.state.ledger.meta import Meta
from mailsort.state.ledger.migration import sentences
from mailsort.verdict import VerdictRecord

_UNCOMMITTED = ".new-"  # how format 1 named a forward that its ledger might not know yet

# Format 1 read compressed and encrypted files as plain text. That gave messages with no sender and
# no subject, or none at all. They are left out, so the next sync reads those files again.
_COPYING = """
INSERT INTO meta SELECT * FROM old.meta;
INSERT INTO folders (id, name, kind, ref, since, gone)
    SELECT id, name, kind, path, since, iif(present, NULL, :now) FROM old.folders;
INSERT INTO messages
    SELECT identity, arrived, subject, sender, '', home, placed, changed,
        iif(identity IN (SELECT identity FROM old.files JOIN old.folders ON id = folder
                         WHERE present AND identity NOT NULL), NULL, changed),
        muted, CAST('{"deliveries":' || CAST(deliveries AS TEXT) || '}' AS BLOB)
    FROM old.messages WHERE subject != '' OR sender != '';
INSERT INTO copies (folder, ref, identity, read_since)
    SELECT * FROM old.files WHERE identity IN (SELECT identity FROM main.messages);
INSERT INTO contents
    SELECT * FROM old.contents WHERE identity IN (SELECT identity FROM main.messages);
INSERT INTO labels SELECT * FROM old.labels WHERE identity IN (SELECT identity FROM main.messages);
INSERT INTO verdicts
    SELECT name, identity, time,
        CASE state WHEN 'made' THEN 'unknown' WHEN 'followed' THEN 'obeyed' ELSE state END,
        state != 'made', decision
    FROM old.decisions WHERE name NOT LIKE 'sweep %';
INSERT INTO requests SELECT * FROM old.requests
"""


class _OldBefore(msgspec.Struct):
    preferences: Preferences | None = None
    memories: dict[str, Memory] = {}
    swept: dict[str, int] = {}


def copy(db: sqlite3.Connection, outbox: Path | None, now: float) -> None:
    for statement in _COPYING.split(";"):
        db.execute(statement, {"now": now})
    meta, journal = Meta(db), Journal(db)
    [(old_count, count)] = db.execute(
        "SELECT (SELECT count(*) FROM old.messages), (SELECT count(*) FROM main.messages)"
    )
    meta.set("reading again", old_count > count)
    _history(db, journal, meta.get("preferences", Preferences()))
    _forwards(db, journal, outbox)
    sentences.add_held_lines(db, db.execute("SELECT * FROM old.held").fetchall())


def _history(db: sqlite3.Connection, journal: Journal, preferences: Preferences) -> None:
    """Each entry had the whole of the earlier preferences, so they are walked back in turn."""
    rows = db.execute("SELECT * FROM old.lessons ORDER BY id DESC").fetchall()
    sweeps = []
    for id, time, summary, stored in rows:
        old, patch = msgspec.json.decode(stored, type=_OldBefore), None
        if old.preferences is not None:
            patch, preferences = Patch.between(old.preferences, preferences), old.preferences
        about = next(iter(old.memories), None) if '"' in summary and not patch else None
        summary = "sweep" if old.swept else summary  # the journal now has how many it filed
        sentences.add_entry(db, id, time, summary, about, Before(patch, old.memories))
        for identity, folder in old.swept.items():
            records = _records(db, "name = ?", f"sweep {identity}")
            act = Act("sweep", identity, time, INBOX, folder, entry=id, state="done", settled=time)
            sweeps.append(act._replace(verdict=records[0].verdict if records else None))
    for act in reversed(sweeps):
        journal.add(act)


def _forwards(db: sqlite3.Connection, journal: Journal, outbox: Path | None) -> None:
    """Format 1 recorded that a forward was queued, and not what became of it."""
    for identity, time in db.execute("SELECT * FROM old.forwards ORDER BY time").fetchall():
        verdicts = [record.verdict for record in _records(db, "identity = ?", identity)]
        verdict = next((verdict for verdict in verdicts if verdict.forward_to), None)
        act = Act("forward", identity, time, state="unknown")
        if verdict:
            act = act._replace(source=verdict.folder_id, address=verdict.forward_to)
        if outbox and (outbox / f"{_UNCOMMITTED}{identity}").exists():
            (outbox / f"{_UNCOMMITTED}{identity}").rename(outbox / identity)
        if outbox and (outbox / identity).exists():
            with (outbox / identity).open("rb") as file:
                act = act._replace(state="owed", address=file.readline().decode().strip())
        journal.add(act)


def _records(db: sqlite3.Connection, where: str, value: Any) -> list[VerdictRecord]:
    rows = db.execute(f"SELECT decision FROM old.decisions WHERE {where}", (value,))
    return [msgspec.json.decode(stored, type=VerdictRecord) for (stored,) in rows]
