"""Download the language model. A file takes its name only once it is whole and checked."""

import fcntl
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import IO
from urllib.request import urlopen

from mailsort.errors import Problem
from mailsort.meaning import files
from mailsort.meaning.files import File

_CHUNK_BYTES = 2**20
_SILENCE_SECONDS = 300  # a mirror may have to get the file first

Progress = Callable[[Iterable[bytes], int, str], Iterable[bytes]]  # chunks, their number, a title


def fetch(place: Path, progress: Progress | None = None) -> bool:
    """Get what is missing or damaged. Returns whether anything was. Raises a Problem."""
    try:
        with suppress(FileExistsError):
            place.mkdir(parents=True)
            place.chmod(0o755)  # root may fetch it for the mail user
        with _locked(place):
            wanted = [file for file in files.FILES if not _has(place, file)]
            for file in wanted:
                _fetch(place, file, progress)
    except (OSError, HTTPException, ValueError) as error:
        raise Problem(
            f"The language model could not be fetched into {place}: {error}. Run `mailsort"
            " fetch-model` later, or see docs/language-model.md for a machine that is offline."
        ) from None
    return bool(wanted)


@contextmanager
def _locked(place: Path) -> Iterator[None]:
    """Whoever comes second waits, and then finds the files there."""
    descriptor = os.open(place, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _has(place: Path, file: File) -> bool:
    with suppress(OSError):
        return files.is_sound(place / file.name, file)
    return False


def _fetch(place: Path, file: File, progress: Progress | None) -> None:
    draft = place / f".{file.name}.part"
    draft.unlink(missing_ok=True)
    try:
        with _source(file) as source, draft.open("xb") as target:
            chunks: Iterable[bytes] = iter(partial(source.read, _CHUNK_BYTES), b"")
            if progress:
                chunks = progress(chunks, -(-file.size // _CHUNK_BYTES), f"Fetching {file.name}")
            for chunk in chunks:
                target.write(chunk)
                if target.tell() > file.size:
                    break
            os.fchmod(target.fileno(), 0o644)
            os.fsync(target.fileno())
        if not files.is_sound(draft, file):
            raise ValueError(f"{file.name} came cut short, or is not the publisher's")
        draft.rename(place / file.name)
    finally:
        draft.unlink(missing_ok=True)


def _source(file: File) -> IO[bytes]:
    """The copy that `demo` or `evaluate` has left, or else the hub."""
    if _has(cache := files.own_folder(None), file):
        return (cache / file.name).open("rb")
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    url = f"{hub}/{files.NAME}/resolve/{files.REVISION}/{file.name}"
    response: IO[bytes] = urlopen(url, timeout=_SILENCE_SECONDS)
    return response
