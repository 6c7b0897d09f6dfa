"""Keep each visitor's filter and scores in memory, so that no screen waits for a fit.

Keywords, rules and settings are always the ledger's. The examples may be a few seconds old: a
thread brings them up to date once a worker has published the new filter.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from mailsort import mailbox as mailboxes
from mailsort.commands.context import Context
from mailsort.commands.panel import Sample
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.state import filters
from mailsort.state import ledger as ledgers
from mailsort.state.accounts import User
from mailsort.sync.account import Account
from mailsort.training import is_published

log = logging.getLogger(__name__)

_MOST_USERS, _IDLE_SECONDS = 4, 900  # each takes up to some 60 MB
_LAG_SECONDS = 30  # one who comes back later than this waits for the examples of today
_WAITS, _WAIT_SECONDS = 40, 0.25  # for a worker's fit


@contextmanager
def read_only(config: Config, user: User) -> Iterator[Account]:
    with (
        closing(mailboxes.of(config, user)) as mailbox,
        ledgers.read_only(user.ledger_path) as ledger,
    ):
        yield Account(config, user, ledger, mailbox, time.time())


@dataclass
class _Kept:
    secret: str  # of the ledger that it is from
    lock: threading.RLock = field(default_factory=threading.RLock)
    context: Context | None = None
    revision: str | None = None  # of its examples
    used: float = 0.0
    is_renewing: bool = False


class Contexts:
    def __init__(self) -> None:
        self._kept: dict[User, _Kept] = {}
        self._lock, self._thread = threading.Lock(), ThreadPoolExecutor(1, "contexts")

    @contextmanager
    def used(self, account: Account) -> Iterator[Context]:
        """One request at a time has a user's."""
        kept = self._of(account)
        with kept.lock:
            kept.context = Context(account, kept.context)
            try:
                yield kept.context
            finally:
                if kept.revision != account.ledger.meta.revision and not kept.is_renewing:
                    kept.is_renewing = True
                    self._thread.submit(self._renew, kept, account.config, account.user)

    def _of(self, account: Account) -> _Kept:
        ledger, now = account.ledger, time.monotonic()
        secret, revision = ledger.secret, ledger.meta.revision
        with self._lock:
            kept = self._kept.pop(account.user, None)
            is_behind = kept and kept.revision != revision and now - kept.used > _LAG_SECONDS
            kept = kept if kept and kept.secret == secret and not is_behind else _Kept(secret)
            fresh = [pair for pair in self._kept.items() if now - pair[1].used < _IDLE_SECONDS]
            self._kept = dict([*fresh, (account.user, kept)][-_MOST_USERS:])
            kept.used = now
        return kept

    def _renew(self, kept: _Kept, config: Config, user: User) -> None:
        try:
            for _ in range(_WAITS):
                time.sleep(_WAIT_SECONDS)
                with ledgers.read_only(user.ledger_path) as ledger:
                    if is_published(ledger, config, filters.load_if_sound(user)):
                        break
            with read_only(config, user) as account:
                if account.ledger.secret == kept.secret:
                    self._replace(kept, account)
        except (OSError, Problem, sqlite3.Error, ledgers.Damaged) as error:
            log.info("%s: the page's guesses stay as they were: %s", user.address, error)
        finally:
            kept.is_renewing = False

    def _replace(self, kept: _Kept, account: Account) -> None:
        context = Context(account)
        with kept.lock:
            if kept.context:
                context.take_up(kept.context)
        Sample.of(context.preview())
        context.read_examples()
        with kept.lock:
            kept.context, kept.revision = context, account.ledger.meta.revision
