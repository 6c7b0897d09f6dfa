"""The config file: one schema gives the defaults and the checks. See config.example.toml."""

import difflib
import os
import re
import tomllib
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

from mailsort import endpoint
from mailsort.domains import in_unicode
from mailsort.endpoint import Endpoint
from mailsort.errors import Problem

Share = Annotated[float, msgspec.Meta(ge=0.5, le=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=10**9)]
Count = Annotated[int, msgspec.Meta(ge=1)]
Names = tuple[str, ...]
Program = str | Names  # a line for the shell, or a program and its arguments

USUAL_PAGE = "127.0.0.1:8425"

_ADDRESS = re.compile(r"[^./@\s<>][^/@\s<>]*@[^./@\s<>][^/@\s<>]*")


def host_and_port(key: str, text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (endpoint.is_a_host(host) and port.isdecimal() and 0 < int(port) < 65536):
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
        if not (self.public or endpoint.is_loopback(host)):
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


class Sieve(Listener, frozen=True):
    per_user: bool = False  # Sieve runs under each user's own uid
    overrides_keep: bool = False  # sort even where users' scripts cannot be read

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.per_user and not self.socket_path:
            raise ValueError('per_user needs listen = "unix:PATH", which tells who is asking')


class Web(_Section, frozen=True):
    listen: str
    url: str = ""  # where users reach it, behind a proxy

    def __post_init__(self) -> None:
        host, _ = host_and_port("listen", self.listen)
        if self.url and not re.fullmatch(r"(?i)https?://[\w.:\[\]-]+(/[\w.~/-]*)?", self.url, re.A):
            raise ValueError(
                'url is not a plain URL. Write it like "https://mail.example.org/sort"'
            )
        is_local = endpoint.is_loopback(host) and endpoint.is_loopback(
            urlsplit(self.address).hostname or ""
        )
        if not (is_local or self.is_https):
            raise ValueError(
                "can be reached from other hosts, and sign-ins must not travel in clear. Put it"
                ' behind a proxy with TLS, and add url = "https://mail.example.org/sort"'
            )

    @property
    def address(self) -> str:
        """Of the home screen, without its last slash."""
        return self.url.rstrip("/") or f"http://{self.listen}"

    @property
    def base(self) -> str:
        """What every path of the page starts with."""
        return urlsplit(self.address).path

    @property
    def is_https(self) -> bool:
        return self.url.lower().startswith("https:")


class Sorting(_Section, frozen=True):
    threshold: Share = 0.8
    discard_threshold: Share = 0.93
    delete_discards: bool = False
    trial: bool = False
    trial_users: Names = ()
    pilot_users: Names = ()
    untouched: bool = False
    opt_in: bool = False
    language_model: str | bool = True  # its folder; or whether there is one
    deadline_seconds: Annotated[float, msgspec.Meta(gt=0, le=4)] = 3.0  # the servers wait 5

    def __post_init__(self) -> None:
        if isinstance(self.language_model, str) and not os.path.isabs(self.language_model):
            raise ValueError("language_model must be a full path, or false without quotes")
        for name in self.pilot_users:
            if not _ADDRESS.fullmatch(re.sub("^@", "anyone@", name.strip().strip("<>"))):
                raise ValueError(
                    f'pilot_users has "{name}". Write "ana@example.org", or "@example.org"'
                )


class Learning(_Section, frozen=True):
    watch: bool = True
    scan_seconds: Seconds = 900.0
    poll_seconds: Seconds = 10.0
    workers: Count = 2
    stall_seconds: Seconds = 75.0  # an IMAP server may be silent for 60
    keywords: Literal["weighed", "cotraining"] = "weighed"
    welcome: bool = True
    junk: bool = False
    doveadm: Names = ("doveadm",)


class Credentials(_Section, frozen=True, kw_only=True):
    """Where the secret for a server is, and which certificates vouch for that server."""

    password_file: str = ""
    password_command: Program = ""
    token_command: Program = ""  # for XOAUTH2
    ca_file: str = ""

    def _check_credentials(self, are_needed: bool) -> None:
        given = sum(map(bool, (self.password_file, self.password_command, self.token_command)))
        if given and not are_needed:
            raise ValueError("has a password and no login. Add login")
        if given != are_needed:
            raise ValueError("needs one of password_file, password_command and token_command")
        for key in ("password_file", "ca_file"):
            if getattr(self, key) and not os.path.isabs(getattr(self, key)):
                raise ValueError(f"{key} must be a full path. Start it with /")


class Imap(Credentials, frozen=True):
    """Every user of one server, through a master user."""

    server: str
    master_user: str
    users: Names | None = None  # their logins; None: ask Dovecot
    system_users: bool = False  # a name is one user, in each of `domains`

    def __post_init__(self) -> None:
        endpoint.parse("server", self.server, "imap")
        if self.token_command or not self.master_user:
            raise ValueError("needs a master_user, with a password_file or a password_command")
        self._check_credentials(are_needed=True)


class ImapAccount(Credentials, frozen=True):
    """One mailbox, anywhere."""

    address: str
    server: str
    login: str = ""  # if it is not the address
    relay: str = ""  # for its forwards, with the same login

    def __post_init__(self) -> None:
        if not _ADDRESS.fullmatch(self.address):
            raise ValueError('address must be a plain address, like "ana@example.net"')
        endpoint.parse("server", self.server, "imap")
        if self.relay:
            endpoint.parse("relay", self.relay, "smtp")
        self._check_credentials(are_needed=True)


class Forward(Credentials, frozen=True):
    relay: str = "127.0.0.1:25"
    login: str = ""
    per_hour: Annotated[int, msgspec.Meta(ge=0)] = 100
    allowed_domains: Names = ("*",)

    def __post_init__(self) -> None:
        self.relay_endpoint()
        self._check_credentials(are_needed=bool(self.login))

    def relay_endpoint(self) -> Endpoint:
        if "://" in self.relay:
            return endpoint.parse("relay", self.relay, "smtp")
        return Endpoint(*host_and_port("relay", self.relay), is_tls=False)

    @property
    def needs_starttls(self) -> bool:
        """A bare HOST:PORT that takes no login is spoken to in clear."""
        is_secured = "://" in self.relay or self.login or self.ca_file
        return bool(is_secured) and self.relay_endpoint().needs_starttls(self.ca_file)

    def allows(self, address: str) -> bool:
        allowed = {in_unicode(domain.lower().lstrip("@")) for domain in self.allowed_domains}
        return bool(allowed & {"*", in_unicode(address.rpartition("@")[2].lower())})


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
    maildir: str = ""
    imap: Imap | None = None
    account: tuple[ImapAccount, ...] = ()
    feedback_address: str = ""
    domains: Names = ()
    recipient_delimiter: str = "+"
    lmtp: Lmtp | None = None
    milter: Listener | None = None
    sieve: Sieve | None = None
    metrics: Listener | None = None
    web: Web | None = None
    sorting: Sorting = Sorting()
    learning: Learning = Learning()
    forward: Forward = Forward()
    folders: Folders = Folders()
    server: Server = Server()

    @property
    def domains_share_mailboxes(self) -> bool:
        """Whether a name is the same user in each of `domains`."""
        if not self.maildir:
            return bool(self.imap and self.imap.system_users)
        return "{domain}" not in self.maildir and "{user}" not in self.maildir

    @property
    def sorts_after_arrival(self) -> bool:
        """Whether new mail is moved out of INBOX, since no hook meets it on its way there."""
        return bool(self.account or (self.imap and not (self.milter or self.sieve)))

    @property
    def lets_users_start(self) -> bool:
        """An account's trial is its owner's own."""
        return self.sorting.opt_in or bool(self.account and not self.sorting.untouched)

    @property
    def takes_command_mail(self) -> bool:
        return bool(self.feedback_address) or self.sorts_after_arrival

    def __post_init__(self) -> None:
        if not os.path.isabs(self.state_dir):
            raise ValueError("state_dir must be a full path. Start it with /")
        given = sum(map(bool, (self.maildir, self.imap, self.account)))
        if not given:
            raise ValueError("maildir is missing. Add it, or [imap], or an [[account]]")
        if given > 1:
            raise ValueError("maildir, [imap] and [[account]] rule each other out. Keep one")
        if self.maildir:
            self._check_maildir()
        elif self.imap:
            self._check_users(self.imap)
        else:
            self._check_accounts()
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

    def _check_maildir(self) -> None:
        if not os.path.isabs(self.maildir):
            raise ValueError("maildir must be a full path. Start it with /")
        if re.search(r"[{}%]", re.sub(r"\{(user|local|domain)\}", "", self.maildir)):
            raise ValueError("maildir has an unknown placeholder. Use {domain}, {local} or {user}")
        if not re.search(r"\{(user|local)\}", self.maildir):
            raise ValueError("maildir is the same for every user. Put {local} or {user} in it")
        if not (self.domains or re.search(r"\{(user|domain)\}", self.maildir)):
            raise ValueError('maildir names no domain. Add domains = ["example.org"]')

    def _check_users(self, imap: Imap) -> None:
        has_bare_names = imap.system_users or any("@" not in name for name in imap.users or ())
        if has_bare_names and not self.domains:
            raise ValueError('the users of [imap] have no domain. Add domains = ["example.org"]')
        for name in imap.users or ():
            self._check_served(name if "@" in name else f"{name}@{self.domains[0]}")

    def _check_accounts(self) -> None:
        addresses = [account.address.lower() for account in self.account]
        for address in addresses:
            self._check_served(address)
            if addresses.count(address) > 1:
                raise ValueError(f"{address} has more than one [[account]]. Keep one")

    def _check_served(self, address: str) -> None:
        if not _ADDRESS.fullmatch(address):
            raise ValueError(f'"{address}" is not an address. Write it like "ana@example.org"')
        if self.domains and address.lower().partition("@")[2] not in map(str.lower, self.domains):
            raise ValueError(f"{address} is in none of domains. Add its domain there")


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
        raise Problem(
            f"{path}: no such file. Run `mailsort setup` for your own account or `mailsort init`"
            " for a mail server, or pass --config."
        ) from None
    except OSError as error:
        raise Problem(f"{path}: {error.strerror}. Let this user read it.") from None
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8. Save it as UTF-8.") from None


def parse(text: str, path: Path) -> Config:
    try:
        settings = tomllib.loads(text)
        for key, value in _texts(settings):
            if "\0" in value:
                raise Problem(f"{path}: {key} has a NUL character. Remove it.")
        return msgspec.convert(settings, Config)
    except RecursionError:
        raise Problem(f"{path}: its brackets are nested too deeply. Remove them.") from None
    except tomllib.TOMLDecodeError as error:
        raise Problem(f'{path}: {error}. Write key = "text", with straight quotes.') from None
    except msgspec.ValidationError as error:
        raise Problem(f"{path}: {_advice(str(error))}.") from None


def _texts(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for one in value:
            yield from _texts(one, key)
    elif isinstance(value, dict):
        for name, one in value.items():
            yield from _texts(one, f"{key}.{name}" if key else name)


def _advice(complaint: str) -> str:
    what, _, where = complaint.partition(" - at `$.")
    where = re.sub(r"(?<=^account)\[\d+\]", "", where.rstrip("`"))
    prefix = f"{where}." if where else ""
    if unknown := re.search(r"unknown field `(.*)`", what):
        if unknown[1] == "password":
            return f"{prefix}password is not a setting. Use password_file or password_command"
        keys = _keys(Config)
        spellings = {
            key.rpartition(".")[2]: key for key in sorted(keys, key=lambda k: k.startswith(prefix))
        }
        close = difflib.get_close_matches(unknown[1].lower(), spellings, 1)
        fix = f"Did you mean {spellings[close[0]]}" if close else "Remove it"
        return f"{prefix}{unknown[1]} is not a setting. {fix}? See config.example.toml"
    if missing := re.search(r"missing required field `(.*)`", what):
        return f"{prefix}{missing[1]} is missing. Add it, as in config.example.toml"
    if where == "account" and what.startswith("Expected `array`"):
        return "[account] needs double brackets. Write [[account]]"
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
