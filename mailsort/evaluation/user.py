"""A simulated user. A day after a message comes, they drag it to its folder or leave it, read.

What that teaches is worked out by the code that a sync uses, in a ledger that is held in memory.
"""

import random
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mailsort.evaluation.loading import Filed
from mailsort.learn.examples import Example
from mailsort.learn.filter import Folder
from mailsort.state.ledger import Ledger, in_memory
from mailsort.state.ledger.folders import KnownCopy
from mailsort.sync.drags import Arrival, Sighting, name_case
from mailsort.sync.teaching import Teaching

DAY = 86400
DILIGENT = 1.0
CASUAL = 0.7


class SimulatedUser:
    def __init__(self, ledger: Ledger, folders: Sequence[Folder], diligence: float) -> None:
        self._ledger, self._diligence = ledger, diligence
        self._folders = {folder.id: folder for folder in folders}
        self._kinds = {folder.id: folder.kind for folder in folders}
        self._random = random.Random(0)
        self._unseen: deque[tuple[Filed, int]] = deque()

    @classmethod
    @contextmanager
    def of(cls, folders: Sequence[Folder], diligence: float) -> Iterator["SimulatedUser"]:
        with in_memory() as ledger:
            yield cls(ledger, folders, diligence)

    def receive(self, filed: Filed, delivered_to: int) -> None:
        self._unseen.append((filed, delivered_to))

    def taught_by(self, time: float) -> list[Example]:
        while self._unseen and self._unseen[0][0].time + DAY < time:
            self._deal_with(*self._unseen.popleft())
        self._teaching(time).ripen()
        return self._ledger.messages.examples()

    def _deal_with(self, filed: Filed, lies_in: int) -> None:
        messages, identity = self._ledger.messages, filed.message.identity
        messages.add(filed.message, filed.time)
        known = messages.known(identity)._replace(home=frozenset({lies_in}), deleted=None)
        messages.update(known)
        if lies_in == filed.folder.id or self._random.random() >= self._diligence:
            self._ledger.folders.put_copy(lies_in, identity, KnownCopy(identity, filed.time))
            return
        moved = Arrival(filed.folder.id, "moved")
        seen = Sighting(known.home, frozenset({filed.folder.id}), (moved,), is_read=True)
        teaching = self._teaching(filed.time + DAY)
        teaching.take(known, name_case(seen, self._kinds), is_first_start=False)
        teaching.finish()

    def _teaching(self, now: float) -> Teaching:
        return Teaching(self._ledger, self._folders, "", now)
