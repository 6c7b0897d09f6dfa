"""Locks between processes. The kernel frees one when its holder dies."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mailsort.errors import Problem
from mailsort.state import files


class Busy(Problem):
    """Worth trying again soon."""


def is_held(path: Path) -> bool:
    """It looks with a shared lock, so that two who look do not take each other for the holder."""
    try:
        with open(path, "rb", opener=files.private) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def locked(path: Path, wait: float) -> Iterator[None]:
    files.make_folder(path.parent)
    with open(path, "ab", opener=files.private) as file:
        files.inherit_owner(path)
        deadline = time.monotonic() + wait
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise Busy(
                        f"Another mailsort holds {path}. Let it end, and try again."
                    ) from None
                time.sleep(0.02)
        yield
