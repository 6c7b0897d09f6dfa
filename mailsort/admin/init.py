"""`mailsort init`: write mailsort's own files, and say how to connect the servers to them."""

import json
import os
import re
import sys
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from mailsort import config as settings
from mailsort.admin import wiring
from mailsort.admin.servers import Dovecot, Postfix
from mailsort.admin.site import ASK, Site
from mailsort.errors import Problem
from mailsort.store import users

_DEFAULT_MAILDIR = "/var/vmail/{domain}/{local}/Maildir"
_CHECKS = {
    "incoming": "# No sender may speak for mailsort, even if it is down.\n/^X-Mailsort-/ IGNORE\n",
    "outgoing": (
        "# A verdict names a user's folder, so it must not leave by an alias or in a bounce.\n"
        "/^X-Mailsort-Stamp: ([^ ]+@[^ ]+\\/\\/|=\\?utf-8\\?)/ IGNORE\n"
    ),
}


@dataclass(frozen=True)
class Choices:
    hook: str
    maildir: str | None
    domain: str | None
    state_dir: str
    owner: str | None
    postfix: Path | None
    dovecot: Path | None
    dovecot_version: str | None


def init(path: Path, choices: Choices) -> tuple[list[str], str]:
    """Returns notes for the admin, and the script. A config that exists is kept, and followed."""
    path, notes = path.absolute(), []
    postfix, dovecot = Postfix.read(choices.postfix), Dovecot.read(choices.dovecot)
    if path.exists():
        notes.append(f"Kept {path}. To start again, delete it.")
    else:
        text = _config(choices, postfix, dovecot, notes)
        settings.parse(text, path)
        _write(path, text)
        notes.append(f"Wrote {path}.")
    site = Site(settings.load(path), path, postfix, dovecot)
    if site.uses_sieve:
        _install_scripts(site)
        notes.append(f"Wrote the Sieve scripts and Postfix's header checks in {path.parent}.")
    version = choices.dovecot_version or (dovecot.version if dovecot else "2.3")
    return notes, wiring.script(site, _owner(choices, site), version)


def _config(
    choices: Choices, postfix: Postfix | None, dovecot: Dovecot | None, notes: list[str]
) -> str:
    values = postfix.expanded if postfix else {}
    maildir = choices.maildir or (dovecot.maildir if dovecot else "")
    if not maildir:
        maildir = _DEFAULT_MAILDIR
        notes.append(f"Dovecot's settings do not say where mail is. Check maildir: {maildir}")
    hosted = re.findall(
        r"(?<![^\s,])[\w-]+(?:\.[\w-]+)+(?![^\s,])", values.get("virtual_mailbox_domains", "")
    )
    domain = choices.domain or next(iter(hosted), "") or values.get("mydomain", "example.org")
    sockets = f"unix:{values.get('queue_directory', '/var/spool/postfix')}/mailsort"
    top: dict[str, object] = {
        "state_dir": choices.state_dir,
        "maildir": maildir,
        "feedback_address": f"sort@{domain}",
    }
    if "{domain}" not in maildir and "{user}" not in maildir:
        top["domains"] = list(dict.fromkeys([domain, *hosted]))
    if values.get("recipient_delimiter", "+") not in ("", "+"):
        top["recipient_delimiter"] = values["recipient_delimiter"]
    sections: dict[str, dict[str, object]] = {"": top, "lmtp": {"listen": f"{sockets}/lmtp.sock"}}
    if choices.hook != "lmtp":
        sections["milter"] = {"listen": f"{sockets}/milter.sock"}
    if choices.hook in ("milter", "milter-socket"):
        name = ASK if choices.hook == "milter-socket" else "sieve.sock"
        sections["sieve"] = {"listen": f"unix:{choices.state_dir}/{name}"}
    if choices.dovecot:
        sections["learning"] = {"doveadm": ["doveadm", "-c", str(choices.dovecot.absolute())]}
    lines = ["# mailsort's config. config.example.toml, in its source, has every setting."]
    for section, entries in sections.items():
        lines += ["", f"[{section}]"] * bool(section)
        lines += [
            f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entries.items()
        ]
    return "\n".join(lines) + "\n"


def _owner(choices: Choices, site: Site) -> tuple[str, str]:
    """Whoever owns the Maildirs, if there are any yet."""
    if choices.owner:
        user, _, group = choices.owner.partition(":")
        return user, group or user
    found = {(s.st_uid, s.st_gid) for s in (u.maildir.stat() for u in users.everyone(site.config))}
    if len({uid for uid, _ in found}) > 1:
        raise Problem(
            "The Maildirs have several owners, and mailsort runs as one. See docs/setup.md."
        )
    named = site.dovecot.owner if site.dovecot else None
    return named or next(((str(uid), str(gid)) for uid, gid in found), ("vmail", "vmail"))


def _install_scripts(site: Site) -> None:
    """Copies, since Dovecot compiles each script beside itself and cannot read every virtualenv."""
    for name, text in _CHECKS.items():
        _write(site.checks(name), text)
    packaged = resources.files("mailsort") / "sieve"
    for script in site.scripts:
        _write(script, (packaged / script.name).read_text())
    if site.config.sieve and not site.asks_directly:
        if not site.config.sieve.socket_path:
            raise Problem(
                f'{site.path}: sieve.listen must be "unix:PATH", for Dovecot to reach it.'
            )
        program = (packaged / ASK).read_text()
        socket = f"SOCKET = {str(site.config.sieve.socket_path)!r}"
        program = re.sub(r"(?m)^SOCKET = .*", lambda _: socket, program)
        if not os.path.exists("/usr/bin/python3"):
            program = program.replace("/usr/bin/python3", os.path.realpath(sys.executable), 1)
        _write(site.sieve_folder / ASK, program, 0o755)


def _write(path: Path, text: str, mode: int = 0o644) -> None:
    """Readable by all: Postfix and Dovecot need these files, and they hold no secret."""
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True)
        path.parent.chmod(0o755)
    if not path.exists() or path.read_text() != text:  # a newer file would need compiling again
        path.write_text(text)
    path.chmod(mode)
