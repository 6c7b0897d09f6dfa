"""Users' mail, behind one protocol. This is the only module that names a back end."""

from functools import lru_cache
from pathlib import Path

from mailsort.config import Config, Folders
from mailsort.mailbox.maildir import reading
from mailsort.mailbox.maildir.mailbox import Maildir
from mailsort.mailbox.maildir.store import Maildirs
from mailsort.mailbox.protocol import Mailbox, Store
from mailsort.state.accounts import User


@lru_cache(maxsize=8)
def store(config: Config) -> Store:
    return Maildirs(config)


def of(config: Config, user: User) -> Mailbox:
    return store(config).open(user)


def at(place: str, names: Folders) -> Mailbox:
    """One that an admin names on the command line, with no config."""
    return Maildir.at(Path(place), names)


def message_in(file: str) -> bytes:
    """A message that an admin names on the command line, perhaps compressed as it is stored."""
    return reading.read(Path(file).resolve())
