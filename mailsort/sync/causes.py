"""Tell from a known message's past whether its new copy was moved there or restored. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from mailsort.learn.filter import Folder
from mailsort.mailbox.protocol import Evidence
from mailsort.state.ledger.messages import Trace
from mailsort.sync.drags import Arrival, Cause

# A client that moves mail in two steps is done within this.
_PROMPT_SECONDS = 600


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
    restored: frozenset[int]  # the folders whose other mail shows that they have been restored

    @property
    def is_prompt(self) -> bool:
        return self.quiet_seconds <= _PROMPT_SECONDS

    @property
    def is_lost_to_a_restore(self) -> bool:
        if self.lost:
            return self.lost <= self.restored
        return self.was_absent and self.trace.is_lost_to_a_restore

    @property
    def copied_to(self) -> frozenset[int]:
        """Where the user has put a copy, if the original's going would complete a move."""
        if self.is_prompt and not self.is_lost_to_a_restore:
            return frozenset(self.trace.copied + self.trace.ambiguous)
        return frozenset(self.trace.copied)


def of_known_delivery(past: Past, into: Folder, evidence: Evidence) -> Cause:
    trace, folder = past.trace, into.id
    # As Restored/Work is, for a message that was in Work.
    is_named_like_a_restore = any(into.name.endswith(f"/{name}") for name in past.visited_names)
    was_there = folder in trace.visited or into.name in past.visited_names
    if evidence.is_restored or folder in past.lost:
        return "restored"
    if past.was_absent and (evidence.may_be_restored or not past.is_prompt):
        return "restored"
    if was_there and (folder in past.restored or past.is_lost_to_a_restore):
        return "restored"
    is_rolling = past.was_wiped and past.is_prompt and not evidence.is_original  # by folders
    if folder in trace.vanished and (is_rolling or not past.lost):
        return "restored"
    if past.lost:
        return "ambiguous" if past.was_rewritten and is_named_like_a_restore else "moved"
    if evidence.may_be_restored or (is_named_like_a_restore and not past.was_absent):
        return "ambiguous"
    if evidence.is_original:
        return "moved"
    is_back = was_there and not past.was_absent
    return "ambiguous" if is_back or is_named_like_a_restore else "moved"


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
        is_lost_to_a_restore=not holders
        and (past.is_lost_to_a_restore or trace.is_lost_to_a_restore),
    )
    if past.lost or past.was_absent:
        return replace(trace, copied=(), ambiguous=())
    if arrivals:
        ambiguous = {arrival.folder for arrival in arrivals if arrival.cause == "ambiguous"}
        return replace(trace, copied=tuple(sorted(moved)), ambiguous=tuple(sorted(ambiguous)))
    return trace if past.is_prompt else replace(trace, ambiguous=())
