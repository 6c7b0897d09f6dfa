"""Private files, written whole or not at all.

What root creates is given to the owner of the folder that it is in, so an admin who runs a command
with sudo leaves nothing that the mail user cannot read.
"""

import io
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

_CHUNK_BYTES = 2**20


def inherit_owner(path: Path | str) -> None:
    if os.geteuid() == 0:
        parent = os.stat(os.path.dirname(path) or ".")
        os.chown(path, parent.st_uid, parent.st_gid, follow_symlinks=False)


def make_folder(path: Path) -> None:
    """Create a private folder, and any that are missing above it."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(0o700, exist_ok=True)
        inherit_owner(path)
        sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def private(path: str, flags: int) -> int:
    """An `opener` that never follows a link or waits on a pipe, and creates for the owner alone."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    """The rest of a file of any size."""
    while chunk := file.read(_CHUNK_BYTES):
        yield chunk


def write(
    path: Path, content: Iterable[bytes], *, draft: Path | str | None = None, durable: bool = True
) -> None:
    """Write a draft, sync it, rename it into place and sync the folder."""
    draft = draft or f"{path.parent}/.draft-{secrets.token_hex(8)}"
    try:
        with open(draft, "xb", io.DEFAULT_BUFFER_SIZE, opener=private) as file:
            inherit_owner(draft)
            file.writelines(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.rename(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise
    if durable:
        sync_folder(path.parent)
