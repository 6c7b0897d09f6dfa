"""Watch the mail root with watchdog. An event only triggers a sync, which finds out what changed.

One recursive watch covers all users, because watchdog starts a thread for each watch. If the root
cannot be watched, the daemon scans every Maildir at short intervals instead.
"""

import logging
import os
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from mailsort.config import Config
from mailsort.mailbox.maildir import births, homes
from mailsort.mailbox.maildir.reading import BOXES
from mailsort.mailbox.protocol import OnChange

log = logging.getLogger(__name__)
# It warns of an overflow even when stopping a large watch has caused it.
logging.getLogger("watchdog.observers.inotify_c").setLevel(logging.ERROR)
_WATCHDOGS_LOG = logging.getLogger("watchdog.observers.inotify")

# With this filter, the kernel does not report that a file is opened, read or written.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
# watchdog's other observers poll or hold open every message, which costs more than a scan.
_CHEAP_OBSERVERS = ("InotifyObserver", "FSEventsObserver")


class MaildirWatch:
    def __init__(self, config: Config, on_change: OnChange) -> None:
        self._config, self._on_change = config, on_change
        self._observer: BaseObserver | None = None
        self._handlers: list[_Handler] = []
        self._watched: list[str] = []
        self._has_gaps = False

    @property
    def is_watching(self) -> bool:
        return self._observer is not None

    def reaches(self, address: str) -> bool:
        return True

    def renew(self) -> bool:
        roots = homes.roots(self._config)
        try:
            present = [births.of(root) for root in roots]
        except OSError:
            present = [""]
        if present == self._watched and not self._may_have_missed_events():
            return False
        self.stop()
        self._watched = present
        if not present[0]:
            log.error("the mail root %s is missing. What was learned is kept.", roots[0])
        elif self._config.learning.watch:
            try:
                self._start(roots)
            except OSError as error:
                self.stop()
                message = "polling, since %s cannot be watched: %s. See `mailsort doctor`."
                log.warning(message, roots[0], error)
        return True

    def stop(self) -> None:
        if observer := self._observer:
            self._observer = None
            observer.stop()
            observer.join()
            _WATCHDOGS_LOG.removeFilter(self._note_gap)

    def _start(self, roots: list[Path]) -> None:
        observer = Observer()
        if type(observer).__name__ not in _CHEAP_OBSERVERS:
            raise OSError("this system has neither inotify nor FSEvents")
        observer.start()
        self._observer, self._has_gaps = observer, False
        _WATCHDOGS_LOG.addFilter(self._note_gap)
        self._handlers = [_Handler(self._config, root, self._on_change) for root in roots]
        for handler in self._handlers:
            observer.schedule(handler, handler.real_root, recursive=True, event_filter=_WANTED)

    def _note_gap(self, record: logging.LogRecord) -> bool:
        """Once it runs, watchdog tells only its log that the kernel has no watch left for it."""
        is_gap = str(record.msg).startswith("Unable to watch")
        self._has_gaps |= is_gap
        return not is_gap

    def _may_have_missed_events(self) -> bool:
        if not self._observer:
            return False
        has_ended = not all(one.is_alive() for one in (self._observer, *self._observer.emitters))
        return (
            has_ended
            or self._has_gaps
            or any(handler.has_lost_events for handler in self._handlers)
        )


class _Handler(events.FileSystemEventHandler):
    """Tells whose mail has changed under one root."""

    def __init__(self, config: Config, root: Path, on_change: OnChange) -> None:
        self._config, self._root, self._on_change = config, str(root), on_change
        self.real_root = os.path.realpath(root)  # watchdog does not follow a symbolic link
        self.has_lost_events = False

    def on_events_lost(self, event: events.EventsLostEvent) -> None:
        """`renew` then starts afresh, since watchdog's own repair can overflow the queue again."""
        log.warning("every Maildir will be scanned: the watcher's queue overflowed")
        self.has_lost_events = True

    def on_created(self, event: events.FileSystemEvent) -> None:
        self._tell(event.src_path, event.is_directory, has_appeared=True)

    def on_deleted(self, event: events.FileSystemEvent) -> None:
        self._tell(event.src_path, event.is_directory, has_appeared=False)

    def on_moved(self, event: events.FileSystemEvent) -> None:
        self._tell(event.src_path, event.is_directory, has_appeared=False)
        self._tell(event.dest_path, event.is_directory, has_appeared=True)

    def _tell(self, real_path: str | bytes, is_directory: bool, has_appeared: bool) -> None:
        path = self._root + os.fsdecode(real_path).removeprefix(self.real_root)
        if is_directory:
            self._on_change(homes.owner(self._config, path), "urgent")
            return
        folder, box = os.path.split(os.path.dirname(path))
        if box in BOXES and (owner := homes.owner(self._config, folder)):
            self._on_change(owner, "delivery" if box == "new" and has_appeared else "urgent")
