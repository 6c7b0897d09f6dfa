"""Wait before retrying a login that was refused, so that the provider does not lock the account.

The refusal is recorded in a file, so that it applies to every process and survives a restart. The
file holds nothing derived from the password. It stops applying when the settings or the password
file change.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mailsort.config import Credentials
from mailsort.errors import Problem
from mailsort.state import files
from mailsort.state.locks import locked

# The first wait, which doubles. A token that has run out locks no account.
_PASSWORD_SECONDS, _TOKEN_SECONDS = 3600, 60
_LONGEST_SECONDS = 86400
_LOCK_SECONDS = 60


class LoginRefused(Problem):
    pass


class _Record(msgspec.Struct):
    settings: str
    time: float
    count: int
    text: str


@dataclass(frozen=True)
class Guard:
    """Of one login."""

    path: Path
    credentials: Credentials

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Around one attempt to log in. Raises LoginRefused if it is too early for another."""
        with locked(self.path.with_suffix(".lock"), _LOCK_SECONDS):
            settings = self._settings()
            record = self._read(settings)
            if record and abs(time.time() - record.time) < self._wait(record.count):
                raise _as_error(record)
            try:
                yield
            except LoginRefused as refusal:
                count = record.count + 1 if record else 1
                record = _Record(settings, time.time(), count, str(refusal))
                files.write(self.path, [msgspec.json.encode(record)])
                raise _as_error(record) from None
            self.forget()

    def forget(self) -> None:
        self.path.unlink(missing_ok=True)

    def _wait(self, count: int) -> float:
        first = _TOKEN_SECONDS if self.credentials.token_command else _PASSWORD_SECONDS
        return min(first << (count - 1), _LONGEST_SECONDS)

    def _settings(self) -> str:
        changed = 0
        with suppress(OSError):
            changed = os.stat(self.credentials.password_file).st_ctime_ns
        return hashlib.sha256(msgspec.json.encode([self.credentials, changed])).hexdigest()

    def _read(self, settings: str) -> _Record | None:
        try:
            record = msgspec.json.decode(self.path.read_bytes(), type=_Record)
        except (FileNotFoundError, msgspec.DecodeError):
            return None
        return record if record.settings == settings else None


def _as_error(record: _Record) -> LoginRefused:
    return LoginRefused(
        f"{record.text} So that the account is not locked, mailsort waits before it tries again;"
        " `mailsort doctor` tries at once."
    )
