"""Give each user's background work to a worker process, so that training never delays a verdict.

Users take turns, and one worker is reserved for what a user is waiting on: a drag, a command or a
forward. When a job takes long, a spare worker is started, up to twice the configured number in all.
The last spare is not given to a user whose own last job took long.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import inf

from mailsort.config import Config
from mailsort.daemon.jobs import Answer, Job, Lost, Worker
from mailsort.state.lag import Lag

log = logging.getLogger(__name__)

# Round figures. The wait after a crash grows with the square of the crashes in a row.
_AFTER_CRASH_SECONDS = 2.0
_LONGEST_BACKOFF_SECONDS = 900.0
_MOST_DOUBLINGS = 5  # of the time that a job gets, so that one which is only slow ends at last
_LONG_SECONDS = 2.0
_COSTLY_TIMES = 10  # for so many times a long job's length, its user is kept from the last spare
_LATE_SECONDS = 300


@dataclass(frozen=True)
class _Running:
    urgent: bool
    since: float
    worker: Worker
    task: asyncio.Task[None]


class Scheduler:
    def __init__(self, config: Callable[[], Config], reaches: Callable[[str], bool]) -> None:
        """A user whom `reaches` denies is passed over. They are woken when it no longer does."""
        self._config, self._reaches = config, reaches
        self.started = 0.0  # mail that is older than this is not a new user's new mail
        self._begun: set[str] = set()  # if their ledger is new again, it is so from then on
        self._size = config().learning.workers
        self._idle = [Worker() for _ in range(self._size)]
        self._workers = set(self._idle)
        self._urgent: dict[str, float] = {}  # when each user is due
        self._routine: dict[str, float] = {}
        self._running: dict[str, _Running] = {}
        self._costly: dict[str, float] = {}  # until when
        self._resting: dict[str, float] = {}  # after a crash; likewise
        self._crashes: dict[str, int] = {}
        self._failures: dict[str, str] = {}  # of each user's last job
        self._changed = asyncio.Event()

    @property
    def backlog(self) -> int:
        return len({*self._urgent, *self._routine, *self._running})

    def lags(self) -> list[Lag]:
        now, whys = time.monotonic(), {}
        for address, due in (*self._routine.items(), *self._urgent.items()):
            if now - due > _LATE_SECONDS and address not in self._running:
                whys[address] = f"it has waited {now - due:.0f} s for a worker"
        for address, job in self._running.items():
            if (silence := now - job.worker.heard) > self._config().learning.stall_seconds / 3:
                whys[address] = f"its worker has done nothing for {silence:.0f} s"
        return [Lag(*pair) for pair in sorted((whys | self._failures).items())]

    def wake(self, address: str, after: float, urgent: bool) -> None:
        when = time.monotonic() + after
        if not urgent:
            when = max(when, self._resting.get(address, when))
        due = self._urgent if urgent else self._routine
        if when < due.get(address, inf):
            due[address] = when
            self._changed.set()

    async def run(self) -> None:
        try:
            for worker in self._idle:
                await worker.start()
            while True:
                self._changed.clear()
                wait = min(self._start_due(urgent=True), self._start_due(urgent=False))
                with suppress(TimeoutError):
                    async with asyncio.timeout(None if wait == inf else wait):
                        await self._changed.wait()
        finally:
            for job in self._running.values():
                job.task.cancel()
            await asyncio.gather(*(worker.stop() for worker in self._workers))

    def _start_due(self, urgent: bool) -> float:
        """Start what can start. Returns the seconds until more is due."""
        due = self._urgent if urgent else self._routine
        while self._has_room(urgent):
            now, waiting = time.monotonic(), due.keys() - self._running.keys()
            if not waiting:
                break
            is_last_worker = len(self._running) + 1 == 2 * self._size
            times = self._after_the_costly(due) if is_last_worker else due
            address = min(waiting, key=times.__getitem__)
            if (wait := times[address] - now) > 0:
                return wait
            del due[address]
            self._routine.pop(address, None)
            if self._reaches(address):
                worker = self._idle.pop() if self._idle else Worker()
                self._workers.add(worker)
                task = asyncio.create_task(self._do(worker, address))
                self._running[address] = _Running(urgent, now, worker, task)
        return inf

    def _after_the_costly(self, due: dict[str, float]) -> dict[str, float]:
        costly = due.keys() & self._costly.keys()
        return due | {address: max(due[address], self._costly[address]) for address in costly}

    def _has_room(self, urgent: bool) -> bool:
        now, running = time.monotonic(), self._running.values()
        quick = [job for job in running if now - job.since < _LONG_SECONDS]
        if len(running) >= 2 * self._size or len(quick) >= self._size:
            return False
        if urgent:
            return True
        routine, quick_routine = (sum(not job.urgent for job in jobs) for jobs in (running, quick))
        return quick_routine < max(1, self._size - 1) and routine < self._size

    async def _do(self, worker: Worker, address: str) -> None:
        loop = asyncio.get_running_loop()
        turning_long = loop.call_later(_LONG_SECONDS * 1.01, self._changed.set)
        answer = await self._answer(worker, address)
        turning_long.cancel()
        now = time.monotonic()
        if answer.seconds >= _LONG_SECONDS:
            self._costly[address] = now + _COSTLY_TIMES * answer.seconds
        elif self._costly.get(address, inf) < now:
            del self._costly[address]
        if answer.failure:
            self._failures[address] = answer.failure
        else:
            self._failures.pop(address, None)
            if answer.again is None:
                self._begun.add(address)
        if answer.again is not None:
            self.wake(address, answer.again, answer.is_urgent)
        del self._running[address]
        self._changed.set()
        if len(self._idle) < self._size:
            self._idle.append(worker)
        else:
            await worker.stop()
            self._workers.remove(worker)

    async def _answer(self, worker: Worker, address: str) -> Answer:
        config, crashes = self._config(), self._crashes.pop(address, 0)
        patience = config.learning.stall_seconds * 2 ** min(crashes, _MOST_DOUBLINGS)
        self._resting.pop(address, None)
        try:
            started = time.time() if address in self._begun else self.started
            job = Job(config, address, started, self._failures.get(address, ""))
            return await worker.do(job, patience)
        except Lost as why:
            log.error("%s: learning will be tried again: %s", address, why)
            self._crashes[address] = crashes + 1
            backoff = min(_AFTER_CRASH_SECONDS * (crashes + 1) ** 2, _LONGEST_BACKOFF_SECONDS)
            self._resting[address] = time.monotonic() + backoff
            self._routine.pop(address, None)
            return Answer(backoff, failure=str(why), seconds=patience)
