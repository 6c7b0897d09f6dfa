"""How a new copy of a message came to be where it is, going by the message's trace. No I/O.

A move keeps the instance, and a client's upload has a new guid. A restore brings back an old guid,
in a new instance or in one that it shares with the backup. Dovecot gives a new guid to a message
that is moved back to where it was.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from mailsort.learn.filter import Folder
from mailsort.state.ledger.messages import Trace
from mailsort.sync.drags import Arrival, Cause
from mailsort.sync.scan import Examined

T = TypeVar("T")

# A client that moves mail in two steps is done within this.
_PROMPT_SECONDS = 600
_KEPT = 20  # guids and instances, of each message


@dataclass(frozen=True)
class Past:
    """What had happened to a message, up to the copies that it has just lost."""

    trace: Trace
    lost: frozenset[int]  # the folders that have lost a copy since the last sync
    was_wiped: bool  # those folders have lost all their mail
    was_rewritten: bool  # they all hold the message again
    was_absent: bool  # no folder held it at the last sync
    quiet_seconds: float  # since its copies last changed
    visited_names: frozenset[str]  # of the folders that have held it

    @property
    def is_prompt(self) -> bool:
        return self.quiet_seconds <= _PROMPT_SECONDS

    @property
    def copied_to(self) -> frozenset[int]:
        """Where the user has put a copy, if the original's going would complete a move."""
        if self.is_prompt:
            return frozenset(self.trace.copied + self.trace.ambiguous)
        return frozenset(self.trace.copied)


def of_known_delivery(past: Past, into: Folder, copy: Examined, copies: int) -> Cause:
    """`copies` is how many the mailbox now has of the message."""
    trace, folder = past.trace, into.id
    is_same_instance, is_backed_up = copy.instance in trace.instances, copy.links > copies
    # As Restored/Work is, for a message that was in Work.
    is_named_like_a_restore = any(into.name.endswith(f"/{name}") for name in past.visited_names)
    if folder in past.lost or (past.was_absent and (is_backed_up or not past.is_prompt)):
        return "restored"
    is_rolling = past.was_wiped and past.is_prompt and not is_same_instance  # a folder at a time
    if folder in trace.vanished and (is_rolling or not past.lost):
        return "restored"
    if (into.name, copy.guid) in trace.guids and (copy.links > 1 or not is_same_instance):
        return "restored"
    if past.lost:
        return "ambiguous" if past.was_rewritten and is_named_like_a_restore else "moved"
    if is_same_instance:
        # Once the original has been written anew, the old instance lives on only in a backup.
        was_replaced = copy.instance != trace.instances[-1]
        # Copies in other instances hide the backup's link from the count, so names tell too.
        is_beside_original = is_named_like_a_restore and not past.was_absent
        return "ambiguous" if is_backed_up or was_replaced or is_beside_original else "moved"
    if any(guid == copy.guid for _, guid in trace.guids):  # some servers move by copying
        return "ambiguous"
    if is_named_like_a_restore:
        return "ambiguous"
    return "ambiguous" if folder in trace.visited and not past.was_absent else "moved"


def next_trace(
    past: Past, arrivals: Sequence[Arrival], holders: frozenset[int], home: frozenset[int]
) -> Trace:
    trace = past.trace
    moved = {arrival.folder for arrival in arrivals if arrival.cause in ("moved", "journalled")}
    vanished = set(trace.vanished)
    if moved and past.was_absent:  # a client deleted it first, and has now uploaded it
        vanished.clear()
    elif not (moved or past.copied_to):
        vanished |= past.lost
    trace = replace(
        trace,
        visited=tuple(sorted({*trace.visited, *holders, *home, *past.lost})),
        vanished=tuple(sorted(vanished - holders)),
    )
    if past.lost or past.was_absent:
        return replace(trace, copied=(), ambiguous=())
    if arrivals:
        ambiguous = {arrival.folder for arrival in arrivals if arrival.cause == "ambiguous"}
        return replace(trace, copied=tuple(sorted(moved)), ambiguous=tuple(sorted(ambiguous)))
    return trace if past.is_prompt else replace(trace, ambiguous=())


def with_copies(
    trace: Trace, copies: Sequence[tuple[str, Examined]], deliveries: Iterable[int]
) -> Trace:
    """`copies` come with the name of the folder that each is in, or was delivered to."""
    guids = [(folder, copy.guid) for folder, copy in copies if copy.guid]
    instances = [copy.instance for _, copy in copies if copy.instance]
    return replace(
        trace,
        deliveries=tuple(sorted({*trace.deliveries, *deliveries})),
        guids=_newest(trace.guids, guids),
        instances=_newest(trace.instances, instances),
    )


def _newest(old: tuple[T, ...], new: list[T]) -> tuple[T, ...]:
    return (*(one for one in old if one not in new), *dict.fromkeys(new))[-_KEPT:]
