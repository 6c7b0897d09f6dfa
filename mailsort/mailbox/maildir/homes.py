"""Find the path of a user's Maildir, and the user whom a path belongs to."""

import errno
import glob
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from mailsort.config import Config, Server
from mailsort.mailbox.maildir.reading import find_inbox

_PLACEHOLDER = re.compile(r"\{\w+\}")


@dataclass(frozen=True)
class Home:
    address: str
    maildir: Path
    server: Server

    @property
    def inbox(self) -> Path:
        if self.server.inbox:
            return _filled(self.server.inbox, self.address)
        if self.server.separator:
            return self.maildir
        return find_inbox(self.maildir)


@lru_cache(maxsize=4096)
def of(config: Config, address: str) -> Home:
    return Home(address, _filled(config.maildir, address), config.server)


def _filled(pattern: str, address: str) -> Path:
    local, _, domain = address.partition("@")
    return Path(pattern.format(local=local, domain=domain, user=address))


def topmost(config: Config, home: Home) -> Path:
    """The topmost folder that is the user's alone. It may be the Maildir itself."""
    levels = Path(config.maildir).parts
    depth = max(i for i, level in enumerate(levels) if _PLACEHOLDER.search(level))
    return Path(*home.maildir.parts[: depth + 1])


def is_directory(folder: Path) -> bool:
    """Raises where it cannot tell."""
    try:
        return stat.S_ISDIR(folder.stat().st_mode)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
            return False
        raise


def root_of(pattern: str) -> Path:
    return Path(os.path.dirname(pattern.partition("{")[0]))


def roots(config: Config) -> list[Path]:
    """The mail root, and the one that holds the INBOXes if they are outside it."""
    found = [root_of(config.maildir)]
    if config.server.inbox and not root_of(config.server.inbox).is_relative_to(found[0]):
        found.append(root_of(config.server.inbox))
    return found


def owner(config: Config, path: str) -> str | None:
    """The address of the user whose Maildir or INBOX holds a path."""
    patterns = filter(None, (config.maildir, config.server.inbox))
    matches = [found for pattern in patterns if (found := _pattern(pattern).match(path))]
    if not matches:
        return None
    parts = max(matches, key=lambda found: found.end()).groupdict()
    domain = parts.get("domain") or next(iter(config.domains), "")
    if "user" in parts:
        return parts["user"]
    if "local" in parts and domain:
        return f"{parts['local']}@{domain}"
    return None


def maildirs(config: Config) -> Iterator[str]:
    paths = glob.iglob(_PLACEHOLDER.sub("*", glob.escape(config.maildir)))
    return (path for path in paths if "lost+found" not in path and os.path.isdir(path))


@cache
def _pattern(template: str) -> re.Pattern[str]:
    pattern = re.escape(os.path.normpath(template))
    for name in ("user", "local", "domain"):
        mark = re.escape(f"{{{name}}}")
        pattern = pattern.replace(mark, f"(?P<{name}>[^/]+)", 1).replace(mark, f"(?P={name})")
    return re.compile(pattern + "(?:/|$)")
