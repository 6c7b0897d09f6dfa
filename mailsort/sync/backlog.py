"""Download as much of an account's old mail as training needs, newest first, in rounds.

Each folder has a window, which starts empty and is widened towards older mail. A sync sees only the
mail inside it. Every round is a sync of its own, so an interruption loses only that round.
"""

from collections.abc import Mapping, Sequence
from math import ceil

from msgspec.structs import replace

from mailsort.learn.examples import WORKING_SET
from mailsort.mailbox.protocol import Declined, Listed, Mailbox, Unavailable
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.windows import Window

MOST_AT_ONCE = 2000  # unknown messages in a folder that are read; a larger move is of old mail

_FILED = ("plain", "junk", "archive")  # they share the working set
_MOST = {"inbox": 3000, "sent": 1000, "all": 3000}
_MOST_ELSEWHERE = 200  # Trash and Drafts teach nothing
_STAGES = (1 / 8, 1 / 3, 1.0)  # of those numbers, in all folders; sorting begins after the first
_LEAST_IN_A_STAGE = 10
_ROUNDS, _SMALLEST_ROUND = 15, 300
_MOST_BYTES = 400 * 10**6
_DAY = 86400


def left(ledger: Ledger) -> int:
    """At most this many old messages are still to be read."""
    windows = ledger.windows.all()
    if ledger.windows.downloaded >= _MOST_BYTES:
        return 0
    level, last = _level(windows), len(_STAGES)
    return sum(max(_lacking(w, level, last), 1) for w in windows.values() if w.stage < last)


def is_enough(ledger: Ledger) -> bool:
    """To begin sorting."""
    return not left(ledger) or all(window.stage for window in ledger.windows.all().values())


class Widening:
    """The windows for one sync. The caller stores them with what that finds."""

    def __init__(self, ledger: Ledger, mailbox: Mailbox, every: Sequence[Listed]) -> None:
        self._ledger, self._mailbox = ledger, mailbox
        self._listed = {listed.ref for listed in every}
        self.has_new = False  # a window that shows nothing yet
        self.windows: dict[str, Window] = {}
        self.added: dict[str, Sequence[str]] = {}  # by folder, the old copies that are now inside
        self._stored = ledger.windows.all()
        self._older: dict[str, list[str]] = {}
        self._marks = {old.folder.ref: old.mark for old in ledger.folders.known() if old.present}

    def open(self, listed: Listed) -> None:
        """A folder that the user has just made is read whole, so that their drags count."""
        window = self._stored.get(listed.ref)
        if not window or window.mark != listed.mark:  # it may have been renamed
            gone = (one for ref, one in self._stored.items() if ref not in self._listed)
            window = next((one for one in gone if one.mark == listed.mark), None)
        if not window:
            window = Window(listed.mark, stage=len(_STAGES))
            if listed.kind != "copies" and self._marks.get(listed.ref) != listed.mark:
                refs = self._older[listed.ref] = self._mailbox.older(listed.ref, None)
                if len(refs) > (MOST_AT_ONCE if self._marks else 0):
                    window = Window(listed.mark, floor=refs[-1], left_out=len(refs))
                    self.has_new = True
        self.windows[listed.ref] = replace(window, kind=listed.kind)

    def give_up(self, folder: str) -> None:
        """It cannot be opened now, so its window stays as it was, and is not waited for."""
        self.windows.pop(folder, None)
        if folder in self._stored:
            self.windows[folder] = replace(self._stored[folder], stage=len(_STAGES))

    def widen(self) -> None:
        """By one round. All Mail comes last in each stage, once its other copies are known."""
        windows, level = self.windows, _level(self.windows)
        wanted = sum(_quota(window, level, len(_STAGES)) for window in windows.values())
        room = max(_SMALLEST_ROUND, wanted // _ROUNDS)
        for stage in range(1, len(_STAGES) + 1):
            for ref in sorted(windows, key=lambda ref: windows[ref].kind == "all"):
                if windows[ref].stage >= stage:
                    continue
                must_wait = windows[ref].kind == "all" and self.added and self._truncated()
                if room <= 0 or must_wait:
                    return
                try:
                    room -= self._widen(ref, _lacking(windows[ref], level, stage), room, stage)
                except (Declined, Unavailable):  # which the scan meets next, and reports
                    windows[ref] = replace(windows[ref], stage=stage)

    def _widen(self, ref: str, lacking: int, room: int, stage: int) -> int:
        window, taken = self.windows[ref], list[str]()
        if lacking:
            older = self._older.pop(ref, None) or self._mailbox.older(ref, window.floor)
            if window.kind == "all" and (horizon := self._horizon()):
                lacking = min(lacking, len(self._mailbox.older(ref, window.floor, horizon)))
            lacking = min(lacking, len(older))
            rest = len(older) - min(lacking, room)
            taken, self._older[ref] = older[rest:], older[:rest]
            floor = older[rest - 1] if rest else ""
            window = replace(window, floor=floor, left_out=rest, taken=window.taken + len(taken))
            self.added[ref] = [*taken, *self.added.get(ref, ())]
        if not window.left_out:
            window = replace(window, stage=len(_STAGES))
        elif lacking <= room:
            window = replace(window, stage=stage)
        self.windows[ref] = window
        return len(taken)

    def _truncated(self) -> list[str]:
        kinds = (*_FILED, "inbox", "sent")
        return [ref for ref, one in self.windows.items() if one.left_out and one.kind in kinds]

    def _horizon(self) -> float:
        """All Mail's older mail may lie unseen in a folder, and must not be taken for archived."""
        times = map(self._ledger.folders.arrival_times, self._truncated())
        return max((one[len(one) // 10] + _DAY for one in times if one), default=0.0)


def _level(windows: Mapping[str, Window]) -> int:
    """How many each folder may give, so that those with fewer leave more to the rest."""
    sizes = sorted(one.taken + one.left_out for one in windows.values() if one.kind in _FILED)
    room = WORKING_SET
    for number, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - number)):
            return share
        room -= size
    return WORKING_SET


def _quota(window: Window, level: int, stage: int) -> int:
    most = level if window.kind in _FILED else _MOST.get(window.kind, _MOST_ELSEWHERE)
    share = max(ceil(most * _STAGES[stage - 1]), _LEAST_IN_A_STAGE)
    return min(share, window.taken + window.left_out)


def _lacking(window: Window, level: int, stage: int) -> int:
    return max(_quota(window, level, stage) - window.taken, 0)
