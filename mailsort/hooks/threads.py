"""Threads for verdicts.

Threads that compute side by side spend more time passing the interpreter's lock than working. So
quick jobs queue for one thread, and move to the others only if a job before them gets stuck.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 0.1


class Judges:
    def __init__(self) -> None:
        self._lane = ThreadPoolExecutor(1, "quick")
        self._others = ThreadPoolExecutor(8, "slow")

    async def run(self, job: Callable[[], T], is_quick: bool) -> T:
        if is_quick:
            queued = self._lane.submit(job)
            timer = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, queued.cancel)
            try:
                return await asyncio.wrap_future(queued)
            except asyncio.CancelledError:
                task = asyncio.current_task()
                if task and task.cancelling():
                    raise
            finally:
                timer.cancel()
        return await asyncio.wrap_future(self._others.submit(job))
