"""Back up, restore, verify, rename and erase users' state. Each is safe while the daemon runs.

A backup is a folder with one ledger for each user, named by their address. The filter can be
rebuilt from the ledger, so it is not saved. Nor are the queues.
"""

import shutil
import sqlite3
import time
from collections.abc import Sized
from pathlib import Path

from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.state import accounts, files, spool
from mailsort.state import ledger as ledgers
from mailsort.state.accounts import User
from mailsort.state.locks import locked
from mailsort.training import publish

_LOCK_SECONDS = 120


def with_state(config: Config, addresses: list[str]) -> list[User]:
    """The users who are named, or else all who have state. Their mailboxes need not exist."""
    found = []
    for address in addresses:
        user = accounts.named(config, address)
        if not (user and user.state.is_dir()):
            raise Problem(f"mailsort keeps nothing for {address}. Check the address.")
        found.append(user)
    return found or accounts.with_state(config)


def check(path: Path) -> str:
    """Read all of a ledger, and change nothing. Says what it holds, or raises a Problem."""
    if not path.is_file():
        raise Problem(f"{path} is missing.")
    try:
        ledgers.require_sound(path)
        with ledgers.read_only(path) as ledger:
            for message in ledger.messages.with_text():
                ledger.messages.content(message.identity)
            ledger.verdicts.since(0)
            said = ledger.preferences
            counted: dict[str, Sized] = {
                "folders": ledger.folders.present(),
                "examples": ledger.messages.examples(),
                "keywords": said.votes,
                "rules": said.rules,
                "actions": said.actions,
                "lessons": ledger.history.latest(),
            }
            return ", ".join(f"{len(things)} {name}" for name, things in counted.items())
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
        ledgers.copy(user.ledger_path, folder / f"{user.address}.sqlite")
    return holds


def restore(config: Config, user: User, source: Path, queued_for: User | None = None) -> str:
    """The admin's word makes it this mailbox's ledger. The one that was there is kept aside."""
    source = source / f"{user.address}.sqlite" if source.is_dir() else source
    holds = check(source)
    with locked(user.lock_path, _LOCK_SECONDS):
        if queued_for:  # under the lock, or a sync would give it to the ledger that is replaced
            _copy_queues(queued_for, user)
        ledgers.copy(source, draft := user.state / "ledger.restored")
        if user.ledger_path.exists():
            holds += f". The earlier ledger is kept as {ledgers.set_aside(user, 'replaced')}"
        ledgers.move(draft, user.ledger_path)
        with ledgers.under_lock(user) as ledger:
            ledger.mailbox_mark = ""
            ledger.arrivals.begin(time.time())  # it cannot know what the user has placed since
            publish(ledger, config, user)
    return holds


def rename(config: Config, old: User, new: User) -> str:
    """Hand all that was learned to a user's new address."""
    if old == new:
        raise Problem("Name the old address, and then the new one.")
    with locked(old.lock_path, _LOCK_SECONDS):
        holds = restore(config, new, old.ledger_path, queued_for=old)
        shutil.rmtree(old.state)
    return holds


def erase(user: User) -> None:
    with locked(user.lock_path, _LOCK_SECONDS):
        shutil.rmtree(user.state)


def _copy_queues(old: User, new: User) -> None:
    for queue in (spool.outbox, spool.handed, spool.verdicts, spool.commands):
        for path in queue(old).waiting():
            with path.open("rb") as file:
                queue(new).put(files.chunks(file), path.name)
