"""How long each feature makes a person wait, through each interface and on each back end."""

import os
import shutil
import time
from contextlib import closing
from functools import partial
from urllib.parse import urlencode

from tests.bench import corpora, scale
from tests.bench.setting import file_into, installation, timed
from tests.bench.tables import show
from tests.support import imap_servers, mail, page
from tests.support.home import wait_until
from tests.support.imap_home import ImapHome
from tests.support.mail import ANA
from tests.support.servers import MAIL_UID, shell

_SMALL, _REPEATED = "motley-m", "farmer-d"
_IN_INBOX, _FILED = 50_000, 4_000
_SUBJECT = "Minutes of the lighthouse committee"  # of one message, so that commands can name it
_PAUSE_SECONDS = 2  # between two acts of the user
_REPORTS = (
    "status", "recent", "find meeting", "why {subject}", "keywords {folder}", "profile", "sweep",
    "suggest",
)  # fmt: skip
_CHANGES = ("pause", "add {folder}: invoice", "belongs INBOX: {subject}")  # each is then undone


def small(box):
    file_into(box, corpora.mailbox(_SMALL).mail)
    return corpora.mailbox(_SMALL).mail


def large(box):
    scale.varied(box, _IN_INBOX + _FILED, _REPEATED, most_filed=_FILED)
    return corpora.mailbox(_REPEATED).mail


class Person:
    """With a running daemon and its page."""

    def __init__(self, box, daemon):
        self._box, self._daemon, self._is_remote = box, daemon, bool(box.home.config.account)
        self._visitor = page.Visitor(page.start(daemon)).sign_in(page.link_for(box))
        time.sleep(2 * _PAUSE_SECONDS)

    def in_the_shell(self, line, _):
        self._box.home.run("tell", ANA, line, check=True)

    def by_mail(self, line, _):
        box, raw = self._box, mail.written(line, sender=ANA, to=self._box.secret_address)
        if self._is_remote:
            box.arrive(raw, ANA)
        before = self._newest()
        if not self._is_remote:
            self._daemon.send(raw, box.secret_address)
        wait_until(lambda: self._newest() > before)

    def on_the_page(self, line, is_a_change):
        if is_a_change:
            answer = self._visitor.post("/do", act="line", line=line)
        elif line == "profile":  # whose screen loads its terms afterwards
            answer = self._visitor.get("/profile/terms")
        else:
            answer = self._visitor.get(f"/act?{urlencode({'do': line})}")
        if answer.status == 303:
            answer = self._visitor.get(answer.headers["Location"])
        assert answer.status == 200, answer.text

    def _newest(self):
        if self._is_remote:
            return self._box.imap.folder_status("INBOX", ["UIDNEXT"])[b"UIDNEXT"]
        return max((one.stat().st_mtime for one in os.scandir(self._box.root / "new")), default=0)

    def drag(self, folder):
        """Seconds until the filter has learned from it."""
        box = self._box
        version = box.user.filter_path.stat().st_mtime_ns
        box.drag_many(folder, "INBOX", most=1)
        return timed(wait_until, lambda: box.user.filter_path.stat().st_mtime_ns != version)


def seconds(box, daemon, one):
    """By feature, and then by interface."""
    run = partial(box.home.run, check=True)
    words = {"folder": one.folder.name, "subject": _SUBJECT}
    found = {"first `learn`": [timed(run, "learn", ANA)]}
    found["`classify`"] = [timed(run, "classify", ANA, corpora.file(one))]
    found["`export-sieve`"] = [timed(run, "export-sieve", ANA)]
    person = Person(box, daemon)
    for ask in (person.in_the_shell, person.by_mail, person.on_the_page):
        for line in (*_REPORTS, *_CHANGES):
            verb, is_a_change = f"`{line.split()[0]}`", line in _CHANGES
            found.setdefault(verb, []).append(timed(ask, line.format(**words), is_a_change))
            time.sleep(_PAUSE_SECONDS if is_a_change else 0.5)
            if is_a_change:
                found.setdefault(f"`undo` of {verb}", []).append(timed(ask, "undo", True))
                time.sleep(_PAUSE_SECONDS)
    found["from a drag to a changed verdict"] = [person.drag(one.folder.name)]
    daemon.stop()
    return found


def on_both_back_ends(fill):
    with installation() as (home, daemon):
        filed = fill(ana := home.box())
        one = next(one for one in reversed(filed) if one.folder.kind == "plain")
        ana.put(one.folder.name, mail.written(_SUBJECT, one.message.body))
        with (
            imap_servers.dovecot() as server,
            installation() as (plain, remote_daemon),
            closing(ImapHome(plain.root, server)) as remote,
        ):
            account = remote.box()
            account.imap.logout()
            there = server.root / "homes" / account.login
            shutil.rmtree(there, ignore_errors=True)
            there.mkdir()
            shell("cp", "--archive", "--no-target-directory", ana.root, there / "mail")
            shell("chown", "-R", f"{MAIL_UID}:{MAIL_UID}", there)
            account.reconnect()
            remote_daemon.home = remote
            return [seconds(ana, daemon, one), seconds(account, remote_daemon, one)]


def main():
    runs = [*on_both_back_ends(small), *on_both_back_ends(large)]
    rows = [
        [name, *(" / ".join(f"{one:.1f}" for one in run[name]) for run in runs)] for name in runs[0]
    ]
    head = ["feature", "small, Maildir", "small, IMAP", "large, Maildir", "large, IMAP"]
    show("Seconds in the shell / by mail / on the page", head, rows)
