"""Track the messages and folders that could not be read, so that a sync can go on without them.

Each is logged once. It is tried again at the next sync, and then after a wait that doubles.
"""

import logging

import msgspec

from mailsort.state.ledger import Ledger

log = logging.getLogger(__name__)

FOLDER = ""  # in place of a copy's reference
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 30, 86400


class _Failure(msgspec.Struct, frozen=True, array_like=True):
    count: int
    time: float


class _Stored(msgspec.Struct):
    by_folder: dict[str, dict[str, _Failure]] = {}


class Failures:
    def __init__(self, ledger: Ledger, address: str, now: float) -> None:
        self._ledger, self._address, self._now = ledger, address, now
        self._earlier = ledger.meta.get("failures", _Stored()).by_folder
        self._current: dict[str, dict[str, _Failure]] = {}
        self._new: list[str] = []
        for folder, failures in self._earlier.items():
            if waiting := {ref: one for ref, one in failures.items() if self._must_wait(one)}:
                self._current[folder] = waiting

    def _must_wait(self, failure: _Failure) -> bool:
        wait = min(_FIRST_WAIT_SECONDS << min(failure.count, 20), _LONGEST_WAIT_SECONDS)
        return failure.count > 1 and abs(self._now - failure.time) < wait

    def waits(self, folder: str, ref: str) -> bool:
        return ref in self._current.get(folder, ())

    def are_due(self, folder: str) -> bool:
        return any(not self.waits(folder, ref) for ref in self._earlier.get(folder, ()))

    def add(self, folder: str, ref: str, why: str) -> None:
        """A message that has only just been moved or deleted has no `why`."""
        last = self._earlier.get(folder, {}).get(ref)
        count = 1 if not last else last.count + (last.time != self._now)
        self._current.setdefault(folder, {})[ref] = _Failure(count, self._now)
        if why and not last:
            self._new.append(why)

    def store(self) -> None:
        if self._current != self._earlier:
            self._ledger.meta.set("failures", _Stored(self._current))
        if self._new:
            what = "%s: %d message(s) or folder(s) cannot be read now, and are left. The first: %s"
            log.warning(what, self._address, len(self._new), self._new[0])
