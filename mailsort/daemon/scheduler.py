"""Hand each user's chores to worker processes when they are due, so that no fit delays a verdict.

One worker is kept for what a user is waiting on: a drag, a command or a forward.
"""

import asyncio
import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf

import msgspec

from mailsort.config import Config

log = logging.getLogger(__name__)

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

    async def do(self, config: Config, address: str) -> float | None:
        """Raises OSError if the process dies."""
        process = await self.start()
        assert process.stdin and process.stdout
        process.stdin.write(msgspec.json.encode([config, address]) + b"\n")
        if not (answer := await process.stdout.readline()):
            raise ChildProcessError(f"its worker ended with status {await process.wait()}")
        again: float | None = msgspec.json.decode(answer)
        return again

    async def stop(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.terminate()
            await self._process.wait()


class Scheduler:
    def __init__(self, config: Callable[[], Config]) -> None:
        self._config = config
        self._workers = [_Worker() for _ in range(config().learning.workers)]
        self._idle = list(self._workers)
        self._due: dict[bool, dict[str, float]] = {True: {}, False: {}}  # by urgency, then user
        self._running: dict[str, tuple[bool, asyncio.Task[None]]] = {}
        self._crashes: dict[str, int] = {}
        self._changed = asyncio.Event()

    @property
    def backlog(self) -> int:
        return len({*self._due[True], *self._due[False], *self._running})

    def wake(self, address: str, after: float, urgent: bool) -> None:
        when = time.monotonic() + after
        if when < self._due[urgent].get(address, inf):
            self._due[urgent][address] = when
            self._changed.set()

    async def run(self) -> None:
        try:
            for worker in self._workers:
                await worker.start()
            while True:
                self._changed.clear()
                wait = min(self._start_due(True), self._start_due(False))
                with suppress(TimeoutError):
                    async with asyncio.timeout(None if wait == inf else wait):
                        await self._changed.wait()
        finally:
            for _, task in self._running.values():
                task.cancel()
            await asyncio.gather(*(worker.stop() for worker in self._workers))

    def _start_due(self, urgent: bool) -> float:
        """Start what can start. Returns the seconds until more is due."""
        due = self._due[urgent]
        while self._idle and (urgent or self._room_for_routine()):
            address = min(due.keys() - self._running.keys(), key=due.__getitem__, default=None)
            if address is None:
                break
            if (wait := due[address] - time.monotonic()) > 0:
                return wait
            del due[address]
            self._due[False].pop(address, None)
            task = asyncio.create_task(self._do(self._idle.pop(), address, urgent))
            self._running[address] = urgent, task
        return inf

    def _room_for_routine(self) -> bool:
        routine = sum(not urgent for urgent, _ in self._running.values())
        return routine < max(1, len(self._workers) - 1)

    async def _do(self, worker: _Worker, address: str, urgent: bool) -> None:
        try:
            again = await worker.do(self._config(), address)
            self._crashes.pop(address, None)
        except OSError as error:
            log.error("%s: learning will be tried again: %s", address, error)
            self._crashes[address] = self._crashes.get(address, 0) + 1
            again = min(
                _AFTER_CRASH_SECONDS * self._crashes[address] ** 2, _LONGEST_BACKOFF_SECONDS
            )
        finally:
            del self._running[address]
            self._idle.append(worker)
            self._changed.set()
        if again is not None:
            self.wake(address, again, urgent=False)
