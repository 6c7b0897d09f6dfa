"""Record which copies each folder holds now, and note the messages whose copies have changed."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from mailsort.mailbox.protocol import Copy
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folders import KnownCopy
from mailsort.sync.folders import Match
from mailsort.sync.scanned import Examined


class NewCopy(NamedTuple):
    match: Match
    ref: str
    examined: Examined

    @property
    def folder(self) -> int:
        return self.match.new.folder.id

    @property
    def is_old(self) -> bool:
        return self.ref in self.match.scanned.old


@dataclass
class Change:
    new: list[NewCopy] = field(default_factory=list)
    examined: list[tuple[str, Examined]] = field(default_factory=list)  # old copies too, by folder
    delivered: list[NewCopy] = field(default_factory=list)  # those of them that are no copies
    lost: set[int] = field(default_factory=set)
    was_absent: bool = False

    @property
    def is_old(self) -> bool:
        """Its new copies were there all along, as at the first start."""
        return bool(self.new) and all(copy.is_old for copy in self.new)


class Copies:
    def __init__(self, ledger: Ledger, matches: list[Match], now: float) -> None:
        self._ledger, self._matches, self._now = ledger, matches, now
        self.changes: dict[str, Change] = defaultdict(Change)  # by identity
        self.wiped: set[int] = set()  # the folders that have kept none of their copies
        self.renumbered = {m.new.folder.id for m in matches if m.old and m.old.mark != m.new.mark}
        self._came_again = Counter[int]()  # by folder: new copies of the mail that it held

    def store(self) -> None:
        self._store_copies()
        self._store_folders()

    def _store_copies(self) -> None:
        """All new copies are noted first, to know which messages the mailbox had lost."""
        earlier = {}
        for match in self._matches:
            if match.scanned.copies is not None:
                folder = match.new.folder.id
                earlier[folder] = self._ledger.folders.copies(folder)
                self._note_new(match, earlier[folder])
        for match in self._matches:
            if match.new.folder.id in earlier:
                self._store(match, earlier[match.new.folder.id])

    def _note_new(self, match: Match, earlier: dict[str, KnownCopy]) -> None:
        held = {copy.identity for copy in earlier.values()}
        for ref, examined in match.scanned.examined.items():
            identity = match.scanned.identities[ref]
            if not identity:
                continue
            change = self.changes[identity]
            change.examined.append((match.new.folder.name, examined))
            if ref not in earlier or earlier[ref].identity != identity:
                change.new.append(NewCopy(match, ref, examined))
                change.was_absent = not self._ledger.folders.holding(identity)
                if identity in held and ref not in match.scanned.old:
                    self._ledger.messages.add_unparsed(identity, self._now)
                    known = self._ledger.messages.trace(identity).deliveries
                    self._came_again[match.new.folder.id] += examined.delivery in known

    def is_restored(self, folder: int) -> bool:
        """One message that is there anew may have been dragged out and back."""
        if any(m.scanned.is_rolled_back for m in self._matches) or folder in self.renumbered:
            return True
        return self._came_again[folder] >= (1 if folder in self.wiped else 2)

    def _store(self, match: Match, earlier: dict[str, KnownCopy]) -> None:
        folder, listed = match.new.folder.id, match.scanned.copies or {}
        is_other_now = bool(match.old) and (match.was_rebuilt or _has_new_kind(match))
        if earlier.keys().isdisjoint(listed):
            self.wiped.add(folder)
        for ref in earlier.keys() - listed.keys():
            self._ledger.folders.drop_copy(folder, ref)
            self._lose(earlier[ref].identity, folder if match.old and match.old.present else None)
        for ref, identity in match.scanned.identities.items():
            old, read_since = earlier.get(ref), None
            if listed[ref].is_read:
                read_since = old.read_since if old and old.read_since is not None else self._now
            copy = KnownCopy(identity, read_since, self._left_since(match, listed[ref], old))
            if old != copy:
                self._ledger.folders.put_copy(folder, ref, copy)
            if is_other_now or not old or (old.identity, old.read_since) != (identity, read_since):
                self._touch(identity)

    def _left_since(self, match: Match, copy: Copy, old: KnownCopy | None) -> float | None:
        """Mail that is read when it is first seen counts from when it was stored."""
        if not copy.is_read or copy.is_flagged:
            return None
        if old:
            return self._now if old.left_since is None else old.left_since
        identity, examined = (
            match.scanned.identities[copy.ref],
            match.scanned.examined.get(copy.ref),
        )
        if identity and examined and self.changes[identity].was_absent:
            return min(examined.times.stored, self._now)
        return self._now

    def _store_folders(self) -> None:
        matched = {match.new.folder.id for match in self._matches}
        for old in self._ledger.folders.known():
            if old.present and old.folder.id not in matched:
                self._ledger.folders.put(old._replace(gone=self._now), old)
                self.wiped.add(old.folder.id)
                for identity in self._ledger.folders.mail_in(old.folder.id):
                    self._lose(identity, old.folder.id)
        for match in self._matches:
            self._ledger.folders.put(match.new, match.old)

    def _touch(self, identity: str | None) -> None:
        if identity:
            # The messages of a folder that has been gone for long may have been dropped.
            self._ledger.messages.add_unparsed(identity, self._now)
            self.changes.setdefault(identity, Change())

    def _lose(self, identity: str | None, folder: int | None) -> None:
        self._touch(identity)
        if identity and folder:
            self.changes[identity].lost.add(folder)


def _has_new_kind(match: Match) -> bool:
    return match.old is not None and match.old.folder.kind != match.new.folder.kind
