"""A user's own folders as the server lists them. The last listing is kept, for delivery to read.

A folder's reference is its mailbox's name, as the server spells it.
"""

import logging
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec

from mailsort.config import Folders, Server
from mailsort.mailbox import spelling
from mailsort.mailbox.imap import layouts
from mailsort.mailbox.imap.connection import Connection, Namespaces
from mailsort.mailbox.imap.responses import Entry, Status
from mailsort.mailbox.protocol import INBOX_REF, Declined, Listed, Unavailable
from mailsort.mailbox.roles import Roles
from mailsort.state import files

log = logging.getLogger(__name__)

_FILE = "imap-folders.json"
_USES = {"all", "archive", "drafts", "flagged", "important", "junk", "sent", "trash"}

_roles = lru_cache(maxsize=64)(Roles)


class Stored(msgspec.Struct, frozen=True):
    server: Server = Server()
    marks: dict[str, str] = {}  # of each folder, by its reference
    guid: str = ""  # Dovecot's name for INBOX
    shared: dict[str, str] = {}  # the marks of folders that others can read, which are left out
    checked: float = 0  # when that was last asked of all folders


def mailbox_of(folder: str) -> str:
    return folder or "INBOX"


def ask(connection: Connection, spaces: Namespaces) -> tuple[Server, dict[str, Status]]:
    """How the server names folders, and the status of each that is the user's own."""
    entries, statuses = connection.mailboxes()
    own = {entry.mailbox: entry for entry in entries if entry.holds_mail and _is_own(entry, spaces)}
    separator = next((entry.separator for entry in own.values() if entry.separator), "/")
    every = [entry.mailbox for entry in entries]
    no_mail = layouts.without_mail(every, separator)
    found = {}
    for mailbox in dict.fromkeys(["INBOX", *(one for one in own if one not in no_mail)]):
        status = statuses.get(mailbox, {})
        try:
            found[mailbox] = status if "UIDVALIDITY" in status else connection.status(mailbox)
        except (Declined, Unavailable) as error:  # it was just renamed, or cannot be opened
            if mailbox == "INBOX":
                raise
            log.debug("a folder is left out: %s", error)
    uses = [
        (spelling.decoded(mailbox), attribute)
        for mailbox, entry in own.items()
        for attribute in entry.attributes
        if attribute[1:] in _USES
    ]
    prefix = spaces.own or layouts.prefix(every, separator)
    return Server(separator, spelling.decoded(prefix), special_use=tuple(uses)), found


def _is_own(entry: Entry, spaces: Namespaces) -> bool:
    inside = entry.mailbox + entry.separator
    is_elsewhere = not entry.mailbox.startswith(spaces.own) or inside.startswith(spaces.others)
    return entry.mailbox == "INBOX" or not is_elsewhere


def load(state: Path) -> Stored:
    """An empty one, before the first sync."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode((state / _FILE).read_bytes(), type=Stored)
    return Stored()


def save(state: Path, stored: Stored) -> None:
    if stored != load(state):
        files.write(state / _FILE, [msgspec.json.encode(stored)])


class Listing:
    def __init__(self, stored: Stored, names: Folders) -> None:
        self._stored, self._server, self._names = stored, stored.server, names

    def mark(self) -> str:
        """In three parts like a Maildir's, so that each back end knows the other's by the last."""
        return f"imap {self._stored.marks[INBOX_REF]} {self._stored.guid}"

    def has_mark(self, mark: str) -> bool:
        _, inbox, guid = mark.split(" ")
        if guid and self._stored.guid:
            return guid == self._stored.guid
        return inbox == self._stored.marks.get(INBOX_REF)

    def has(self, folder: str) -> bool:
        return folder == INBOX_REF or folder in self._stored.marks

    @cached_property
    def folders(self) -> dict[str, Listed]:
        """By name, INBOX first."""
        roles, marks = _roles(self._names, self._server), self._stored.marks
        found = {"INBOX": Listed("INBOX", "inbox", INBOX_REF, marks.get(INBOX_REF, ""))}
        for levels, ref in sorted((self._levels(ref), ref) for ref in marks if ref):
            name = spelling.name(levels)
            if name.upper() not in ("INBOX", ""):
                found.setdefault(name, Listed(name, roles.kind(name), ref, marks[ref]))
        return found

    def trash(self) -> Listed:
        roles = _roles(self._names, self._server)
        if name := roles.trash_among(self.folders):
            return self.folders[name]
        name = spelling.name(roles.trash_to_make())
        return Listed(name, "trash", self.ref_for(name))

    def server_names(self, folder: str) -> tuple[str, ...]:
        return (spelling.decoded(mailbox_of(folder)),)

    def ref_for(self, name: str) -> str:
        """Whether or not there is such a folder."""
        if name in self.folders:
            return self.folders[name].ref
        return spelling.encoded(spelling.mailboxes(self._server, spelling.of_name(name))[0])

    def _levels(self, folder: str) -> spelling.Levels:
        return spelling.of_mailbox(self._server, spelling.decoded(folder))
