"""Read the settings of Postfix and Dovecot with their own tools. Nothing is changed."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from mailsort.errors import Problem

_SEARCHED = f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin"


def _output(program: str, *arguments: str) -> str | None:
    """None where the program is not installed."""
    if not (path := shutil.which(program, path=_SEARCHED)):
        return None
    done = subprocess.run([path, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Problem(f"{program} failed: {done.stderr.strip()}. Mend that, or run this as root.")
    return done.stdout


def _settings(text: str) -> dict[str, str]:
    pairs = (line.partition("=") for line in text.splitlines())
    return {name.strip(): value.strip() for name, _, value in pairs}


@dataclass(frozen=True)
class Postfix:
    folder: Path | None  # if it is not the default one
    written: dict[str, str]
    expanded: dict[str, str]
    overrides: dict[str, str]  # in master.cf, by service/type/name

    @classmethod
    def read(cls, folder: Path | None) -> "Postfix | None":
        where = ("-c", str(folder)) if folder else ()
        if not folder and not any(
            Path(p, "postfix/main.cf").exists() for p in ("/etc", "/usr/local/etc")
        ):
            return None
        outputs = [_output("postconf", *where, *flags) for flags in ((), ("-x",), ("-xP",))]
        return (
            None if None in outputs else cls(folder, *(_settings(text or "") for text in outputs))
        )

    def without_milter(self, endpoint: str) -> list[str]:
        """The services in master.cf that have a list of milters of their own, without this one."""
        return [
            name
            for name, value in self.overrides.items()
            if name.endswith("/smtpd_milters") and value and endpoint not in value
        ]


@dataclass(frozen=True)
class Dovecot:
    file: Path | None  # if it is not the default one
    text: str  # all that `doveconf -n` prints

    @classmethod
    def read(cls, file: Path | None) -> "Dovecot | None":
        text = _output("doveconf", *(("-c", str(file)) if file else ()), "-n")
        return None if text is None else cls(file, text)

    @property
    def version(self) -> str:
        found = re.match(r"# (\d+\.\d+)", self.text)
        return found[1] if found else "2.3"

    def get(self, name: str) -> str:
        """The last value that is given, in whichever section."""
        values: list[str] = re.findall(rf"^ *{name} =(.*)$", self.text, re.M)
        return values[-1].strip() if values else ""

    @property
    def maildir(self) -> str:
        """As mailsort's config writes it. Empty if the settings do not tell."""
        driver, _, path = self.get("mail_location").partition(":")
        driver, path = (
            self.get("mail_driver") or driver,
            self.get("mail_path") or path.split(":")[0],
        )
        if driver and driver != "maildir":
            raise Problem(
                f"Dovecot stores mail as {driver}, and mailsort needs Maildir with one owner."
                ' See "Starting from stock Debian" in docs/setup.md, or pass --maildir.'
            )
        homes = re.findall(r"\bhome=(\S+)", self.text)
        path = re.sub(
            r"^(?:~|%h|%\{home\})",
            lambda _: self.get("mail_home") or "".join(homes[:1]) or "~",
            path,
        )
        for name, forms in (
            ("local", r"%L?n|%\{user ?\| ?username(?: ?\| ?lower)?\}|%\{username\}"),
            ("domain", r"%L?d|%\{user ?\| ?domain(?: ?\| ?lower)?\}|%\{domain\}"),
            ("user", r"%L?u|%\{user(?: ?\| ?lower)?\}"),
        ):
            path = re.sub(forms, f"{{{name}}}", path)
        return path.rstrip("/") if path.startswith("/") and "%" not in path else ""

    @property
    def owner(self) -> tuple[str, str] | None:
        """The mail user and group, where the settings name them."""
        user, group = (
            self.get(f"mail_{key}") or "".join(re.findall(rf"\b{key}=([\w-]+)", self.text)[:1])
            for key in ("uid", "gid")
        )
        return (user, group or user) if user else None
