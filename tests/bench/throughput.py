"""mailsort beside what an admin would run in its place, in the same Postfix and Dovecot.

Each sorter gets fresh servers, learns the same earlier mail, and is sent each later message once.
It all runs in a network namespace that has only loopback.
"""

import ctypes
import os
import re
import select
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from tests.bench import corpora, peers, rspamd
from tests.bench.setting import file_into, timed
from tests.bench.tables import percent, show
from tests.support import mail, servers
from tests.support.mail import ANA

MAILBOXES = {"list mail": "lists-2023", "office mail": "farmer-d"}
LATER = 600  # a mailbox's last messages, which are sent and not learned
WARM_UP = 24
SINGLY = 6  # one later message in so many is sent by itself, and the others in the flood
SESSIONS = 4
SENDER = "kim@remote.example"
IN_MOVED_TO, IN_CREATE = 0x80, 0x100  # inotify(7)

IFILE_SCRIPT = """\
require ["encoded-character", "fileinto", "variables", "vnd.dovecot.execute"];
execute :pipe :output "answer" "ifile" ["-h", "-q", "-c", "-b", "DATA"];
if string :matches "${answer}" "*${hex:0a}" {
  fileinto "${1}";
}
"""
IFILE_DOVECOT_2_3 = """\
protocol lmtp {
  mail_plugins = $mail_plugins sieve
}
plugin {
  sieve_plugins = sieve_extprograms
  sieve_extensions = +vnd.dovecot.execute
  sieve_execute_bin_dir = ROOT/programs
  sieve_execute_input_eol = lf
}"""
IFILE_DOVECOT_2_4 = """\
protocol lmtp {
  mail_plugins {
    sieve = yes
  }
}
sieve_script personal {
  path = ~/.dovecot.sieve
}
sieve_plugins {
  sieve_extprograms = yes
}
sieve_extensions {
  vnd.dovecot.execute = yes
}
sieve_execute_bin_dir = ROOT/programs
sieve_execute_input_eol = lf"""


@contextmanager
def no_sorter(stack, earlier):
    yield


@contextmanager
def mailsort(stack, earlier, **sorting):
    stack.home.configure(sorting=sorting)
    stack.home.box().learn()
    yield


@contextmanager
def ifile(stack, earlier):
    """With the options of its own procmail scripts, and no shell between Sieve and it."""
    data, programs = stack.home.box().root.parent / "idata", stack.root / "programs"
    for folder, paths in peers.by_folder(earlier):
        peers.run("ifile", "-h", "-b", data, "-i", folder.name, *paths)
    os.chown(data, servers.MAIL_UID, servers.MAIL_UID)
    programs.mkdir()
    shutil.copy(shutil.which("ifile"), programs)
    stack.add_to_dovecot(IFILE_DOVECOT_2_3, IFILE_DOVECOT_2_4)
    stack.own_script(ANA, IFILE_SCRIPT.replace("DATA", str(data)))
    yield


@dataclass(frozen=True)
class Sorter:
    name: str
    set_up: Callable  # entered before the servers start, with the stack and the earlier mail
    hook: str | None = None
    programs: tuple[str, ...] = ()


SORTERS = (
    Sorter("no sorter", no_sorter),
    Sorter("mailsort", mailsort, hook="milter"),
    Sorter("mailsort, `language_model = false`", partial(mailsort, language_model=False), "milter"),
    Sorter("ifile, from Sieve", ifile, programs=("ifile",)),
    Sorter("rspamd, Bayes only", rspamd.serving, programs=rspamd.PROGRAMS),
)


@dataclass(frozen=True)
class Result:
    rate: float  # messages a second in the flood
    delay: float  # the median, in seconds
    sorted_singly: float  # shares of the mail
    sorted_in_flood: float


@contextmanager
def serving(sorter, earlier):
    with ExitStack() as cleanup:

        def prepare(stack):
            if not sorter.hook:
                stack.home.configure(
                    state_dir=f"{stack.root}/disk/state",
                    maildir=f"{stack.root}/disk/mail/{{domain}}/{{local}}/Maildir",
                )
            file_into(stack.home.box(), earlier)
            cleanup.enter_context(sorter.set_up(stack, earlier))

        with servers.running(sorter.hook, prepare=prepare) as stack, cleanup:
            index = ("mailbox", "status", "-u", ANA, "all", "*")
            servers.shell("doveadm", "-c", stack.dovecot, *index)
            yield stack


