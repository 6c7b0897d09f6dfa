"""Move stored mail between folders, with its flags and IMAP keywords.

Dovecot does it where it can be asked. Otherwise it is one rename, so at every moment the message is
in exactly one folder. A message that cannot be moved stays where it is.
"""

import logging
import os
import string
import subprocess
from collections.abc import Sequence
from pathlib import Path

from mailsort.config import Config
from mailsort.learn.filter import Folder
from mailsort.mailbox.maildir import delivery, places
from mailsort.mailbox.maildir import reading as maildir
from mailsort.state import files
from mailsort.state.users import User

log = logging.getLogger(__name__)

_KEYWORDS = "dovecot-keywords"
_BATCH = 200
_DOVEADM_SECONDS = 120


def move(
    config: Config, user: User, entries: Sequence[maildir.Entry], source: Folder, target: Folder
) -> set[str]:
    """Returns the names of the entries that have left the source."""
    names = {entry.name for entry in entries}
    source_path = places.path(user, source.path)
    target_path = places.path(user, target.path)
    try:
        _ask_dovecot(config, user, entries, source, target)
    except (OSError, LookupError, subprocess.SubprocessError) as error:
        log.info("%s: moving mail without doveadm: %s", user.address, type(error).__name__)
    for entry in maildir.entries(source_path):
        try:
            if entry.name in names:
                _rename(user, entry, target_path)
        except OSError as error:
            log.warning("%s: a message stays where it is: %s", user.address, error)
    return names - {entry.name for entry in maildir.entries(source_path)}


def _ask_dovecot(
    config: Config, user: User, entries: Sequence[maildir.Entry], source: Folder, target: Folder
) -> None:
    def doveadm(verb: str, *arguments: str) -> str:
        command = [*config.learning.doveadm, *verb.split(), "-u", user.address, "--", *arguments]
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_DOVEADM_SECONDS,
        ).stdout.decode(errors="replace")

    if not config.learning.doveadm:
        return
    listed = doveadm("mailbox list").splitlines()
    origin, destination = _spelt(user, source, listed), _spelt(user, target, listed)
    for start in range(0, len(entries), _BATCH):
        guids = [entry.file_name.partition(":")[0] for entry in entries[start : start + _BATCH]]
        query = [word for guid in guids for word in ("OR", "guid", guid)][1:]
        doveadm("move", destination, "mailbox", origin, "(", *query, ")")


def _spelt(user: User, folder: Folder, listed: list[str]) -> str:
    spellings = places.mailboxes(user, folder.path)
    if not user.server.separator:
        spellings += (f"INBOX.{spellings[-1]}", f"INBOX/{spellings[0]}")
    for mailbox in spellings:
        if mailbox in listed:
            return mailbox
    raise LookupError(f"Dovecot does not list {folder.name}")


def _rename(user: User, entry: maildir.Entry, target: Path) -> None:
    delivery.prepare(target if target == user.inbox else user.maildir, target)
    name = delivery.unique_name()
    if entry.box == "cur":
        name += ":2," + "".join(sorted(_relettered(entry, target)))
    entry.path.rename(target / entry.box / name)
    files.sync_folder(target / entry.box)
    files.sync_folder(entry.path.parent)


def _relettered(entry: maildir.Entry, target: Path) -> list[str]:
    """A keyword is a letter in the file's name, and each folder has its own list of them."""
    letters = string.ascii_lowercase
    flags = [flag for flag in entry.flags if flag not in letters]
    old, new = _keywords(entry.folder), _keywords(target)
    for index, keyword in old.items():
        if letters[index] in entry.flags:
            if keyword not in new.values():
                free = [number for number in range(len(letters)) if number not in new]
                if not free:
                    raise OSError(f"{target} has no letter left for another IMAP keyword")
                new[free[0]] = keyword
                files.write(target / _KEYWORDS, [b"%d %s\n" % pair for pair in sorted(new.items())])
            flags += [letters[number] for number, known in new.items() if known == keyword][:1]
    return flags


def _keywords(folder: Path) -> dict[int, bytes]:
    if not os.path.lexists(folder / _KEYWORDS):
        return {}
    pairs = (line.partition(b" ") for line in maildir.read(folder / _KEYWORDS).splitlines())
    return {int(number): name for number, _, name in pairs if number.isdigit() and int(number) < 26}
