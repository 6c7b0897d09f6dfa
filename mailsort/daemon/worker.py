"""A worker process. It reads a job a line, and answers with when that user is next due.

It may be killed at any moment: every write is a transaction or a rename.
It ends when the daemon does.
"""

import logging
import os
import signal
import sqlite3
import sys
import time

import msgspec

from mailsort import logs, sync
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.feedback import upkeep
from mailsort.hooks import arrival
from mailsort.mailbox import users
from mailsort.mailbox.protocol import UnknownUser
from mailsort.state.accounts import User
from mailsort.state.locks import Busy

log = logging.getLogger(__name__)

_WAIT_SECONDS = 2.0  # for a lock
_BUSY_SECONDS = 2.0
_RETRY_SECONDS = 30.0


def attend(config: Config, user: User, now: float, started: float) -> bool:
    """Returns whether nothing is left to try again. `started` is when the daemon did."""
    if not upkeep.is_wanted(config, user):
        return True
    with sync.synced(config, user, now, _WAIT_SECONDS) as account:
        if config.sorts_after_arrival:
            arrival.sort(account, started)
        return upkeep.after_sync(account, _WAIT_SECONDS, may_welcome=True)


def _work(config: Config, address: str, started: float) -> float | None:
    try:
        user = users.find(config, address)
        return None if attend(config, user, time.time(), started) else _RETRY_SECONDS
    except UnknownUser:
        return None
    except Busy as error:
        log.info("%s: %s", address, error)
        return _BUSY_SECONDS
    except (Problem, OSError, sqlite3.OperationalError) as error:
        log.error("%s: learning waits: %s", address, error)
    except Exception:
        log.exception("%s: learning failed", address)
    return _RETRY_SECONDS


def main() -> None:
    for ignored in (signal.SIGINT, signal.SIGHUP):
        signal.signal(ignored, signal.SIG_IGN)
    os.nice(10)
    logs.start(logging.INFO)
    for line in sys.stdin.buffer:
        again = _work(*msgspec.json.decode(line, type=tuple[Config, str, float]))
        try:
            os.write(1, msgspec.json.encode(again) + b"\n")
        except BrokenPipeError:
            return


if __name__ == "__main__":
    main()
