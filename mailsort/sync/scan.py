"""List what has changed in each folder of a mailbox, and fetch the mail that the ledger lacks.

Mail is fetched outside transactions. A folder that cannot be opened counts as unchanged. The
mailbox is never changed.
"""

from collections.abc import Callable, Iterable
from itertools import chain

from msgspec.structs import replace

from mailsort.mailbox.protocol import INBOX_REF, Declined, Listed, Unavailable
from mailsort.state.ledger.folders import Known
from mailsort.state.ledger.windows import Window
from mailsort.sync import backlog
from mailsort.sync.account import Account
from mailsort.sync.failures import FOLDER, Failures
from mailsort.sync.reading import TEACHING, Reader, needs_text
from mailsort.sync.scanned import Scanned

Progress = Callable[[Iterable[None], int], Iterable[None]]


class Scan:
    """New messages go into the ledger as they are read. Where they lie is left to the caller."""

    def __init__(self, account: Account) -> None:
        self._account, self._ledger, self._mailbox = account, account.ledger, account.mailbox
        known = sorted(self._ledger.folders.known(), key=lambda old: old.gone or float("inf"))
        self._known = {old.folder.ref: old for old in known}
        self._is_remote = bool(account.config.account)
        self._failures = Failures(self._ledger, account.user.address, account.now)
        self._listed = self._mailbox.folders()
        self._widening = backlog.Widening(self._ledger, self._mailbox, self._listed)
        self._old_bytes = 0

    def run(self, reads_old_mail: bool, progress: Progress | None) -> list[Scanned]:
        for listed in self._listed if self._is_remote else ():
            self._trying(listed, self._widening.open)
        if reads_old_mail or self._widening.has_new:
            self._widening.widen()
        found = {one.ref: scanned for one in self._listed if (scanned := self._scanned(one))}
        has_labels = self._is_remote and any(one.kind in ("all", "copies") for one in self._listed)
        reader = Reader(self._account, self._failures, has_labels)
        most = self._most_new(found)
        self._read(reader, found.values(), most, progress)
        for ref in self._may_have_lost_mail(found):
            found[ref] = self._scanned(found[ref].listed, is_afresh=True) or found[ref]
            self._read(reader, [found[ref]], most, None)
        reader.finish()
        self._old_bytes = reader.brief_bytes
        return list(found.values())

    def keep_progress(self) -> None:
        """In the transaction that stores what it found."""
        self._ledger.windows.put(self._widening.windows, self._old_bytes)
        self._failures.store()

    def _trying(self, listed: Listed, work: Callable[[Listed], Scanned | None]) -> Scanned | None:
        try:
            if not self._failures.waits(listed.ref, FOLDER):
                return work(listed)
        except (Declined, Unavailable) as error:
            if listed.ref == INBOX_REF:
                raise
            self._failures.add(listed.ref, FOLDER, f"{listed.name}: {error}")
        return None

    def _scanned(self, listed: Listed, is_afresh: bool = False) -> Scanned | None:
        """None for a folder that has never been opened."""
        old = self._known.get(listed.ref)
        if scanned := self._trying(listed, lambda _: self._list(listed, old, is_afresh)):
            return scanned
        self._widening.give_up(listed.ref)
        return Scanned(listed._replace(mark=old.mark), "", None) if old and old.present else None

    def _list(self, listed: Listed, old: Known | None, is_afresh: bool) -> Scanned:
        if listed.kind == "copies":
            return Scanned(listed, "", {})
        window = self._widening.windows.get(listed.ref, Window())
        added = frozenset(self._widening.added.get(listed.ref, ()))
        is_same = old and old.present and (old.mark, old.folder.kind) == (listed.mark, listed.kind)
        is_afresh = is_afresh or bool(added) or self._failures.are_due(listed.ref)
        last = old.cursor if old and is_same and not is_afresh else ""
        changes = self._mailbox.changes(listed.ref, last, window.floor)
        if changes.copies is None:
            return Scanned(listed, changes.cursor, None, changes.is_sure)
        copies = {copy.ref: copy for copy in changes.copies}
        scanned = Scanned(listed, changes.cursor, copies, True, changes.is_rolled_back, added)
        if window.floor:
            scanned.has_older = True
            scanned.has_lost_unseen = changes.left_out < window.left_out
            self._widening.windows[listed.ref] = replace(window, left_out=changes.left_out)
        # In a folder that is made anew, an old reference may name other mail.
        if old and old.mark == listed.mark and not changes.is_rolled_back:
            self._recall(scanned, old)
        return scanned

    def _recall(self, scanned: Scanned, old: Known) -> None:
        listed, ledger = scanned.listed, self._ledger
        if listed.kind == "sent" and old.folder.kind != "sent":  # its mail was not read as sent
            return
        if old.folder.kind not in TEACHING and listed.kind in TEACHING:
            return
        copies, is_present = scanned.copies or (), old.present
        for ref, identity in ledger.folders.identities(old.folder.id).items():
            if ref not in copies:
                scanned.has_lost_unseen |= self._is_remote and not identity
            # The text of a folder's mail is dropped once it has been gone for long.
            elif is_present or not (identity and needs_text(ledger, listed, identity)):
                scanned.identities[ref] = identity

    def _most_new(self, found: dict[str, Scanned]) -> int:
        """How many of a folder's new copies are read. Known mail that has gone may be among them,
        and would be taken for deleted."""
        most = backlog.MOST_AT_ONCE
        if self._is_remote and any(len(one.unknown) > most for one in found.values()):
            for ref, old in self._known.items():
                if not old.present or (ref in found and found[ref].copies is None):
                    continue
                kept = found[ref].identities if ref in found else {}
                had = self._ledger.folders.identities(old.folder.id)
                most += sum(1 for copy, identity in had.items() if identity and copy not in kept)
        return most

    def _read(
        self, reader: Reader, found: Iterable[Scanned], most: int, progress: Progress | None
    ) -> None:
        """New mail first, and All Mail last, by when its messages are known."""
        parts = []
        for scanned in found:
            refs = [r for r in scanned.unknown if not self._failures.waits(scanned.listed.ref, r)]
            new = [ref for ref in refs if ref not in scanned.old]
            is_too_many = self._is_remote and len(new) > backlog.MOST_AT_ONCE
            if is_too_many:
                scanned.identities |= dict.fromkeys(new[:-most])
                new = new[-most:]
            parts.append((scanned, new, is_too_many))
            parts.append((scanned, [ref for ref in refs if ref in scanned.old], True))
        parts.sort(key=lambda part: (part[0].listed.kind == "all", part[2]))
        steps: Iterable[None] = chain.from_iterable(reader.read(*p) for p in parts if p[1])
        if progress:
            steps = progress(steps, sum(len(refs) for _, refs, _ in parts))
        for _ in steps:
            pass

    def _may_have_lost_mail(self, found: dict[str, Scanned]) -> list[str]:
        """The folders that only seem unchanged, and hold mail that has a new copy."""
        unsure = {self._known[ref].folder.id: ref for ref, one in found.items() if not one.is_sure}
        if not unsure:
            return []
        copied = {one.identities[ref] or "" for one in found.values() for ref in one.examined}
        holding = {holder.folder for one in copied for holder in self._ledger.folders.holding(one)}
        return [ref for folder, ref in unsure.items() if folder in holding]
