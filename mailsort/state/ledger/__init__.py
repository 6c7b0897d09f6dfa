"""The ledger: one SQLite file that holds all that is known for a user.

A damaged ledger is kept aside and its filter removed, so that the user's mail goes to INBOX until
an admin acts. One from a newer version is refused untouched, and one from an older is migrated.

It is kept in SQLite's WAL mode, so a reader never waits for the writer.
"""

import sqlite3
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib import resources
from pathlib import Path

import msgspec

from mailsort.errors import Problem
from mailsort.state import files, spool
from mailsort.state.accounts import User
from mailsort.state.ledger import migration
from mailsort.state.ledger.tables import Ledger
from mailsort.state.ledger.version import check_sqlite
from mailsort.state.locks import Busy, locked

__all__ = ["Ledger"]

FORMAT = 3
_APPLICATION_ID = 1835823732
_BUSY_SECONDS = 2
_LOGS = ("-journal", "-wal", "-shm")  # the endings of the files that SQLite keeps beside one


class Damaged(Exception):
    pass


class Newer(Problem):
    pass


@contextmanager
def opened(user: User, wait: float = 120, afresh: bool = False) -> Iterator[Ledger]:
    """Sole use of a user's ledger."""
    with locked(user.lock_path, wait), under_lock(user, afresh) as ledger:
        yield ledger


@contextmanager
def under_lock(user: User, afresh: bool = False, wait: float = _BUSY_SECONDS) -> Iterator[Ledger]:
    """For the holder of the user's lock. After damage, only `afresh` starts a new ledger.

    `wait` is for another program that is writing to the file.
    """
    if not user.ledger_path.exists():
        if kept_aside(user, "damaged") and not afresh:
            raise Problem(f"The ledger of {user.address} was damaged. {recovery(user)}")
        _create(user.ledger_path)
    try:
        with recognising_damage():
            if format_of(user.ledger_path) < FORMAT:
                _migrate(user)
            with closing(_connect(user.ledger_path)) as db:
                db.execute("PRAGMA journal_mode = WAL")
                db.execute(f"PRAGMA busy_timeout = {int(1000 * min(wait, _BUSY_SECONDS))}")
                yield Ledger(db)
    except Damaged as error:
        raise Problem(
            f"The ledger of {user.address} is damaged: {error}. It is kept as"
            f" {set_aside(user, 'damaged')}, and their mail goes to INBOX. {recovery(user)}"
        ) from error


@contextmanager
def read_only(path: Path) -> Iterator[Ledger]:
    """The ledger as it is at one moment. It takes no lock, and cannot write.

    An older format is read through a migrated copy.
    """
    with recognising_damage(), ExitStack() as stack:
        if format_of(path) < FORMAT:
            scratch = stack.enter_context(tempfile.TemporaryDirectory())
            _build_migrated(path, Path(scratch, "ledger"), outbox=None)
            path = Path(scratch, "ledger")
        with closing(_connect(path)) as db:
            db.execute("PRAGMA query_only = ON")
            db.execute("BEGIN")
            yield Ledger(db)


@contextmanager
def in_memory() -> Iterator[Ledger]:
    with closing(_empty()) as db:
        yield Ledger(db)


def format_of(path: Path) -> int:
    """Raises Damaged, Newer or OldSqlite."""
    with recognising_damage(), closing(_connect(path)) as db:
        [(application, number)] = db.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        )
    if application != _APPLICATION_ID:
        raise Damaged("it is empty, or not a ledger")
    if number > FORMAT:
        raise Newer(f"{path} is from a newer mailsort (format {number}). Upgrade mailsort.")
    return int(number)


def copy(source: Path, target: Path) -> None:
    """As one file that needs nothing beside it, with all that is still in the source's log."""
    draft = target.with_name(f".{target.name}.draft")
    _start_afresh(draft, b"")
    try:
        with closing(_connect(source)) as original, closing(_connect(draft)) as db:
            original.backup(db)
            db.execute("PRAGMA journal_mode = DELETE")
        move(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    """A file's log goes with it, and first: beside another ledger, it would damage that."""
    for suffix in _LOGS:
        if Path(f"{source}{suffix}").exists():
            Path(f"{source}{suffix}").rename(f"{target}{suffix}")
        else:
            Path(f"{target}{suffix}").unlink(missing_ok=True)
    source.rename(target)
    files.sync_folder(target.parent)


def is_locked(path: Path) -> bool:
    """Whether some program is writing to it, and does not stop soon."""
    with suppress(Busy), recognising_damage(), closing(_connect(path)) as db:
        db.execute("BEGIN IMMEDIATE")
        return False
    return True


def require_sound(path: Path) -> None:
    """Read every page of the file. Raises Damaged."""
    with recognising_damage(), closing(_connect(path)) as db:
        [(finding,)] = db.execute("PRAGMA integrity_check(1)")
    if finding != "ok":
        raise Damaged(" ".join(finding.split()))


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


def kept_aside(user: User, why: str) -> list[Path]:
    """Oldest first."""
    return sorted(user.state.glob(f"ledger.{why}-*.sqlite"))


def recovery(user: User) -> str:
    return (
        f"Run `mailsort restore {user.address} --from BACKUP`, or `mailsort learn {user.address}`"
        " to start again from the mailbox without their keywords, rules and actions."
    )


def set_aside(user: User, why: str) -> Path:
    aside = user.state / f"ledger.{why}-{time.time_ns()}.sqlite"
    user.filter_path.unlink(missing_ok=True)
    move(user.ledger_path, aside)
    return aside


def _connect(path: Path) -> sqlite3.Connection:
    check_sqlite()
    uri = f"{path.absolute().as_uri()}?mode=rw"
    db = sqlite3.connect(uri, timeout=_BUSY_SECONDS, uri=True, isolation_level=None)
    db.execute("PRAGMA secure_delete = ON")
    return db


def _empty() -> sqlite3.Connection:
    check_sqlite()
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.executescript((resources.files(__name__) / "schema.sql").read_text())
    return db


def _start_afresh(path: Path, content: bytes) -> None:
    for suffix in _LOGS:  # of a file that was deleted, or of work that was killed
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    files.write(path, [content])


def _create(path: Path) -> None:
    with closing(_empty()) as db:
        Ledger(db).new_secret()
        _start_afresh(path, db.serialize())


def _migrate(user: User) -> None:
    draft = user.state / "ledger.migrating"
    _build_migrated(user.ledger_path, draft, spool.outbox(user).folder)
    move(draft, user.ledger_path)


def _build_migrated(old: Path, new: Path, outbox: Path | None) -> None:
    with closing(_empty()) as db:
        _start_afresh(new, db.serialize())
    with closing(_connect(new)) as db:
        migration.fill(db, old, format_of(old), outbox, time.time())
