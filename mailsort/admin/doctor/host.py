"""Checks of state, mailboxes and sockets."""

import os
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from mailsort import mailbox, relay
from mailsort.admin.doctor.finding import REWIRE, Finding, expect
from mailsort.admin.setup import service
from mailsort.config import Config, host_and_port
from mailsort.daemon import sockets
from mailsort.errors import NoLanguageModel, Problem
from mailsort.meaning import files as model_files
from mailsort.state import accounts, files, locks
from mailsort.state.accounts import User
from mailsort.state.ledger.version import OldSqlite, check_sqlite

_ANSWER_SECONDS = 3
_LEAST_FREE_BYTES = 100 * 2**20
_PROBES = {"lmtp": b"", "sieve": b"", "milter": b"\0\0\0\15O\0\0\0\6\0\0\1\xff\0\0\0\0"}


def language_model(config: Config) -> Finding:
    if not model_files.is_wanted(config):
        return Finding("note", "language_model is false, so urgent mail is known only by new words")
    folder, state = model_files.folder(config), Path(config.state_dir)
    if state.is_dir() and state.stat().st_uid != os.geteuid():  # the daemon has another cache
        folder = model_files.named_folder(config) or model_files.own_folder(config)
    try:
        model_files.check(folder)
    except NoLanguageModel as error:
        what = f"{folder}: {error}, so mail that may be urgent stays in INBOX"
        return Finding("FAIL", what, "Run `mailsort fetch-model`.")
    return Finding("ok", f"the language model in {folder} is sound")


def folders(config: Config, everyone: list[User]) -> Iterator[Finding]:
    who = "1 user has" if len(everyone) == 1 else f"{len(everyone)} users have"
    found = f"{who} {mailbox.store(config).description}"
    fix = "Correct maildir in the config, or mount the mail root."
    yield expect(everyone, found, found, fix if config.maildir else "List the users in [imap].")
    state = Path(config.state_dir)
    if config.sorts_after_arrival:  # no script of `init` makes it
        files.make_folder(state)
    if not state.is_dir():
        yield Finding("FAIL", f"{state} is missing", REWIRE)
        return
    owner, space = state.stat().st_uid, os.statvfs(state)
    is_private = not state.stat().st_mode & 0o077
    yield expect(
        is_private, f"{state} is private", f"others can read {state}", f"Run `chmod 700 {state}`."
    )
    if space.f_bavail * space.f_frsize < _LEAST_FREE_BYTES:
        yield Finding("FAIL", f"the disk of {state} is nearly full", "Free some space.")
    if strays := [
        path for path in accounts.states(config).glob("*/*") if path.lstat().st_uid != owner
    ]:
        yield Finding("FAIL", f"{strays[0]} has another owner", f"Run `chown -R {owner} {state}`.")
    for fault in mailbox.store(config).faults(owner):
        yield Finding("FAIL", fault.what, fault.fix)
    for user in accounts.with_state(config):
        if user not in everyone:
            fix = f"Run `mailsort rename {user.address} NEW`, or `mailsort erase {user.address}`."
            yield Finding("note", f"{user.address} has state, and no mailbox", fix)


def relays(config: Config, everyone: list[User]) -> Iterator[Finding]:
    """Those that take a login."""
    for one in dict.fromkeys(relay.of(config, user) for user in everyone):
        if one.settings.login and Path(config.state_dir).is_dir():
            one.guard.forget()
            try:
                with one.connected():
                    finding = Finding("ok", f"{one.settings.relay} takes {one.settings.login}")
            except (OSError, Problem) as error:
                finding = Finding("FAIL", f"forwards cannot go to {one.settings.relay}: {error}")
            yield finding


def sqlite() -> Iterator[Finding]:
    try:
        check_sqlite()
    except OldSqlite as problem:
        yield Finding("FAIL", str(problem))


def listeners(config: Config) -> Iterator[Finding]:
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
            yield expect(
                not trouble,
                f"{name} answers on {listener.listen}",
                f"{name} does not answer on {listener.listen}: {trouble}",
                _restart(config),
            )


def page(config: Config) -> Iterator[Finding]:
    """Mail is sorted without it, so its silence is only noted."""
    if config.web:
        host, port = host_and_port("listen", config.web.listen)
        try:
            with closing(HTTPConnection(host, port, _ANSWER_SECONDS)) as connection:
                connection.request("GET", "/sign-in", headers={"Host": config.web.listen})
                is_ours = b"mailsort" in connection.getresponse().read(4096)
                trouble = "" if is_ours else "another program has that port"
        except (OSError, HTTPException) as error:
            trouble = str(error)
        if trouble:
            what = f"the page does not answer on {config.web.listen}: {trouble}"
            yield Finding("note", what, f"It takes a few seconds to start. {_restart(config)}")
        else:
            yield Finding("ok", f"the page answers on {config.web.listen}")


def daemon(config: Config) -> Iterator[Finding]:
    """Single accounts have no hook that would show whether it runs."""
    if config.account and not locks.is_held(accounts.daemon_lock(config)):
        yield Finding("note", "the daemon is not running, so no mail is sorted", _restart(config))


def _restart(config: Config) -> str:
    if not config.account:
        return "Run `systemctl restart mailsort`, and read `journalctl -u mailsort`."
    own = service.of_platform()
    if own.file.exists():
        return f"Run `{own.restart}`, and read `{own.log}`."
    return "Run `mailsort serve`, or `mailsort setup` to have it run as a service."
