"""Check that SQLite is new enough for a ledger. Delivery opens no ledger, so it works with any."""

import sqlite3

from mailsort.errors import Problem

# serialize() is built in from 3.36.
LEAST_SQLITE = (3, 36, 0)


class OldSqlite(Problem):
    pass


def check_sqlite() -> None:
    """Raises OldSqlite, which says what to do."""
    if sqlite3.sqlite_version_info < LEAST_SQLITE:
        found = ".".join(map(str, sqlite3.sqlite_version_info))
        least = ".".join(map(str, LEAST_SQLITE))
        raise OldSqlite(
            f"This Python has SQLite {found}, and mailsort needs {least} or newer. Mail is still"
            " delivered, but nothing is learned. Install mailsort with a Python that has a newer"
            " SQLite."
        )
