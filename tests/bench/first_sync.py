"""A large account's first sync, behind an imitation of Gmail that is 50 ms away."""

import base64
import os
import random
import re
import shutil
import time
from contextlib import closing
from email.utils import formatdate

from mailsort.mail import wire
from mailsort.state.ledger import read_only
from mailsort.sync import backlog
from tests.bench import corpora, tables
from tests.bench.setting import installation
from tests.support import imap_servers, mail
from tests.support.home import wait_until
from tests.support.imap_home import ImapHome
from tests.support.providers import Gmail
from tests.support.servers import MAIL_UID, shell

MESSAGES, FOLDERS, YEARS = 100_000, 30, 8
_DELAY_SECONDS = 0.05
_WITH_ATTACHMENT, _ATTACHMENT_BYTES = 0.06, 300_000  # the median, of a log-normal distribution
_OWN_FIELDS = re.compile(rb"(?im)^(?:message-id|date|received):.*\n(?:[ \t].*\n)*")


class Distant(Gmail):
    def on_command(self, command):
        time.sleep(_DELAY_SECONDS)


def real_mail():
    paths = (p for name in ("campaigns", "lists-2023") for p in corpora.path(name).rglob("cur/*"))
    parts = (wire.split(mail.lf(path.read_bytes())) for path in paths)
    raws = [_OWN_FIELDS.sub(b"", header) + body for header, body in parts]
    return raws, [len(raw) ** 0.5 for raw in raws]  # so that about half is HTML from firms


def fill(maildir):
    """A quarter is in INBOX, a third is archived, and the rest is in folders. Returns its bytes."""
    rng, total, (raws, weights) = random.Random(1), 0, real_mail()
    attachment = base64.encodebytes(rng.randbytes(2**23))
    names = ["", ".Invoices", None, *(f".Label{number}" for number in range(FOLDERS - 1))]
    shares = [25, 3, 33, *(10 / rank for rank in range(1, FOLDERS))]
    for name in (*filter(None, names), "", ".[Gmail].All Mail"):
        for box in ("cur", "new", "tmp"):
            (maildir / name / box).mkdir(parents=True, exist_ok=True)
    for number, raw in enumerate(rng.choices(raws, weights, k=MESSAGES)):
        [name], came = rng.choices(names, shares), time.time() - 3600
        came -= YEARS * 365 * 86400 * (1 - number / MESSAGES)
        if name == ".Invoices":
            raw = _OWN_FIELDS.sub(b"", mail.of_kind("invoice"))
        date = formatdate(came)
        raw = f"Received: by mx; {date}\nDate: {date}\nMessage-ID: <{number}@x>\n".encode() + raw
        if rng.random() < _WITH_ATTACHMENT:
            raw += attachment[: int(_ATTACHMENT_BYTES * rng.lognormvariate(0, 1))]
        size = len(raw) + raw.count(b"\n")
        file = f"cur/{int(came)}.M{number}P1.bench,S={len(raw)},W={size}:2,S"
        (path := maildir / ".[Gmail].All Mail" / file).write_bytes(raw)
        os.utime(path, (came, came))
        if name is not None:
            os.link(path, maildir / name / file)
        total += size
    shell("chown", "-R", f"{MAIL_UID}:{MAIL_UID}", maildir.parent)
    return total


def has_ended(ana):
    time.sleep(1)
    if not ana.user.filter_path.exists():
        return False
    with read_only(ana.user.ledger_path) as ledger:
        return not backlog.left(ledger)


def main():
    with (
        imap_servers.dovecot() as server,
        installation() as (plain, daemon),
        closing(ImapHome(plain.root, server)) as home,
        Distant(server.port) as gmail,
    ):
        ana = home.box(server=gmail.url)
        total = fill(server.root / "homes" / ana.login / "mail")
        for name in ana.names():  # a provider has its indexes ready
            ana.imap.select_folder(name, readonly=True)
        filed = ana.imap.folder_status("Invoices", ["MESSAGES"])
        start = time.monotonic()
        daemon.start()
        ana.arrive(mail.of_kind("invoice"))
        wait_until(lambda: ana.imap.folder_status("Invoices", ["MESSAGES"]) != filed, 900)
        sorted_after = time.monotonic() - start
        wait_until(lambda: has_ended(ana), 1800)
        seconds, whole = time.monotonic() - start, gmail.downloaded
        daemon.stop()

        shutil.rmtree(ana.user.state)
        gmail.downloaded = 0
        daemon.start()
        wait_until(lambda: gmail.downloaded > whole * 0.6, 1800)
        daemon.kill()
        daemon.start()
        wait_until(lambda: has_ended(ana), 1800)
    rows = [
        ["new mail is sorted after", f"{sorted_after:.0f} s", "90 s"],
        ["the whole first sync", f"{whole / 1e6:.0f} MB, in {seconds:.0f} s", "500 MB"],
        ["with a kill at 60% of it", f"{gmail.downloaded / whole:.2f} × that download", "1.1 ×"],
    ]
    title = f"First sync of {MESSAGES:,} messages, {total / 1e9:.1f} GB"
    tables.show(title, ["figure", "measured", "target"], rows)
