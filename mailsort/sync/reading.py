"""Fetch and parse new messages into the ledger. One that cannot be read is not learned from."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress

from mailsort.learn.filter import DESTINATIONS
from mailsort.mail import arrival, mime, route, wire
from mailsort.mail.message import Message, of, read
from mailsort.mailbox.protocol import Fetched, Listed, Unfetched
from mailsort.state.ledger import Ledger
from mailsort.sync import tags
from mailsort.sync.account import Account
from mailsort.sync.failures import Failures
from mailsort.sync.scanned import Examined, Scanned

log = logging.getLogger(__name__)

TEACHING = (*DESTINATIONS, "archive", "all")  # of other folders' mail, no text is kept
_BATCH = 500  # messages a transaction


def needs_text(ledger: Ledger, listed: Listed, identity: str) -> bool:
    return listed.kind in TEACHING and not ledger.messages.has_text(identity)


class Reader:
    def __init__(self, account: Account, failures: Failures, has_labels: bool) -> None:
        """`has_labels`: a message may be in several folders, and is downloaded only once."""
        self._account, self._ledger, self._failures = account, account.ledger, failures
        self._has_labels = has_labels
        self._waiting: dict[str, Message | None] = {}
        self._prints: dict[str, str] = {}
        self._sent: list[tuple[Message, float]] = []
        self._unreadable: list[str] = []
        self.brief_bytes = 0

    def read(self, scanned: Scanned, refs: Sequence[str], is_brief: bool) -> Iterator[None]:
        """Yields once for each."""
        mailbox, folder, prints = self._account.mailbox, scanned.listed.ref, {}
        for header in mailbox.headers(folder, refs) if self._has_labels else ():
            if isinstance(header, Unfetched):
                self._miss(scanned, header)
            elif identity := self._twin(scanned.listed, _print(header)):
                self._take(scanned, header, identity)
            else:
                prints[header.ref] = _print(header)
                continue
            yield
        for copy in mailbox.fetch(folder, list(prints) if self._has_labels else refs, is_brief):
            if isinstance(copy, Unfetched):
                self._miss(scanned, copy)
            else:
                identity = self._identify(scanned.listed, copy.trusted)
                if identity and copy.ref in prints:
                    self._prints[prints[copy.ref]] = identity
                self.brief_bytes += len(copy.raw) * is_brief
                self._take(scanned, copy, identity)
            yield

    def _twin(self, listed: Listed, print_: str) -> str | None:
        identity = self._prints.get(print_) or self._ledger.messages.with_print(print_)
        return identity if identity and not self._lacks_text(listed, identity) else None

    def _lacks_text(self, listed: Listed, identity: str) -> bool:
        return not self._waiting.get(identity) and needs_text(self._ledger, listed, identity)

    def _take(self, scanned: Scanned, copy: Fetched, identity: str | None) -> None:
        raw, listed = copy.trusted, scanned.listed
        scanned.identities[copy.ref] = identity
        scanned.examined[copy.ref] = Examined(
            mime.sorted_to(raw),
            wire.delivery(copy.raw),
            copy.provenance,
            tags.claimants(tags.MOVED, copy.keywords),
            listed.kind != "inbox" and route.names_its_folder(raw, listed.name),
            arrival.times_of(copy.raw, copy.stored),
        )
        address = self._account.user.address
        if identity and listed.kind == "sent" and route.is_own_sent_mail(raw, address):
            with suppress(mime.Unreadable):
                self._sent.append((of(mime.parse(wire.split(raw)[0]), identity), copy.stored))
        if len(self._waiting) >= _BATCH:
            self._store()

    def _miss(self, scanned: Scanned, copy: Unfetched) -> None:
        if copy.is_lasting:  # it is recorded, so it is neither fetched nor logged again
            self._unreadable.append(copy.why)
            scanned.identities[copy.ref] = None
        else:
            self._failures.add(scanned.listed.ref, copy.ref, copy.why)

    def _identify(self, listed: Listed, raw: bytes) -> str | None:
        identity = wire.identity(raw)
        if not self._lacks_text(listed, identity):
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

    def finish(self) -> None:
        self._store()
        if self._unreadable:
            what = "%s: %d new file(s) cannot be read, and teach nothing. The first: %s"
            log.warning(
                what, self._account.user.address, len(self._unreadable), self._unreadable[0]
            )

    def _store(self) -> None:
        messages, now = self._ledger.messages, self._account.now
        with self._ledger.transaction():
            for identity, message in self._waiting.items():
                if message:
                    messages.add(message, now)
                else:
                    messages.add_unparsed(identity, now)
            for print_, identity in self._prints.items():
                messages.add_print(print_, identity)
            for message, time in self._sent:
                self._ledger.sent.add(message, time)
        for stored in (self._waiting, self._prints, self._sent):
            stored.clear()


def _print(header: Fetched) -> str:
    """The header has the server's Received, which no other message shares."""
    return hashlib.sha256(b"%d %s" % (header.size, wire.split(header.raw)[0])).hexdigest()[:32]
