"""Watch the mail root. An event is only a reason to look: the scan finds out what happened."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from mailsort.config import Config
from mailsort.state import users

log = logging.getLogger(__name__)

DRAG_SECONDS = 0.2  # long enough for both halves of a move
DELIVERY_SECONDS = 5.0

_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


def _inode(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


class Watcher(events.FileSystemEventHandler):
    """Calls `wake` on the event loop for each user whose mail may have changed."""

    def __init__(self, config: Callable[[], Config], wake: Callable[[str, float, bool], None]):
        self._config, self._wake = config, wake
        self._loop = asyncio.get_running_loop()
        self._observer: BaseObserver | None = None
        self._watched: object = ()
        self._is_stale = False
        self._known: set[str] = set()
        self._may_be_new_user = False

    async def run(self) -> None:
        """Scan everyone at the start, whenever events may have been missed, and now and then."""
        scanned = -float("inf")
        try:
            while True:
                config = self._config()
                renewed = await asyncio.to_thread(self._keep_watching, config)
                overdue = time.monotonic() - scanned >= config.learning.scan_seconds
                scan_all = renewed or overdue or not self._observer
                if scan_all or self._may_be_new_user:
                    self._may_be_new_user = False
                    everyone = {u.address for u in await asyncio.to_thread(users.everyone, config)}
                    for address in sorted(everyone if scan_all else everyone - self._known):
                        self._wake(address, 0, False)
                    self._known, scanned = everyone, time.monotonic() if scan_all else scanned
                await asyncio.sleep(min(config.learning.poll_seconds, config.learning.scan_seconds))
        finally:
            await asyncio.to_thread(self._stop)

    def _keep_watching(self, config: Config) -> bool:
        """Start again if a root was replaced, the queue overflowed or the config changed."""
        root = users.mail_root(config)
        present = {path: inode for path in users.roots(config) if (inode := _inode(path))}
        wanted = (present, config) if root in present else None
        died = self._observer and not all(e.is_alive() for e in self._observer.emitters)
        if wanted == self._watched and not (self._is_stale or died):
            return False
        self._stop()
        self._watched, self._is_stale = wanted, False
        if not wanted:
            log.error("the mail root %s is missing. What was learned is kept.", root)
        if wanted and config.learning.watch:
            try:
                self._observer = Observer()
                self._observer.start()
                for path in present:
                    self._observer.schedule(self, str(path), recursive=True, event_filter=_WANTED)
            except OSError as error:
                self._stop()
                log.warning(
                    "polling, since %s cannot be watched: %s. See `mailsort doctor`.", root, error
                )
        return True

    def _stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
            self._observer = None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            log.warning("the watcher's queue overflowed, so every Maildir will be scanned")
            self._is_stale = True
            return
        source, target = os.fsdecode(event.src_path), os.fsdecode(event.dest_path)
        boxes = [os.path.basename(os.path.dirname(path)) for path in (source, target)]
        if not (event.is_directory or {"new", "cur"} & set(boxes)):
            return
        delivered = boxes == ["tmp", "new"] or (event.event_type == "created" and boxes[0] == "new")
        for path in filter(None, (source, target)):
            address = users.owner(self._config(), path)
            self._may_be_new_user |= address not in self._known
            if address:
                urgent = address in self._known and not delivered
                after = DRAG_SECONDS if urgent else DELIVERY_SECONDS
                self._loop.call_soon_threadsafe(self._wake, address, after, urgent)
