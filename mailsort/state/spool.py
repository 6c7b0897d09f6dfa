"""Queue verdicts, command mails and forwards as files in a user's state directory.

Delivery passes them to the background workers this way, so it never waits for a ledger.
"""

import os
import secrets
import time
from collections.abc import Iterable
from pathlib import Path

from mailsort.state import files
from mailsort.state.accounts import User


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, chunks: Iterable[bytes], name: str = "", durable: bool = True) -> None:
        files.make_folder(self.folder)
        name = name or f"{time.time_ns()}-{secrets.token_hex(4)}"
        files.write(self.folder / name, chunks, durable=durable)

    def waiting(self) -> list[Path]:
        """Oldest first."""
        names = os.listdir(self.folder) if self.folder.is_dir() else []
        return [self.folder / name for name in sorted(names) if not name.startswith(".")]


def time_of(path: Path) -> float:
    """When a file that was given no name was queued."""
    return int(path.name.partition("-")[0]) / 1e9


def verdicts(user: User) -> Spool:
    return Spool(user.state / "verdicts")


def commands(user: User) -> Spool:
    return Spool(user.state / "commands")


def handed(user: User) -> Spool:
    """Whole messages that were delivered under a verdict to forward or to drop them."""
    return Spool(user.state / "handed")


def outbox(user: User) -> Spool:
    return Spool(user.state / "outbox")
