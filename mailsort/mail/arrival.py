"""Estimate when a message arrived, even where the mailbox's timestamp for it is wrong.

Copying a mailbox may lose its files' times. The newest Received header was written by the user's
own server, so it is trusted. The sender writes Date, so that is only a last resort.
"""

from collections import Counter
from collections.abc import Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

from mailsort.mail import wire

_SLACK_SECONDS = 86400  # for mail that waited in a queue, and for wrong time zones
_EARLIEST = 631_152_000  # 1990. Anything before is a clock that was never set.
_COPYING_SECONDS = 3600
_LEAST_COPIED = 10  # this many with one time, and old by their Dates, did not arrive then


class Times(NamedTuple):
    stored: float
    received: float | None
    written: float | None


def times_of(raw: bytes, stored: float) -> Times:
    received = wire.first_field(raw, "received").rpartition(";")[2]
    return Times(stored, _seconds(received), _seconds(wire.first_field(raw, "date")))


def arrivals(mail: Sequence[Times], now: float) -> list[float]:
    """For messages that are found together. None is later than `now`."""
    backdated = Counter(_hour(times) for times in mail if _is_backdated(times))
    everything = Counter(map(_hour, mail))
    copied = {
        hour
        for hour, count in backdated.items()
        if count >= _LEAST_COPIED and 2 * count >= everything[hour]
    }
    return [min(_arrival(times, _hour(times) in copied, now), now) for times in mail]


def _arrival(times: Times, was_copied: bool, now: float) -> float:
    if times.received and times.received <= now + _SLACK_SECONDS:
        is_plausible = abs(times.received - times.stored) <= _SLACK_SECONDS
        return times.stored if is_plausible else times.received
    if times.stored < _EARLIEST:
        return times.written or times.stored
    if was_copied and times.written:
        return min(times.written, times.stored)
    return times.stored


def _is_backdated(times: Times) -> bool:
    return times.written is not None and times.written < times.stored - _SLACK_SECONDS


def _hour(times: Times) -> int:
    return int(times.stored // _COPYING_SECONDS)


def _seconds(text: str) -> float | None:
    try:
        parsed = parsedate_tz(text)
        seconds = mktime_tz(parsed) if parsed else 0
    except (ValueError, OverflowError, IndexError):
        return None
    return float(seconds) if seconds >= _EARLIEST else None
