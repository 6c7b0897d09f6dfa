"""Checks that send real mail through the servers.

A probe has no sender and is marked as automatic, so nothing answers it. mailsort's scripts discard
it. Where they fail to, the copy is deleted again.
"""

import os
import re
import smtplib
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from email.utils import formatdate, make_msgid
from pathlib import Path

from mailsort import mailbox as mailboxes
from mailsort.admin.doctor.finding import REWIRE, Finding, expect
from mailsort.admin.servers import route, tools
from mailsort.admin.site import Site
from mailsort.errors import Problem
from mailsort.hooks.stamp import stamp
from mailsort.mail import wire
from mailsort.mailbox.protocol import Fetched, Mailbox
from mailsort.state import tickets
from mailsort.state.accounts import User
from mailsort.verdict import Placement, Verdict

_SECONDS = 15
_USERS_LOOKED_AT, _USERS_TRIED = 30, 3
_SENDS_MAIL_ON = re.compile(r"\b(?:redirect|notify|include|vnd\.dovecot\.\w+)\b", re.I)
_READ_THE_LOG = f"Read Dovecot's log. {REWIRE}"


class _NotDelivered(Exception):
    pass


def delivery(site: Site, everyone: list[User], daemon_answers: bool) -> Finding:
    """Users without a script of their own are tried first, since a script may take the probe."""
    if os.geteuid() != 0:
        return Finding("note", "delivery is not tried", "Run `mailsort doctor` as root.")
    way_in: route.Lmtp | route.Lda | None = route.Lmtp(str(site.dovecot.base_dir / "lmtp"))
    if site.postfix.is_known:
        way_in = route.to_dovecot(site.postfix, everyone[0].address)
    if not way_in:
        fix = route.advice(site.config)
        return Finding("FAIL", "Postfix does not deliver through Dovecot, so Sieve never runs", fix)
    if site.is_per_user and not daemon_answers:
        return Finding("note", "sorting is not tried: the daemon does not answer")
    scripts = {user: _own_script(site, user) for user in everyone[:_USERS_LOOKED_AT]}
    harmless = [user for user in scripts if not _SENDS_MAIL_ON.search(scripts[user])]
    trouble = ""
    for user in sorted(harmless, key=lambda user: len(scripts[user]))[:_USERS_TRIED]:
        try:
            if _is_obeyed(site, way_in, user, daemon_answers):
                return Finding("ok", f"mail gets through {way_in} and the Sieve scripts")
        except _NotDelivered as error:
            trouble = f"mail for {user.address} does not get through {way_in}: {error}"
            continue
        except (OSError, Problem) as error:
            return Finding("FAIL", f"delivery is not tried: {error}")
        if not scripts[user]:
            trouble = f"mail for {user.address} is delivered, but Sieve does not obey mailsort"
    if trouble:
        return Finding("FAIL", trouble, _READ_THE_LOG)
    return Finding("note", "sorting is not tried: users' own scripts would take a test message")


def command(site: Site) -> Finding:
    if os.geteuid() != 0:
        return Finding("note", "commands are not tried", "Run `mailsort doctor` as root.")
    local, _, domain = site.config.feedback_address.partition("@")
    to = f"{local}{site.config.recipient_delimiter[0]}doctor@{domain}"
    with _probe(site, "command", "taken") as probe:
        _, text = _message(to, tickets.probe_header(probe))
        done = tools.run(
            "sendmail", "-C", str(site.postfix.folder), "-f", "<>", "--", to, text=text
        )
        deadline = time.monotonic() + _SECONDS
        while not done.returncode and probe.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        return expect(
            not probe.exists(),
            f"mail to {site.config.feedback_address} reaches mailsort",
            f"mail to {site.config.feedback_address} does not reach mailsort",
            f"Start Postfix, and read its log. {REWIRE}",
        )


