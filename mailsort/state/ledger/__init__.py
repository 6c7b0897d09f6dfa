"""The ledger: one SQLite file that holds all that is known for a user.

A damaged ledger is kept aside and its model removed, so that the user's mail goes to INBOX until
an admin acts. A ledger from a newer version is refused untouched.
"""

import secrets
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import resources
from pathlib import Path

import msgspec

from mailsort.errors import Problem
from mailsort.learn.preferences import Preferences
from mailsort.state import files
from mailsort.state.ledger.decisions import Decisions
from mailsort.state.ledger.folders import Folders
from mailsort.state.ledger.lessons import Lessons
from mailsort.state.ledger.messages import Messages
from mailsort.state.ledger.meta import Meta
from mailsort.state.ledger.requests import Requests
from mailsort.state.ledger.version import check_sqlite
from mailsort.state.locks import Busy, locked
from mailsort.state.users import User

FORMAT = 1
_APPLICATION_ID = 1835823732


class Damaged(Exception):
    pass


class Newer(Problem):
    pass


class Ledger:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.meta = Meta(db)
        self.folders = Folders(db, self.meta)
        self.messages = Messages(db, self.meta)
        self.lessons = Lessons(db)
        self.decisions = Decisions(db)
        self.requests = Requests(db)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """May be nested. An exception takes back all that was done inside."""
        self.db.execute("SAVEPOINT step")
        try:
            yield
        except BaseException:
            if self.db.in_transaction:  # SQLite rolls back by itself when the disk is full
                self.db.execute("ROLLBACK TO step")
                self.db.execute("RELEASE step")
            raise
        self.db.execute("RELEASE step")

    @property
    def preferences(self) -> Preferences:
        return self.meta.get("preferences", Preferences())

    @preferences.setter
    def preferences(self, preferences: Preferences) -> None:
        self.meta.set("preferences", preferences)
        self.meta.revise()

    @property
    def secret(self) -> str:
        return self.meta.get("secret", "")

    def new_secret(self) -> None:
        self.meta.set("secret", secrets.token_hex(12))
        self.meta.revise()

    def tidy(self, before: float) -> None:
        """Drop old records, and what is kept of old messages that are gone and teach nothing."""
        for table in ("decisions", "forwards", "requests", "held"):
            self.db.execute(f"DELETE FROM {table} WHERE time < ?", (before,))
        self.messages.drop_unused(before)


def connect(path: Path) -> sqlite3.Connection:
    """Open a ledger that exists. Raises Damaged, Newer or OldSqlite."""
    check_sqlite()
    db = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=rw", timeout=2, uri=True, isolation_level=None
    )
    try:
        with recognising_damage():
            marks = db.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        if marks[0] != _APPLICATION_ID:
            raise Damaged("it is empty, or not a ledger")
        if marks[1] > FORMAT:
            raise Newer(f"{path} is from a newer mailsort (format {marks[1]}). Upgrade mailsort.")
        db.execute("PRAGMA secure_delete = ON")
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def recognising_damage() -> Iterator[None]:
    try:
        yield
    except (zlib.error, msgspec.DecodeError) as error:
        raise Damaged(str(error)) from error
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise Damaged(str(error)) from error
        if code == sqlite3.SQLITE_BUSY:
            raise Busy("Another program has locked the ledger. End it, or try again.") from error
        raise


def kept_aside(user: User) -> list[Path]:
    return sorted(user.state.glob("ledger.damaged-*.sqlite"))


def recovery(user: User) -> str:
    return (
        f"Run `mailsort restore {user.address} --from BACKUP`, or `mailsort learn {user.address}`"
        " to start again from the Maildir without their keywords, rules and actions."
    )


def set_aside(user: User, why: str) -> Path:
    aside = user.state / f"ledger.{why}-{time.time_ns()}.sqlite"
    user.model_path.unlink(missing_ok=True)
    for suffix in ("-journal", ""):
        if (path := Path(f"{user.ledger_path}{suffix}")).exists():
            path.rename(f"{aside}{suffix}")
    return aside


@contextmanager
def opened(user: User, wait: float = 120, afresh: bool = False) -> Iterator[Ledger]:
    """Sole use of a user's ledger. After damage, only `afresh` starts a new one."""
    with locked(user.lock_path, wait):
        if not user.ledger_path.exists():
            if kept_aside(user) and not afresh:
                raise Problem(f"The ledger of {user.address} was damaged. {recovery(user)}")
            _create(user.ledger_path)
        try:
            with recognising_damage(), closing(connect(user.ledger_path)) as db:
                yield Ledger(db)
        except Damaged as error:
            raise Problem(
                f"The ledger of {user.address} is damaged: {error}. It is kept as"
                f" {set_aside(user, 'damaged')}, and their mail goes to INBOX. {recovery(user)}"
            ) from error


def _create(path: Path) -> None:
    check_sqlite()
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript((resources.files(__name__) / "schema.sql").read_text())
        Ledger(db).new_secret()
        files.write(path, [db.serialize()])
