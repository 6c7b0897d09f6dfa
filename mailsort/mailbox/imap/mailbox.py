"""One mailbox on an IMAP server."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from urllib.parse import unquote

import msgspec

from mailsort import endpoint
from mailsort.config import Folders
from mailsort.errors import Problem
from mailsort.mail import wire
from mailsort.mailbox.imap import deleting, listing, moving
from mailsort.mailbox.imap.connection import Namespaces, Part
from mailsort.mailbox.imap.fetching import Fetcher
from mailsort.mailbox.imap.listing import Listing, Stored, mailbox_of
from mailsort.mailbox.imap.login import Login
from mailsort.mailbox.imap.responses import Status
from mailsort.mailbox.imap.session import Session, ref_of
from mailsort.mailbox.protocol import INBOX_REF, Changes, Copy, Fetched, Listed, Unfetched

# Without CONDSTORE, most changes of flags leave a status as it was. So cursors end after this long.
_UNSURE_SECONDS = 3600
_STORED_BY_MAILSORT = re.compile(r"by \S+ \(mailsort (?:pipe|lmtp|smtp)\) id ")


class ImapMailbox:
    def __init__(
        self, login: Login, names: Folders, expunged: str = "", is_unguarded: bool = True
    ) -> None:
        """`is_unguarded`: nothing on the way in removes a sender's X-Mailsort-* headers."""
        self._login, self._names, self._expunged = login, names, expunged
        self._is_unguarded = is_unguarded
        self._session = Session(login)
        self._fetcher = Fetcher(self._session)
        self._spaces: Namespaces | None = None
        self._listing: Listing | None = None
        self._statuses: dict[str, Status] = {}  # by mailbox; each is used once

    @classmethod
    def at(cls, url: str, names: Folders, ask: Callable[[str], str]) -> "ImapMailbox":
        scheme, _, rest = url.partition("://")
        name, _, host = rest.rpartition("@")
        if ":" in name:
            raise Problem("Leave the password out of the URL. mailsort asks for it.")
        try:
            place = endpoint.parse("That", f"{scheme}://{host}", "imap")
        except ValueError:
            name = ""
        if not name:
            raise Problem("Name the mailbox like imaps://ana@example.net@imap.example.net")
        secret = cache(partial(_typed, ask, f"Password for {unquote(name)} at {place.host}: "))
        return cls(Login(place, unquote(name), secret), names)

    def _list(self) -> Listing:
        connection = self._session.connection()
        connection.unselect()
        self._spaces = self._spaces or connection.namespaces()
        server, self._statuses = listing.ask(connection, self._spaces)
        marks = {
            INBOX_REF if mailbox == "INBOX" else mailbox: self._session.mark(status["UIDVALIDITY"])
            for mailbox, status in self._statuses.items()
        }
        stored = Stored(
            msgspec.structs.replace(server, expunged=self._expunged), marks, self._guid()
        )
        if self._login.state:
            listing.save(self._login.state, stored)
        moving.finish(self._session, marks)
        self._listing = Listing(stored, self._names)
        return self._listing

    def _guid(self) -> str:
        """Only Dovecot has it. It outlasts a new UIDVALIDITY, and a change of storage."""
        return self._session.connection().inbox_guid() if self._login.master_user else ""

    def _listed(self) -> Listing:
        return self._listing or self._list()

    def mark(self) -> str:
        return self._listed().mark()

    def has_mark(self, mark: str) -> bool:
        return self._listed().has_mark(mark)

    def folders(self) -> list[Listed]:
        return list(self._list().folders.values())

    def has(self, folder: str) -> bool:
        return self._listed().has(folder)

    def trash(self) -> Listed:
        return self._listed().trash()

    def server_names(self, folder: str) -> tuple[str, ...]:
        return self._listed().server_names(folder)

    def changes(self, folder: str, cursor: str) -> Changes:
        """The status is from before the search, so whatever the search misses changes it."""
        connection, mailbox = self._session.connection(), mailbox_of(folder)
        status = self._statuses.pop(mailbox, None)
        current = self._cursor(status) if status else ""
        if status and current == cursor:
            return Changes(cursor, None, _counts_changes(status))
        connection.selected = None  # so that it is selected anew, and is up to date
        mark = self._session.enter(folder)
        if status and mark != self._session.mark(status["UIDVALIDITY"]):
            raise FileNotFoundError("a folder has just been made anew")
        uids = sorted(connection.search("UNDELETED"))
        read, flagged = (connection.search(flag) if uids else () for flag in ("SEEN", "FLAGGED"))
        return Changes(current, [Copy(ref_of(mark, u), u in read, u in flagged) for u in uids])

    def _cursor(self, status: Status) -> str:
        items = [f"{name}={value}" for name, value in sorted(status.items())]
        if not _counts_changes(status):
            items.append(str(int(time.time() // _UNSURE_SECONDS)))
        return " ".join([self._login.fingerprint, *items])

    def fetch(
        self, folder: str, refs: Sequence[str], whole: bool = False
    ) -> Iterator[Fetched | Unfetched]:
        return self._fetch(folder, refs, "whole" if whole else "start")

    def headers(self, folder: str, refs: Sequence[str]) -> Iterator[Fetched | Unfetched]:
        return self._fetch(folder, refs, "header")

    def _fetch(self, folder: str, refs: Sequence[str], part: Part) -> Iterator[Fetched | Unfetched]:
        for copy in self._fetcher.fetch(folder, refs, part):
            if self._is_unguarded and isinstance(copy, Fetched) and _came_from_outside(copy.raw):
                yield copy._replace(is_unguarded=True)
            else:
                yield copy

    def move(self, source: str, target: str, refs: Sequence[str]) -> None:
        for old, new in moving.move(self._session, source, target, refs).items():
            self._fetcher.follow((source, old), (target, new))

    def remove(self, folder: str, refs: Sequence[str]) -> None:
        moving.remove(self._session, folder, refs)

    def create(self, name: str) -> str:
        listed = self._list()
        ref = listed.ref_for(name)
        if not listed.has(ref):
            self._session.connection().create(ref)
            self._list()
        return ref

    def subscribe(self, folder: str) -> None:
        self._session.connection().subscribe(folder)

    def delete_if_empty(self, folder: str) -> None:
        if folder != INBOX_REF and self.has(folder):
            deleting.if_empty(self._session.connection(), folder)
            self._list()

    def append(
        self, folder: str, chunks: Iterable[bytes], read: bool = False, arrived: float | None = None
    ) -> None:
        self._session.connection().append(mailbox_of(folder), b"".join(chunks), read, arrived)

    def close(self) -> None:
        self._session.close()


def _typed(ask: Callable[[str], str], prompt: str) -> str:
    with suppress(EOFError):
        if password := ask(prompt).removesuffix("\r"):
            return password
    raise Problem("No password was given, so no login was tried.")


def _counts_changes(status: Status) -> bool:
    return status.get("HIGHESTMODSEQ", "0") != "0"  # RFC 7162 §3.1.7


def _came_from_outside(raw: bytes) -> bool:
    """The topmost Received is the server's own, which no sender can write. A reply has none."""
    received = wire.first_field(raw, "received")
    return bool(received) and not _STORED_BY_MAILSORT.match(received)
