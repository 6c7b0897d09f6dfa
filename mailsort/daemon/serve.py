"""Run the configured hooks, the watcher and the workers until SIGTERM. SIGHUP reloads."""

import asyncio
import logging
import math
import os
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from mailsort import config as settings
from mailsort.config import Config, Listener, Lmtp
from mailsort.daemon import provisioning, sockets
from mailsort.daemon.metrics import Metrics
from mailsort.daemon.scheduler import Scheduler
from mailsort.daemon.watcher import DELIVERY_SECONDS, Watcher
from mailsort.errors import Problem
from mailsort.hooks import lmtp, milter, sieve
from mailsort.hooks.milter_protocol import Broken
from mailsort.hooks.service import Service
from mailsort.meaning.fetching import Progress
from mailsort.state import accounts, files, lag, running, tickets
from mailsort.state.accounts import User
from mailsort.state.locks import Busy, locked
from mailsort.verdict import Verdict

log = logging.getLogger(__name__)

_SECTIONS = ("lmtp", "milter", "sieve", "metrics")

# Round figures.
_DRAIN_SECONDS = 20  # well inside the 90 that systemd gives a service to stop
_DRAIN_POLL_SECONDS = 0.02
_HEARTBEAT_SECONDS = 10  # well inside the unit's WatchdogSec
_CLOCK_GRAIN_SECONDS = 0.02  # a file's time may lag by a tick
_EXPIRY_SECONDS = 60  # between looks for old tickets
_LAG_SECONDS, _LAG_LOG_SECONDS = 2, 300
_AFTER_FAILURE_SECONDS = 10
_FORWARD_SECONDS = 0.5  # the mail server has usually stored the message by then

