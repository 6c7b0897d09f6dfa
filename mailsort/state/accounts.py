"""Map a mail address to a user, their state directory and their secret address for commands."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from mailsort.config import Config
from mailsort.domains import in_unicode

HINT_CHARS = 8

_PART = r"[^./@\s\x00-\x1f\x7f\ud800-\udfff][^/@\s\x00-\x1f\x7f\ud800-\udfff]*"
_ADDRESS = re.compile(f"({_PART})@({_PART})")  # neither part can leave its place in a path


@dataclass(frozen=True)
class User:
    address: str
    state: Path

    @cached_property
    def ledger_path(self) -> Path:
        return self.state / "ledger.sqlite"

    @cached_property
    def filter_path(self) -> Path:
        return self.state / "model.npz"

    @property
    def damaged_filter_path(self) -> Path:
        return self.state / "model.damaged.npz"

    @property
    def lock_path(self) -> Path:
        return self.state / "lock"


def plain(address: str) -> str:
    return unicodedata.normalize("NFC", address.strip().strip("<>").lower())


def split_tag(config: Config, address: str) -> tuple[str, str]:
    """The address without its plus tag, and the tag."""
    local, at, domain = plain(address).rpartition("@")
    places = [local.index(mark) for mark in config.recipient_delimiter if mark in local]
    cut = min(places, default=len(local))
    return local[:cut] + at + domain, local[cut + 1 :]


def is_feedback(config: Config, address: str) -> bool:
    """Whether it is the address for commands, with a tag or without."""
    wanted = in_unicode(config.feedback_address.lower())
    forms = plain(address), split_tag(config, address)[0]
    return bool(wanted) and wanted in map(in_unicode, forms)


@lru_cache(maxsize=4096)
def named(config: Config, address: str) -> User | None:
    """The user that an address would name, whether or not they have a mailbox."""
    parts = _ADDRESS.fullmatch(plain(address))
    domains = [domain.lower() for domain in config.domains]
    if not parts or (domains and parts[2] not in domains):
        return None
    local, domain = parts.groups()
    if config.domains_share_mailboxes:
        domain = domains[0]
    return User(f"{local}@{domain}", states(config) / f"{local}@{domain}")


def secret_address(config: Config, user: User, secret: str) -> str:
    """Empty where no mail reaches mailsort. With no feedback address, it is the user's own."""
    if not config.takes_command_mail:
        return ""
    local, _, domain = (config.feedback_address.lower() or user.address).partition("@")
    token = hint(user.address) + secret
    if not config.recipient_delimiter:  # the server takes no tags, so the name carries it
        return f"mailsort-{token} <{user.address}>"
    return f"{local}{config.recipient_delimiter[0]}{token}@{domain}"


def hint(address: str) -> str:
    """Starts a user's token, so that it need not be compared with everyone's."""
    return hashlib.sha256(address.encode()).hexdigest()[:HINT_CHARS]


def with_hint(config: Config, wanted: str) -> list[User]:
    """The users whose tokens start with it."""
    names = (state.name for state in states(config).glob("*") if hint(state.name) == wanted)
    return [user for name in names if (user := named(config, name))]


def states(config: Config) -> Path:
    return Path(config.state_dir) / "users"


def daemon_lock(config: Config) -> Path:
    return Path(config.state_dir) / "daemon.lock"


def with_state(config: Config) -> list[User]:
    found = (named(config, path.name) for path in sorted(states(config).glob("*")))
    return [user for user in found if user and user.state.is_dir()]
