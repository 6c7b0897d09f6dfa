"""One installation: mailsort's config beside the settings of the mail servers."""

from dataclasses import dataclass
from pathlib import Path

from mailsort.admin.servers import Dovecot, Postfix
from mailsort.config import Config, Listener

ASK = "mailsort-ask"


@dataclass(frozen=True)
class Site:
    config: Config
    path: Path  # of the config
    postfix: Postfix | None
    dovecot: Dovecot | None

    def setting(self, name: str, default: str = "") -> str:
        return self.postfix.written.get(name, default) if self.postfix else default

    def value(self, name: str, default: str = "") -> str:
        return self.postfix.expanded.get(name, default) if self.postfix else default

    def endpoint(self, listener: Listener) -> str:
        """As Postfix names it. A path relative to its queue works in a chroot and outside one."""
        path, queue = listener.socket_path, self.value("queue_directory", "/var/spool/postfix")
        if not path:
            return f"inet:{listener.listen}"
        return f"unix:{path.relative_to(queue) if path.is_relative_to(queue) else path}"

    def checks(self, name: str) -> Path:
        return self.path.parent / f"{name}.regexp"

    @property
    def sieve_folder(self) -> Path:
        return self.path.parent / "sieve"

    @property
    def uses_sieve(self) -> bool:
        return bool(self.config.milter or self.config.sieve)

    @property
    def scripts(self) -> list[Path]:
        return [self.script_before, *self.scripts_after]

    @property
    def script_before(self) -> Path:
        return self.sieve_folder / "before.sieve"

    @property
    def scripts_after(self) -> list[Path]:
        return [
            self.sieve_folder / f"{name}.sieve" for name in ("ask", "obey")[not self.config.sieve :]
        ]

    @property
    def asks_directly(self) -> bool:
        """Whether Dovecot talks to the socket itself, which it finds by the program's name."""
        return bool(self.config.sieve and self.config.sieve.listen.endswith(f"/{ASK}"))

    @property
    def socket_folders(self) -> list[Path]:
        listeners = filter(None, (self.config.milter, self.config.lmtp, self.config.sieve))
        paths = {listener.socket_path.parent for listener in listeners if listener.socket_path}
        return sorted(paths - {Path(self.config.state_dir)})
