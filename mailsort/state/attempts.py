"""Count the failures of a background task, so that one that keeps failing cannot block the rest.

An attempt is recorded before it starts. So it also counts if its process is killed, for example for
running out of memory or taking too long.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mailsort.errors import Problem
from mailsort.state import files
from mailsort.state.accounts import User

MOST = 3  # failures in a row, before it is set aside
# Round figures. The wait doubles with each further failure.
_FIRST_WAIT_SECONDS = 60
_LONGEST_WAIT_SECONDS = 3600

PASSING = (OSError, Problem, sqlite3.OperationalError)  # the fault lies elsewhere


class Attempts:
    """Its file has a byte for each failure, and the time of the last attempt."""

    def __init__(self, user: User, name: str) -> None:
        self.name, self._path = name, user.state / "attempts" / name
        try:
            status = self._path.stat()
            self.failures, self.last = status.st_size, status.st_mtime
        except FileNotFoundError:
            self.failures, self.last = 0, 0.0

    @property
    def are_spent(self) -> bool:
        return self.failures >= MOST

    def must_wait(self, now: float) -> bool:
        if not self.are_spent:
            return False
        wait = min(_FIRST_WAIT_SECONDS << (self.failures - MOST), _LONGEST_WAIT_SECONDS)
        return abs(now - self.last) < wait

    @contextmanager
    def counted(self) -> Iterator[None]:
        self._write(self.failures + 1)
        try:
            yield
        except (*PASSING, KeyboardInterrupt):
            self._write(self.failures)
            raise
        self.forget()

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def _write(self, failures: int) -> None:
        with suppress(OSError):  # on a full disk, the work must still be tried
            files.make_folder(self._path.parent)
            with open(self._path, "ab", opener=files.private) as file:
                file.truncate(failures)
            files.inherit_owner(self._path)
            os.utime(self._path)


def set_aside(user: User) -> list[Attempts]:
    every = (Attempts(user, path.name) for path in sorted((user.state / "attempts").glob("*")))
    return [attempts for attempts in every if attempts.are_spent]


def forget_all(user: User) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(user.state / "attempts")
