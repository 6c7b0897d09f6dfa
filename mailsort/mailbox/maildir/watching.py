"""Watch the mail root with inotify. An event only triggers a sync, which finds out what changed."""

import logging
import os
import threading
from pathlib import Path
from typing import NamedTuple

from inotify_simple import Event, INotify, flags

from mailsort.config import Config
from mailsort.mailbox.maildir import births, homes
from mailsort.mailbox.maildir.reading import BOXES
from mailsort.mailbox.protocol import OnChange, Sign

log = logging.getLogger(__name__)

_APPEARED = int(flags.CREATE | flags.MOVED_TO)
_WANTED = int(_APPEARED | flags.DELETE | flags.MOVED_FROM | flags.ONLYDIR)
# Round figures.
_GATHER_SECONDS = 0.05  # so that a burst of events is read at once
_WAIT_MILLISECONDS = 100  # for events, before a look at whether to stop


class Inotify:
    def __init__(self, config: Config, on_change: OnChange) -> None:
        self._config, self._on_change = config, on_change
        self._listener: _Listener | None = None
        self._watched: list[str] = []

    @property
    def is_watching(self) -> bool:
        return self._listener is not None

    def reaches(self, address: str) -> bool:
        return True

    def renew(self) -> bool:
        roots = homes.roots(self._config)
        try:
            present = [births.of(root) for root in roots]
        except OSError:
            present = [""]
        has_ended = self._listener and not self._listener.is_alive()
        if present == self._watched and not has_ended:
            return False
        self.stop()
        self._watched = present
        if not present[0]:
            log.error("the mail root %s is missing. What was learned is kept.", roots[0])
        elif self._config.learning.watch:
            try:
                self._listener = _Listener(self._config, self._on_change)
            except OSError as error:
                message = "polling, since %s cannot be watched: %s. See `mailsort doctor`."
                log.warning(message, roots[0], error)
        return True

    def stop(self) -> None:
        if self._listener:
            self._listener.stop()
            self._listener = None


class _Directory(NamedTuple):
    path: str
    owner: str | None
    box: str  # cur or new, if it holds messages


class _Listener(threading.Thread):
    """It ends when it may have missed an event. It never lists a directory of messages."""

    def __init__(self, config: Config, on_change: OnChange) -> None:
        super().__init__(name="inotify", daemon=True)
        self._config, self._on_change = config, on_change
        self._stopping = threading.Event()
        self._directories: dict[int, _Directory] = {}  # by watch descriptor
        self._depth = max(len(Path(one).parts) for one in (config.maildir, config.server.inbox))
        self._inotify = INotify()
        try:
            for root in homes.roots(config):
                self._add(str(root), None)
        except OSError:
            self._inotify.close()
            raise
        self.start()

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def run(self) -> None:
        with self._inotify:
            try:
                while not self._stopping.wait(_GATHER_SECONDS):
                    events = self._inotify.read(_WAIT_MILLISECONDS)
                    for change in {change for event in events for change in self._changes(event)}:
                        self._on_change(*change)
            except OSError as error:
                log.warning("every Maildir will be scanned: %s", error)

    def _changes(self, event: Event) -> list[tuple[str | None, Sign]]:
        if event.mask & flags.Q_OVERFLOW:
            raise OSError("the watcher's queue overflowed")
        if event.mask & flags.IGNORED:
            self._directories.pop(event.wd, None)
        if not (directory := self._directories.get(event.wd)):
            return []
        if directory.box:
            is_delivery = directory.box == "new" and event.mask & _APPEARED
            return [(directory.owner, "delivery" if is_delivery else "urgent")]
        if not event.mask & flags.ISDIR:
            return []
        path = os.path.join(directory.path, event.name)
        owners = {homes.owner(self._config, path)}
        if event.mask & _APPEARED:
            owners |= self._add(path, directory.owner)
        return [(owner, "urgent") for owner in owners]

    def _add(self, top: str, owner_above: str | None) -> set[str | None]:
        """Watch a tree, or note the new place of one that has moved. Returns whose it is."""
        owners: set[str | None] = set()
        waiting = [(top, owner_above)]
        while waiting:
            path, above = waiting.pop()
            owner, name = homes.owner(self._config, path), os.path.basename(path)
            is_off_the_way = not owner and len(Path(path).parts) >= self._depth
            if is_off_the_way or (above and name == "tmp"):
                continue
            box = name if above and name in BOXES else ""
            try:
                watch = self._inotify.add_watch(path, _WANTED)
                self._directories[watch] = _Directory(path, owner, box)
                owners.add(owner)
                if not box:
                    waiting += [(below, owner) for below in _subdirectories(path)]
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue  # it has moved again, or it is not the mail user's
        return owners


def _subdirectories(path: str) -> list[str]:
    with os.scandir(path) as listing:
        return [entry.path for entry in listing if entry.is_dir(follow_symlinks=False)]
