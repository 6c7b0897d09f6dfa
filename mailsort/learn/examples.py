"""An Example says that a message belongs in a folder. `working_set` picks the ones to train on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import IntEnum
from itertools import count
from typing import NamedTuple

INBOX = 1  # its folder id, in every ledger
WORKING_SET = 4000  # a fit of this many takes about a second, which a drag must wait for


class Origin(IntEnum):
    """How a label came about. Ledgers store these numbers."""

    READ = 0  # read and left there, or archived from there
    FOUND = 1  # already there, or put there by someone else's rule
    BULK = 2  # moved there with hundreds of others
    DRAG = 3


# Chosen by trial on the benchmark mailboxes.
STRENGTH = {Origin.READ: 0.4, Origin.FOUND: 1.0, Origin.BULK: 1.0, Origin.DRAG: 3.0}


class Example(NamedTuple):
    """Sorts oldest first, in an order that does not depend on how the ledger was filled."""

    time: float  # of the drag, or else of the message's arrival
    origin: int
    identity: str
    folder: int
    sender: str
    source: int = 0  # the folder that it was dragged out of

    @property
    def was_moved(self) -> bool:
        """Whether it had been filed for the user, and so gave them no choice to leave it be."""
        if self.origin == Origin.DRAG:
            return self.source > INBOX
        return self.origin == Origin.READ and self.folder != INBOX


def working_set(examples: Sequence[Example], size: int = WORKING_SET) -> list[Example]:
    """At most `size` examples, oldest first, so that a fit takes the same time in any mailbox.

    Half are the newest. The rest are dealt out evenly to the folders, and within a folder to its
    senders, so a busy list cannot crowd out a quiet correspondent.
    """
    ordered = sorted(examples)
    if len(ordered) <= size:
        return ordered
    older, newest = ordered[: -(size // 2)], ordered[-(size // 2) :]
    drag = Origin.DRAG  # looking up an enum's member for each example would double the time
    by_sender = _in_turns(older[::-1], newest, lambda e: (e.folder, e.sender, e.origin == drag))
    by_folder = _in_turns(by_sender, newest, lambda example: example.folder)
    return sorted(by_folder[: size - len(newest)]) + newest


def _in_turns(
    waiting: list[Example], taken: list[Example], group: Callable[[Example], Hashable]
) -> list[Example]:
    """Each group's first, then each group's second, and so on. Those `taken` have had a turn."""
    turns = defaultdict[Hashable, Iterator[int]](count)
    for example in taken:
        next(turns[group(example)])
    return sorted(waiting, key=lambda example: next(turns[group(example)]))
