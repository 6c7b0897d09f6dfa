"""Classify a change in the folders that hold a message, for example as a drag or as archiving.

Clients move mail in many ways, and a sync may come in the middle of a move. So nothing here follows
single copies: it compares the folders that hold a message now with those that held it last.
docs/learning.md has the table of cases. No I/O.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from mailsort.learn.examples import INBOX
from mailsort.learn.filter import BINS, DESTINATIONS, Kind

# How a copy came to be where it is. Only one that was moved is the user's doing. One that is
# ambiguous may be a copy or a restore, and is a drag only if the original goes next.
Cause = Literal["moved", "delivered", "restored", "ambiguous", "journalled"]


class Arrival(NamedTuple):
    folder: int
    cause: Cause
    is_guess: bool = False  # mailsort chose this folder, or the message's sender did


@dataclass(frozen=True)
class Sighting:
    """All that a sync knows of one message whose copies have changed."""

    home: frozenset[int]  # the destinations that it was last seen in, or was just sorted to
    holders: frozenset[int]  # the folders of any kind that hold it now
    arrivals: tuple[Arrival, ...]
    is_read: bool
    copied_to: frozenset[int] = frozenset()  # by the user, at an earlier sync
    is_just_sorted: bool = False  # its delivery obeyed a verdict, and is seen for the first time
    was_discarded: bool = False  # and it has not been out of Trash since
    was_filed_by_a_rule: bool = False  # mailsort saw it come in, and Sieve put it elsewhere
    is_first_start: bool = False


class Case(Enum):
    DRAG = auto()
    RESCUE = auto()  # out of Junk or a discard, to a folder that is no destination
    SECOND_HALF = auto()  # the original has gone, after the user copied it
    ARCHIVED = auto()  # read, and archived from where it lay
    FOUND = auto()  # never seen before, in folders where the user has left it
    FOUND_IN_INBOX = auto()  # never seen before, and read
    FOUND_IN_ALL_MAIL = auto()
    MARKED_READ = auto()  # by the rule that filed it, for all that is known
    NOTHING = auto()


class Event(NamedTuple):
    case: Case
    home: frozenset[int]  # from now on
    folders: frozenset[int] = frozenset()  # that it was dragged to, or is an example of
    out_of: frozenset[int] = frozenset()


_IN_INBOX = frozenset({INBOX})


def name_case(seen: Sighting, kinds: Mapping[int, Kind]) -> Event:
    here = frozenset(folder for folder in seen.holders if kinds[folder] in DESTINATIONS)
    if not seen.home:
        return _never_placed(seen, here, kinds)
    gone = seen.home - here
    moved_to = frozenset(a.folder for a in seen.arrivals if a.cause == "moved")
    if into := _dragged_into(seen, moved_to & here, gone):
        return Event(Case.DRAG, here, into, gone)
    is_users_doing = all(arrival.cause == "moved" for arrival in seen.arrivals)
    copied_to = seen.copied_to & seen.holders if gone and is_users_doing else frozenset()
    if into := copied_to & (here - seen.home):
        return Event(Case.DRAG, here, into, gone)
    if copied_to & here:
        return Event(Case.SECOND_HALF, here, here, gone)
    if here:
        ambiguous = {arrival.folder for arrival in seen.arrivals if arrival.cause == "ambiguous"}
        return Event(Case.NOTHING, here - (ambiguous - seen.home) or here)
    kept_in = _kept_in(seen.holders, seen.holders, kinds) - {"all"}
    put_in = _kept_in(moved_to | copied_to, seen.holders, kinds)
    if put_in and (seen.was_discarded or any(kinds[folder] == "junk" for folder in gone)):
        return Event(Case.RESCUE, _IN_INBOX, _IN_INBOX, gone)
    if (kept_in | put_in) & {"archive", "all"} and seen.is_read:
        return Event(Case.ARCHIVED, seen.home, seen.home)
    return Event(Case.NOTHING, seen.home)


def _kept_in(
    folders: frozenset[int], holders: frozenset[int], kinds: Mapping[int, Kind]
) -> set[Kind]:
    """Their kinds, less the bins. All Mail counts only where nothing else holds the message."""
    kept_in = {kinds[folder] for folder in folders} - {*BINS}
    if any(kinds[folder] != "all" for folder in holders):
        kept_in.discard("all")
    return kept_in


def _dragged_into(seen: Sighting, moved_to: frozenset[int], gone: frozenset[int]) -> frozenset[int]:
    """A new copy in a folder that held the message already is a move if another folder lost it."""
    if seen.was_discarded or (gone and not seen.is_just_sorted):
        return moved_to
    return moved_to - seen.home


def _never_placed(seen: Sighting, here: frozenset[int], kinds: Mapping[int, Kind]) -> Event:
    held_as = {kinds[folder] for folder in seen.holders}
    if not here:
        if not (seen.arrivals and all(_is_put_away(seen, one) for one in seen.arrivals)):
            return Event(Case.NOTHING, frozenset())
        if "archive" in held_as:
            return Event(Case.FOUND, _IN_INBOX, _IN_INBOX)
        # It gets no home, so a copy that turns up in a folder later is no drag.
        if held_as == {"all"}:
            return Event(Case.FOUND_IN_ALL_MAIL, frozenset(), _IN_INBOX)
        return Event(Case.NOTHING, frozenset())
    if seen.was_filed_by_a_rule and seen.is_read and INBOX not in here and not seen.is_first_start:
        return Event(Case.MARKED_READ, here)
    filed = frozenset(folder for folder in here - _IN_INBOX if _is_users_choice(seen, folder))
    if filed:
        return Event(Case.FOUND, here, filed | (here & _IN_INBOX) if seen.is_read else filed)
    if seen.is_read and INBOX in here:
        return Event(Case.FOUND_IN_INBOX, here, _IN_INBOX)
    return Event(Case.NOTHING, here)


def _is_put_away(seen: Sighting, arrival: Arrival) -> bool:
    """By the user, and not by its delivery."""
    is_handled = seen.is_read and not seen.was_filed_by_a_rule
    return not arrival.is_guess and (is_handled or seen.is_first_start or arrival.cause == "moved")


def _is_users_choice(seen: Sighting, folder: int) -> bool:
    """A sender can steer any filter, so new mail in a folder counts only once it has been read."""
    arrivals = [arrival for arrival in seen.arrivals if arrival.folder == folder]
    if any(arrival.is_guess for arrival in arrivals):
        return seen.is_read and seen.is_first_start
    if seen.is_first_start or any(arrival.cause == "moved" for arrival in arrivals):
        return True
    return seen.is_read and not seen.was_filed_by_a_rule
