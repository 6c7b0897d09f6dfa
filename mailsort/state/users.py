"""From an address to a user: their Maildir and their folder of state."""

import errno
import glob
import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from mailsort.config import Config, Server
from mailsort.errors import Problem
from mailsort.mailbox.maildir.reading import find_inbox

_PART = r"[^./@\s\x00-\x1f\x7f\ud800-\udfff][^/@\s\x00-\x1f\x7f\ud800-\udfff]*"
_ADDRESS = re.compile(f"({_PART})@({_PART})")  # neither part can leave its place in a path
_PLACEHOLDER = re.compile(r"\{\w+\}")


class UnknownUser(Problem):
    """Mail for this address can be refused."""


class MailRootMissing(Problem):
    """Nobody can tell who is a user now, so mail must wait."""


@dataclass(frozen=True)
class User:
    address: str
    maildir: Path
    state: Path
    server: Server

    @property
    def inbox(self) -> Path:
        if self.server.inbox:
            return _filled(self.server.inbox, self.address)
        if self.server.separator:
            return self.maildir
        return find_inbox(self.maildir)

    @cached_property
    def ledger_path(self) -> Path:
        return self.state / "ledger.sqlite"

    @cached_property
    def model_path(self) -> Path:
        return self.state / "model.npz"

    @property
    def damaged_model_path(self) -> Path:
        return self.state / "model.damaged.npz"

    @property
    def lock_path(self) -> Path:
        return self.state / "lock"


def plain(address: str) -> str:
    return unicodedata.normalize("NFC", address.strip().strip("<>").lower())


def split_tag(config: Config, address: str) -> tuple[str, str]:
    """The address without its plus tag, and the tag."""
    local, at, domain = plain(address).rpartition("@")
    cut = min(
        (local.index(c) for c in config.recipient_delimiter if c in local), default=len(local)
    )
    return local[:cut] + at + domain, local[cut + 1 :]


def is_feedback(config: Config, address: str) -> bool:
    """Whether it is the address for commands, with a tag or without."""
    wanted = config.feedback_address.lower()
    return bool(wanted) and wanted in (plain(address), split_tag(config, address)[0])


@lru_cache(maxsize=4096)
def named(config: Config, address: str) -> User | None:
    """The user that an address would name, whether or not they have a Maildir."""
    parts = _ADDRESS.fullmatch(plain(address))
    domains = [domain.lower() for domain in config.domains]
    if not parts or (domains and parts[2] not in domains):
        return None
    local, domain = parts.groups()
    if _one_tree(config):
        domain = domains[0]
    address = f"{local}@{domain}"
    return User(address, _filled(config.maildir, address), states(config) / address, config.server)


def _filled(pattern: str, address: str) -> Path:
    local, _, domain = address.partition("@")
    return Path(pattern.format(local=local, domain=domain, user=address))


def home(config: Config, user: User) -> Path:
    """The topmost folder that is the user's alone. It may be the Maildir itself."""
    levels = Path(config.maildir).parts
    depth = max(i for i, level in enumerate(levels) if _PLACEHOLDER.search(level))
    return Path(*user.maildir.parts[: depth + 1])


def find(config: Config, address: str) -> User:
    """Raises UnknownUser only when it is sure; otherwise MailRootMissing or an OSError."""
    for spelling in (address, split_tag(config, address)[0]):
        user = named(config, spelling)
        if user and is_directory(user.maildir):
            return user
    root = mail_root(config)
    if not any(map(os.path.isdir, _candidates(config))):
        raise MailRootMissing(
            f"The mail root {root} is missing, or has no Maildir. Mount it, or mend maildir."
        )
    raise UnknownUser(f"{address} is not a user: no Maildir like {config.maildir} exists for it.")


def by_login(config: Config, login: str) -> User:
    """A login without a domain names a user only where the config leaves no doubt which."""
    if "@" not in login and config.domains and (len(config.domains) == 1 or _one_tree(config)):
        login = f"{login}@{config.domains[0]}"
    return find(config, login)


def _one_tree(config: Config) -> bool:
    """Whether one Maildir serves a name in every domain."""
    return "{domain}" not in config.maildir and "{user}" not in config.maildir


def is_directory(folder: Path) -> bool:
    try:
        return stat.S_ISDIR(folder.stat().st_mode)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
            return False
        raise


def mail_root(config: Config) -> Path:
    return root_of(config.maildir)


def root_of(pattern: str) -> Path:
    return Path(os.path.dirname(pattern.partition("{")[0]))


def roots(config: Config) -> list[Path]:
    """The mail root, and the one that holds the INBOXes if they are outside it."""
    found = [mail_root(config)]
    if config.server.inbox and not root_of(config.server.inbox).is_relative_to(found[0]):
        found.append(root_of(config.server.inbox))
    return found


def states(config: Config) -> Path:
    return Path(config.state_dir) / "users"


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


def _candidates(config: Config) -> Iterator[str]:
    paths = glob.iglob(_PLACEHOLDER.sub("*", glob.escape(config.maildir)))
    return (path for path in paths if "lost+found" not in path)


def everyone(config: Config) -> list[User]:
    users = (
        (path, named(config, owner(config, path) or "")) for path in sorted(_candidates(config))
    )
    return [u for path, u in users if u and u.maildir == Path(path) and os.path.isdir(path)]


@cache
def _pattern(template: str) -> re.Pattern[str]:
    pattern = re.escape(os.path.normpath(template))
    for name in ("user", "local", "domain"):
        mark = re.escape(f"{{{name}}}")
        pattern = pattern.replace(mark, f"(?P<{name}>[^/]+)", 1).replace(mark, f"(?P={name})")
    return re.compile(pattern + "(?:/|$)")
