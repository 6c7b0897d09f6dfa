"""Read a Maildir, in the Maildir++ layout or Dovecot's LAYOUT=fs.

Nothing here writes, and no symbolic link inside the Maildir is followed.
"""

import gzip
import os
import stat
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from mailsort import limits
from mailsort.mail import wire
from mailsort.store.files import private

BOXES = ("new", "cur")  # in this order, a file that moves during a listing is still seen


@dataclass(frozen=True)
class Entry:
    """A message's file. `name` is its name without the flags, which stays while they change."""

    folder: Path
    box: str
    file_name: str

    @property
    def path(self) -> Path:
        return self.folder / self.box / self.file_name

    @property
    def name(self) -> str:
        return quoted(self.file_name.partition(":")[0])

    @property
    def flags(self) -> str:
        return self.file_name.partition(":2,")[2]


def quoted(name: str) -> str:
    """A file's name as text that can be stored, whatever its bytes."""
    return name if name.isascii() and "%" not in name else quote(name, errors="surrogateescape")


def folder_path(maildir: Path, stored: str) -> Path:
    return maildir / unquote(stored, errors="surrogateescape")


def is_folder(maildir: Path, path: Path) -> bool:
    """Whether a folder exists, inside the Maildir and with no link on the way."""
    depth, place = len(maildir.parts), str(maildir)
    if path.parts[:depth] != maildir.parts or ".." in path.parts[depth:]:
        return False
    return all(_is_real(place := f"{place}/{level}") for level in (*path.parts[depth:], "cur"))


def folders(maildir: Path) -> dict[str, Path]:
    """Each folder's name, with / between levels, and where it is."""
    found = {"INBOX": maildir}
    for levels, path in sorted(_below(maildir, ())):
        name = "/".join(map(_decoded, levels))
        if name.upper() != "INBOX":
            found.setdefault(name, path)
    return found


def _below(parent: Path, levels: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Path]]:
    with os.scandir(parent) as listing:
        names = [entry.name for entry in listing if entry.is_dir(follow_symlinks=False)]
    if levels and "cur" in names:
        yield levels, parent
    for name in names:
        try:
            if name.startswith("."):
                dotted = tuple(name[1:].split("."))
                if not levels and all(dotted) and _is_real(parent / name / "cur"):
                    yield dotted, parent / name
            elif name not in ("cur", "new", "tmp"):
                yield from _below(parent / name, (*levels, name))
        except (FileNotFoundError, PermissionError):
            continue  # renamed meanwhile, which brings another look; or not ours, like lost+found


def _is_real(folder: Path | str) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(folder).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False


def _decoded(level: str) -> str:
    """Modified UTF-7 (RFC 3501 §5.1.3), or UTF-8 as it stands."""
    if "&" in level and level.isascii():
        from imapclient import imap_utf7  # slow to import, and delivery never needs it

        try:
            decoded = imap_utf7.decode(level.encode())
            level = decoded if imap_utf7.encode(decoded) == level.encode() else level
        except UnicodeError:
            pass
    return unicodedata.normalize("NFC", wire.one_line(level))


def entries(folder: Path) -> list[Entry]:
    """A folder's messages, less those flagged as deleted."""
    found = []
    for box in BOXES:
        if _is_real(folder / box):
            with os.scandir(folder / box) as listing:
                found += [
                    Entry(folder, box, file.name)
                    for file in listing
                    if file.is_file(follow_symlinks=False) and not file.name.startswith(".")
                ]
    return [entry for entry in found if "T" not in entry.flags]


def read(path: Path, whole: bool = False) -> bytes:
    """A message's bytes, unzipped: as many as are ever parsed, unless the whole is asked for."""
    size = -1 if whole else limits.READ_BYTES
    with open(path, "rb", opener=private) as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            return file.read(size)
        try:
            return gzip.GzipFile(fileobj=file).read(size)
        except (EOFError, zlib.error) as error:
            raise gzip.BadGzipFile(f"{path}: {error}") from error
