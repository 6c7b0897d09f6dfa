"""Look at a mailbox. Only copies that the ledger does not know are fetched, outside transactions.

A copy that cannot be read teaches nothing. The mailbox is never changed.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from mailsort.learn.filter import DESTINATIONS
from mailsort.mail import arrival, mime, route, wire
from mailsort.mail.message import Message, of, read
from mailsort.mailbox.protocol import Copy, Fetched, Listed, Mailbox, Unfetched
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folders import Known
from mailsort.sync import tags

log = logging.getLogger(__name__)

_TEACHING = (*DESTINATIONS, "archive", "all")  # of other folders' mail, no text is kept
_BATCH = 500  # messages a transaction

_Item = tuple["Scanned", Fetched | Unfetched]
Progress = Callable[[Iterable[_Item], int], Iterable[_Item]]


class Examined(NamedTuple):
    """What a copy that was fetched says about itself."""

    sorted_to: str  # the folder that its header says mailsort chose
    delivery: int
    provenance: str
    is_marked: bool  # some mailsort has moved it
    is_steered: bool  # its sender's address names its folder
    times: arrival.Times


@dataclass
class Scanned:
    listed: Listed
    cursor: str
    copies: dict[str, Copy] | None  # by reference; None if nothing has changed
    is_sure: bool = True  # that nothing has
    is_rolled_back: bool = False
    identities: dict[str, str | None] = field(default_factory=dict)  # by reference
    examined: dict[str, Examined] = field(default_factory=dict)

    @property
    def mail(self) -> set[str]:
        return {identity for identity in self.identities.values() if identity}

    @property
    def unknown(self) -> list[str]:
        return [ref for ref in self.copies or () if ref not in self.identities]


def scan(
    ledger: Ledger, mailbox: Mailbox, address: str, now: float, progress: Progress | None
) -> list[Scanned]:
    """New messages go into the ledger as they are read. Where they lie is left to the caller."""
    known = sorted(ledger.folders.known(), key=lambda old: old.gone or float("inf"))
    by_ref = {old.folder.ref: old for old in known}
    found = [_list(ledger, mailbox, listed, by_ref.get(listed.ref)) for listed in mailbox.folders()]
    wanted = [(one, one.unknown) for one in found]
    fetched: Iterable[_Item] = _fetch(mailbox, wanted)
    if progress:
        fetched = progress(fetched, sum(len(refs) for _, refs in wanted))
    reader = _Reader(ledger, address, now)
    for scanned, copy in fetched:
        reader.take(scanned, copy)
    for index in _may_have_lost_mail(ledger, found, by_ref):
        listed = found[index].listed
        again = found[index] = _list(
            ledger, mailbox, listed, by_ref[listed.ref]._replace(cursor="")
        )
        for scanned, copy in _fetch(mailbox, [(again, again.unknown)]):
            reader.take(scanned, copy)
    reader.store()
    if reader.unreadable:
        log.warning(
            "%s: %d new file(s) cannot be read, and teach nothing. The first: %s",
            address,
            len(reader.unreadable),
            reader.unreadable[0],
        )
    return found


def _list(ledger: Ledger, mailbox: Mailbox, listed: Listed, old: Known | None) -> Scanned:
    if listed.kind == "copies":
        return Scanned(listed, "", {})
    is_same = old and old.present and (old.mark, old.folder.kind) == (listed.mark, listed.kind)
    changes = mailbox.changes(listed.ref, old.cursor if old and is_same else "")
    cursor, copies, is_sure, is_rolled_back = changes
    if copies is None:
        return Scanned(listed, cursor, None, is_sure)
    scanned = Scanned(listed, cursor, {copy.ref: copy for copy in copies}, True, is_rolled_back)
    if not old or old.mark != listed.mark or is_rolled_back:  # an old reference may name other mail
        return scanned
    if listed.kind == "sent" and old.folder.kind != "sent":  # its mail has not been read as sent
        return scanned
    if old.folder.kind in _TEACHING or listed.kind not in _TEACHING:
        earlier = ledger.folders.copies(old.folder.id)
        for copy in copies:
            if copy.ref in earlier:
                identity = earlier[copy.ref].identity
                # The text of a folder's mail is dropped once it has been gone for long.
                if old.present or not (identity and _needs_text(ledger, listed, identity)):
                    scanned.identities[copy.ref] = identity
    return scanned


def _may_have_lost_mail(ledger: Ledger, found: list[Scanned], known: dict[str, Known]) -> list[int]:
    """The indexes of folders that only seem unchanged, and hold mail that has a new copy."""
    unsure = {known[one.listed.ref].folder.id: i for i, one in enumerate(found) if not one.is_sure}
    if not unsure:
        return []
    copied = {one.identities[ref] or "" for one in found for ref in one.examined}
    holding = {holder.folder for one in copied for holder in ledger.folders.holding(one)}
    return [index for folder, index in unsure.items() if folder in holding]


def _needs_text(ledger: Ledger, listed: Listed, identity: str) -> bool:
    return listed.kind in _TEACHING and not ledger.messages.has_text(identity)


def _fetch(mailbox: Mailbox, wanted: list[tuple[Scanned, list[str]]]) -> Iterator[_Item]:
    for scanned, refs in wanted:
        if refs:
            yield from ((scanned, copy) for copy in mailbox.fetch(scanned.listed.ref, refs))


class _Reader:
    def __init__(self, ledger: Ledger, address: str, now: float) -> None:
        self._ledger, self._address, self._now = ledger, address, now
        self._waiting: dict[str, Message | None] = {}
        self._sent: list[tuple[Message, float]] = []
        self.unreadable: list[str] = []

    def take(self, scanned: Scanned, copy: Fetched | Unfetched) -> None:
        if isinstance(copy, Unfetched):
            self._miss(scanned, copy)
            return
        raw = copy.trusted
        scanned.identities[copy.ref] = self._identify(scanned.listed, raw)
        scanned.examined[copy.ref] = Examined(
            mime.sorted_to(raw),
            wire.delivery(copy.raw),
            copy.provenance,
            tags.is_moved(copy.keywords),
            scanned.listed.kind != "inbox" and route.names_its_folder(raw, scanned.listed.name),
            arrival.times_of(copy.raw, copy.stored),
        )
        if scanned.listed.kind == "sent" and route.is_own_sent_mail(raw, self._address):
            self._note_sent(copy)
        if len(self._waiting) >= _BATCH:
            self.store()

    def _miss(self, scanned: Scanned, copy: Unfetched) -> None:
        if copy.is_lasting:  # it is recorded, so it is neither fetched nor logged again
            self.unreadable.append(copy.why)
            scanned.identities[copy.ref] = None
            return
        if copy.why:
            log.warning("%s", copy.why)
        scanned.cursor = ""

    def _identify(self, listed: Listed, raw: bytes) -> str | None:
        identity = wire.identity(raw)
        if self._waiting.get(identity) or not _needs_text(self._ledger, listed, identity):
            self._waiting.setdefault(identity, None)
            return identity
        try:
            message = read(raw, identity)
        except Exception as error:  # one bad message must not stop the user's learning
            log.warning("message %s teaches nothing: %s", identity, error)
            return None
        if message.own:
            return None
        self._waiting[identity] = message
        return identity

    def _note_sent(self, copy: Fetched) -> None:
        header, _ = wire.split(copy.raw)
        with suppress(mime.Unreadable):
            message = of(mime.parse(header), wire.identity(copy.raw))
            self._sent.append((message, copy.stored))

    def store(self) -> None:
        with self._ledger.transaction():
            for identity, message in self._waiting.items():
                if message:
                    self._ledger.messages.add(message, self._now)
                else:
                    self._ledger.messages.add_unparsed(identity, self._now)
            for message, time in self._sent:
                self._ledger.sent.add(message, time)
        self._waiting.clear()
        self._sent.clear()
