"""What a change in a message's whereabouts teaches. docs/learning.md has the table.

Clients move mail in many ways, and a scan may come in the middle of one. So nothing here follows
files: it compares the folders that hold a message now with those that held it last.
"""

from collections import Counter
from dataclasses import dataclass

import msgspec

from mailsort.learn.examples import INBOX, Origin
from mailsort.learn.filter import DESTINATIONS, Folder
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.lessons import Before
from mailsort.state.ledger.messages import Entry, Label, Memory
from mailsort.sync.scan import Arrival
from mailsort.verdict import Verdict

BULK = 100
_BULK_SECONDS = 60
_DAY = 86400


@dataclass(frozen=True)
class _Move:
    entry: Entry
    into: frozenset[int]
    out_of: frozenset[int]
    staying: frozenset[int]


class Drags:
    """The lessons of one scan."""

    def __init__(
        self, ledger: Ledger, folders: list[Folder], address: str, now: float, first_start: bool
    ) -> None:
        self._ledger, self._now, self._first_start = ledger, now, first_start
        self._address = address
        self._folders = {folder.id: folder for folder in folders}
        self._destinations = {folder.id for folder in folders if folder.kind in DESTINATIONS}
        self._moves: list[_Move] = []
        self._read_in_inbox: list[Entry] = []

    def see(
        self,
        identity: str,
        arrivals: list[Arrival],
        delivered: list[Arrival],
        verdict: Verdict | None,
    ) -> None:
        """`delivered` are the arrivals that are no copy of a file seen before. `verdict` is what
        mailsort did with one of them."""
        entry = self._ledger.messages.entry(identity)
        copies = self._ledger.folders.holding(identity)
        here = frozenset(folder for folder, _, _ in copies) & self._destinations
        is_read = any(read for _, _, read in copies)
        archived = any(self._folders[folder].kind == "archive" for folder, _, _ in copies)
        only_in_all_mail = {self._folders[folder].kind for folder, _, _ in copies} == {"all"}
        if only_in_all_mail and arrivals:  # moved there. An older copy is what a deletion leaves
            archived = True
        before = entry.home | ({verdict.folder_id} if verdict else frozenset())
        gone = before - here
        # A new file in a folder that held the message already is a move if another folder lost it.
        returned = (
            here & {arrival.folder for arrival in arrivals} if gone and not verdict else set()
        )
        into = (here - before) | returned
        if verdict and verdict.action == "discard":  # it has been rescued from Trash
            into = here or frozenset({INBOX})
        elif verdict or not gone:  # a retry, or the copy that the user's own Sieve rule makes
            into -= {
                a.folder for a in delivered if not verdict or a.sorted_to != verdict.folder.strip()
            }

        moved = bool(before and into)
        if moved:
            self._moves.append(_Move(entry, into, gone, here - into))
        elif not before and only_in_all_mail:
            self._found_in_all_mail(entry, arrivals)
        elif not before and copies:
            before = self._found(entry, here, arrivals, is_read)
        elif here and gone:
            self._finish_move(identity, here, gone)
        elif archived and is_read and not here:
            self._label_if_none(entry, before, Origin.READ)
        self._ledger.messages.set_home(identity, here or into or before, self._now, placed=moved)

    def finish(self) -> None:
        """Teach the moves, now that it is known how many there are."""
        if self._first_start or len(self._read_in_inbox) >= BULK:
            for entry in self._read_in_inbox:
                self._label_if_none(entry, frozenset({INBOX}), Origin.FOUND)
        crowded = self._crowded()
        bulk: dict[str, Memory] = {}
        for move in self._moves:
            identity = move.entry.identity
            earlier = self._ledger.messages.memory(identity)
            in_bulk = bool(move.into & crowded)
            self._ledger.messages.remember(identity, self._after(move, earlier, in_bulk))
            if not earlier.labels:  # or after an undo it would be learned again from where it lies
                earlier = Memory(muted=True)
            if in_bulk:
                bulk[identity] = earlier
            else:
                summary = f'You put "{move.entry.subject}" in {self._names(move.into)}'
                self._ledger.lessons.add(self._now, summary, Before(memories={identity: earlier}))
        if bulk:
            summary = f"You moved {len(bulk)} messages to {self._names(crowded)}"
            self._ledger.lessons.add(self._now, summary, Before(memories=bulk))

    def ripen(self) -> None:
        """Mail that was read a day ago, and is still there, is a weak example of that place."""
        for identity, folder in self._ledger.messages.read_and_unlabelled(self._now - _DAY):
            if folder in self._destinations:
                entry = self._ledger.messages.entry(identity)
                self._label_if_none(entry, entry.home, Origin.READ)

    def _found_in_all_mail(self, entry: Entry, arrivals: list[Arrival]) -> None:
        """It was archived, unless the user sent it or mailsort sorted it. It gets no home, so a
        copy that turns up in a folder later is no drag."""
        is_sorted = any(arrival.sorted_to not in ("", "INBOX") for arrival in arrivals)
        if arrivals and not is_sorted and entry.sender != self._address:
            self._label_if_none(entry, frozenset({INBOX}), Origin.FOUND)

    def _found(
        self, entry: Entry, here: frozenset[int], arrivals: list[Arrival], is_read: bool
    ) -> frozenset[int]:
        """A message never seen before, with no verdict on record. Returns its home."""
        if self._ledger.messages.memory(entry.identity).labels:  # from its copy in All Mail
            self._ledger.messages.remember(entry.identity, Memory())
        if not here:
            self._label_if_none(entry, frozenset({INBOX}), Origin.FOUND)  # it is in Archive
            return frozenset({INBOX})
        guessed = {
            a.folder for a in arrivals if a.sorted_to == self._folders[a.folder].name.strip()
        }
        filed = here - {INBOX} - (set() if is_read and self._first_start else guessed)
        if filed:
            self._label_if_none(entry, filed | (here & {INBOX} if is_read else set()), Origin.FOUND)
        elif is_read and INBOX in here:
            self._read_in_inbox.append(entry)
        return here

    def _label_if_none(self, entry: Entry, folders: frozenset[int], origin: Origin) -> None:
        if self._ledger.messages.memory(entry.identity) == Memory():
            labels = tuple(Label(folder, origin, entry.arrived) for folder in sorted(folders))
            self._ledger.messages.remember(entry.identity, Memory(labels))

    def _finish_move(self, identity: str, here: frozenset[int], gone: frozenset[int]) -> None:
        """The original has gone after the user copied it: that was one drag, in two steps."""
        memory = self._ledger.messages.memory(identity)
        kept = [label for label in memory.labels if label.folder in here]
        if any(label.by_user for label in kept):
            labels = tuple(
                msgspec.structs.replace(label, source=min(gone))
                if label.origin == Origin.DRAG
                else label
                for label in kept
            )
            self._ledger.messages.remember(identity, Memory(labels))

    def _after(self, move: _Move, earlier: Memory, in_bulk: bool) -> Memory:
        arrived, now = move.entry.arrived, self._now
        labels = {folder: Label(folder, Origin.FOUND, arrived) for folder in move.staying}
        labels |= {label.folder: label for label in earlier.labels if label.folder in move.staying}
        for folder in move.into:
            drag = Label(folder, Origin.DRAG, now, min(move.out_of, default=0), now)
            labels[folder] = Label(folder, Origin.BULK, arrived, taught=now) if in_bulk else drag
        return Memory(tuple(labels.values()))

    def _crowded(self) -> frozenset[int]:
        """The folders that mail is pouring into. A large move may be seen over several scans, so
        what was taken for drags a moment ago is made ordinary too."""
        counts = Counter(folder for move in self._moves for folder in move.into)
        crowded = set()
        for folder, count in counts.items():
            recent = self._ledger.messages.moved_into(folder, self._now - _BULK_SECONDS)
            if len(self._moves) >= BULK or count + len(recent) >= BULK:
                crowded.add(folder)
            if count + len(recent) >= BULK:
                for identity in recent:
                    self._make_ordinary(identity, folder)
        return frozenset(crowded)

    def _make_ordinary(self, identity: str, folder: int) -> None:
        memory = self._ledger.messages.memory(identity)
        arrived = self._ledger.messages.entry(identity).arrived
        labels = tuple(
            Label(folder, Origin.BULK, arrived, taught=label.taught)
            if label.folder == folder
            else label
            for label in memory.labels
        )
        if labels != memory.labels:
            self._ledger.messages.remember(identity, Memory(labels))

    def _names(self, folders: frozenset[int]) -> str:
        return " and ".join(sorted(self._folders[folder].name for folder in folders))
