"""Hand each user's upkeep to a worker process when it is due, so that no fit delays a verdict.

One worker is kept for what a user is waiting on: a drag, a command or a forward.
"""

import asyncio
import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import inf

import msgspec

from mailsort.config import Config

log = logging.getLogger(__name__)

# Round figures. The wait after a crash grows with the square of the crashes in a row.
_AFTER_CRASH_SECONDS = 2.0
_LONGEST_BACKOFF_SECONDS = 900.0


class _Worker:
    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> asyncio.subprocess.Process:
        if not self._process or self._process.returncode is not None:
            pipe, module = asyncio.subprocess.PIPE, "mailsort.daemon.worker"
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", module, stdin=pipe, stdout=pipe
            )
        return self._process

    async def do(self, config: Config, address: str, started: float) -> float | None:
        """Returns the seconds until the user is due again. Raises OSError if the process dies."""
        process = await self.start()
        assert process.stdin and process.stdout
        process.stdin.write(msgspec.json.encode([config, address, started]) + b"\n")
        if not (answer := await process.stdout.readline()):
            raise ChildProcessError(f"its worker ended with status {await process.wait()}")
        again: float | None = msgspec.json.decode(answer)
        return again

    async def stop(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.terminate()
            await self._process.wait()


@dataclass(frozen=True)
class _Job:
    urgent: bool
    task: asyncio.Task[None]


class Scheduler:
    def __init__(self, config: Callable[[], Config], reaches: Callable[[str], bool]) -> None:
        """A user whom `reaches` denies is passed over. They are woken when it no longer does."""
        self._config, self._reaches = config, reaches
        self.started = 0.0  # mail that is older than this is not a new user's new mail
        self._workers = [_Worker() for _ in range(config().learning.workers)]
        self._idle = list(self._workers)
        self._urgent: dict[str, float] = {}  # when each user is due
        self._routine: dict[str, float] = {}
        self._running: dict[str, _Job] = {}
        self._crashes: dict[str, int] = {}
        self._changed = asyncio.Event()

    @property
    def backlog(self) -> int:
        return len({*self._urgent, *self._routine, *self._running})

    def wake(self, address: str, after: float, urgent: bool) -> None:
        when = time.monotonic() + after
        due = self._urgent if urgent else self._routine
        if when < due.get(address, inf):
            due[address] = when
            self._changed.set()

    async def run(self) -> None:
        try:
            for worker in self._workers:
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
        while self._idle and (urgent or self._room_for_routine()):
            waiting = due.keys() - self._running.keys()
            if not waiting:
                break
            address = min(waiting, key=lambda address: due[address])
            if (wait := due[address] - time.monotonic()) > 0:
                return wait
            del due[address]
            self._routine.pop(address, None)
            if not self._reaches(address):
                continue
            task = asyncio.create_task(self._do(self._idle.pop(), address))
            self._running[address] = _Job(urgent, task)
        return inf

    def _room_for_routine(self) -> bool:
        routine = [job for job in self._running.values() if not job.urgent]
        return len(routine) < max(1, len(self._workers) - 1)

    async def _do(self, worker: _Worker, address: str) -> None:
        try:
            again = await worker.do(self._config(), address, self.started)
            self._crashes.pop(address, None)
        except OSError as error:
            log.error("%s: learning will be tried again: %s", address, error)
            self._crashes[address] = self._crashes.get(address, 0) + 1
            backoff = _AFTER_CRASH_SECONDS * self._crashes[address] ** 2
            again = min(backoff, _LONGEST_BACKOFF_SECONDS)
        finally:
            del self._running[address]
            self._idle.append(worker)
            self._changed.set()
        if again is not None:
            self.wake(address, again, urgent=False)
