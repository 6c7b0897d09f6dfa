"""What goes wrong during a soak run. Each fault is a context: broken inside, mended after."""

import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

from mailsort.errors import Problem
from mailsort.mailbox.maildir import delivery
from mailsort.mailbox.maildir import reading as maildir
from mailsort.meaning import files as model_files
from mailsort.state import files, ledger
from mailsort.state.locks import locked
from tests.soak import counting
from tests.support.mail import ANA, BOB
from tests.support.servers import shell

RESTORED, COPIED = "bob-Kept", "bob-Old"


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
    daemon = run.rng.choice(run.site.daemons)
    daemon.kill()
    yield
    daemon.start()


@contextmanager
def workers_killed(run):
    for pid in (pid for daemon in run.site.daemons for pid in daemon.workers()):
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
        for path in maildir.folders(run.site.ana.root).values()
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
    with locked(run.site.ana.user.lock_path, 120):
        yield


@contextmanager
def ledger_damaged(run):
    """Bob's, since the drags that are accounted for are Ana's."""
    user = run.site.bob.user
    run.false_drags |= counting.taken_for_drags(user)
    with locked(user.lock_path, 120):
        data = user.ledger_path.read_bytes()
        user.ledger_path.write_bytes(
            run.rng.choice([data[: len(data) // 2], run.rng.randbytes(9000)])
        )
    yield
    with suppress(Problem), ledger.opened(user):
        pass
    assert ledger.kept_aside(user, "damaged")
    run.site.mailsort("restore", BOB, "--from", run.stack.root / "backup")


@contextmanager
def model_damaged(run):
    with suppress(FileNotFoundError):
        os.truncate(run.site.ana.user.filter_path, 1000)
    yield


@contextmanager
def language_model_missing(run):
    folder = run.site.language_model
    away = folder.rename(folder.with_name("no-language-model"))
    yield
    away.rename(folder)


@contextmanager
def language_model_damaged(run):
    """A file is cut short. The real one is shared with other tests, so only its link is touched."""
    link = run.site.language_model / run.rng.choice(model_files.FILES).name
    real, draft = link.readlink(), link.with_name("draft")
    with real.open("rb") as whole:
        draft.write_bytes(whole.read(100_000))
    draft.rename(link)
    yield
    draft.symlink_to(real)
    draft.rename(link)


@contextmanager
def mail_root_gone(run):
    root = run.stack.root / "disk" / "mail"
    root.rename(root.with_name("away"))
    yield
    root.with_name("away").rename(root)


@contextmanager
def dovecot_restarted(run):
    run.stack.stop_dovecot()
    yield
    run.stack.start_dovecot()


@contextmanager
def connections_dropped(run):
    for _ in range(5):
        with suppress(AssertionError):  # nobody is connected
            run.site.doveadm("kick", "*@example.org")
        time.sleep(run.rng.uniform(0, 0.2))
    yield


@contextmanager
def sweep_killed(run):
    """Half the time, just after its moves have become owed."""
    held = re.search(r"You can send: (confirm \w+)", run.site.mailsort("tell", ANA, "sweep"))
    if held:
        moves, is_killed = _owed_moves(run.site.ana), run.rng.random() < 0.5
        command = run.stack.home.command("tell", ANA, held[1])
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as sweeping:
            while is_killed and sweeping.poll() is None and _owed_moves(run.site.ana) <= moves:
                time.sleep(0.005)
            if is_killed:
                time.sleep(run.rng.uniform(0, 0.05))
                sweeping.kill()
    yield


def _owed_moves(box):
    with ledger.read_only(box.user.ledger_path) as opened:
        return {act.id for act in opened.journal.owed_moves() if act.kind == "sweep"}


@contextmanager
def mail_restored(run):
    """From Bob's backup: one folder in place of deleted mail, and one beside its original."""
    for folder, entry in run.site.bob.files():
        with suppress(FileNotFoundError):
            if folder == RESTORED and not counting.NUMBER.search(entry.path.read_bytes()):
                entry.path.unlink()
    yield
    for parent, folder in (("", RESTORED), ("bob-Restored", COPIED)):
        source = f"maildir:{run.site.mail_backup}"
        run.site.doveadm("import", "-u", BOB, source, parent, "mailbox", folder)


@contextmanager
def mail_resynced(run):
    """One of Bob's folders is written anew: other files, names and UIDs, and the same mail."""
    folder = run.rng.choice(sorted(maildir.folders(run.site.bob.root).values()))
    run.stack.stop_dovecot()
    for entry in maildir.entries(folder):
        draft = folder / "tmp" / delivery.unique_name()
        shutil.copy2(entry.path, draft)
        files.inherit_owner(draft)
        entry.path.unlink()
        draft.rename(folder / "cur" / f"{draft.name}:2,{entry.file_name.partition(':2,')[2]}")
    for path in (folder / "dovecot-uidlist", *folder.glob("dovecot.index*")):
        path.unlink(missing_ok=True)
    run.stack.start_dovecot()
    yield


def overflow_and_move_at_once(run):
    """With the daemon frozen, so that the kernel's queue of events cannot be emptied in time."""
    target = run.site.dee.path("After") / "cur"
    run.stack.daemon.process.send_signal(signal.SIGSTOP)
    for entry in maildir.entries(run.site.dee.path("Before")):
        entry.path.rename(target / entry.file_name)
    run.stack.daemon.process.send_signal(signal.SIGCONT)


OF_THE_HOST = (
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
OF_THE_LANGUAGE_MODEL = (language_model_missing, language_model_damaged)
FAULTS = (
    *OF_THE_HOST,
    *OF_THE_LANGUAGE_MODEL,
    dovecot_restarted,
    connections_dropped,
    sweep_killed,
    mail_restored,
    mail_resynced,
)
