"""Run the daemon's classification of messages in threads, off the event loop.

Threads that compute side by side spend much of their time passing the GIL. So quick jobs queue for
one thread, and move to the others only if a job before them gets stuck. With four clients at once,
a verdict then takes about a third less CPU time than in a plain pool.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# Round figures. A verdict takes a few milliseconds, and its default deadline is 3 seconds.
_PATIENCE_SECONDS = 0.1
_SLOW_THREADS = 8


class VerdictThreads:
    def __init__(self) -> None:
        self._quick = ThreadPoolExecutor(1, "quick")
        self._slow = ThreadPoolExecutor(_SLOW_THREADS, "slow")

    async def run(self, job: Callable[[], T], is_quick: bool) -> T:
        if is_quick:
            queued = self._quick.submit(job)
            # Cancelling has no effect on a job that has started, so no job runs twice.
            timer = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, queued.cancel)
            try:
                return await asyncio.wrap_future(queued)
            except asyncio.CancelledError:
                task = asyncio.current_task()
                if task and task.cancelling():  # by the caller, and not by the timer
                    raise
            finally:
                timer.cancel()
        return await asyncio.wrap_future(self._slow.submit(job))
