"""Watch each IMAP mailbox for changes, on its own connection and thread.

An event only triggers a sync, which finds out what changed. NOTIFY reports on every folder, and
IDLE on INBOX. What they do not cover is polled. A server that is slow or down holds up only its own
threads.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing

from mailsort import logs
from mailsort.config import Config
from mailsort.endpoint import Endpoint
from mailsort.errors import Problem
from mailsort.mailbox.imap import listing
from mailsort.mailbox.imap.connection import Connection
from mailsort.mailbox.imap.login import Login
from mailsort.mailbox.protocol import OnChange, Sign
from mailsort.state import running
from mailsort.state.resting import Resting

log = logging.getLogger(__name__)

# Round figures.
_NOTIFIED_SECONDS = 120  # between polls under NOTIFY; they also keep the connection alive
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1.0, 60.0
_LOGINS_AT_ONCE = 4  # to one server, which has only so many processes for everyone's logins


class Watchers:
    def __init__(
        self, config: Config, logins: Callable[[], dict[str, Login]], on_change: OnChange
    ) -> None:
        self._config, self._logins, self._on_change = config, logins, on_change
        self._watchers: dict[str, _Watcher] = {}
        self._turns: dict[Endpoint, threading.Semaphore] = defaultdict(
            lambda: threading.Semaphore(_LOGINS_AT_ONCE)
        )

    @property
    def is_watching(self) -> bool:
        return self._config.learning.watch

    def reaches(self, address: str) -> bool:
        watcher = self._watchers.get(address)
        return not watcher or watcher.is_connected

    def renew(self) -> bool:
        logins = self._logins() if self.is_watching else {}
        for address in self._watchers.keys() - logins.keys():
            self._watchers.pop(address).stop()
        for address, login in logins.items():
            if address not in self._watchers:
                turns = self._turns[login.endpoint]
                watcher = _Watcher(self._config, address, login, turns, self._on_change)
                self._watchers[address] = watcher
                watcher.start()
        return False

    def stop(self) -> None:
        while self._watchers:
            self._watchers.popitem()[1].stop()


class _Watcher(threading.Thread):
    def __init__(
        self,
        config: Config,
        address: str,
        login: Login,
        turns: threading.Semaphore,
        on_change: OnChange,
    ) -> None:
        super().__init__(name=f"watch {address}", daemon=True)
        self._config, self._address, self._login = config, address, login
        self._turns, self._on_change = turns, on_change
        self._connection: Connection | None = None
        self._ended = threading.Event()
        self._trouble = ""  # as it was last logged
        self.is_connected = False

    def stop(self) -> None:
        """A thread that is still connecting ends once that has."""
        self._ended.set()
        if self._connection:
            self._connection.interrupt()

    def run(self) -> None:
        wait = _FIRST_RETRY_SECONDS
        while not self._ended.is_set():
            start = time.monotonic()
            try:
                with self._turns:
                    self._connection = Connection(self._login)
                with closing(self._connection):
                    self._watch(self._connection)
            except Resting as rest:
                self.is_connected = False
                self._ended.wait(min(rest.seconds, _LONGEST_RETRY_SECONDS))
                continue
            except Exception as error:  # nothing may end the watch
                self._complain(error)
            if self.is_connected and time.monotonic() - start > _LONGEST_RETRY_SECONDS:
                wait = _FIRST_RETRY_SECONDS
            self.is_connected = False
            self._ended.wait(wait)
            wait = min(2 * wait, _LONGEST_RETRY_SECONDS)

    def _complain(self, error: Exception) -> None:
        trouble = logs.gist(str(error))
        if not self.is_connected:
            self._note_trouble(str(error))
        if not self._ended.is_set() and trouble != self._trouble:
            self._trouble = trouble
            level = logging.INFO if self.is_connected else logging.ERROR  # servers end sessions
            surprise = None if isinstance(error, OSError | Problem) else error
            log.log(level, "%s: not connected: %s", self._address, error, exc_info=surprise)

    def _note_trouble(self, why: str) -> None:
        if self._login.state and not self._ended.is_set():
            running.note_trouble(self._login.state, "connection", why)

    def _watch(self, connection: Connection) -> None:
        spaces, poll_seconds = connection.namespaces(), self._config.learning.poll_seconds
        can_idle = connection.offers("IDLE")
        if can_idle:
            connection.select("INBOX")
        is_notified = can_idle and connection.notify()
        last = listing.ask(connection, spaces)
        if self._trouble:
            log.info("%s: connected", self._address)
        self.is_connected, self._trouble = True, ""
        self._note_trouble("")
        self._report("missed")
        while not self._ended.is_set():
            if can_idle:
                connection.idle(_NOTIFIED_SECONDS if is_notified else poll_seconds, self._on_news)
            else:
                self._ended.wait(poll_seconds)
            connection.require_no_rest()
            # INBOX's status may be stale while it is selected. Its news comes with any command.
            if (now := listing.ask(connection, spaces)) != last or connection.has_news:
                last, connection.has_news = now, False
                self._report("urgent")

    def _on_news(self, line: bytes) -> None:
        is_delivery = line.upper().endswith((b" EXISTS", b" RECENT"))
        is_sorted = is_delivery and not self._config.sorts_after_arrival
        self._report("delivery" if is_sorted else "urgent")

    def _report(self, sign: Sign) -> None:
        if not self._ended.is_set():
            self._on_change(self._address, sign)
