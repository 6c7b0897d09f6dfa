"""A Site holds mailsort's config with the settings of Postfix and Dovecot.

`init` and `doctor` ask it which hooks are in use, and where mailsort's files belong.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from mailsort.admin.servers.dovecot import Dovecot
from mailsort.admin.servers.postfix import Postfix
from mailsort.admin.servers.storage import Storage
from mailsort.config import Config, Listener
from mailsort.errors import Problem

ASK = "mailsort-ask"
PASSWORD_FILE = "imap-password"
OWN_ACCOUNT = "mailsort"  # runs the daemon, where no one user owns the mail
PROGRAMS = ("mailsort-ticket", ASK, "mailsort-keep", "mailsort-hand")
UNSEEN_KEEP = "Users' Sieve scripts are not plain files, so `keep` is not seen and no mail is moved"
UNSEEN_KEEP_FIX = (
    'Tell users to write `fileinto "INBOX"` for `keep`. Then set overrides_keep = true under'
    " [sieve], and run `mailsort init` again."
)


class Places(msgspec.Struct, frozen=True):
    """Where the admin has said that the servers' settings are. `init` keeps it for later runs."""

    postfix: str | None = None
    dovecot: str | None = None

    @staticmethod
    def file(config: Path) -> Path:
        return config.with_suffix(".places.json")

    @classmethod
    def of(cls, config: Path, postfix: Path | None, dovecot: Path | None) -> "Places":
        """Each as it is given now, or else as `init` was given it for this config.

        An admin who deletes the config starts again, and so nothing is remembered then.
        """
        kept = cls()
        try:
            if config.exists() and cls.file(config).exists():
                kept = msgspec.json.decode(cls.file(config).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError) as error:
            fix = "Delete it, and run `mailsort init` again."
            raise Problem(f"{cls.file(config)}: {error}. {fix}") from None
        return cls(
            str(postfix.absolute()) if postfix else kept.postfix,
            str(dovecot.absolute()) if dovecot else kept.dovecot,
        )

    @property
    def paths(self) -> tuple[Path | None, Path | None]:
        return (
            Path(self.postfix) if self.postfix else None,
            Path(self.dovecot) if self.dovecot else None,
        )


@dataclass(frozen=True)
class Site:
    config: Config
    path: Path  # of the config
    postfix: Postfix
    dovecot: Dovecot

    @cached_property
    def unwired_dovecot(self) -> Dovecot:
        return self.dovecot.with_only("")

    @cached_property
    def storage(self) -> Storage:
        return Storage(self.dovecot)

    def endpoint(self, listener: Listener) -> str:
        """As Postfix names it. A path relative to its queue works in a chroot and outside one."""
        path, queue = listener.socket_path, self.postfix.value("queue_directory")
        if not path:
            return f"inet:{listener.listen}"
        return f"unix:{path.relative_to(queue) if path.is_relative_to(queue) else path}"

    def checks(self, name: str) -> Path:
        return self.path.parent / f"{name}.regexp"

    @property
    def sieve_folder(self) -> Path:
        return self.path.parent / "sieve"

    @property
    def reverse_script(self) -> Path:
        return self.path.parent / "unwire.sh"

    @property
    def password_file(self) -> Path:
        return self.path.parent / PASSWORD_FILE

    @property
    def has_own_master_user(self) -> bool:
        """Whether `init` provides it. With any other password_file, it is the admin's."""
        return bool(self.config.imap and self.config.imap.password_file == str(self.password_file))

    @property
    def uses_sieve(self) -> bool:
        return bool(self.config.milter or self.config.sieve)

    @property
    def is_header_only(self) -> bool:
        return bool(self.config.milter and not self.config.sieve)

    @property
    def header_only_record(self) -> Path:
        """It is there if the admin has named that hook."""
        return self.path.parent / "header-only"

    @property
    def is_header_only_unasked(self) -> bool:
        """A site that 0.2.0 wired has no record. It chose that hook itself for system users."""
        has_system_users = self.config.imap and self.config.imap.system_users
        was_named_earlier = self.checks("outgoing").exists() and not has_system_users
        return self.is_header_only and not (self.header_only_record.exists() or was_named_earlier)

    @property
    def is_per_user(self) -> bool:
        """Whether Sieve runs under each user's own uid, to which mailsort's state is closed."""
        return bool(self.config.sieve and self.config.sieve.per_user)

    @property
    def keeps_all_mail(self) -> bool:
        """Where a user's script cannot be read, it may keep any message."""
        sieve = self.config.sieve
        return bool(sieve and not (sieve.overrides_keep or self.storage.own_script))

    @property
    def scripts(self) -> list[Path]:
        return self.scripts_at("before") + self.scripts_at("after")

    def scripts_at(self, when: str) -> list[Path]:
        """Those that run before, or after, each user's own."""
        if self.is_header_only:
            names = {"before": ["before", "stamp"], "after": ["obey"]}
        else:
            names = {"before": ["before"], "after": ["ask", "obey"]}
        return [self.sieve_folder / f"{name}.sieve" for name in names[when]]

    @property
    def asks_directly(self) -> bool:
        """Whether Dovecot talks to the socket itself, which it finds by the program's name."""
        return bool(self.config.sieve and self.config.sieve.listen.endswith(f"/{ASK}"))

    @property
    def socket_folders(self) -> list[Path]:
        listeners = filter(None, (self.config.milter, self.config.lmtp, self.config.sieve))
        paths = {listener.socket_path.parent for listener in listeners if listener.socket_path}
        return sorted(paths - {Path(self.config.state_dir)})

    @property
    def open_folder(self) -> Path | None:
        """That of the socket which every user must reach."""
        path = self.config.sieve.socket_path if self.config.sieve else None
        return path.parent if path and self.is_per_user else None
