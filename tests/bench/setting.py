"""Scratch installations that hold real mail."""

import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.bench import corpora
from tests.support.daemon import Daemon
from tests.support.home import Home


@contextmanager
def installation():
    """A home and its daemon, which is not yet started."""
    with tempfile.TemporaryDirectory(prefix="mailsort-bench-") as root:
        daemon = Daemon(Home(Path(root)))
        try:
            yield daemon.home, daemon
        finally:
            daemon.stop()


def file_into(box, mail):
    for filed in mail:
        box.put(
            filed.folder.name,
            corpora.file(filed).read_bytes(),
            days_ago=(time.time() - filed.time) / 86400,
        )
    return box


def first_and_rest(name, share=0.8):
    mail = corpora.mailbox(name).mail
    return mail[: int(share * len(mail))], mail[int(share * len(mail)) :]


def timed(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def measured(command):
    """The seconds and the peak megabytes of a process."""
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=quiet)
    peak = 0
    while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
        peak = max(peak, peak_megabytes(pid))
        time.sleep(0.01)
    assert ended[1] == 0
    return time.perf_counter() - start, peak


def peak_megabytes(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def shared_megabytes(pid):
    """Of its memory now, the part that is counted to other processes, which map the same files."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    resident, own = (int(line.split()[1]) for line in lines if line.startswith(("Rss:", "Pss:")))
    return (resident - own) / 1024


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
