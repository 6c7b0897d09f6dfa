"""What mailsort costs a mail server. Each figure stands beside its yardstick, from the same run."""

import re
import shutil
import subprocess
import sys
import threading
import time

import numpy as np

from mailsort.daemon import sockets
from tests.bench import corpora, peers
from tests.bench.setting import file_into, first_and_rest, installation, measured, timed
from tests.bench.tables import show
from tests.support import mail
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB

ROUNDS = 3


def row(what, ours, theirs, unit, target):
    return [what, f"{ours:.3g} {unit}", f"{theirs:.3g} {unit}", f"{ours / theirs:.2f}", target]


def ask(listener, raw):
    """A verdict over the Sieve socket: parsed, decided, explained and recorded, but not stored."""
    with sockets.connect(listener, 10) as connection:
        connection.sendall(b"VERSION\tscript\t4\t0\n-\n%s\n<a@b>\n\n%s" % (ANA.encode(), raw))
        connection.shutdown(1)
        assert b"//" in connection.recv(4096)


def teach_ifile(data, filed):
    for folder, paths in peers.by_folder(filed):
        peers.run("ifile", "-h", "-b", data, "-i", f"f{folder.id}", *paths)


def verdicts():
    first, rest = first_and_rest("farmer-d")
    raws = [corpora.file(filed).read_bytes() for filed in rest]
    with installation() as (home, daemon):
        file_into(home.box(), first).learn()
        bob = file_into(home.box(BOB), corpora.mailbox("kaminski-v").mail).learn()
        teach_ifile(data := home.root / "ifile", first)
        daemon.start(sieve={"listen": f"unix:{home.root}/sieve"})
        time.sleep(3)
        listener, idle, busy, ifile, stop = home.config.sieve, [], [], [], threading.Event()

        def keep_fitting():
            entries = [entry for _, entry in bob.files()]
            while not stop.wait(0.3):
                entry = entries.pop()
                entry.path.rename(bob.root / "cur" / entry.file_name)

        for raw in raws:  # so that the encoder runs in none of the rounds
            ask(listener, raw)
        for _ in range(ROUNDS):
            idle += [timed(ask, listener, raw) for raw in raws]
            ifile += [
                timed(peers.run, "ifile", "-h", "-b", data, "-q", "-c", corpora.file(f))
                for f in rest
            ]
        inside = [float(ms) for ms in re.findall(r" ms=(\S+)", daemon.log)[len(raws) :]]
        (dragging := threading.Thread(target=keep_fitting)).start()
        time.sleep(1)
        for _ in range(ROUNDS):
            busy += [timed(ask, listener, raw) for raw in raws]
        stop.set()
        dragging.join()
        daemon.stop()

        numpy = [sys.executable, "-c", "import numpy"]
        times = [
            (timed(home.run, "deliver", ANA, input=raw, check=True), timed(subprocess.run, numpy))
            for raw in raws[:30]
        ]
    yield row(
        "median verdict in the daemon; ifile",
        np.median(inside),
        1e3 * np.median(ifile),
        "ms",
        "",
    )
    yield row(
        "the same, as a client waits for it",
        1e3 * np.median(idle),
        1e3 * np.median(ifile),
        "ms",
        "≤ 0.5",
    )
    yield row(
        "99th percentile beside a fit; idle",
        *1e3 * np.percentile([busy, idle], 99, axis=1),
        "ms",
        "≤ 3",
    )
    yield row("`deliver`; `import numpy`", *np.median(times, axis=0), "s", "≤ 3")


def learning_and_replies():
    filed, ours, ifile = corpora.mailbox("kaminski-v").mail, [], []
    with installation() as (home, daemon):
        ana = file_into(home.box(), filed)
        for number in range(ROUNDS):
            shutil.rmtree(ana.user.state, ignore_errors=True)
            ours.append(measured(home.command("learn", ANA))[0])
            ifile.append(timed(teach_ifile, home.root / f"ifile{number}", filed))
        yield row(
            "first `learn` of kaminski-v; ifile", np.median(ours), np.median(ifile), "s", "≤ 5"
        )

        for one in filed[-200:]:
            ana.put("INBOX", b"Message-ID: <again>\n" + corpora.file(one).read_bytes(), read=False)
        ana.learn()
        daemon.start()
        time.sleep(3)
        folder, seconds = filed[-1].folder.name, {}

        def reply_to(command):
            before = len(list((ana.root / "new").iterdir()))
            daemon.send(mail.written(command), ana.secret_address)
            wait_until(lambda: len(list((ana.root / "new").iterdir())) > before)

        for command in (
            f"add {folder}: model", f"remove {folder}: the", "undo", "status", "keywords", "sweep",
            f"why {filed[-1].message.subject}", "help",
        ):  # fmt: skip
            seconds[command.split()[0]] = timed(reply_to, command)
            time.sleep(0.5)
        slowest = max(seconds, key=seconds.get)
        path = next(ana.path(folder).glob("cur/*"))
        path.rename(ana.root / "cur" / path.name)
        time.sleep(4)
        refit = timed(reply_to, "undo")
        yield [
            f"slowest of {len(seconds)} replies on kaminski-v (`{slowest}`)",
            f"{seconds[slowest]:.1f} s",
            "",
            "",
            "≤ 3 s",
        ]
        yield [
            "the reply to `undo` of a drag, which needs a fit",
            f"{refit:.1f} s",
            "",
            "",
            "≤ 3 s",
        ]
        yield [
            "the reply to `profile` there",
            f"{timed(reply_to, 'profile'):.1f} s",
            "",
            "",
            "≤ 3 s",
        ]


def main():
    rows = [*verdicts(), *learning_and_replies()]
    show("Speed", ["figure; its yardstick", "mailsort", "yardstick", "ratio", "target"], rows)
