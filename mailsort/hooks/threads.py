"""Run the daemon's classification of messages in threads, off the event loop.

Threads that compute side by side spend much of their time passing the GIL. So quick jobs take
turns, unless a job before them gets stuck. The language model runs outside the turns.
In a flood, mail that would have to queue for it stays in INBOX instead.
"""

import asyncio
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from mailsort.errors import NoLanguageModel
from mailsort.learn.case import Reader
from mailsort.mail.message import Message
from mailsort.verdict import Meaning

T = TypeVar("T")

# Round figures. A verdict takes a few milliseconds, the language model about 20.
_PATIENCE_SECONDS = 0.1
_THREADS = 32
MOST_READ_AT_ONCE = 8  # different texts. A mail to many users is read once.


class VerdictThreads:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_THREADS, "verdicts")
        self._turn, self._thread = threading.Lock(), threading.local()
        self._cores = threading.Semaphore(os.cpu_count() or 1)
        self._being_read, self._counting = Counter[tuple[str, str]](), threading.Lock()

    async def run(self, job: Callable[[], T], is_quick: bool) -> T:
        def in_turn() -> T:
            self._thread.has_turn = is_quick and self._turn.acquire(timeout=_PATIENCE_SECONDS)
            try:
                return job()
            finally:
                self._end_turn()

        return await asyncio.wrap_future(self._pool.submit(in_turn))

    def queued(self, reader: Reader) -> Reader:
        """For use within a job."""

        def read(message: Message) -> Meaning | None:
            self._end_turn()
            with self._place_for((message.subject, message.opening)), self._cores:
                return reader(message)

        return read

    def _end_turn(self) -> None:
        if self._thread.has_turn:
            self._thread.has_turn = False
            self._turn.release()

    @contextmanager
    def _place_for(self, text: tuple[str, str]) -> Iterator[None]:
        with self._counting:
            if text not in self._being_read and len(self._being_read) >= MOST_READ_AT_ONCE:
                raise NoLanguageModel("too much mail came at once to check it for urgency")
            self._being_read[text] += 1
        try:
            yield
        finally:
            with self._counting:
                self._being_read -= Counter([text])
