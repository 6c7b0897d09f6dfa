"""The daemon's hooks call this Service to sort a message within the deadline, or queue a command.

Work on files and messages runs in threads, off the event loop.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Protocol, TypeVar

from msgspec.structs import replace

from mailsort import limits
from mailsort.config import Config
from mailsort.feedback import access
from mailsort.hooks.peers import Shares
from mailsort.hooks.stamp import stamp
from mailsort.hooks.threads import VerdictThreads
from mailsort.sorter import Sorter
from mailsort.state import filters, tickets
from mailsort.state.accounts import User
from mailsort.verdict import Envelope, Placement, Verdict, log_line

log = logging.getLogger(__name__)

T = TypeVar("T")

# Round figures.
_QUICK_BYTES = 100_000  # a larger message may take long to parse, so no other queues behind it
_FILE_THREADS = 32  # they mostly wait for the disk


class Observer(Protocol):
    def sorted(self, user: User, hook: str, verdict: Verdict, seconds: float) -> None: ...

    def commanded(self, user: User) -> None: ...


def _ticketed(config: Config, user: User, placement: Placement) -> Placement:
    """In the verdict's own thread, since passing to another would cost more than the writing."""
    with suppress(OSError):
        if line := stamp(user, placement):
            return replace(placement, ticket=tickets.issue(config, line))
    return placement


class Service:
    def __init__(self, config: Config, observer: Observer) -> None:
        self.config = config  # replaced on a reload
        self.connections = 0
        self.shares = Shares()
        self.unanswered = 0  # messages that have arrived whole and are not yet answered
        self._observer = observer
        self._cache = filters.Cache()
        self._verdict_threads = VerdictThreads()
        # Apart from those, so that a slow disk delays no verdict.
        self._file_threads = ThreadPoolExecutor(_FILE_THREADS, "files")

    def admit(self) -> bool:
        """Count a new connection, and say whether there is room for it."""
        self.connections += 1
        if self.connections > limits.CONNECTIONS:
            log.warning("turned a connection away: %d are open", limits.CONNECTIONS)
        return self.connections <= limits.CONNECTIONS

    def release(self) -> None:
        self.connections -= 1

    @contextmanager
    def handling(self) -> Iterator[None]:
        """A shutdown waits for this."""
        self.unanswered += 1
        try:
            yield
        finally:
            self.unanswered -= 1

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._file_threads.submit(work, *arguments))

    async def sort(
        self, who: Callable[[], User], raw: bytes, envelope: Envelope, with_ticket: bool = False
    ) -> tuple[User, Placement]:
        """Never takes longer than the deadline. Raises only if the user cannot be found in time."""
        start = time.perf_counter()
        sorter = Sorter(self.config, self._cache, self._verdict_threads.queued)
        found: list[User] = []  # filled by the thread, so that it is known even past the deadline

        def find_and_sort() -> Placement:
            found.append(who())
            placement = sorter.sort(found[0], raw, envelope)
            return _ticketed(sorter.config, found[0], placement) if with_ticket else placement

        is_quick = len(raw) < _QUICK_BYTES
        try:
            async with asyncio.timeout(self.config.sorting.deadline_seconds):
                placement = await self._verdict_threads.run(find_and_sort, is_quick)
        except TimeoutError:
            log.warning("%s: not sorted: the deadline passed", envelope.queue_id)
            placement = Placement(Verdict("unsorted", "the deadline passed"))
            if not found:
                raise
        user, verdict, seconds = found[0], placement.verdict, time.perf_counter() - start
        log.info("%s ms=%.2f", log_line(user.address, envelope, verdict), 1000 * seconds)
        self._observer.sorted(user, envelope.hook, verdict, seconds)
        return user, placement

    async def command(self, to: str, raw: bytes, envelope: Envelope, login: str = "") -> None:
        """Take mail for the feedback address. Raises if it may be a command but cannot be kept."""
        if tickets.answer_probe(self.config, "command", raw):
            return
        if user := await self.run(access.take, self.config, self._cache, to, raw, envelope, login):
            self._observer.commanded(user)
