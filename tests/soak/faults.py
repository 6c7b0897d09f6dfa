"""What goes wrong during a soak run. Each fault is a context: broken inside, mended after."""

import os
import signal
import time
from contextlib import contextmanager, suppress

from mailsort.errors import Problem
from mailsort.mailbox.maildir import reading as maildir
from mailsort.state import ledger
from mailsort.state.locks import locked
from tests.support.servers import shell


@contextmanager
def own_disk(path):
    """So that filling it harms nothing else."""
    path.mkdir()
    shell("mount", "-t", "tmpfs", "-o", "size=4g,mode=755", "soak", path)
    try:
        yield
    finally:
        shell("umount", "--lazy", path)


@contextmanager
def daemon_killed(run):
    run.stack.daemon.kill()
    yield
    run.stack.daemon.start()


@contextmanager
def workers_killed(run):
    for pid in run.stack.daemon.workers():
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    yield


@contextmanager
def disk_full(run):
    disk = run.stack.root / "disk"
    while True:  # shrink it to what is in use, which is quicker than filling it
        space = os.statvfs(disk)
        used = (space.f_blocks - space.f_bfree + 50) * space.f_frsize
        with suppress(AssertionError):
            shell("mount", "-o", f"remount,size={used}", disk)
            break
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(2**22))
    yield
    (disk / "filler").unlink(missing_ok=True)
    shell("mount", "-o", "remount,size=4g", disk)


@contextmanager
def maildir_read_only(run):
    folders = [
        path / box
        for path in maildir.folders(run.ana.root).values()
        for box in ("cur", "new", "tmp")
    ]
    for folder in folders:
        folder.chmod(0o500)
    yield
    for folder in folders:
        folder.chmod(0o700)


@contextmanager
def relay_gone(run):
    run.stack.sink.stop()
    yield
    run.stack.sink.start()


@contextmanager
def ledger_locked(run):
    with locked(run.ana.user.lock_path, 120):
        yield


@contextmanager
def ledger_damaged(run):
    """Bob's, since the drags that are accounted for are Ana's."""
    user = run.bob.user
    with locked(user.lock_path, 120):
        data = user.ledger_path.read_bytes()
        user.ledger_path.write_bytes(
            run.rng.choice([data[: len(data) // 2], run.rng.randbytes(9000)])
        )
    yield
    with suppress(Problem), ledger.opened(user):
        pass
    assert ledger.kept_aside(user, "damaged")
    shell(*run.stack.home.command("restore", user.address, "--from", run.stack.root / "backup"))


@contextmanager
def model_damaged(run):
    with suppress(FileNotFoundError):
        os.truncate(run.ana.user.filter_path, 1000)
    yield


@contextmanager
def mail_root_gone(run):
    root = run.stack.root / "disk" / "mail"
    root.rename(root.with_name("away"))
    yield
    root.with_name("away").rename(root)


def overflow_and_move_at_once(run):
    """With the daemon frozen, so that the kernel's queue of events cannot be emptied in time."""
    target = run.dee.folder("After") / "cur"
    time.sleep(0.5)
    run.stack.daemon.process.send_signal(signal.SIGSTOP)
    for entry in maildir.entries(run.dee.path("Before")):
        entry.path.rename(target / entry.file_name)
    run.stack.daemon.process.send_signal(signal.SIGCONT)


FAULTS = (
    daemon_killed,
    workers_killed,
    disk_full,
    maildir_read_only,
    relay_gone,
    ledger_locked,
    ledger_damaged,
    model_damaged,
    mail_root_gone,
)
