"""Large mailboxes and many users. Both are made from the real mailboxes, by varying or linking."""

import os
import random
import shutil
import time
from contextlib import closing

import numpy as np

from mailsort.mailbox.maildir import homes
from mailsort.state import filters
from tests.bench import corpora, speed
from tests.bench.setting import (
    cpu_seconds,
    file_into,
    first_and_rest,
    installation,
    measured,
    peak_megabytes,
    timed,
)
from tests.bench.tables import show
from tests.support import mail
from tests.support.daemon import transact
from tests.support.home import wait_until
from tests.support.mail import ANA

SIZES = (5_000, 50_000)
USERS, EACH = 200, 2_000
IDLE_SECONDS = 60


def varied(box, size):
    """kaminski-v over and over, further back in time, with a tenth of the words changed."""
    real, rng = corpora.mailbox("kaminski-v").mail, random.Random(0)
    span = real[-1].time - real[0].time
    for number in range(size):
        lap, index = divmod(number, len(real))
        header, _, body = corpora.file(real[index]).read_bytes().partition(b"\n\n")
        body = b" ".join(
            w + b"%d" % lap if lap and rng.random() < 0.1 else w for w in body.split(b" ")
        )
        days_ago = (time.time() - real[index].time + lap * span) / 86400
        box.put(
            real[index].folder.name,
            b"Message-ID: <%d>\n%s\n\n%s" % (number, header, body),
            days_ago=days_ago,
        )


def one_mailbox(size):
    with installation() as (home, daemon):
        varied(ana := home.box(), size)
        letters = [ana.put("INBOX", mail.of_kind("newsletter")) for _ in range(9)]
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
            assert ana.verdict(letters[0].replace(b"issue", b"number")).folder == name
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


def many_users():
    first, rest = first_and_rest("farmer-d")
    with installation() as (home, daemon):
        model = file_into(home.box(), first[-EACH:]).learn()
        everyone = [home.box(f"user{number}@example.org").user for number in range(USERS - 1)]
        for user in everyone:
            shutil.copytree(
                model.root,
                homes.of(home.config, user.address).maildir,
                copy_function=os.link,
                dirs_exist_ok=True,
            )
            shutil.copytree(model.user.state, user.state)
        everyone.append(model.user)
        daemon.start()
        with closing(daemon.client()) as client:
            for number, filed in enumerate(rest[: 3 * USERS]):
                assert transact(
                    client, corpora.file(filed).read_bytes(), [everyone[number % USERS].address]
                ) == [250]
        for user in everyone[:10]:
            root = homes.of(home.config, user.address).maildir
            path = next(root.glob(".*/cur/*"))
            path.rename(root / "cur" / path.name)
        wait_until(
            lambda: all(filters.load(user).model.dragged.any() for user in everyone[:10]), 600
        )
        wait_until(lambda: not any(os.listdir(user.state / "verdicts") for user in everyone), 600)
        time.sleep(15)
        processes = [daemon.process.pid, *daemon.workers()]
        before = sum(map(cpu_seconds, processes))
        time.sleep(IDLE_SECONDS)
        idle = (sum(map(cpu_seconds, processes)) - before) / IDLE_SECONDS
        return [f"{sum(map(peak_megabytes, processes)):.0f} MB", f"{idle:.2%}"]


def main():
    head = [
        "messages",
        "first `learn`",
        "its peak memory",
        "median verdict",
        "drag to changed verdict",
    ]
    show("One large mailbox", head, [one_mailbox(size) for size in SIZES])
    head = ["sum of peak memory, daemon and workers", "share of a core when idle"]
    show(f"{USERS} users with {EACH:,} messages each", head, [many_users()])
