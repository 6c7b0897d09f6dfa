"""Delete a ledger's old records, and correct its timestamps when the clock has been put back."""

import sqlite3

from mailsort.state.ledger.held import HELD_SECONDS
from mailsort.state.ledger.meta import Meta

RECORD_SECONDS = 90 * 86400  # verdicts, forwards, and the list of a deleted folder's mail
TEXT_SECONDS = 30 * 86400  # the subject and text of deleted mail

_TIMES = {
    "labels": ("time",),
    "messages": ("arrived", "changed", "deleted"),
    "copies": ("read_since", "left_since", "judged"),
    "folders": ("since", "gone"),
    "history": ("time",),
    "verdicts": ("time",),
    "journal": ("time", "settled"),
    "folder_acts": ("time",),
    "requests": ("time",),
    "held": ("time",),
    "held_lines": ("time",),
}
_CLOCK_SLACK_SECONDS = 60


def tidy(db: sqlite3.Connection, meta: Meta, now: float) -> None:
    old = now - RECORD_SECONDS
    for held in ("held", "held_lines"):
        db.execute(f"DELETE FROM {held} WHERE time < ?", (now - HELD_SECONDS,))
    db.execute("DELETE FROM requests WHERE time < ? AND reply IS NULL", (old,))
    db.execute("DELETE FROM verdicts WHERE time < ?", (old,))
    for journal in ("journal", "folder_acts"):
        db.execute(
            f"DELETE FROM {journal} WHERE time < ? AND state != 'owed'"
            " AND entry NOT IN (SELECT id FROM history)",
            (old,),
        )
    db.execute("DELETE FROM copies WHERE folder IN (SELECT id FROM folders WHERE gone < ?)", (old,))
    _drop_deleted_text(db, meta, now - TEXT_SECONDS)
    db.execute(
        "DELETE FROM messages WHERE deleted < ? AND identity NOT IN (SELECT identity FROM labels)"
        " AND identity NOT IN (SELECT identity FROM copies WHERE identity NOT NULL)",
        (old,),
    )
    for table in ("contents", "prints"):
        db.execute(f"DELETE FROM {table} WHERE identity NOT IN (SELECT identity FROM messages)")
    db.execute(
        "DELETE FROM meanings WHERE identity NOT IN (SELECT identity FROM messages)"
        " AND identity NOT IN (SELECT identity FROM verdicts)"
    )


def _drop_deleted_text(db: sqlite3.Connection, meta: Meta, before: float) -> None:
    """A verdict goes too, since its reasons are words of the message. Hashed terms stay."""
    kept = "SELECT identity FROM messages WHERE deleted IS NULL OR deleted >= :before"
    gone = "SELECT identity FROM messages WHERE deleted < :before"
    values = {"before": before}
    texts = f"UPDATE contents SET message = NULL WHERE message NOT NULL AND identity IN ({gone})"
    if db.execute(texts, values).rowcount:
        meta.revise()
    named = "deleted < :before AND subject || sender_name != ''"
    db.execute(f"UPDATE messages SET subject = '', sender_name = '' WHERE {named}", values)
    for statement in (
        "DELETE FROM verdicts WHERE",
        "UPDATE journal SET verdict = NULL WHERE verdict NOT NULL AND",
    ):
        db.execute(f"{statement} time < :before AND identity NOT IN ({kept})", values)


def follow_clock(db: sqlite3.Connection, meta: Meta, now: float) -> None:
    """Once a clock that ran ahead is put right, what happened meanwhile is in the past again.

    It is squeezed into the last second, in the same order, so that newer drags outrank it.
    """
    latest = meta.get("clock", 0.0)
    if latest > now + _CLOCK_SLACK_SECONDS:
        db.execute("UPDATE labels SET taught = 0 WHERE taught > ?", (now,))
        for table, columns in _TIMES.items():
            for column in columns:
                db.execute(
                    f"UPDATE {table} SET {column} = :now - 1 + min(({column} - :now) / :ahead, 1)"
                    f" * 0.999 WHERE {column} > :now",
                    {"now": now, "ahead": latest - now + _CLOCK_SLACK_SECONDS},
                )
        meta.revise_labels()
    if abs(now - latest) > _CLOCK_SLACK_SECONDS:
        meta.set("clock", now)
