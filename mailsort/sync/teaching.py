"""Turn what a sync saw, such as a drag, into training examples and history entries for `undo`."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from mailsort.learn.examples import INBOX, Origin
from mailsort.learn.filter import DESTINATIONS, Folder
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.history import Before, HistoryEntry
from mailsort.state.ledger.messages import KnownMessage, Label, Memory
from mailsort.sync.drags import Case, Event

BULK = 100  # more messages than anyone drags one by one within _BULK_SECONDS
_BULK_SECONDS = 60
_RIPE_SECONDS = 86400  # a user who has not corrected read mail within a day has accepted its place


def as_dragged(earlier: Memory, source: int, target: int, staying: set[int], now: float) -> Memory:
    """What a message teaches once the user has said where it belongs. Copies are `staying`."""
    kept = [label for label in earlier.labels if label.folder in staying - {target}]
    if source == target:  # it is there already, perhaps by a drag that corrected something
        source = next((label.source for label in earlier.labels if label.folder == target), 0)
    return Memory((*kept, Label(target, Origin.DRAG, now, source, taught=now)))


class Teaching:
    """What one sync teaches. Drags wait for `finish`, when it is known how many there are."""

    def __init__(
        self, ledger: Ledger, folders: Mapping[int, Folder], address: str, now: float
    ) -> None:
        self._ledger, self._messages = ledger, ledger.messages
        self._folders, self._address, self._now = folders, address, now
        self._drags: list[tuple[KnownMessage, Event]] = []
        self._read_in_inbox: list[KnownMessage] = []

    def take(self, message: KnownMessage, event: Event, is_first_start: bool) -> None:
        """`message` is as it was before the event."""
        if event.home and not message.home:
            self._drop_labels_from_all_mail(message)
        match event.case:
            case Case.DRAG | Case.RESCUE:
                self._drags.append((message, event))
            case Case.SECOND_HALF:
                self._finish_drag(message.identity, event)
            case Case.ARCHIVED:
                self._label_if_none(message, event.folders, Origin.READ)
            case Case.FOUND:
                self._label_if_none(message, event.folders, Origin.FOUND)
            case Case.FOUND_IN_ALL_MAIL if message.sender != self._address:
                self._label_if_none(message, event.folders, Origin.FOUND)
            case Case.MARKED_READ if self._messages.memory(message.identity) == Memory():
                self._messages.remember(message.identity, Memory(muted=True))
            case Case.FOUND_IN_INBOX if is_first_start:
                self._label_if_none(message, event.folders, Origin.FOUND)
            case Case.FOUND_IN_INBOX:
                self._read_in_inbox.append(message)

    def finish(self) -> None:
        if len(self._read_in_inbox) >= BULK:
            for message in self._read_in_inbox:
                self._label_if_none(message, frozenset({INBOX}), Origin.FOUND)
        crowded = self._crowded()
        bulk: dict[str, Memory] = {}
        for message, event in self._drags:
            earlier = self._messages.memory(message.identity)
            in_bulk = bool(event.folders & crowded)
            self._messages.remember(message.identity, self._after(message, event, earlier, in_bulk))
            if not earlier.labels:  # or after an undo it would be learned again from where it lies
                earlier = Memory(muted=True)
            if in_bulk:
                bulk[message.identity] = earlier
            else:
                self._add_to_history(message.identity, event, earlier)
        if bulk:
            folders = self._names(crowded)
            entry = HistoryEntry(self._now, "bulk", Before(memories=bulk), folders=folders)
            self._ledger.history.add(entry)

    def ripen(self) -> None:
        """Mail that was read a day ago, and is still there, is a weak example of that place."""
        before = self._now - _RIPE_SECONDS
        is_tidied = self._ledger.preferences.tidy_after is not None
        for identity, folder in self._messages.read_and_unlabelled(before, is_tidied):
            if folder in self._folders and self._folders[folder].kind in DESTINATIONS:
                message = self._messages.known(identity)
                self._label_if_none(message, message.home, Origin.READ)

    def _drop_labels_from_all_mail(self, message: KnownMessage) -> None:
        if self._messages.memory(message.identity).labels:
            self._messages.remember(message.identity, Memory())

    def _label_if_none(
        self, message: KnownMessage, folders: frozenset[int], origin: Origin
    ) -> None:
        if self._messages.memory(message.identity) == Memory():
            labels = tuple(Label(folder, origin, message.arrived) for folder in sorted(folders))
            self._messages.remember(message.identity, Memory(labels))

    def _finish_drag(self, identity: str, event: Event) -> None:
        """The copy and the deletion were one drag, so the old folder's label goes."""
        kept = [one for one in self._messages.memory(identity).labels if one.folder in event.home]
        if any(label.by_user for label in kept):
            labels = [
                replace(label, source=self._source(event.out_of, label.folder))
                if label.origin == Origin.DRAG
                else label
                for label in kept
            ]
            self._messages.remember(identity, Memory(tuple(labels)))

    def _after(self, message: KnownMessage, event: Event, earlier: Memory, in_bulk: bool) -> Memory:
        staying, now = event.home - event.folders, self._now
        labels = {folder: Label(folder, Origin.FOUND, message.arrived) for folder in staying}
        labels |= {label.folder: label for label in earlier.labels if label.folder in staying}
        for folder in event.folders:
            if in_bulk:
                labels[folder] = Label(folder, Origin.BULK, message.arrived, taught=now)
            else:
                source = self._source(event.out_of, folder)
                labels[folder] = Label(folder, Origin.DRAG, now, source, taught=now)
        return Memory(tuple(labels.values()))

    def _source(self, out_of: frozenset[int], into: int) -> int:
        """The folder that a drag corrects, or 0. A move within Junk corrects nothing."""
        if self._folders[into].kind == "junk":
            out_of = frozenset(f for f in out_of if self._folders[f].kind != "junk")
        return min(out_of, default=0)

    def _crowded(self) -> frozenset[int]:
        """The folders that mail is pouring into. A large move may be seen over several syncs, so
        what was taken for drags a moment ago is made ordinary too."""
        counts = Counter(folder for _, event in self._drags for folder in event.folders)
        crowded = set()
        for folder, count in counts.items():
            recent = self._messages.moved_into(folder, self._now - _BULK_SECONDS)
            if len(self._drags) >= BULK or count + len(recent) >= BULK:
                crowded.add(folder)
            if count + len(recent) >= BULK:
                for identity in recent:
                    self._make_ordinary(identity, folder)
        return frozenset(crowded)

    def _make_ordinary(self, identity: str, folder: int) -> None:
        memory, arrived = self._messages.memory(identity), self._messages.known(identity).arrived
        labels = tuple(
            Label(folder, Origin.BULK, arrived, taught=label.taught)
            if label.folder == folder
            else label
            for label in memory.labels
        )
        if labels != memory.labels:
            self._messages.remember(identity, Memory(labels))

    def _names(self, folders: frozenset[int]) -> dict[int, str]:
        return {folder: self._folders[folder].name for folder in folders}

    def _add_to_history(self, identity: str, event: Event, earlier: Memory) -> None:
        before = Before(memories={identity: earlier})
        entry = HistoryEntry(self._now, "drag", before, identity, self._names(event.folders))
        if event.case == Case.RESCUE:
            entry = entry._replace(kind="rescue", folders=self._names(event.out_of))
        self._ledger.history.add(entry)
