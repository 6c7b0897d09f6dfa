"""The IMAP back end, against a Dovecot on loopback."""

import os
import shutil
import statistics
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from mailsort.learn.examples import Origin
from mailsort.state import files
from tests.bench import corpora, tables
from tests.bench.setting import cpu_seconds, installation, measured, peak_megabytes
from tests.support import imap_servers, mail
from tests.support.home import wait_until
from tests.support.imap_home import ImapHome
from tests.support.imap_servers import BARE, MASTER_PASSWORD, offering
from tests.support.servers import MAIL_UID, shell

MAILBOX, SMALL_MAILBOX = "kaminski-v", "motley-m"
USERS = 200
_ROUNDS = 3
_TRIES = 9
_IDLE_SECONDS = 130  # long enough for every connection's periodic poll


def copy_in(maildir, server, login):
    target = server.root / "homes" / login / "mail"
    shutil.copytree(maildir, target)
    shell("chown", "-R", f"{MAIL_UID}:{MAIL_UID}", target.parent)
    return target


def through_master(home, server, logins):
    files.write(password := home.root / "password", [MASTER_PASSWORD.encode()])
    imap = {"server": server.url, "master_user": "mailsort", "password_file": str(password)}
    home.configure(maildir=None, imap=imap | {"users": logins})


def ended_cpu_seconds(*parents):
    """Of the children that these processes have waited for."""
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in parents)
    return sum(int(fields[13]) + int(fields[14]) for fields in stats) / os.sysconf("SC_CLK_TCK")


def learned(home, server):
    """The seconds that it took, and those of CPU, with Dovecot's."""
    parents = (os.getpid(), server.pids()[0])
    before = ended_cpu_seconds(*parents)
    seconds, _ = measured(home.command("learn", mail.ANA))
    time.sleep(0.5)  # for Dovecot's session to end
    return seconds, ended_cpu_seconds(*parents) - before


def first_learn():
    """Of the same files, in turn. In the first round, Dovecot also builds its indexes."""
    direct, over_imap = [], []
    with imap_servers.dovecot() as server:
        copy_in(corpora.path(MAILBOX), server, mail.ANA)
        for _ in range(_ROUNDS):
            with installation() as (home, _):
                home.configure(maildir=f"{server.root}/homes/{{user}}/mail")
                direct.append(learned(home, server))
            with installation() as (home, _):
                through_master(home, server, [mail.ANA])
                over_imap.append(learned(home, server))
    ratios = np.divide(over_imap, direct)
    elapsed, cpu = np.median(ratios, axis=0)
    return [
        f"first `learn` of {MAILBOX}, to the Maildir's",
        f"{elapsed:.2f} × the time, {cpu:.2f} × the CPU; {ratios[0, 1]:.2f} × with no index yet",
        "≤ 2 ×",
    ]


@contextmanager
def account(settings):
    with (
        imap_servers.dovecot(settings) as server,
        installation() as (plain, daemon),
        closing(ImapHome(plain.root, server)) as home,
    ):
        ana = home.box().fill().learn()
        daemon.start()
        first = ana.arrive(mail.of_kind("invoice"))  # it waits for the workers' imports
        wait_until(lambda: ana.where(first) == ["Invoices"])
        yield ana


def seconds_until(condition):
    start = time.perf_counter()
    wait_until(condition)
    return time.perf_counter() - start


def summary(times):
    return f"median {statistics.median(times):.1f} s, longest {max(times):.1f} s"


def arrival_to_filed():
    def filed():
        return ana.imap.folder_status("Invoices", ["MESSAGES"])[b"MESSAGES"]

    times = []
    with account("") as ana:
        for _ in range(_TRIES):
            time.sleep(2)
            before = filed()
            ana.arrive(mail.of_kind("invoice"))
            times.append(seconds_until(lambda before=before: filed() > before))
    return ["arrival to filed, with no hook", summary(times), "≤ 2 s"]


def drag_to_verdict(name, settings, target):
    """Until the filter that the drag leads to is in place. Drags come at all phases of a poll."""
    times = []
    with account(settings) as ana:
        period = ana.home.config.learning.poll_seconds
        for number, raw in enumerate(ana.held_in("Work/Project")[:_TRIES]):
            time.sleep(1 + period * number / _TRIES * bool(settings))
            before = ana.user.filter_path.stat().st_mtime_ns
            ana.drag(raw, "Travel")

            def has_changed(before=before):
                return ana.user.filter_path.stat().st_mtime_ns != before

            times.append(seconds_until(has_changed))
            assert ana.labels(raw) == {"Travel": Origin.DRAG}
    return [f"drag to changed verdict, {name}", summary(times), target]


def shared_megabytes(pids):
    """Proportional set size, so that shared pages count once."""
    lines = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids).splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024


def many_users():
    logins = [f"user{number}@example.org" for number in range(USERS)]
    with imap_servers.dovecot() as server, installation() as (home, daemon):
        for login in logins:
            copy_in(corpora.path(SMALL_MAILBOX), server, login)
        through_master(home, server, logins)
        daemon.start()
        states = home.root / "state/users"
        wait_until(lambda: len(list(states.glob("*/model.npz"))) == USERS, seconds=900)
        time.sleep(10)
        own, dovecots = [daemon.process.pid, *daemon.workers()], server.pids()
        before = {pid: cpu_seconds(pid) for pid in own + dovecots}
        time.sleep(_IDLE_SECONDS)

        def figures(megabytes, pids):
            share = sum(cpu_seconds(pid) - before[pid] for pid in pids) / _IDLE_SECONDS
            return f"{megabytes:.0f} MB; {share:.1%} of a core when idle"

        dovecots = [pid for pid in server.pids() if pid in before]
        return [
            [
                f"{USERS} users through a master user",
                figures(sum(map(peak_megabytes, own)), own),
                "< 700 MB; < 3%",
            ],
            ["Dovecot's sessions for them", figures(shared_megabytes(dovecots), dovecots), ""],
        ]


def main():
    rows = [
        first_learn(),
        arrival_to_filed(),
        drag_to_verdict("with NOTIFY", "", "≤ 5 s"),
        drag_to_verdict("polled every 10 s", offering(BARE), "one period"),
        *many_users(),
    ]
    title = f"IMAP (load average {os.getloadavg()[2]:.1f})"
    tables.show(title, ["figure", "measured", "target"], rows)