def doveadm(site: Site, user: User) -> Iterator[Finding]:
    """As the mail user, whom Dovecot may refuse what it gives to root."""
    state = Path(site.config.state_dir)
    if not (site.config.learning.doveadm and state.is_dir() and os.geteuid() == 0):
        return
    program, *options = site.config.learning.doveadm
    question, loss = ["mailbox", "list", "-u", user.address], "`sweep` renames files instead"
    fix = "Let the mail user use Dovecot's auth-userdb socket, or set learning.doveadm = []."
    if site.config.imap:
        if site.config.imap.users is not None:
            return
        question, loss = ["user", "*"], "a user is known only once Sieve or the admin names them"
        fix = "Let the daemon's user use Dovecot's auth-userdb socket, or list the users in [imap]."
    try:
        done = subprocess.run(
            [tools.find(program) or program, *options, *question],
            user=state.stat().st_uid,
            group=state.stat().st_gid,
            extra_groups=[],
            cwd="/",
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
        trouble = done.stderr.strip().rpartition("\n")[2] if done.returncode else ""
    except (OSError, subprocess.TimeoutExpired) as error:
        trouble = str(error)
    if trouble:
        yield Finding("note", f"doveadm fails, so {loss}: {trouble}", fix)


def _own_script(site: Site, user: User) -> str:
    if not site.storage.own_script:
        return "include"  # it cannot be read, so it may do anything
    local, _, domain = user.address.partition("@")
    asked = tools.run("doveadm", "-c", str(site.dovecot.file), "user", "-f", "home", user.address)
    home = asked.stdout.strip()
    path = site.storage.own_script.format(home=home, user=user.address, local=local, domain=domain)
    try:
        return Path(path).read_text(errors="replace")
    except FileNotFoundError:
        return ""


def _is_obeyed(site: Site, way_in: route.Lmtp | route.Lda, user: User, ask: bool) -> bool:
    """Whether a verdict from the milter, and one that Sieve asks for, each discard a probe."""
    verdict = stamp(user, Placement(Verdict("rule"), "drop"))
    if site.is_header_only:
        header = f"{wire.STAMP_HEADER}: {wire.header_text(verdict)}"
        return _is_discarded(site, way_in, user, header)
    if not site.is_per_user:
        header = f"{wire.TICKET_HEADER}: {tickets.issue(site.config, verdict)}"
        if not _is_discarded(site, way_in, user, header):
            return False
    if not ask:
        return True
    with _probe(site, "sieve", verdict) as probe:
        return _is_discarded(site, way_in, user, tickets.probe_header(probe)) and not probe.exists()


@contextmanager
def _probe(site: Site, way: tickets.Route, answer: str) -> Iterator[Path]:
    probe = tickets.issue_probe(site.config, way, answer)
    try:
        yield probe
    finally:
        probe.unlink(missing_ok=True)


def _message(to: str, header: str) -> tuple[str, str]:
    """Its id, and its text."""
    message_id = make_msgid(domain="doctor.mailsort.invalid")
    return message_id, (
        f"{header}\nFrom: mailsort <postmaster@{to.rpartition('@')[2]}>\nTo: <{to}>\n"
        f"Subject: mailsort doctor\nDate: {formatdate()}\nMessage-ID: {message_id}\n"
        "Auto-Submitted: auto-generated\n\nThis message tests delivery. You can delete it.\n"
    )


def _is_discarded(site: Site, way_in: route.Lmtp | route.Lda, user: User, header: str) -> bool:
    message_id, text = _message(user.address, header)
    with closing(mailboxes.of(site.config, user)) as mailbox:
        before = _copies(mailbox)
        try:
            _hand_over(site, way_in, user, text)
        finally:
            if copies := _left_behind(mailbox, message_id, before):
                _expunge(site, user, message_id)
                for folder, ref in _left_behind(mailbox, message_id, before):  # by lazy_expunge
                    mailbox.remove(folder, [ref])
    return not copies


def _hand_over(site: Site, way_in: route.Lmtp | route.Lda, user: User, text: str) -> None:
    if isinstance(way_in, route.Lda):
        options = ("-c", str(site.dovecot.file), "-e", "-f", "<>", "-d", user.address)
        done = tools.run(way_in.program, *options, text=text)
        if done.returncode:
            raise _NotDelivered(done.stderr.strip() or f"it exited with {done.returncode}")
        return
    options_of_mail = [] if user.address.isascii() else ["SMTPUTF8"]
    try:
        with smtplib.LMTP(way_in.host, way_in.port, "localhost", timeout=_SECONDS) as client:
            client.sendmail(
                "<>", [user.address], text.replace("\n", "\r\n").encode(), options_of_mail
            )
    except OSError as error:
        raise _NotDelivered(error) from error


def _copies(mailbox: Mailbox) -> set[tuple[str, str]]:
    """Each as its folder's reference and its own."""
    found = set()
    for folder in mailbox.folders():
        found |= {(folder.ref, copy.ref) for copy in mailbox.changes(folder.ref, "").copies or ()}
    return found


def _left_behind(
    mailbox: Mailbox, message_id: str, before: set[tuple[str, str]]
) -> list[tuple[str, str]]:
    found = []
    for folder, ref in _copies(mailbox) - before:
        [copy] = mailbox.fetch(folder, [ref])
        if isinstance(copy, Fetched) and message_id.encode() in wire.split(copy.raw)[0]:
            found.append((folder, ref))
    return found


def _expunge(site: Site, user: User, message_id: str) -> None:
    """Through Dovecot, so that quota is counted."""
    query = ("mailbox", "*", "header", "Message-ID", message_id)
    tools.run("doveadm", "-c", str(site.dovecot.file), "expunge", "-u", user.address, *query)
