"""The files that the servers read from mailsort's folder: tables, Sieve scripts and programs.

They are copies, since Dovecot compiles a script beside itself and cannot read every virtualenv.
"""

import os
import re
import shlex
import sys
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from mailsort.admin.servers import tools
from mailsort.admin.servers.doveconf import Section
from mailsort.admin.site import ASK, Site
from mailsort.admin.wiring.dovecot import sieve_settings
from mailsort.errors import Problem
from mailsort.state import accounts, tickets

_INCOMING = "# No sender may speak for mailsort, even if it is down.\n/^X-Mailsort-/ IGNORE\n"
_OUTGOING = (
    "# A stamp names a user's folder, so it must not leave by an alias or in a bounce.\n"
    "/^X-Mailsort-Stamp: ([^ ]+@[^ ]+\\/\\/|=\\?utf-8\\?)/ IGNORE\n"
)
_QUEUED_STAMP = (
    "\n# Mail that was queued under the header-only hook names a folder.\n"
    'deleteheader "X-Mailsort-Stamp";\n'
)
_SHELL_VARIABLES = {"home": "HOME", "user": "USER", "local": "USER%@*", "domain": "USER#*@"}
_NOT_FOR_A_TRIAL = re.compile(
    r"sieve_(before|after|trace|user_log|script_bin|\w+_(bin|socket)_dir)"
)


class File(NamedTuple):
    text: str
    mode: int = 0o644  # readable by all: Postfix and Dovecot need them, and they hold no secret


def wanted(site: Site) -> dict[Path, File]:
    if not site.uses_sieve:
        return {}
    files = {site.checks("incoming"): File(_INCOMING)}
    for path in site.scripts:
        files[path] = File(_script(site, path.name))
    if site.is_header_only:
        return files | {site.checks("outgoing"): File(_OUTGOING)}
    assert site.config.sieve
    if not site.config.sieve.socket_path:
        raise Problem(f'{site.path}: sieve.listen must be "unix:PATH", for Dovecot to reach it.')
    trial = site.sieve_folder / "sieve-test.conf"
    files[trial] = File(_trial_settings(site))
    files[site.sieve_folder / "mailsort-ticket"] = _ticket_program(site)
    states = shlex.quote(str(accounts.states(site.config)))
    hand = File(_with_line(_packaged("mailsort-hand"), "USERS=", states), 0o755)
    if site.is_per_user:
        hand = _python_program("mailsort-hand-socket", SOCKET=site.config.sieve.socket_path)
    files[site.sieve_folder / "mailsort-hand"] = hand
    files[site.sieve_folder / ASK] = _python_program(ASK, SOCKET=site.config.sieve.socket_path)
    files[site.sieve_folder / "mailsort-keep"] = _python_program(
        "mailsort-keep",
        SCRIPT=site.storage.own_script,
        SETTINGS=trial,
        SIEVE_TEST=tools.find("sieve-test") or "sieve-test",
    )
    return files


def write(path: Path, file: File) -> None:
    """By a rename, since Dovecot may be reading it."""
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True)
        path.parent.chmod(0o755)
    if not is_written(path, file):  # a newer script would need compiling again
        draft = path.with_name(f".{path.name}.new")
        draft.touch(file.mode)
        draft.chmod(file.mode)
        draft.write_text(file.text, "utf-8")
        draft.rename(path)


def is_written(path: Path, file: File) -> bool:
    return path.exists() and path.read_text("utf-8") == file.text


def _packaged(name: str) -> str:
    return (resources.files("mailsort") / "sieve" / name).read_text("utf-8")


def _with_line(text: str, start: str, rest: str) -> str:
    return re.sub(rf"(?m)^{re.escape(start)}.*", lambda _: start + rest, text)


def _script(site: Site, name: str) -> str:
    text = _packaged(name)
    if site.dovecot.delivery.get("lda_mailbox_autocreate") == "yes":
        text = text.replace('set "autocreate" "no"', 'set "autocreate" "yes"')
    if name == "before.sieve" and site.is_per_user:
        text += _QUEUED_STAMP
    return text


def _ticket_program(site: Site) -> File:
    script = re.sub(r'[\\"$`]', r"\\\g<0>", site.storage.own_script)
    for name, variable in _SHELL_VARIABLES.items():
        script = script.replace(f"{{{name}}}", f"${{{variable}}}")
    text = _with_line(_packaged("mailsort-ticket"), "SCRIPT=", f'"{script}"')
    if site.keeps_all_mail:  # mailsort-keep finds no script then, which means INBOX
        text = _with_line(text, "may=", "keep")
    return File(_with_line(text, "TICKETS=", shlex.quote(str(tickets.folder(site.config)))), 0o755)


def _python_program(name: str, **constants: object) -> File:
    text = _packaged(name)
    for constant, value in constants.items():
        text = _with_line(text, f"{constant} = ", repr(str(value)))
    if not os.path.exists("/usr/bin/python3"):
        text = text.replace("/usr/bin/python3", os.path.realpath(sys.executable), 1)
    return File(text, 0o755)


def _trial_settings(site: Site) -> str:
    """For mailsort-keep: the site's Sieve dialect, with no mail and no programs in reach."""
    dovecot = site.unwired_dovecot
    view, sieve = dovecot.delivery, sieve_settings(dovecot, dovecot.delivery)
    dialect = Section("plugin")
    for name, value in sieve.values.items():
        if name.startswith(("sieve", "recipient_delimiter")) and not _NOT_FOR_A_TRIAL.match(name):
            dialect.values[name] = value
    for section in sieve.sections:
        if section.kind.startswith("sieve") and section.get("type") not in ("before", "after"):
            dialect.sections.append(section)
    settings = {}
    if dovecot.version == "2.3":
        settings["mail_location"] = "maildir:@SCRATCH@/mail"
    else:
        for name in ("dovecot_config_version", "dovecot_storage_version"):
            settings[name] = view.get(name, "2.4.0")
        settings |= {"mail_driver": "maildir", "mail_path": "@SCRATCH@/mail"}
    settings |= {"base_dir": "@SCRATCH@", "ssl": "no", "stats_writer_socket_path": ""}
    settings["recipient_delimiter"] = view.values.get("recipient_delimiter", "+")
    if dovecot.version == "2.3":
        trial = Section(values=settings, sections=[dialect])
    else:
        kept = Section("import_environment", values={n: f"%{{env:{n}}}" for n in ("USER", "HOME")})
        trial = Section(values=settings | dialect.values, sections=[kept, *dialect.sections])
    return "\n".join(trial.lines()) + "\n"