@contextmanager
def arrivals(box):
    """A file that is readable once a message has come into any folder."""
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        for path in (box.path(name) / part for name in box.names() for part in ("new", "cur")):
            assert libc.inotify_add_watch(events.fileno(), bytes(path), IN_CREATE | IN_MOVED_TO) > 0
        yield events


def delay(stack, events, raw):
    """Seconds from the end of DATA until the message is in the mailbox."""
    data = re.sub(rb"(?m)^\.", b"..", raw.removesuffix(b"\r\n")) + b"\r\n.\r\n"  # RFC 5321, 4.5.2
    with stack.smtp() as client:
        client.ehlo()
        client.mail(SENDER)
        client.rcpt(ANA)
        assert client.docmd("DATA")[0] == 354
        events.read()
        start = time.perf_counter()
        client.send(data)
        assert select.select([events], [], [], 60)[0], stack.logs()
        seconds = time.perf_counter() - start
        assert client.getreply()[0] == 250
    stack.settle()
    return seconds


def flood(stack, raws):
    """Returns when all of the mail is delivered."""

    def session(share):
        with stack.smtp() as client:
            for raw in share:
                client.sendmail(SENDER, [ANA], raw)

    with ThreadPoolExecutor(SESSIONS) as pool:
        list(pool.map(session, [raws[start::SESSIONS] for start in range(SESSIONS)]))
    stack.settle()


def stored(box):
    return {entry.file_name.partition(":")[0]: (name, entry.path) for name, entry in box.files()}


def share_sorted(box, before, count):
    """Of the mail that has come since `before`: that in a folder, or with a symbol of Bayes."""
    new = [place for key, place in stored(box).items() if key not in before]
    assert len(new) == count, f"{len(new)} of {count} messages were delivered"
    return np.mean([name != "INBOX" or rspamd.has_classified(p.read_bytes()) for name, p in new])


def measure(sorter, earlier, later):
    raws = [mail.crlf(corpora.file(filed).read_bytes()) for filed in later]
    warm_up, raws = raws[:WARM_UP], raws[WARM_UP:]
    singly, flooded = raws[::SINGLY], [raw for n, raw in enumerate(raws) if n % SINGLY]
    with serving(sorter, earlier) as stack:
        box = stack.home.box()
        flood(stack, warm_up)
        os.sync()  # or the set-up's writes slow the servers' own
        time.sleep(2)

        before = stored(box)
        with arrivals(box) as events:
            delays = [delay(stack, events, raw) for raw in singly]
        sorted_singly = share_sorted(box, before, len(singly))
        assert (sorted_singly > 0) == (sorter.set_up is not no_sorter), stack.logs()

        before = stored(box)
        rate = len(flooded) / timed(flood, stack, flooded)
        return Result(
            rate, np.median(delays), sorted_singly, share_sorted(box, before, len(flooded))
        )


def rows(sorters, name):
    filed = corpora.mailbox(name).mail
    results = [measure(sorter, filed[:-LATER], filed[-LATER:]) for sorter in sorters]
    bare, *others = results
    yield [sorters[0].name, f"{bare.rate:.0f}", f"0 (of {1e3 * bare.delay:.1f})", "", ""]
    for sorter, result in zip(sorters[1:], others, strict=True):
        yield [
            sorter.name,
            f"{result.rate:.0f}",
            f"{1e3 * (result.delay - bare.delay):.1f}",
            percent(result.sorted_singly, 0),
            percent(result.sorted_in_flood, 0),
        ]


def compare():
    sorters = []
    for sorter in SORTERS:
        if missing := [name for name in sorter.programs if not shutil.which(name)]:
            print(f'"{sorter.name}" is left out: {missing[0]} is not installed.')
        else:
            sorters.append(sorter)
    head = ["sorter", "messages/s", "added delay, ms", "% sorted, singly", "% sorted, in the flood"]
    for kind, name in MAILBOXES.items():
        show(f"Throughput: {kind} ({name})", head, rows(sorters, name))


def main():
    if reason := servers.unavailable():
        print(f"Throughput is not measured: {reason}.")
        return
    # The shell stays as process 1, to reap the servers' orphans. No process outlives it, nor do
    # ifile's semaphores.
    unshare = ["unshare", "--net", "--ipc", "--pid", "--mount-proc", "--fork", "--kill-child"]
    shell = ["sh", "-ec", 'ip link set lo up; "$@"; exit', "sh"]
    python = [sys.executable, "-c", f"from {__name__} import compare; compare()"]
    subprocess.run([*unshare, *shell, *python], check=True)
