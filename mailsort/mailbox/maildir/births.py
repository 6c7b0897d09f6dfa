"""Identify a file or directory by its inode and creation time, since inodes are reused."""

import ctypes
import os
import struct
from pathlib import Path

# statx(2), which Python's os.stat does not use.
_STATX = getattr(ctypes.CDLL(None), "statx", None)
_AT_FDCWD, _STATX_BTIME = -100, 0x800
_SIZE, _BTIME_OFFSET = 256, 80


def of(path: Path) -> str:
    """Its inode, and when it was made if the filesystem knows. Empty if it is not there."""
    try:
        inode = os.stat(path).st_ino
    except FileNotFoundError:
        return ""
    answer = ctypes.create_string_buffer(_SIZE)
    if not _STATX or _STATX(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer):
        return str(inode)
    if not struct.unpack_from("I", answer)[0] & _STATX_BTIME:
        return str(inode)
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return f"{inode}.{seconds}.{nanoseconds}"


def has_time(birth: str) -> bool:
    """An inode alone may have been given to another file."""
    return "." in birth
