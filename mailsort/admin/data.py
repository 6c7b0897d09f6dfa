"""Back up, restore, verify and erase users' state. Each is safe while the daemon runs.

A backup is a folder with one ledger for each user, named by their address. The ledger is all that
cannot be made again.
"""

import shutil
import sqlite3
from collections.abc import Sized
from contextlib import closing
from pathlib import Path

from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.state import files, users
from mailsort.state import ledger as ledgers
from mailsort.state.locks import locked
from mailsort.state.users import User
from mailsort.training import publish

_LOCK_SECONDS = 120


def with_state(config: Config, addresses: list[str]) -> list[User]:
    """The users who are named, or else all who have state. Their Maildirs need not exist."""
    found = []
    for address in addresses or sorted(path.name for path in users.states(config).glob("*")):
        user = users.named(config, address)
        if user and user.state.is_dir():
            found.append(user)
        elif addresses:
            raise Problem(f"mailsort keeps nothing for {address}. Check the address.")
    return found


def check(path: Path) -> str:
    """Read all of a ledger, and change nothing. Says what it holds, or raises a Problem."""
    if not path.is_file():
        raise Problem(f"{path} is missing.")
    try:
        with ledgers.recognising_damage(), closing(ledgers.connect(path)) as db:
            if (finding := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise ledgers.Damaged(" ".join(finding.split()))
            ledger = ledgers.Ledger(db)
            for entry in ledger.messages.entries():
                ledger.messages.content(entry.identity)
            ledger.decisions.since(0)
            said = ledger.preferences
            held: dict[str, Sized] = {
                "folders": ledger.folders.present(),
                "examples": ledger.messages.examples(),
                "keywords": said.votes,
                "rules": said.rules,
                "actions": said.actions,
                "lessons": ledger.lessons.latest(-1),
            }
            return ", ".join(f"{len(things)} {name}" for name, things in held.items())
    except (ledgers.Damaged, sqlite3.Error) as error:
        raise Problem(f"{path} is damaged: {error}.") from error


def verify(user: User) -> str:
    with locked(user.lock_path, _LOCK_SECONDS):
        try:
            return check(user.ledger_path)
        except ledgers.Newer:
            raise
        except Problem as problem:
            raise Problem(f"{problem} {ledgers.recovery(user)}") from problem


def backup(user: User, folder: Path) -> str:
    """A damaged ledger never replaces an earlier backup."""
    files.make_folder(folder.absolute())
    with locked(user.lock_path, _LOCK_SECONDS):
        holds = check(user.ledger_path)
        _copy(user.ledger_path, folder / f"{user.address}.sqlite")
    return holds


def restore(config: Config, user: User, source: Path) -> str:
    """The ledger that was there is kept aside."""
    source = source / f"{user.address}.sqlite" if source.is_dir() else source
    holds = check(source)
    with locked(user.lock_path, _LOCK_SECONDS):
        _copy(source, draft := user.state / "ledger.restored")
        if user.ledger_path.exists():
            holds += f". The earlier ledger is kept as {ledgers.set_aside(user, 'replaced')}"
        draft.rename(user.ledger_path)
        files.sync_folder(user.state)
    with ledgers.opened(user) as ledger:
        publish(ledger, config, user)
    return holds


def erase(user: User) -> None:
    with locked(user.lock_path, _LOCK_SECONDS):
        shutil.rmtree(user.state)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as file:
        files.write(target, iter(lambda: file.read(2**20), b""))
