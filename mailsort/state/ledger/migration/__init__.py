"""Bring a ledger of format 1 or 2 to today's format.

The old file is only read. The new one is built beside it, and takes its place by a rename, so a
migration that is killed leaves the old one whole.
"""

import sqlite3
from pathlib import Path

from mailsort.state.ledger.meta import Meta
from mailsort.state.ledger.migration import digests, format1, format2, sender_names, sentences


def fill(db: sqlite3.Connection, old: Path, number: int, outbox: Path | None, now: float) -> None:
    """Copy all that an old ledger, of that format, holds into an empty new one."""
    db.execute("ATTACH ? AS old", (f"{old.absolute().as_uri()}?mode=ro",))
    db.execute("BEGIN")
    if number == 1:
        format1.copy(db, outbox, now)
    else:
        format2.copy(db)
    sentences.complete_trial_verdicts(db)
    sender_names.fill(db)
    digests.default_unless_chosen(db)
    Meta(db).revise()
    db.execute("COMMIT")
    db.execute("DETACH old")
