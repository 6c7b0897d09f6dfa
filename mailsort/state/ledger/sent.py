"""Store hashes of the mail seen in Sent, to recognise replies to it.

They are kept after that mail is deleted, since a reply may come late.
"""

import sqlite3

from mailsort.learn import sent
from mailsort.mail.message import Message
from mailsort.state.ledger.meta import Meta

_NEWEST = 20_000  # years of anyone's mail; their hashes add some 200 kB to a filter


class SentMail:
    def __init__(self, db: sqlite3.Connection, meta: Meta) -> None:
        self._db, self._meta = db, meta

    def add(self, message: Message, time: float) -> None:
        row = (message.identity, time, sent.hashes(message))
        self._db.execute("REPLACE INTO sent VALUES (?, ?, ?)", row)
        self._meta.revise()

    def hashes(self) -> bytes:
        rows = self._db.execute("SELECT hashes FROM sent ORDER BY time DESC LIMIT ?", (_NEWEST,))
        return sent.joined(hashes for (hashes,) in rows)
