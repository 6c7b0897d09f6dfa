"""Watch the mail root with inotify. An event is only a reason to look."""

import logging
import os

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from mailsort.config import Config
from mailsort.mailbox.maildir import births, homes
from mailsort.mailbox.protocol import OnChange, Sign

log = logging.getLogger(__name__)

_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


class Inotify(events.FileSystemEventHandler):
    def __init__(self, config: Config, on_change: OnChange) -> None:
        self._config, self._on_change = config, on_change
        self._observer: BaseObserver | None = None
        self._watched: list[str] = []
        self._has_overflowed = False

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
        has_died = self._observer and not all(e.is_alive() for e in self._observer.emitters)
        if present == self._watched and not (self._has_overflowed or has_died):
            return False
        self.stop()
        self._watched, self._has_overflowed = present, False
        if not present[0]:
            log.error("the mail root %s is missing. What was learned is kept.", roots[0])
        elif self._config.learning.watch:
            self._start([str(root) for root in roots if root.is_dir()])
        return True

    def _start(self, roots: list[str]) -> None:
        try:
            self._observer = Observer()
            self._observer.start()
            for root in roots:
                self._observer.schedule(self, root, recursive=True, event_filter=_WANTED)
        except OSError as error:
            self.stop()
            log.warning(
                "polling, since %s cannot be watched: %s. See `mailsort doctor`.", roots[0], error
            )

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
            self._observer = None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            log.warning("the watcher's queue overflowed, so every Maildir will be scanned")
            self._has_overflowed = True
            return
        source, target = os.fsdecode(event.src_path), os.fsdecode(event.dest_path)
        boxes = [os.path.basename(os.path.dirname(path)) for path in (source, target)]
        if not (event.is_directory or {"new", "cur"} & set(boxes)):
            return
        is_linked_in = event.event_type == "created" and boxes[0] == "new"
        sign: Sign = "delivery" if is_linked_in or boxes == ["tmp", "new"] else "urgent"
        for path in filter(None, (source, target)):
            self._on_change(homes.owner(self._config, path), sign)
