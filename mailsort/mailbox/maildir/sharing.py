"""Who else may read a folder, by the file that Dovecot's ACL plugin keeps in it."""

import re
from pathlib import Path

from mailsort.state import files

# An identifier and its rights, as letters or as words after a colon.
_READER = re.compile(rb'(?m)^(?!#|-|owner\b)("[^"\n]*"|\S+)[ \t]+(?:[a-z]*r|.*:.*\bread\b)')


def has_more_readers(folder: Path, inbox: Path) -> bool:
    """Whoever can read INBOX sees the mail in any case."""
    readers = _readers(folder)
    return bool(readers and readers - _readers(inbox))


def _readers(folder: Path) -> set[bytes]:
    try:
        with open(folder / "dovecot-acl", "rb", opener=files.private) as file:
            return set(_READER.findall(file.read()))
    except FileNotFoundError:
        return set()
