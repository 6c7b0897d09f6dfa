"""Move stored mail between folders, with its flags and IMAP keywords.

Dovecot does it where it can be asked. Otherwise it is one rename, so at every moment the message is
in exactly one folder. A message that cannot be moved stays where it is.
"""

import logging
import string
import subprocess
from collections.abc import Sequence
from pathlib import Path

from mailsort.config import Names
from mailsort.mailbox.maildir import delivery, places, reading
from mailsort.mailbox.maildir.homes import Home
from mailsort.mailbox.maildir.reading import Entry
from mailsort.state import files

log = logging.getLogger(__name__)

_BATCH = 200
_DOVEADM_SECONDS = 120


def move(home: Home, doveadm: Names, entries: Sequence[Entry], source: str, target: str) -> None:
    try:
        if doveadm:
            _ask_dovecot(home, doveadm, entries, source, target)
    except subprocess.TimeoutExpired:  # it may have copied some, which a sync will find
        log.warning("%s: doveadm did not finish moving mail", home.address)
        return
    except (OSError, LookupError, subprocess.SubprocessError) as error:
        log.info("%s: moving mail without doveadm: %s", home.address, type(error).__name__)
    target_path = places.path(home, target)
    for entry in entries:  # one whose flags have changed just now is looked at again by the caller
        try:
            if entry.path.exists():
                _rename(home, entry, target_path)
        except OSError as error:
            log.warning("%s: a message stays where it is: %s", home.address, error)


def _ask_dovecot(
    home: Home, program: Names, entries: Sequence[Entry], source: str, target: str
) -> None:
    def doveadm(verb: str, *arguments: str) -> str:
        return subprocess.run(
            [*program, *verb.split(), "-u", home.address, "--", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_DOVEADM_SECONDS,
        ).stdout.decode(errors="replace")

    listed = doveadm("mailbox list").splitlines()
    origin, destination = _spelt(home, source, listed), _spelt(home, target, listed)
    for start in range(0, len(entries), _BATCH):
        query = []
        for entry in entries[start : start + _BATCH]:
            query += ["OR", "guid", entry.file_name.partition(":")[0]]
        doveadm("move", destination, "mailbox", origin, "(", *query[1:], ")")


def _spelt(home: Home, folder: str, listed: list[str]) -> str:
    spellings = places.mailboxes(home, folder)
    if not home.server.separator:
        spellings += (f"INBOX.{spellings[-1]}", f"INBOX/{spellings[0]}")
    for mailbox in spellings:
        if mailbox in listed:
            return mailbox
    raise LookupError(f"Dovecot does not list {spellings[0]}")


def _rename(home: Home, entry: Entry, target: Path) -> None:
    delivery.prepare(target if target == home.inbox else home.maildir, target)
    name = delivery.unique_name()
    if entry.box == "cur":
        name += ":2," + "".join(sorted(_relettered(entry, target)))
    entry.path.rename(target / entry.box / name)
    files.sync_folder(target / entry.box)
    files.sync_folder(entry.path.parent)


def _relettered(entry: Entry, target: Path) -> list[str]:
    """A keyword is a letter in the file's name, and each folder has its own list of them."""
    letters = string.ascii_lowercase
    flags = [flag for flag in entry.flags if flag not in letters]
    old, new = reading.keywords(entry.folder), reading.keywords(target)
    for index, keyword in old.items():
        if letters[index] in entry.flags:
            if keyword not in new.values():
                free = [number for number in range(len(letters)) if number not in new]
                if not free:
                    raise OSError(f"{target} has no letter left for another IMAP keyword")
                new[free[0]] = keyword
                lines = [b"%d %s\n" % pair for pair in sorted(new.items())]
                files.write(target / reading.KEYWORDS, lines)
            flags += [letters[number] for number, known in new.items() if known == keyword][:1]
    return flags
