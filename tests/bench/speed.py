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

        numpy, times = [sys.executable, "-c", "import numpy"], {True: [], False: []}
        for raw in raws[::10]:
            is_read = bool(home.box().verdict(raw).meaning)
            ours = timed(home.run, "deliver", ANA, input=raw, check=True)
            times[is_read].append((ours, timed(subprocess.run, numpy)))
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
    yield row("`deliver`; `import numpy`", *np.median(times[False], axis=0), "s", "≤ 2.7")
    yield row("the same, with the language model", *np.median(times[True], axis=0), "s", "")


def learning():
    filed, ours, ifile = corpora.mailbox("kaminski-v").mail, [], []
    with installation() as (home, _):
        ana = file_into(home.box(), filed)
        for number in range(ROUNDS):
            shutil.rmtree(ana.user.state, ignore_errors=True)
            ours.append(measured(home.command("learn", ANA))[0])
            ifile.append(timed(teach_ifile, home.root / f"ifile{number}", filed))
        yield row(
            "first `learn` of kaminski-v; ifile", np.median(ours), np.median(ifile), "s", "≤ 5"
        )


def main():
    rows = [*verdicts(), *learning()]
    show("Speed", ["figure; its yardstick", "mailsort", "yardstick", "ratio", "target"], rows)
