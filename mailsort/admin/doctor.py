"""`mailsort doctor`: check a live set-up, and change nothing. Each failure names its fix."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from mailsort.admin.servers import Dovecot
from mailsort.admin.site import ASK, Site
from mailsort.admin.wiring import postfix
from mailsort.config import Config
from mailsort.daemon import sockets
from mailsort.errors import Problem
from mailsort.feedback.replies.page import day
from mailsort.store import filters, maildir, spool, users
from mailsort.store import ledger as ledgers
from mailsort.store.users import User

_REWIRE = "Run `mailsort init`, and the lines that it prints."
_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_WATCHES_PER_FOLDER = 4
_ANSWER_SECONDS = 3
_LEAST_FREE_BYTES = 100 * 2**20
_PROBES = {"lmtp": b"", "sieve": b"", "milter": b"\0\0\0\15O\0\0\0\6\0\0\1\xff\0\0\0\0"}


class Finding(NamedTuple):
    status: Literal["ok", "note", "FAIL"]
    what: str
    fix: str = ""


def _expect(holds: object, good: str, bad: str, fix: str) -> Finding:
    return Finding("ok", good) if holds else Finding("FAIL", bad, fix)


def examine(site: Site) -> Iterator[Finding]:
    everyone = users.everyone(site.config)
    yield Finding("ok", f"{site.path} is valid")
    yield from _folders(site.config, everyone)
    yield from _sockets(site.config)
    if site.postfix and (site.uses_sieve or site.config.lmtp):
        yield from _postfix(site)
    if site.dovecot and site.uses_sieve:
        yield from _dovecot(site, site.dovecot)
    for name, server in (("Postfix", site.postfix), ("Dovecot", site.dovecot)):
        if site.uses_sieve and not server:
            yield Finding("note", f"{name}'s settings were not found, so they are not checked")
    if site.config.learning.watch and _WATCH_LIMIT.exists():
        yield watches(everyone, int(_WATCH_LIMIT.read_text()))
    for user in everyone:
        yield from _user(user)


def _folders(config: Config, everyone: list[User]) -> Iterator[Finding]:
    found = f"{len(everyone)} users have a Maildir like {config.maildir}"
    yield _expect(everyone, found, found, "Correct maildir in the config, or mount the mail root.")
    state = Path(config.state_dir)
    if not state.is_dir():
        yield Finding("FAIL", f"{state} is missing", _REWIRE)
        return
    owner, space = state.stat().st_uid, os.statvfs(state)
    is_private = not state.stat().st_mode & 0o077
    yield _expect(
        is_private, f"{state} is private", f"others can read {state}", f"Run `chmod 700 {state}`."
    )
    if space.f_bavail * space.f_frsize < _LEAST_FREE_BYTES:
        yield Finding("FAIL", f"the disk of {state} is nearly full", "Free some space.")
    if strays := [
        path for path in users.states(config).glob("*/*") if path.lstat().st_uid != owner
    ]:
        yield Finding("FAIL", f"{strays[0]} has another owner", f"Run `chown -R {owner} {state}`.")
    for user in everyone:
        status = (user.maildir / "new" if (user.maildir / "new").is_dir() else user.maildir).stat()
        is_read_only = os.statvfs(user.maildir).f_flag & os.ST_RDONLY
        if is_read_only or (owner and (status.st_uid != owner or status.st_mode & 0o700 != 0o700)):
            fix = "Give it and state_dir to the mail user, on a writable disk."
            yield Finding("FAIL", f"uid {owner} cannot write to {user.maildir}", fix)


def _sockets(config: Config) -> Iterator[Finding]:
    """A frozen daemon still takes connections, so each hook must also say something."""
    for name, probe in _PROBES.items():
        if listener := getattr(config, name):
            try:
                with sockets.connect(listener, _ANSWER_SECONDS) as connection:
                    connection.sendall(probe)
                    if name == "sieve":
                        connection.shutdown(1)
                    trouble = "" if connection.recv(4096) else "it hung up"
            except OSError as error:
                trouble = error.strerror or str(error)
            yield _expect(
                not trouble,
                f"{name} answers on {listener.listen}",
                f"{name} does not answer on {listener.listen}: {trouble}",
                "Run `systemctl restart mailsort`, and read `journalctl -u mailsort`.",
            )


def _postfix(site: Site) -> Iterator[Finding]:
    config, wanted = site.config, {}
    if config.milter:
        endpoint = site.endpoint(config.milter)
        wanted = dict.fromkeys(("smtpd_milters", "non_smtpd_milters"), endpoint)
        wanted |= dict.fromkeys(postfix.OUTGOING_CHECKS, str(site.checks("outgoing")))
        own = re.search(
            rf"{re.escape(endpoint)}[^{{}}]*default_action *= *(\w+)", site.value("smtpd_milters")
        )
        if (own[1] if own else site.value("milter_default_action")) != "accept":
            fix = "Give its entry in smtpd_milters default_action=accept."
            yield Finding("FAIL", "Postfix defers mail while the milter is down", fix)
        for service in site.postfix.without_milter(endpoint) if site.postfix else ():
            yield Finding("FAIL", f"{service} in master.cf leaves mailsort out", _REWIRE)
    if site.uses_sieve:
        wanted["header_checks"] = str(site.checks("incoming"))
        overrides = {"main.cf": site.value("receive_override_options")}
        for place, value in (overrides | (site.postfix.overrides if site.postfix else {})).items():
            if "no_header_body_checks" in value:
                fix = "Make sure that only mail which has been checked once comes in there."
                yield Finding("note", f"{place} switches header_checks off", fix)
    if config.lmtp and config.feedback_address:
        wanted["transport_maps"] = config.feedback_address
    missing = [name for name, mark in wanted.items() if mark not in site.value(name)]
    if config.lmtp and not site.uses_sieve:
        routes = " ".join(
            site.value(f"{kind}_transport") for kind in ("virtual", "mailbox", "local")
        )
        if postfix.transport(site, config.lmtp) not in routes:
            missing.append("virtual_transport")
    yield _expect(
        not missing, "Postfix is wired", f"Postfix lacks mailsort in {', '.join(missing)}", _REWIRE
    )
    if site.uses_sieve and not re.search(
        r"dovecot|lmtp",
        " ".join(
            site.value(name)
            for name in (
                "virtual_transport",
                "mailbox_transport",
                "mailbox_command",
                "local_transport",
            )
        ),
    ):
        fix = "Set virtual_transport = lmtp:unix:private/dovecot-lmtp, as in docs/setup.md."
        yield Finding("FAIL", "Postfix does not deliver through Dovecot, so Sieve never runs", fix)


def _dovecot(site: Site, dovecot: Dovecot) -> Iterator[Finding]:
    scripts = [site.sieve_folder / "before.sieve", *site.scripts_after]
    wanted = [*map(str, scripts), "editheader", "vnd.dovecot.environment"]
    wanted += ["sieve_extprograms", "vnd.dovecot.execute", "sieve_execute_"] * bool(
        site.config.sieve
    )
    missing = [mark for mark in wanted if mark not in dovecot.text]
    if not re.search(r"mail_plugins(?: =.*| \{[^}]*)\bsieve\b", dovecot.text):
        missing.append("the sieve plugin")
    yield _expect(not missing, "Dovecot is wired", f"Dovecot lacks {', '.join(missing)}", _REWIRE)
    program = [site.sieve_folder / ASK] * bool(site.config.sieve and not site.asks_directly)
    for path in scripts + program:
        binary = path.with_suffix(".svbin")
        if not path.exists():
            yield Finding("FAIL", f"{path} is missing", _REWIRE)
        elif path in scripts and not (
            binary.exists() and binary.stat().st_mtime >= path.stat().st_mtime
        ):
            yield Finding("FAIL", f"{path} is not compiled", f"Run `sievec {path}`.")


def watches(everyone: list[User], limit: int) -> Finding:
    needed = sum(_WATCHES_PER_FOLDER * len(maildir.folders(user.maildir)) + 2 for user in everyone)
    return _expect(
        needed < 0.8 * limit,
        f"inotify has room: about {needed:,} of {limit:,} watches",
        f"inotify needs about {needed:,} watches, and allows {limit:,}",
        f"Run `sysctl fs.inotify.max_user_watches={2 * needed}`, and keep it in /etc/sysctl.d.",
    )


def _user(user: User) -> Iterator[Finding]:
    relearn = f"Run `mailsort learn {user.address}`."
    if not user.ledger_path.exists():
        if aside := ledgers.kept_aside(user):
            what = f"{user.address}: the ledger was damaged, and is kept as {aside[-1]}"
            yield Finding("FAIL", what, ledgers.recovery(user))
        else:
            yield Finding(
                "note",
                f"{user.address}: nothing is learned yet",
                f"Wait for the daemon. Or: {relearn}",
            )
        return
    try:
        yield Finding("ok", f"{user.address}: {_activity(user)}")
        filters.load(user)
    except (ledgers.Damaged, sqlite3.Error) as error:
        yield Finding(
            "FAIL", f"{user.address}: the ledger cannot be read: {error}", ledgers.recovery(user)
        )
    except filters.NoFilter as error:
        yield Finding("FAIL", f"{user.address}: {error}", relearn)
    except Problem as problem:
        yield Finding("FAIL", f"{user.address}: {problem}")
    if (damaged := user.state / "model.damaged.npz").exists():
        yield Finding(
            "note", f"{user.address}: a damaged model was learned again", f"Delete {damaged}."
        )
    if waiting := spool.outbox(user).waiting():
        fix = "Check forward.relay. They are tried again by themselves."
        yield Finding("note", f"{user.address}: {len(waiting)} forwards wait for the relay", fix)


def _activity(user: User) -> str:
    with ledgers.recognising_damage(), closing(ledgers.connect(user.ledger_path)) as db:
        ledger = ledgers.Ledger(db)
        verdicts = [decision.time for decision, _ in ledger.decisions.since(0, 1)]
        verdicts += [
            int(path.name.partition("-")[0]) / 1e9 for path in spool.verdicts(user).waiting()
        ]
        lessons = [lesson.time for lesson in ledger.lessons.latest(1)]
    verdict, lesson = (day(max(times)) if times else "never" for times in (verdicts, lessons))
    return f"last verdict {verdict}, last lesson {lesson}"
