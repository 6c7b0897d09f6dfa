"""One mailbox on an IMAP server."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from email.utils import formatdate
from functools import cache, partial
from typing import IO
from urllib.parse import unquote

import msgspec

from mailsort import endpoint
from mailsort.config import Folders
from mailsort.errors import Problem
from mailsort.mail import wire
from mailsort.mailbox.imap import cursors, deleting, listing, moving, sharing
from mailsort.mailbox.imap.connection import Namespaces, Part
from mailsort.mailbox.imap.fetching import Fetcher
from mailsort.mailbox.imap.listing import Listing, Stored, mailbox_of
from mailsort.mailbox.imap.login import Login
from mailsort.mailbox.imap.responses import Status
from mailsort.mailbox.imap.session import Session, batches, ref_of, uids_of
from mailsort.mailbox.protocol import (
    INBOX_REF,
    Changes,
    Copy,
    Declined,
    Evidence,
    Fetched,
    Lineage,
    Listed,
    Unavailable,
    Unfetched,
)

_SHARING_SECONDS = 3600
_OLD_UID = "old UID"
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
        self._used_below: dict[str, int] = {}  # by folder: no new copy has a lower UID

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
        marks = {}
        for mailbox, status in self._statuses.items():
            with suppress(*() if mailbox == "INBOX" else (Declined, Unavailable)):
                status["UIDVALIDITY"] = status.get("UIDVALIDITY") or connection.select(mailbox)
                ref = INBOX_REF if mailbox == "INBOX" else mailbox
                marks[ref] = self._session.mark(status["UIDVALIDITY"])
        stored = Stored(
            msgspec.structs.replace(server, expunged=self._expunged), marks, self._guid()
        )
        if state := self._login.state:
            stored = self._without_shared(stored, listing.load(state), self._spaces)
            listing.save(state, stored)
        moving.finish(self._session, marks)
        self._listing = Listing(stored, self._names)
        return self._listing

    def _without_shared(self, found: Stored, last: Stored, spaces: Namespaces) -> Stored:
        """Rights are asked for anew in each session with the site's own server, and else hourly.

        `move` asks about its target in any case.
        """
        is_due = abs(time.time() - last.checked) >= _SHARING_SECONDS
        is_due |= bool(self._login.master_user and not self._listing)
        known = {} if is_due else last.marks | last.shared
        asked = {ref for ref, mark in found.marks.items() if ref and known.get(ref) != mark}
        connection, separator = self._session.connection(), found.server.separator
        refs = (last.shared.keys() - asked) | sharing.shared(
            connection, asked, separator, spaces.own
        )
        return msgspec.structs.replace(
            found,
            marks={ref: mark for ref, mark in found.marks.items() if ref not in refs},
            shared={ref: mark for ref, mark in found.marks.items() if ref in refs},
            checked=time.time() // _SHARING_SECONDS * _SHARING_SECONDS if is_due else last.checked,
        )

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

    def changes(self, folder: str, cursor: str, floor: str = "") -> Changes:
        """The status is from before the search, so whatever the search misses changes it."""
        connection, mailbox = self._session.connection(), mailbox_of(folder)
        status = self._statuses.pop(mailbox, None)
        last, now = cursors.parse(cursor), cursors.of(self._login.fingerprint, status or {})
        if status and now.is_like(last):
            return Changes(cursor, None, now.counts_changes)
        connection.selected = None  # so that it is selected anew, and is up to date
        mark = self._session.enter(folder)
        if status and mark != self._session.mark(status["UIDVALIDITY"]):
            raise FileNotFoundError("a folder has just been made anew")
        lowest = max(uids_of(mark, [floor]), default=0) + 1
        within = ("UID", f"{lowest}:*") if lowest > 1 else ()  # which also names the last message
        uids = sorted(uid for uid in connection.search(*within, "UNDELETED") if uid >= lowest)
        read, flagged, answered = (
            connection.search(*within, flag) if uids else ()
            for flag in ("SEEN", "FLAGGED", "ANSWERED")
        )
        left_out = connection.size - len(uids) - len(connection.search("DELETED")) if within else 0
        self._used_below[folder] = last.used_below
        return Changes(
            now.text(len(uids) + left_out),
            [Copy(ref_of(mark, u), u in read, u in flagged, u in answered) for u in uids],
            is_rolled_back=now.is_before(last),
            left_out=max(left_out, 0),
        )

    def older(self, folder: str, floor: str | None, since: float = 0) -> list[str]:
        mark, keys = self._session.enter(folder), ["UNDELETED"]
        if floor is not None:
            keys += ["UID", f"1:{max(uids_of(mark, [floor]), default=1)}"]
        if since:
            keys += ["SINCE", "-".join(formatdate(since).split()[1:4])]
        return [ref_of(mark, uid) for uid in sorted(self._session.connection().search(*keys))]

    def current(self, folder: str, refs: Sequence[str]) -> list[Copy]:
        mark, connection = self._session.enter(folder), self._session.connection()
        connection.catch_up()
        return [
            Copy(
                ref_of(mark, uid),
                "\\seen" in flags,
                "\\flagged" in flags,
                "\\answered" in flags,
                flags,
            )
            for uids in batches(uids_of(mark, refs))
            for uid, flags in connection.flags(uids).items()
            if "\\deleted" not in flags
        ]

    def fetch(
        self, folder: str, refs: Sequence[str], is_brief: bool = False
    ) -> Iterator[Fetched | Unfetched]:
        return self._fetch(folder, refs, "opening" if is_brief else "start")

    def headers(self, folder: str, refs: Sequence[str]) -> Iterator[Fetched | Unfetched]:
        return self._fetch(folder, refs, "header")

    def _fetch(self, folder: str, refs: Sequence[str], part: Part) -> Iterator[Fetched | Unfetched]:
        for copy in self._fetcher.fetch(folder, refs, part):
            if isinstance(copy, Unfetched):
                yield copy
                continue
            has_old_uid = int(copy.ref.rpartition(":")[2]) < self._used_below.get(folder, 0)
            yield copy._replace(
                provenance=_OLD_UID if has_old_uid else "",
                is_unguarded=self._is_unguarded and _came_from_outside(copy.raw),
            )

    def download(self, folder: str, ref: str, file: IO[bytes]) -> Unfetched | None:
        return self._fetcher.download(folder, ref, file)

    def evidence(self, provenance: str, folder: str, earlier: Lineage, copies: int) -> Evidence:
        """A copy that a client makes gets a new UID (RFC 3501 §2.3.1.1)."""
        return Evidence(is_restored=provenance == _OLD_UID)

    def lineage(self, earlier: Lineage, copies: Sequence[tuple[str, str]]) -> Lineage:
        return earlier

    def tag(self, folder: str, refs: Sequence[str], keyword: str, is_set: bool) -> None:
        connection = self._session.connection()
        with suppress(Declined, Unavailable):  # a Maildir has room for 26 keywords
            mark = self._session.mark(connection.keep_selected(mailbox_of(folder), to_change=True))
            for uids in batches(uids_of(mark, refs)) if connection.keeps_keywords else ():
                connection.store(uids, keyword, is_set)
                self._fetcher.retag(folder, [ref_of(mark, uid) for uid in uids], keyword, is_set)

    def move(self, source: str, target: str, refs: Sequence[str]) -> None:
        if target and sharing.with_more_readers(self._session.connection(), [target]):
            if state := self._login.state:  # so that the next listing asks again
                listing.save(state, msgspec.structs.replace(listing.load(state), checked=0))
            return
        for old, new in moving.move(self._session, source, target, refs).items():
            self._fetcher.follow((source, old), (target, new))

    def moves_in_two_steps(self) -> bool:
        return not self._session.connection().offers("MOVE")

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
    ) -> str:
        connection = self._session.connection()
        validity, uid = connection.append(mailbox_of(folder), b"".join(chunks), read, arrived)
        return ref_of(self._session.mark(validity), uid) if uid else ""

    def close(self) -> None:
        self._session.close()


def _typed(ask: Callable[[str], str], prompt: str) -> str:
    with suppress(EOFError):
        if password := ask(prompt).removesuffix("\r"):
            return password
    raise Problem("No password was given, so no login was tried.")


def _came_from_outside(raw: bytes) -> bool:
    """The topmost Received is the server's own, which no sender can write. A reply has none."""
    received = wire.first_field(raw, "received")
    return bool(received) and not _STORED_BY_MAILSORT.match(received)
