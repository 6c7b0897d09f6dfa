"""Encode a folder's IMAP STATUS as a cursor, by which the next sync tells whether it has changed.

There is no I/O, apart from reading the clock.
"""

import time
from typing import NamedTuple

from mailsort.mailbox.imap.responses import Status

# Without CONDSTORE, most changes of flags leave a status as it was. So cursors end after this long.
_UNSURE_SECONDS = 3600
_LISTED = "LISTED"  # how many of its messages were not flagged as deleted


class Cursor(NamedTuple):
    login: str
    items: Status

    @property
    def counts_changes(self) -> bool:
        return self.items.get("HIGHESTMODSEQ", "0") != "0"  # RFC 7162 §3.1.7

    @property
    def used_below(self) -> int:
        """No copy that turns up later has a lower UID, unless one could be undeleted."""
        is_all_listed = self.items.get(_LISTED) == self.items.get("MESSAGES")
        return self._next_uid if is_all_listed else 0

    @property
    def _next_uid(self) -> int:
        return int(self.items.get("UIDNEXT", 0))

    def is_like(self, last: "Cursor") -> bool:
        return self.login == last.login and self.items.items() <= last.items.items()

    def is_before(self, last: "Cursor") -> bool:
        """UIDs only rise (RFC 3501 §2.3.1.1), unless the server's files come from a backup."""
        is_same = self.items.get("UIDVALIDITY") == last.items.get("UIDVALIDITY")
        return self.login == last.login and is_same and 0 < self._next_uid < last._next_uid

    def text(self, listed: int) -> str:
        if "UIDNEXT" not in self.items:
            return ""
        items = sorted((self.items | {_LISTED: str(listed)}).items())
        return " ".join([self.login, *map("=".join, items)])


def of(login: str, status: Status) -> Cursor:
    cursor = Cursor(login, status)
    if cursor.counts_changes:
        return cursor
    return Cursor(login, status | {"HOUR": str(int(time.time() // _UNSURE_SECONDS))})


def parse(text: str) -> Cursor:
    login, *items = text.split(" ")
    return Cursor(login, dict(item.partition("=")[::2] for item in items))
