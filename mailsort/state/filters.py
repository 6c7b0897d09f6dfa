"""A user's filter on disk. It is a cache: if it is lost or damaged, the ledger gives it again."""

import io
import re
import threading
import zipfile
from collections import OrderedDict
from dataclasses import fields
from typing import Any

import msgspec
import numpy as np

from mailsort.learn.confidence import WEIGHTS_HASH
from mailsort.learn.filter import Filter, Setup
from mailsort.learn.model import Array, Model
from mailsort.state import files
from mailsort.state.accounts import User

# A filter under another name is stale. Raise the number along with the model or its fitting.
_SETUP = f"setup-4-{WEIGHTS_HASH}"
_NPY_HEADER = re.compile(  # see numpy.lib.format
    rb"\x93NUMPY\x01\x00..\{'descr': '(\S+)', 'fortran_order': (\w+),"
    rb" 'shape': \(([\d, ]*)\), \} *\n",
    re.S,
)
_CACHE_BYTES = 192 * 2**20


class NoFilter(Exception):
    """Mail stays in INBOX until one is learned."""


class Stale(NoFilter):
    """It was learned by another version of mailsort."""


def save(user: User, filter_: Filter) -> None:
    arrays: dict[str, Any] = {f.name: getattr(filter_.model, f.name) for f in fields(Model)}
    arrays[_SETUP] = np.frombuffer(msgspec.json.encode(filter_.setup), np.uint8)
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    files.write(user.filter_path, [archive.getvalue()])


def load(user: User) -> Filter:
    """Read whole and checksummed, not mapped: a file cut short must not crash the daemon."""
    try:
        with zipfile.ZipFile(user.filter_path) as archive:
            if f"{_SETUP}.npy" not in archive.namelist():
                raise Stale("the filter is being learned again after an upgrade")
            setup = msgspec.json.decode(_array(archive, _SETUP).tobytes(), type=Setup)
            return Filter(setup, Model(**{f.name: _array(archive, f.name) for f in fields(Model)}))
    except FileNotFoundError:
        raise NoFilter("nothing has been learned yet") from None
    except Stale:
        raise
    except Exception as error:
        raise NoFilter(f"the model cannot be read ({type(error).__name__})") from error


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    """np.load reads an array's header with `ast`, which Python 3.11 cannot run in two threads."""
    stored = archive.read(f"{name}.npy")
    if not (header := _NPY_HEADER.match(stored)):
        raise ValueError(f"{name} is not an array")
    flat = np.frombuffer(stored, header[1].decode(), offset=header.end())
    shape = [int(size) for size in re.findall(rb"\d+", header[3])]
    return flat.reshape(shape, order="F" if header[2] == b"True" else "C")


def load_if_sound(user: User) -> Filter | None:
    try:
        return load(user)
    except NoFilter:
        return None


def load_or_set_aside(user: User) -> Filter | None:
    """For the holder of the user's ledger, who is about to learn the filter again."""
    try:
        return load(user)
    except Stale:
        return None
    except NoFilter:
        if user.filter_path.exists():
            user.filter_path.rename(user.damaged_filter_path)
        return None


class Cache:
    """The most lately used filters, within a fixed amount of memory. Safe across threads."""

    def __init__(self) -> None:
        self._held: OrderedDict[User, tuple[tuple[int, int, int], Filter]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, user: User) -> Filter:
        try:
            status = user.filter_path.stat()
        except OSError:
            return load(user)
        version = (status.st_size, status.st_ino, status.st_mtime_ns)
        with self._lock:
            if (held := self._held.get(user)) and held[0] == version:
                self._held.move_to_end(user)
                return held[1]
        filter_ = load(user)
        with self._lock:
            self._held[user] = version, filter_
            while sum(held[0][0] for held in self._held.values()) > _CACHE_BYTES:
                self._held.popitem(last=False)
        return filter_
