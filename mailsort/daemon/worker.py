"""A worker process syncs, trains and answers commands for one user at a time.

It reads one job from each line of its input, and answers with when that user is next due. It may be
killed at any moment, since every write is a transaction or a rename. It ends when the daemon does.
"""

import logging
import os
import signal
import sqlite3
import sys
import time
from contextlib import suppress

import msgspec

from mailsort import logs, sync
from mailsort.config import Config
from mailsort.daemon.jobs import Answer, Job
from mailsort.errors import Problem
from mailsort.feedback import upkeep
from mailsort.hooks import arrival
from mailsort.mailbox import users
from mailsort.mailbox.protocol import UnknownUser
from mailsort.state import running, spool
from mailsort.state.accounts import User
from mailsort.state.locks import Busy
from mailsort.state.resting import Resting
from mailsort.sync import backlog

log = logging.getLogger(__name__)

TURN_SECONDS = 2.0  # of one user's command mails or new mail, before others get the worker
_BEAT_CPU_SECONDS = 0.01
_BEAT_SECONDS = 0.2
_WAIT_SECONDS = 2.0  # for a lock
_BUSY_SECONDS = 2.0
_PAUSE_SECONDS = 0.1  # after a long job, so that whoever waits for that user's lock gets it
_RETRY_SECONDS = 30.0
_FAILURE_CHARS = 300


def attend(config: Config, user: User, now: float, started: float) -> Answer:
    if not upkeep.is_wanted(config, user):
        return Answer()
    with sync.synced(config, user, now, _WAIT_SECONDS) as account:
        is_mail_left = config.sorts_after_arrival and arrival.sort(account, started, TURN_SECONDS)
        has_read_all = not backlog.left(account.ledger)
        is_done = upkeep.after_sync(account, _WAIT_SECONDS, has_read_all, TURN_SECONDS)
        if not (has_read_all or is_mail_left):
            sync.read_old_mail(account, TURN_SECONDS)
    if not is_done and spool.commands(user).waiting():
        return Answer(0, is_urgent=True)
    if is_mail_left or not has_read_all:
        return Answer(0)
    return Answer() if is_done else Answer(_RETRY_SECONDS)


def work(job: Job) -> Answer:
    """A failure that lasts is logged once."""
    user = None
    try:
        user = users.find(job.config, job.address)
        answer = attend(job.config, user, time.time(), job.started)
    except UnknownUser:
        return Answer()
    except Resting as rest:
        return Answer(rest.seconds)
    except Busy as error:
        log.info("%s: %s", job.address, error)
        return Answer(_BUSY_SECONDS)
    except (Problem, OSError, sqlite3.OperationalError) as error:
        answer = Answer(_RETRY_SECONDS, failure=str(error)[:_FAILURE_CHARS])
        if logs.gist(answer.failure) != logs.gist(job.last_failure):
            log.error("%s: learning waits: %s", job.address, error)
    except Exception as error:
        log.exception("%s: learning failed", job.address)
        answer = Answer(_RETRY_SECONDS, failure=f"it failed with {type(error).__name__}")
    if user:
        running.note_trouble(user.state, "work", answer.failure)
    return answer


def _beat_while_computing() -> None:
    """This timer counts CPU time, so a worker that waits for anything falls silent."""
    last = 0.0

    def beat(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last >= _BEAT_SECONDS:
            last = time.monotonic()
            with suppress(BrokenPipeError):
                os.write(1, b"\n")

    signal.signal(signal.SIGPROF, beat)
    signal.siginterrupt(signal.SIGPROF, False)
    signal.setitimer(signal.ITIMER_PROF, _BEAT_CPU_SECONDS, _BEAT_CPU_SECONDS)


def main() -> None:
    for ignored in (signal.SIGINT, signal.SIGHUP):
        signal.signal(ignored, signal.SIG_IGN)
    os.nice(10)
    logs.start(logging.INFO)
    _beat_while_computing()
    with suppress(BrokenPipeError):
        for line in sys.stdin.buffer:
            start = time.monotonic()
            answer = work(msgspec.json.decode(line, type=Job))
            answer = msgspec.structs.replace(answer, seconds=time.monotonic() - start)
            if answer.seconds >= TURN_SECONDS:
                time.sleep(_PAUSE_SECONDS)
            os.write(1, msgspec.json.encode(answer) + b"\n")
    signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    main()
