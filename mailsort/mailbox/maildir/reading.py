"""Read a Maildir, in the Maildir++ layout or Dovecot's LAYOUT=fs.

Nothing here writes, and no symbolic link inside the Maildir is followed.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from mailsort import limits
from mailsort.config import Server
from mailsort.mailbox import spelling
from mailsort.mailbox.maildir import compression
from mailsort.state.files import private

BOXES = ("new", "cur")  # in this order, a file that moves during a listing is still seen
KEYWORDS = "dovecot-keywords"


class UnreadableFile(OSError):
    """A file is encrypted or damaged, so reading it again will not help. The text says which."""


class Entry(msgspec.Struct, frozen=True, gc=False):
    """A message's file."""

    folder: Path
    box: str
    file_name: str
    name: str  # without the flags, so it stays while they change
    flags: str

    @property
    def path(self) -> Path:
        return self.folder / self.box / self.file_name


def _entry(folder: Path, box: str, file_name: str) -> Entry:
    name, flags = file_name.partition(":")[0], file_name.partition(":2,")[2]
    return Entry(folder, box, file_name, quoted(name), flags)


def quoted(name: str) -> str:
    """A file's name as text that can be stored, whatever its bytes."""
    return name if name.isascii() and "%" not in name else quote(name, errors="surrogateescape")


def is_folder(maildir: Path, path: Path) -> bool:
    """Whether a folder exists, inside the Maildir and with no link on the way."""
    depth, place = len(maildir.parts), str(maildir)
    if path.parts[:depth] != maildir.parts or ".." in path.parts[depth:]:
        return False
    return all(_is_real(place := f"{place}/{level}") for level in (*path.parts[depth:], "cur"))


def find_inbox(maildir: Path) -> Path:
    """Where INBOX seems to be, when the server's settings are not known."""
    for path in (maildir, maildir / ".INBOX", maildir / "INBOX"):
        if is_folder(maildir, path):
            return path
    return maildir


def folders(
    maildir: Path, server: Server | None = None, inbox: Path | None = None
) -> dict[str, Path]:
    """Each folder's name, with / between levels, and where it is."""
    server = server or Server()
    found = {"INBOX": inbox or find_inbox(maildir)}
    named = [
        (spelling.of_directory(server, path.relative_to(maildir)), path)
        for path in _directories(maildir, server.layout)
        if path != found["INBOX"]
    ]
    for levels, path in sorted(named):
        name = spelling.name(levels)
        if name.upper() != "INBOX":
            found.setdefault(name, path)
    return found


def _directories(maildir: Path, layout: str) -> Iterator[Path]:
    """Those that Dovecot takes for folders. Where the layout is not known, those of both."""
    for name in _subdirectories(maildir):
        try:
            if not name.startswith("."):
                if layout != "maildir++":
                    yield from _nested(maildir / name)
            elif layout != "fs" and all(name[1:].split(".")) and _is_real(maildir / name / "cur"):
                yield maildir / name
        except PermissionError:
            continue


def _nested(path: Path) -> Iterator[Path]:
    if path.name in ("cur", "new", "tmp") or path.name.startswith("."):
        return
    try:
        names = _subdirectories(path)
    except (FileNotFoundError, PermissionError):
        return  # renamed meanwhile, which brings another look; or not ours, like lost+found
    if "cur" in names:
        yield path
    for name in names:
        yield from _nested(path / name)


def _subdirectories(parent: Path) -> list[str]:
    with os.scandir(parent) as listing:
        return [entry.name for entry in listing if entry.is_dir(follow_symlinks=False)]


def _is_real(folder: Path | str) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(folder).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False


def entries(folder: Path) -> list[Entry]:
    """A folder's messages, less those flagged as deleted."""
    found = []
    for box in BOXES:
        if _is_real(folder / box):
            with os.scandir(folder / box) as listing:
                found += [
                    _entry(folder, box, file.name)
                    for file in listing
                    if file.is_file(follow_symlinks=False) and not file.name.startswith(".")
                ]
    return [entry for entry in found if "T" not in entry.flags]


def entry(folder: Path, name: str, last: Entry | None = None) -> Entry | None:
    """Its file, if that is as it was last seen or has the usual flags."""
    usual = [
        _entry(folder, "new", name),
        *(_entry(folder, "cur", f"{name}:2,{f}") for f in ("S", "")),
    ]
    for one in [last] if last else usual:
        with suppress(FileNotFoundError):
            if (
                one.name == name
                and _is_real(folder / one.box)
                and stat.S_ISREG(os.lstat(one.path).st_mode)
            ):
                return one
    return None


def keywords(folder: Path) -> dict[int, bytes]:
    """A folder's IMAP keywords. In a file's name, the letter a is number 0."""
    if not os.path.lexists(folder / KEYWORDS):
        return {}
    pairs = (line.partition(b" ") for line in read(folder / KEYWORDS).splitlines())
    return {int(number): name for number, _, name in pairs if number.isdigit() and int(number) < 26}


def keywords_of(entry: Entry) -> frozenset[str]:
    """In lower case. A message is read even if its folder's list of them cannot be."""
    if numbers := {ord(flag) - ord("a") for flag in entry.flags if flag.islower()}:
        with suppress(OSError):
            names = (name for number, name in keywords(entry.folder).items() if number in numbers)
            return frozenset(name.decode(errors="replace").lower() for name in names)
    return frozenset()


def read(path: Path) -> bytes:
    """A message's bytes, unpacked: as many as are ever parsed."""
    return b"".join(pieces(path, limits.READ_BYTES))


def pieces(path: Path, size: int | None = None) -> Iterator[bytes]:
    """Its first `size` bytes, or all of them."""
    with open(path, "rb", opener=private) as file:
        try:
            yield from compression.unpack(file, size)
        except compression.Undecodable as error:
            raise UnreadableFile(f"{path} is {error}") from error
