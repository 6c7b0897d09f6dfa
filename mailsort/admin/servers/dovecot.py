"""Dovecot's settings: as they stand, and as they would without mailsort's."""

import re
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mailsort.admin.servers import doveconf, tools
from mailsort.admin.servers.doveconf import Section
from mailsort.errors import Problem

DEFAULT_FILE = Path("/etc/dovecot/dovecot.conf")
VERSIONS = ("2.3", "2.4")
OWN_FILE = "mailsort.conf"
OWN_INCLUDE = rf"^!include(_try)? .*{re.escape(OWN_FILE)}$"  # for Python, and for sed -E


@dataclass(frozen=True)
class Dovecot:
    file: Path
    version: str
    settings: Section

    @classmethod
    def read(cls, file: Path | None) -> "Dovecot | None":
        """None where it is not installed."""
        if not tools.find("doveconf"):
            return None
        # -N, since 2.4 has settings that mean something else when they are set to their default.
        text = tools.output("doveconf", *(["-c", str(file)] if file else []), "-N")
        heading = re.match(r"# (\d+\.\d+).*?: (.*)", text)
        if not heading or heading[1] not in VERSIONS:
            raise Problem(f"mailsort works with Dovecot {' and '.join(VERSIONS)}, and no other.")
        return cls(Path(heading[2]).absolute(), heading[1], doveconf.parse(text))

    @classmethod
    def unknown(cls, version: str) -> "Dovecot":
        """Stands in where Dovecot is on another host."""
        return cls(DEFAULT_FILE, version, Section())

    @property
    def is_known(self) -> bool:
        return self.settings != Section()

    @cached_property
    def delivery(self) -> Section:
        return self.settings.for_protocol("lmtp")

    @property
    def own_file(self) -> Path:
        return self.file.with_name(OWN_FILE)

    @property
    def own_files(self) -> list[Path]:
        """Wherever mailsort's settings have been put."""
        return sorted(self.file.parent.rglob(f"*{OWN_FILE}"))

    @property
    def base_dir(self) -> Path:
        return Path(self.settings.get("base_dir") or "/run/dovecot")

    def local_imap(self) -> str:
        """The URL of its IMAP port on loopback."""
        listener = self.settings.one("service", "imap-login").one("inet_listener", "imap")
        addresses = " ".join(
            listener.listed("address")
            or listener.listed("listen")
            or self.settings.listed("listen")
        )
        hosts = set(addresses.replace(",", " ").split()) or {"*"}
        port = listener.get("port", "143")
        if port != "0" and hosts & {"*", "0.0.0.0", "127.0.0.1", "localhost"}:
            return f"imap://127.0.0.1:{port}"
        if port != "0" and hosts & {"::", "[::]", "::1", "[::1]"}:
            return f"imap://[::1]:{port}"
        raise Problem(
            "Dovecot has no IMAP port on loopback. Let its `inet_listener imap` listen on"
            " 127.0.0.1, or pass --maildir."
        )

    def with_only(self, own_settings: str) -> "Dovecot":
        """As it would be with these lines in place of mailsort's. It is tried on a copy."""
        if not self.is_known:
            return self
        with tempfile.TemporaryDirectory(prefix="mailsort-") as scratch:
            copy = Path(scratch, "dovecot", self.file.name)
            self._link(self.file.parent, copy.parent)
            text = self.file.read_text(errors="surrogateescape")
            text = re.sub(OWN_INCLUDE, "", text, flags=re.M)
            text = re.sub(
                r"(?m)^(\s*!include(?:_try)?\s+)\.\./", rf"\1{self.file.parent}/../", text
            )
            text = re.sub(
                rf"(?m)^(\s*!include(?:_try)?\s+){re.escape(str(self.file.parent))}/(?!\.\.)",
                r"\1",
                text,
            )
            copy.write_text(f"{text}\n{own_settings}\n", errors="surrogateescape")
            printed = tools.output("doveconf", "-c", str(copy), "-N")
            printed = printed.replace(str(copy.parent), str(self.file.parent))
        return Dovecot(self.file, self.version, doveconf.parse(printed))

    def _link(self, folder: Path, copy: Path) -> None:
        copy.mkdir()
        own_files = self.own_files
        for path in folder.iterdir():
            if path == self.file or path in own_files:
                continue
            if any(path in own.parents for own in own_files):
                self._link(path, copy / path.name)
            else:
                (copy / path.name).symlink_to(path)
