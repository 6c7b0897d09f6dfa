"""Success is reported only for mail that is on disk, and a shutdown answers the mail in hand."""

import errno
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import mail
from tests.support.home import wait_until

FOLDERS = [("invoice", "Invoices"), ("stranger", "INBOX")]


def path_of(descriptor):
    return Path(os.readlink(f"/proc/self/fd/{descriptor}"))


@pytest.fixture
def synced(monkeypatch):
    """What each fsync made safe, by the path at that time: a file's bytes, or a folder's names."""
    safe, fsync = {}, os.fsync

    def recording(descriptor):
        path = path_of(descriptor)
        safe[path] = os.listdir(path) if path.is_dir() else path.read_bytes()
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", recording)
    return safe


@pytest.mark.parametrize(("kind", "folder"), FOLDERS)
def test_the_whole_message_is_synced_before_it_gets_its_name(ana, synced, kind, folder):
    stored = ana.file(ana.deliver(mail.of_kind(kind)))
    drafts = [safe for path, safe in synced.items() if path.parent == ana.path(folder) / "tmp"]
    assert drafts == [stored.read_bytes()]


@pytest.mark.parametrize(("kind", "folder"), FOLDERS)
def test_its_name_is_synced_before_success_is_reported(ana, synced, kind, folder):
    stored = ana.file(ana.deliver(mail.of_kind(kind)))
    assert stored.name in synced.get(ana.path(folder) / "new", [])


@pytest.mark.parametrize("failing", ["tmp", "new"])
def test_a_sync_that_fails_is_no_success(ana, monkeypatch, failing):
    fsync = os.fsync

    def faulty(descriptor):
        if path_of(descriptor).is_relative_to(ana.path("INBOX") / failing):
            raise OSError(errno.EIO, "the disk failed")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", faulty)
    with pytest.raises(OSError, match="the disk failed"):
        ana.deliver(mail.of_kind("stranger"))


def open_if_read(fifo):
    """The writing end, or None while nobody reads."""
    try:
        return os.fdopen(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "wb")
    except OSError as error:
        assert error.errno == errno.ENXIO
        return None


def test_sigterm_waits_until_the_message_in_hand_is_stored_and_answered(ana, daemon):
    """The model is a pipe that gives nothing, which keeps a message in hand until its deadline."""
    daemon.start(learning={"workers": 2})
    wait_until(lambda: len(daemon.workers()) == 2)
    workers, model, raw = daemon.workers(), ana.user.filter_path, mail.of_kind("invoice")
    for worker in workers:
        os.kill(worker, signal.SIGSTOP)  # so that only the verdict opens the pipe
    model.unlink()
    os.mkfifo(model)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(daemon.send, raw)
        with wait_until(lambda: open_if_read(model)):
            model.unlink()
            for worker in workers:
                os.kill(worker, signal.SIGCONT)
            daemon.process.terminate()
            assert sending.result() == [250]
    assert daemon.process.wait(60) == 0
    assert ana.where(raw) == ["INBOX"]
