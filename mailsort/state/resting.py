"""Stay away from an IMAP server that has asked mailsort to slow down, for as long as it asked.

The wait is recorded in a file, so that it applies to every process and survives a restart.
"""

import logging
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from mailsort.errors import Problem
from mailsort.state import files
from mailsort.state.locks import locked

log = logging.getLogger(__name__)

_FILE = "imap-resting.json"
_LONGEST_SECONDS = 86400
_MOST_DOUBLINGS = 6
_FORGIVEN_SECONDS = 600  # of work after a rest, before the next starts short again


class Resting(Problem):
    """It has been logged already."""

    def __init__(self, said: str, until: float) -> None:
        when = time.strftime("%H:%M", time.localtime(until + 59))
        super().__init__(f"{said.rstrip('.')}. As the server asks, mailsort waits until {when}.")
        self.seconds = until - time.time()


class _Record(msgspec.Struct):
    said: str
    since: float
    until: float
    count: int


def current(state: Path) -> Resting | None:
    record = _read(state)
    if record and record.since <= time.time() < record.until:
        return Resting(record.said, record.until)
    return None


def begin(state: Path, said: str, seconds: float, is_a_guess: bool) -> Resting:
    """A guess doubles each time that it proves too short."""
    with locked(state / "imap-resting.lock", wait=10):
        if resting := current(state):
            return resting
        last, now = _read(state), time.time()
        count = last.count + 1 if last and abs(now - last.until) < _FORGIVEN_SECONDS else 0
        seconds *= 2 ** min(count, _MOST_DOUBLINGS) if is_a_guess else 1
        record = _Record(said, now, now + min(seconds, _LONGEST_SECONDS), count)
        files.write(state / _FILE, [msgspec.json.encode(record)])
    resting = Resting(said, record.until)
    log.log(logging.DEBUG if count else logging.WARNING, "%s", resting)
    return resting


def _read(state: Path) -> _Record | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode((state / _FILE).read_bytes(), type=_Record)
    return None
