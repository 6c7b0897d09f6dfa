"""Compare a Maildir with the ledger's list of files. Only files not seen before are read.

A file that cannot be read teaches nothing. The Maildir is never changed.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mailsort.learn.filter import DESTINATIONS
from mailsort.mail import mime, wire
from mailsort.mail.message import read
from mailsort.mailbox.maildir import places
from mailsort.mailbox.maildir import reading as maildir
from mailsort.mailbox.maildir.reading import Entry
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folders import File, Known, Stamp
from mailsort.state.users import User
from mailsort.sync.folders import stamp

log = logging.getLogger(__name__)

Unread = tuple[int, Entry]
Progress = Callable[[Sequence[Unread]], Iterable[Unread]]


@dataclass(frozen=True)
class Arrival:
    """A file that has appeared. `sorted_to` is the folder that its header says mailsort chose."""

    folder: int
    path: Path
    sorted_to: str
    delivery: int


def scan(
    ledger: Ledger, user: User, folders: list[Known], now: float, progress: Progress
) -> dict[str, list[Arrival]]:
    """Update the files. Returns each message whose files changed, with those that are new."""
    changed: dict[str, list[Arrival]] = defaultdict(list)
    unread: list[Unread] = []
    stamps: dict[int, Stamp] = {}
    for folder, _, last in folders:
        path = places.path(user, folder.path)
        stamps[folder.id] = current = stamp(path, folder.kind == "inbox")
        if folder.kind not in (*DESTINATIONS, "archive", "all"):
            stamps[folder.id] = msgspec.structs.replace(current, settled=False)
        elif not (last.settled and current == last):
            new, touched = _compare(ledger, folder.id, path, now)
            unread += [(folder.id, entry) for entry in new]
            changed.update((identity, []) for identity in touched)
    unreadable: list[str] = []
    for folder_id, entry in progress(unread):
        try:
            raw = maildir.read(entry.path)
            identity = _take_in(ledger, raw, min(entry.path.stat().st_mtime, now), now)
        except maildir.UnreadableFile as error:  # recorded, so it is neither read nor logged again
            unreadable.append(str(error))
            identity = None
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                log.warning("%s", error)
            stamps[folder_id] = msgspec.structs.replace(stamps[folder_id], settled=False)
            continue
        read_since = now if "S" in entry.flags else None
        ledger.folders.put_file(folder_id, entry.name, File(identity, read_since))
        if identity:
            changed[identity].append(
                Arrival(folder_id, entry.path, mime.sorted_to(raw), wire.delivery(raw))
            )
    for folder_id, current in stamps.items():
        ledger.folders.stamp(folder_id, current)
    if unreadable:
        log.warning(
            "%s: %d new file(s) cannot be read, and teach nothing. The first: %s",
            user.address,
            len(unreadable),
            unreadable[0],
        )
    return changed


def _compare(ledger: Ledger, folder: int, path: Path, now: float) -> tuple[list[Entry], list[str]]:
    """One folder's new files, and the messages whose files went or were read."""
    known = ledger.folders.files(folder)
    listed = {entry.name: entry for entry in maildir.entries(path)}
    if not known.keys() <= listed.keys():  # a listing can miss a file that is being renamed
        listed |= {entry.name: entry for entry in maildir.entries(path)}
    touched = []
    for name, file in known.items():
        if name not in listed:
            ledger.folders.drop_file(folder, name)
        elif (is_read := "S" in listed[name].flags) != (file.read_since is not None):
            ledger.folders.put_file(folder, name, File(file.identity, now if is_read else None))
        else:
            continue
        if file.identity:
            touched.append(file.identity)
    return [entry for name, entry in sorted(listed.items()) if name not in known], touched


def _take_in(ledger: Ledger, raw: bytes, arrived: float, now: float) -> str | None:
    identity = wire.identity(raw)
    if identity in ledger.messages:
        return identity
    try:
        message = read(raw)
    except Exception as error:  # one bad message must not stop the user's learning
        log.warning("message %s teaches nothing: %s", identity, error)
        return None
    if message.own:
        return None
    ledger.messages.add(message, arrived, now)
    return identity
