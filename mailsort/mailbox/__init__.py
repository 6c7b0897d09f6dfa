"""Open users' mailboxes, in Maildirs or over IMAP, behind one interface.

This is the only module that names a back end.
"""

from collections.abc import Callable
from functools import lru_cache
from getpass import getpass
from pathlib import Path

from mailsort import endpoint
from mailsort.config import Config, Credentials, Folders
from mailsort.mailbox.maildir import reading
from mailsort.mailbox.maildir.mailbox import Maildir
from mailsort.mailbox.maildir.store import Maildirs
from mailsort.mailbox.protocol import Mailbox, Outline, Store
from mailsort.state.accounts import User


@lru_cache(maxsize=8)
def store(config: Config) -> Store:
    if config.maildir:
        return Maildirs(config)
    from mailsort.mailbox.imap.store import ImapStore  # slow to import

    return ImapStore(config)


def of(config: Config, user: User) -> Mailbox:
    """The caller closes it."""
    return store(config).open(user)


def outline(config: Config, user: User) -> Outline:
    return store(config).outline(user)


def at(place: str, names: Folders, ask: Callable[[str], str] = getpass) -> Mailbox:
    """One that an admin names on the command line, with no config. `ask` gets its password."""
    if "://" in place:
        from mailsort.mailbox.imap.mailbox import ImapMailbox

        return ImapMailbox.at(place, names, ask)
    return Maildir.at(Path(place), names)


def try_login(url: str, name: str, secret: str, settings: Credentials) -> None:
    """Raises LoginRefused, another Problem or an OSError. A refusal delays no later login."""
    from mailsort.mailbox.imap.connection import Connection
    from mailsort.mailbox.imap.login import Login

    Connection(Login(endpoint.parse("server", url, "imap"), name, lambda: secret, settings)).close()


def message_in(file: str) -> bytes:
    """A message that an admin names on the command line, perhaps compressed as it is stored."""
    return reading.read(Path(file).resolve())