Talk = Callable[[Service, asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


def serve(path: Path, progress: Progress) -> None:
    config = settings.load(path)
    os.umask(0o077)
    _keep_freed_memory()
    files.make_folder(accounts.states(config))
    try:
        with locked(accounts.daemon_lock(config), wait=1):
            asyncio.run(_run(path, config, progress))
    except Busy:
        raise Problem(f"Another `mailsort serve` uses {config.state_dir}. Stop it first.") from None


async def _run(path: Path, config: Config, progress: Progress) -> None:
    await Daemon(path, config).run(progress)


def _keep_freed_memory() -> None:
    """Allocate 8 MB and free it, which raises the size under which glibc keeps freed memory.

    One verdict's arrays then serve the next. Without this, a verdict on the farmer-d mailbox
    takes 55 page faults and 6% more CPU time. See M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(8 * 2**20)


class Daemon:
    def __init__(self, path: Path, config: Config) -> None:
        self._path = path
        self._service = Service(config, self)
        self._watcher = Watcher(lambda: self._service.config, self._wake)
        self._scheduler = Scheduler(lambda: self._service.config, self._watcher.reaches)
        self._metrics = Metrics(lambda: self._scheduler.backlog)
        self._listening: dict[tuple[str, Listener], Callable[[], None]] = {}  # and what stops each

    def _wake(self, address: str, after: float, urgent: bool) -> None:
        self._scheduler.wake(address, after, urgent)

    def sorted(self, user: User, hook: str, verdict: Verdict, seconds: float) -> None:
        self._metrics.count(hook, verdict, seconds)
        self._scheduler.wake(user.address, DELIVERY_SECONDS, urgent=False)
        if verdict.action == "forward":
            self._scheduler.wake(user.address, _FORWARD_SECONDS, urgent=True)

    def commanded(self, user: User) -> None:
        self._metrics.commands.inc()
        self._scheduler.wake(user.address, 0, urgent=True)

    async def run(self, progress: Progress) -> None:
        provisioning.start(lambda: self._service.config, progress)
        signals: asyncio.Queue[int] = asyncio.Queue()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
        await asyncio.to_thread(provisioning.load, self._service.config)
        await self._listen(self._service.config)
        await self._begin(self._service.config)
        running.publish(self._service.config)
        async with asyncio.TaskGroup() as group:
            chores = map(_kept_going, (self._watcher.run, self._expire_tickets, self._report_lag))
            jobs = (self._scheduler.run(), *chores, _heartbeat())
            tasks = [group.create_task(job) for job in jobs]
            log.info("ready")
            sockets.tell_systemd("READY=1")
            while await signals.get() == signal.SIGHUP:
                await self._reload()
            await self._drain()
            for task in tasks:
                task.cancel()
        log.info("stopped")

    async def _begin(self, config: Config) -> None:
        """A server tells a message's arrival to the second, so sorting begins on a whole one."""
        if config.sorts_after_arrival:
            self._scheduler.started = math.ceil(time.time())
            await asyncio.sleep(self._scheduler.started - time.time() + _CLOCK_GRAIN_SECONDS)

    async def _expire_tickets(self) -> None:
        while True:
            await asyncio.to_thread(tickets.expire, self._service.config, time.time())
            await asyncio.sleep(_EXPIRY_SECONDS)

    async def _report_lag(self) -> None:
        """To `doctor`, to the metrics, and now and then to the log."""
        logged = -math.inf
        try:
            while True:
                lags = self._scheduler.lags()
                self._metrics.lagging.set(len(lags))
                if lags and time.monotonic() - logged >= _LAG_LOG_SECONDS:
                    logged, first = time.monotonic(), lags[0]
                    what = "learning lags for %d user(s), such as %s: %s"
                    log.warning(what, len(lags), first.address, first.why)
                with suppress(OSError):  # the disk is full, which `doctor` finds by itself
                    await asyncio.to_thread(lag.publish, self._service.config, lags)
                await asyncio.sleep(_LAG_SECONDS)
        finally:
            with suppress(OSError):
                lag.publish(self._service.config, [])

    async def _reload(self) -> None:
        old = self._service.config
        try:
            config = settings.load(self._path)
            if (config.state_dir, config.learning.workers) != (old.state_dir, old.learning.workers):
                raise Problem("A change of state_dir or learning.workers needs a restart.")
            await self._listen(config)
        except Exception as error:
            is_expected = isinstance(error, Problem)
            log.error("the old config stays in use: %s", error, exc_info=not is_expected)
            try:
                await self._listen(old)
            except Problem as problem:  # the other hooks go on, and the next reload tries again
                log.error("%s", problem)
            return
        await self._begin(config)
        self._service.config = config
        running.publish(config)
        log.info("reloaded %s", self._path)

    async def _drain(self) -> None:
        """Stop listening, and answer the messages that have arrived whole."""
        for stop in self._listening.values():
            stop()
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self._service.unanswered and time.monotonic() < deadline:
            await asyncio.sleep(_DRAIN_POLL_SECONDS)

    async def _listen(self, config: Config) -> None:
        wanted = [(name, getattr(config, name)) for name in _SECTIONS if getattr(config, name)]
        for key in self._listening.keys() - set(wanted):
            stop = self._listening.pop(key)
            stop()
        for name, listener in wanted:
            if (name, listener) not in self._listening:
                try:
                    self._listening[name, listener] = await self._start(name, listener)
                except OSError as error:
                    raise Problem(
                        f'{self._path}: {name}.listen = "{listener.listen}" cannot be used:'
                        f" {error.strerror or error}. Free it, make its folder, or choose another."
                    ) from None
                log.info("%s listens on %s", name, listener.listen)

    async def _start(self, name: str, listener: Listener) -> Callable[[], None]:
        """Returns what stops it."""
        if name == "metrics":
            return self._metrics.serve(listener)
        bound = sockets.bind(listener)
        if isinstance(listener, Lmtp):
            session = partial(lmtp.session, self._service, listener)
            server = await asyncio.get_running_loop().create_server(
                session, sock=bound, backlog=sockets.BACKLOG
            )
        else:
            talk = partial(self._talk, milter.serve if name == "milter" else sieve.serve)
            server = await asyncio.start_server(talk, sock=bound, backlog=sockets.BACKLOG)
        return server.close

    async def _talk(
        self, talk: Talk, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        try:
            if self._service.admit():
                await talk(self._service, reader, writer)
        except (OSError, Broken) as error:
            log.warning("a connection ended: %r", error)
        except asyncio.CancelledError:
            pass  # the daemon is stopping, and asyncio would log it as a fault
        finally:
            self._service.release()
            writer.close()


async def _kept_going(chore: Callable[[], Awaitable[None]]) -> None:
    """Its failure must not take the hooks down."""
    while True:
        try:
            await chore()
        except Exception:
            log.exception("%s failed, and starts again", chore.__qualname__)
            await asyncio.sleep(_AFTER_FAILURE_SECONDS)


async def _heartbeat() -> None:
    """systemd restarts a daemon that has frozen."""
    while True:
        sockets.tell_systemd("WATCHDOG=1")
        await asyncio.sleep(_HEARTBEAT_SECONDS)
