"""Tell the scheduler when to sync a user's mailbox.

That is when it changes, when changes may have been missed, and at regular intervals.
"""

import asyncio
import time
from collections.abc import Callable

from mailsort import mailbox
from mailsort.config import Config
from mailsort.mailbox import users
from mailsort.mailbox.protocol import Sign, Watch

DRAG_SECONDS = 0.2  # long enough for both halves of a move
DELIVERY_SECONDS = 5.0  # so that a burst of mail costs one sync


class Watcher:
    """Calls `wake` on the event loop, with an address, a delay and whether the user is waiting."""

    def __init__(self, config: Callable[[], Config], wake: Callable[[str, float, bool], None]):
        self._config, self._wake = config, wake
        self._loop = asyncio.get_running_loop()
        self._watch: Watch | None = None
        self._known: set[str] = set()
        self._may_be_new_user = False
        self._scanned = -float("inf")

    async def run(self) -> None:
        while True:
            config = self._config()
            watch = self._watch = mailbox.store(config).watch(self._on_change)
            try:
                while config == self._config():
                    await self._look(config, watch)
                    learning = config.learning
                    await asyncio.sleep(min(learning.poll_seconds, learning.scan_seconds))
            finally:
                await asyncio.to_thread(watch.stop)

    def reaches(self, address: str) -> bool:
        return not self._watch or self._watch.reaches(address)

    async def _look(self, config: Config, watch: Watch) -> None:
        may_have_missed = await asyncio.to_thread(watch.renew)
        is_overdue = time.monotonic() - self._scanned >= config.learning.scan_seconds
        scan_all = may_have_missed or is_overdue or not watch.is_watching
        if not (scan_all or self._may_be_new_user):
            return
        self._may_be_new_user = False
        everyone = {user.address for user in await asyncio.to_thread(users.everyone, config)}
        for address in sorted(everyone if scan_all else everyone - self._known):
            self._wake(address, 0, False)
        self._known = everyone
        if scan_all:
            self._scanned = time.monotonic()

    def _on_change(self, address: str | None, sign: Sign) -> None:
        self._may_be_new_user |= address not in self._known
        if address:
            is_urgent = address in self._known and sign == "urgent"
            after = DRAG_SECONDS if is_urgent or sign == "missed" else DELIVERY_SECONDS
            self._loop.call_soon_threadsafe(self._wake, address, after, is_urgent)
