"""Check that the daemon can log in to each IMAP mailbox and move mail in it."""

import os
from collections.abc import Iterator
from contextlib import closing

from mailsort.errors import Problem
from mailsort.mailbox.imap import moving
from mailsort.mailbox.imap.connection import Connection
from mailsort.mailbox.imap.login import Login
from mailsort.mailbox.protocol import Fault

_MOST_MASTER_FAULTS = 3  # a wrong master password is not tried for every user


def of_logins(logins: dict[str, Login], uid: int) -> Iterator[Fault]:
    for path in sorted({login.credentials.password_file for login in logins.values()} - {""}):
        yield from _of_password_file(path, uid)
    master_faults = 0
    for address, login in logins.items():
        if login.guard:
            login.guard.forget()
        if master_faults < _MOST_MASTER_FAULTS and (fault := _of_login(address, login)):
            master_faults += bool(login.master_user)
            yield fault


def _of_password_file(path: str, uid: int) -> Iterator[Fault]:
    if not os.path.exists(path):
        return  # the login says so
    status = os.stat(path)
    if status.st_mode & 0o004:
        yield Fault(f"everyone can read {path}", f"Run `chmod 600 {path}`.")
    elif uid not in (0, status.st_uid) and not status.st_mode & 0o040:
        yield Fault(f"uid {uid} cannot read {path}", f"Run `chown {uid} {path}`.")


def _of_login(address: str, login: Login) -> Fault | None:
    try:
        with closing(Connection(login)) as connection:
            connection.select("INBOX")
            if moving.is_possible(connection):
                return None
    except Problem as problem:
        return Fault(f"{address}: {problem}", "")
    except OSError as error:
        return Fault(f"{address}: {error}", "Check server in the config, and what the server says.")
    return Fault(
        f"{address}: {login.endpoint} has neither MOVE nor UIDPLUS, so no mail is moved there",
        "Without them, a move would also expunge what other clients have flagged. Enable either.",
    )
