"""An open ledger: its tables, each behind a class of its own."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from mailsort.learn.preferences import Preferences
from mailsort.state.ledger.arrivals import Arrivals
from mailsort.state.ledger.folder_acts import FolderActs
from mailsort.state.ledger.folders import Folders
from mailsort.state.ledger.held import Held
from mailsort.state.ledger.history import History
from mailsort.state.ledger.journal import Journal
from mailsort.state.ledger.meanings import KeptMeanings
from mailsort.state.ledger.messages import Messages
from mailsort.state.ledger.meta import Meta
from mailsort.state.ledger.own_mail import OwnMail
from mailsort.state.ledger.requests import Requests
from mailsort.state.ledger.sent import SentMail
from mailsort.state.ledger.verdicts import Verdicts
from mailsort.state.ledger.windows import Windows


class Ledger:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.meta = Meta(db)
        self.folders = Folders(db, self.meta)
        self.messages = Messages(db, self.meta)
        self.sent = SentMail(db, self.meta)
        self.history = History(db)
        self.meanings = KeptMeanings(db)
        self.verdicts = Verdicts(db, self.meanings)
        self.journal = Journal(db)
        self.folder_acts = FolderActs(db)
        self.arrivals = Arrivals(db, self.meta)
        self.requests = Requests(db)
        self.own_mail = OwnMail(db)
        self.windows = Windows(self.meta)
        self.held = Held(db)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """May be nested. An exception takes back all that was done inside."""
        is_outermost = not self.db.in_transaction
        if is_outermost:  # SQLite waits for another writer only if nothing has been read yet
            self.db.execute("BEGIN IMMEDIATE")
        self.db.execute("SAVEPOINT step")
        try:
            yield
        except BaseException:
            if self.db.in_transaction:  # SQLite rolls back by itself when the disk is full
                self.db.execute("ROLLBACK TO step")
                self.db.execute("ROLLBACK" if is_outermost else "RELEASE step")
            raise
        self.db.execute("COMMIT" if is_outermost else "RELEASE step")

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """All that is written inside is taken back at the end."""
        with self.transaction():
            yield
            self.db.execute("ROLLBACK TO step")

    @property
    def is_read_only(self) -> bool:
        return bool(self.db.execute("PRAGMA query_only").fetchone()[0])

    @property
    def owes_moves(self) -> bool:
        return bool(self.journal.owed_moves() or self.folder_acts.owed())

    @property
    def preferences(self) -> Preferences:
        return self.meta.get("preferences", Preferences())

    @preferences.setter
    def preferences(self, preferences: Preferences) -> None:
        self.meta.set("preferences", preferences)
        self.meta.revise()

    @property
    def mailbox_mark(self) -> str:
        """Empty until a sync, which then takes the mailbox that it finds for the right one."""
        return self.meta.get("mailbox", "")

    @mailbox_mark.setter
    def mailbox_mark(self, mark: str) -> None:
        if mark != self.mailbox_mark:
            self.meta.set("mailbox", mark)
            self.meta.revise()

    @property
    def secret(self) -> str:
        return self.meta.get("secret", "")

    def new_secret(self) -> None:
        self.meta.set("secret", secrets.token_hex(12))
        self.meta.revise()
