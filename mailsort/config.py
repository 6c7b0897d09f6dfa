"""The config file: one schema gives the defaults and the checks. See config.example.toml."""

import difflib
import os
import re
import tomllib
import typing
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from mailsort.errors import Problem

Share = Annotated[float, msgspec.Meta(ge=0.5, le=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0)]
Count = Annotated[int, msgspec.Meta(ge=1)]
Names = tuple[str, ...]


def host_and_port(key: str, text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise ValueError(f'{key} = "{text}" is not an address. Write it like "127.0.0.1:2424"')
    return host.strip("[]"), int(port)


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Listener(_Section, frozen=True):
    listen: str
    socket_mode: Annotated[str, msgspec.Meta(pattern="^0?[0-7]{3}$")] = "660"
    public: bool = False

    def __post_init__(self) -> None:
        if self.socket_path:
            if not self.socket_path.is_absolute():
                raise ValueError('listen needs a full path. Write it like "unix:/run/mailsort/x"')
            return
        host, _ = host_and_port("listen", self.listen)
        if not (self.public or re.fullmatch(r"localhost|127(\.\d+){3}|::1", host)):
            raise ValueError(
                f'listen = "{self.listen}" can be reached from other hosts, and it has no logins.'
                ' Use "127.0.0.1:PORT" or "unix:PATH", or add public = true'
            )

    @property
    def socket_path(self) -> Path | None:
        return Path(self.listen[5:]) if self.listen.startswith("unix:") else None


class Lmtp(Listener, frozen=True):
    protocol: Literal["lmtp", "smtp"] = "lmtp"
    max_megabytes: Count = 1024


class Sorting(_Section, frozen=True):
    threshold: Share = 0.84
    discard_threshold: Share = 0.95
    delete_discards: bool = False
    trial: bool = False
    trial_users: Names = ()
    deadline_seconds: Annotated[float, msgspec.Meta(gt=0, le=4)] = 3.0  # the servers wait 5

    def __post_init__(self) -> None:
        if self.discard_threshold < self.threshold:
            raise ValueError("discard_threshold is below threshold. Raise it")


class Learning(_Section, frozen=True):
    watch: bool = True
    scan_seconds: Seconds = 900.0
    poll_seconds: Seconds = 10.0
    workers: Count = 2
    keywords: Literal["weighed", "cotraining"] = "weighed"
    welcome: bool = True
    junk: bool = False
    doveadm: Names = ("doveadm",)


class Forward(_Section, frozen=True):
    relay: str = "127.0.0.1:25"
    per_hour: Annotated[int, msgspec.Meta(ge=0)] = 100
    allowed_domains: Names = ("*",)

    def __post_init__(self) -> None:
        host_and_port("relay", self.relay)

    def allows(self, address: str) -> bool:
        allowed = {domain.lower().lstrip("@") for domain in self.allowed_domains}
        return bool(allowed & {"*", address.rpartition("@")[2].lower()})


class Folders(_Section, frozen=True):
    """A list that is given replaces the usual names of that kind."""

    trash: Names | None = None
    archive: Names | None = None
    junk: Names | None = None
    sent: Names | None = None
    drafts: Names | None = None
    ignore: Names | None = None


class Server(_Section, frozen=True):
    """What `init` read from Dovecot's settings. It has a file of its own beside the config."""

    separator: str = ""  # between a mailbox's levels; empty if the server was not read
    prefix: str = ""  # of every mailbox but INBOX, like "INBOX."
    layout: Literal["", "maildir++", "fs"] = ""
    escape: str = ""  # starts a character that listescape has written in hex
    inbox: str = ""  # a pattern like `maildir`, where INBOX is not the Maildir itself
    # Mailboxes as the server spells them, each with a use from RFC 6154, like "\\Trash".
    special_use: tuple[tuple[str, str], ...] = ()
    expunged: str = ""  # the mailbox or namespace where lazy_expunge puts deleted mail


class Config(_Section, frozen=True):
    state_dir: str
    maildir: str
    feedback_address: str = ""
    domains: Names = ()
    recipient_delimiter: str = "+"
    lmtp: Lmtp | None = None
    milter: Listener | None = None
    sieve: Listener | None = None
    metrics: Listener | None = None
    sorting: Sorting = Sorting()
    learning: Learning = Learning()
    forward: Forward = Forward()
    folders: Folders = Folders()
    server: Server = Server()

    @property
    def domains_share_mailboxes(self) -> bool:
        """Whether a name is the same user in each of `domains`."""
        return "{domain}" not in self.maildir and "{user}" not in self.maildir

    def __post_init__(self) -> None:
        for key in ("state_dir", "maildir"):
            if not os.path.isabs(getattr(self, key)):
                raise ValueError(f"{key} must be a full path. Start it with /")
        if re.search(r"[{}%]", re.sub(r"\{(user|local|domain)\}", "", self.maildir)):
            raise ValueError("maildir has an unknown placeholder. Use {domain}, {local} or {user}")
        if not re.search(r"\{(user|local)\}", self.maildir):
            raise ValueError("maildir is the same for every user. Put {local} or {user} in it")
        if not (self.domains or re.search(r"\{(user|domain)\}", self.maildir)):
            raise ValueError('maildir names no domain. Add domains = ["example.org"]')
        if self.feedback_address and not re.fullmatch(r"[\w.-]+@[\w.-]+", self.feedback_address):
            raise ValueError('feedback_address must be a plain address, like "sort@example.org"')
        delimiters = set(self.recipient_delimiter)
        if self.feedback_address and (
            not delimiters or delimiters & set(self.feedback_address.partition("@")[0])
        ):
            raise ValueError(
                'feedback_address needs a recipient_delimiter, like "+", that is not in it'
            )
        if self.metrics and self.metrics.socket_path:
            raise ValueError('metrics.listen must be TCP. Write it like "127.0.0.1:9425"')


def server_file(path: Path) -> Path:
    return path.with_suffix(".server.json")


def load(path: Path) -> Config:
    """Raises a Problem that names the file, the key and the fix."""
    config = load_alone(path)
    try:
        server = msgspec.json.decode(server_file(path).read_bytes(), type=Server)
    except FileNotFoundError:
        return config
    except (OSError, msgspec.DecodeError) as error:
        raise Problem(f"{server_file(path)}: {error}. Run `mailsort init` again.") from None
    return msgspec.structs.replace(config, server=server)


def load_alone(path: Path) -> Config:
    """The config without what `init` read from the server."""
    try:
        return parse(path.read_text("utf-8-sig"), path)
    except FileNotFoundError:
        raise Problem(f"{path}: no such file. Run `mailsort init`, or pass --config.") from None
    except OSError as error:
        raise Problem(f"{path}: {error.strerror}. Let this user read it.") from None
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8. Save it as UTF-8.") from None


def parse(text: str, path: Path) -> Config:
    try:
        return msgspec.convert(tomllib.loads(text), Config)
    except tomllib.TOMLDecodeError as error:
        raise Problem(f'{path}: {error}. Write key = "text", with straight quotes.') from None
    except msgspec.ValidationError as error:
        raise Problem(f"{path}: {_advice(str(error))}.") from None


def _advice(complaint: str) -> str:
    what, _, where = complaint.partition(" - at `$.")
    where = where.rstrip("`")
    prefix = f"{where}." if where else ""
    if unknown := re.search(r"unknown field `(.*)`", what):
        keys = _keys(Config)
        spellings = {
            key.rpartition(".")[2]: key for key in sorted(keys, key=lambda k: k.startswith(prefix))
        }
        close = difflib.get_close_matches(unknown[1].lower(), spellings, 1)
        fix = f"Did you mean {spellings[close[0]]}" if close else "Remove it"
        return f"{prefix}{unknown[1]} is not a setting. {fix}? See config.example.toml"
    if missing := re.search(r"missing required field `(.*)`", what):
        return f"{prefix}{missing[1]} is missing. Add it, as in config.example.toml"
    if what.startswith(("Expected", "Invalid enum")):
        return f"{where}: {what}. Correct it, as in config.example.toml"
    return f"[{where}] {what}" if where else what


def _keys(section: type[_Section]) -> list[str]:
    keys = []
    for field in msgspec.structs.fields(section):
        if field.type is Server:
            continue
        keys.append(field.name)
        for kind in typing.get_args(field.type) or (field.type,):
            if isinstance(kind, type) and issubclass(kind, _Section):
                keys += [f"{field.name}.{key}" for key in _keys(kind)]
    return keys
