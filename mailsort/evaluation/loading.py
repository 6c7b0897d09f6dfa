"""Read a mailbox that is already filed, for a replay. It is never written to."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from mailsort.errors import Problem
from mailsort.learn import sent
from mailsort.learn.examples import Example, Origin
from mailsort.learn.filter import DESTINATIONS, Folder
from mailsort.mail import arrival, route, wire
from mailsort.mail.message import Message, read
from mailsort.mail.mime import Unreadable
from mailsort.mail.terms import extract
from mailsort.mailbox.protocol import Fetched, Listed, Mailbox

log = logging.getLogger(__name__)

_COPIES_WITH_ALL_MAIL = 3  # for each message that is replayed, allowing for labels and sent mail


@dataclass(frozen=True)
class Filed:
    """A message, and where its owner keeps it."""

    time: float
    folder: Folder
    message: Message
    terms: bytes

    def example(self) -> Example:
        identity, sender = self.message.identity, self.message.sender
        return Example(self.time, Origin.FOUND, identity, self.folder.id, sender)


class Written(NamedTuple):
    time: float
    hashes: bytes


class Loaded(NamedTuple):
    folders: tuple[Folder, ...]  # the destinations
    mail: list[Filed]  # oldest first
    has_older: bool  # mail that was left out


def load_sent(mailbox: Mailbox) -> list[Written]:
    times, hashes = [], []
    for folder in (folder for folder in mailbox.folders() if folder.kind == "sent"):
        for copy in mailbox.headers(folder.ref, _refs(mailbox, folder)):
            with suppress(Unreadable):
                if isinstance(copy, Fetched) and route.is_own_sent_mail(copy.raw):
                    hashes.append(sent.hashes(read(copy.raw)))
                    times.append(arrival.times_of(copy.raw, copy.stored))
    return list(map(Written, arrival.arrivals(times, now=float("inf")), hashes))


def load(mailbox: Mailbox, newest: int | None = None) -> Loaded:
    """Archived mail counts as INBOX's. Sent, Drafts, Trash and mailsort's replies do not count."""
    listed = mailbox.folders()
    folders: list[Folder] = []
    sources: list[tuple[Listed, Folder]] = []
    for one in listed:
        if one.kind in DESTINATIONS:
            folders.append(Folder(len(folders) + 1, one.name, one.kind, one.ref))
            sources.append((one, folders[-1]))
        elif one.kind in ("archive", "all"):
            sources.append((one, folders[0]))
    has_all_mail = any(one.kind == "all" for one in listed)
    # Mail that is only in All Mail was archived. The rest of it is copies.
    others = [one for one in listed if has_all_mail and one.kind not in ("all", "copies")]
    wanted = every = {one.ref: _refs(mailbox, one) for one in {*others, *dict(sources)}}
    if newest:
        wanted = _newest(mailbox, wanted, newest * (_COPIES_WITH_ALL_MAIL if has_all_mail else 1))
    elsewhere = {
        wire.identity(copy.raw)
        for one in others
        for copy in mailbox.fetch(one.ref, wanted[one.ref])
        if isinstance(copy, Fetched)
    }
    found: list[tuple[arrival.Times, Folder, Message]] = []
    failures = []
    for source, folder in sources:
        for copy in mailbox.fetch(source.ref, wanted[source.ref]):
            if not isinstance(copy, Fetched):
                failures += [copy.why] if copy.why else []
                continue
            try:
                message = read(copy.raw)
            except Unreadable as error:
                failures.append(f"{copy.ref} in {source.name}: {error}")
                continue
            if not (message.own or (source.kind == "all" and message.identity in elsewhere)):
                found.append((arrival.times_of(copy.raw, copy.stored), folder, message))
    if failures:
        log.warning("left out %d file(s). The first: %s", len(failures), failures[0])
    if not found:
        raise Problem("That mailbox holds no mail. A Maildir is the folder that holds cur and new.")
    times = arrival.arrivals([times for times, _, _ in found], now=float("inf"))
    mail = [
        Filed(time, folder, message, extract(message)[0])
        for time, (_, folder, message) in zip(times, found, strict=True)
    ]
    kept = sorted(mail, key=Filed.example)[-(newest or 0) :]
    return Loaded(tuple(folders), kept, has_older=wanted is not every or len(kept) < len(mail))


def _refs(mailbox: Mailbox, folder: Listed) -> list[str]:
    return [copy.ref for copy in mailbox.changes(folder.ref, "").copies or ()]


def _newest(mailbox: Mailbox, refs: dict[str, list[str]], count: int) -> dict[str, list[str]]:
    """Chosen without parsing, so that a part of a huge mailbox can be replayed."""
    if sum(map(len, refs.values())) <= count:
        return refs
    copies, times = [], []
    for folder, of_folder in refs.items():
        for copy in mailbox.headers(folder, of_folder):
            if isinstance(copy, Fetched):
                copies.append((folder, copy.ref))
                times.append(arrival.times_of(copy.raw, copy.stored))
    dated = sorted(zip(arrival.arrivals(times, now=float("inf")), copies, strict=True))
    chosen: dict[str, list[str]] = {folder: [] for folder in refs}
    for _, (folder, ref) in dated[-count:]:
        chosen[folder].append(ref)
    return chosen
