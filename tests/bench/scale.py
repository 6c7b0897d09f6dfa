"""Large mailboxes and many users. Both are made from the real mailboxes, by varying or linking."""

import os
import random
import re
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from itertools import cycle
from math import inf

import numpy as np

from mailsort import mailbox as mailboxes
from mailsort.feedback import upkeep
from mailsort.mailbox.maildir import homes
from mailsort.state import accounts, filters, spool
from mailsort.state.ledger import opened
from tests.bench import corpora, speed
from tests.bench.setting import (
    cpu_seconds,
    file_into,
    first_and_rest,
    installation,
    measured,
    peak_megabytes,
    shared_megabytes,
    timed,
)
from tests.bench.tables import show
from tests.support import page
from tests.support.daemon import transact
from tests.support.firms import Firms
from tests.support.home import wait_until
from tests.support.mail import ANA
from tests.support.servers import shell

SIZES = (5_000, 50_000)
USERS, EACH = 2_000, 2_000
DRAGGING = 10
IDLE_SECONDS = 30


def varied(box, size, name="kaminski-v", most_filed=inf):
    """A mailbox over and over, further back in time, with a tenth of the words changed."""
    real, rng = corpora.mailbox(name).mail, random.Random(0)
    span = real[-1].time - real[0].time
    for number in range(size):
        lap, index = divmod(number, len(real))
        header, _, body = corpora.file(real[index]).read_bytes().partition(b"\n\n")
        body = b" ".join(
            w + b"%d" % lap if lap and rng.random() < 0.1 else w for w in body.split(b" ")
        )
        days_ago = (time.time() - real[index].time + lap * span) / 86400
        box.put(
            real[index].folder.name if number < most_filed else "INBOX",
            b"Message-ID: <%d>\n%s\n\n%s" % (number, header, body),
            days_ago=days_ago,
        )


def one_mailbox(size):
    with installation() as (home, daemon):
        varied(ana := home.box(), size)
        firms = Firms()
        for _ in range(9):
            ana.put("INBOX", firms.ad())
        paths = sorted((ana.root / "cur").iterdir())
        seconds, megabytes = measured(home.command("learn", ANA))
        daemon.start(sieve={"listen": f"unix:{home.root}/sieve"})
        time.sleep(5)
        delays = []
        for name in ("One", "Two", "Three"):
            target = ana.folder(name) / "cur"
            time.sleep(4)
            for path in (paths.pop() for _ in range(3)):
                path.rename(target / path.name)
            version = ana.user.filter_path.stat().st_mtime_ns
            delays.append(
                timed(
                    wait_until,
                    lambda version=version: ana.user.filter_path.stat().st_mtime_ns != version,
                )
            )
            assert ana.verdict(firms.ad()).folder == name
        listener = home.config.sieve
        raws = [
            corpora.file(filed).read_bytes() for filed in corpora.mailbox("kaminski-v").mail[-1500:]
        ]
        verdict = np.median([timed(speed.ask, listener, raw) for raw in raws])
    return [
        f"{size:,}",
        f"{seconds:.1f} s",
        f"{megabytes:.0f} MB",
        f"{1e3 * verdict:.2f} ms",
        f"{max(delays):.1f} s",
    ]


def twin(config, model, address):
    """Another user with the same files and ledger. Telling it their folders saves a long read."""
    maildir, user = homes.of(config, address).maildir, accounts.named(config, address)
    maildir.parent.mkdir(parents=True)
    shell("cp", "--archive", "--link", homes.of(config, model.address).maildir, maildir)
    shutil.copytree(model.state, user.state)
    with closing(mailboxes.of(config, user)) as mailbox, opened(user) as ledger:
        marks = {listed.ref: listed.mark for listed in mailbox.folders()}
        with ledger.transaction():
            ledger.mailbox_mark = mailbox.mark()
            for known in ledger.folders.known():
                ledger.folders.put(known._replace(mark=marks[known.folder.ref]), known)
    upkeep.run(config, user, time.time())
    return user


def median_verdict(daemon, raws, users):
    """In milliseconds, as the daemon logs it."""
    start = len(daemon.log)
    with closing(daemon.client()) as client:
        for raw, user in zip(cycle(raws), users):
            assert transact(client, raw, [user.address]) == [250]
    log = daemon.log[start:]
    assert "not sorted" not in log and "unsorted" not in log
    return np.median([float(ms) for ms in re.findall(r" ms=(\S+)", log)])


def wait_for_rest(processes):
    def is_at_rest():
        before = sum(map(cpu_seconds, processes()))
        time.sleep(6)
        return abs(sum(map(cpu_seconds, processes())) - before) < 0.3

    wait_until(is_at_rest, 1800)


def many_users():
    first, rest = first_and_rest("farmer-d")
    raws = [corpora.file(filed).read_bytes() for filed in rest]
    with installation() as (home, daemon):

        def processes():
            return [daemon.process.pid, *daemon.children(b"mailsort")]

        model = file_into(home.box(), first[-EACH:]).learn().user
        addresses = [f"user{number}@example.org" for number in range(USERS - 1)]
        with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            everyone = [*pool.map(partial(twin, home.config, model), addresses), model]
        os.sync()
        home.configure(learning={"scan_seconds": 86400})
        listen = page.start(daemon)
        wait_for_rest(processes)
        alone = median_verdict(daemon, raws, [model] * len(raws))
        wait_for_rest(processes)
        among_all = median_verdict(daemon, raws, 2 * everyone)
        for user in everyone[:DRAGGING]:
            root = homes.of(home.config, user.address).maildir
            path = next(root.glob(".*/cur/*"))
            path.rename(root / "cur" / path.name)
            link = page.link_in(home.run("page", user.address, check=True).stdout)
            assert page.Visitor(listen).sign_in(link).get("/").status == 200
        wait_for_rest(processes)
        assert all(filters.load(user).model.dragged.any() for user in everyone[:DRAGGING])
        assert not any(spool.verdicts(user).waiting() for user in everyone)
        before = sum(map(cpu_seconds, processes()))
        time.sleep(IDLE_SECONDS)
        idle = (sum(map(cpu_seconds, processes())) - before) / IDLE_SECONDS
        memory = sum(peak_megabytes(pid) - shared_megabytes(pid) for pid in processes())
        return [
            ["peak memory of the daemon, its workers and the page", f"{memory:.0f} MB"],
            ["median verdict", f"{among_all:.1f} ms"],
            ["the same for one user", f"{alone:.1f} ms"],
            ["their ratio", f"{among_all / alone:.1f}"],
            ["share of a core between scans", f"{idle:.2%}"],
        ]


def main():
    head = [
        "messages",
        "first `learn`",
        "its peak memory",
        "median verdict",
        "drag to changed verdict",
    ]
    show("One large mailbox", head, [one_mailbox(size) for size in SIZES])
    show(f"{USERS:,} users with {EACH:,} messages each", ["figure", "measured"], many_users())
