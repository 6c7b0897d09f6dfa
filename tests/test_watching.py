"""What the watcher of Maildirs reports, and whose it says it is."""

import ctypes
import errno
import itertools
import os
import re
import shutil
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from watchdog.observers import inotify_c

from mailsort import mailbox
from mailsort.state import filters
from tests.support import mail, personal_computer
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB


@pytest.fixture
def heard(ana):
    """Does something, and gives what is reported until a change of Cy's that follows it."""
    changes, cy = [], ana.home.box("cy@example.org")
    watch = mailbox.store(ana.home.config).watch(lambda *change: changes.append(change))
    watch.renew()

    def heard(act):
        changes.clear()
        act()
        cy.put("INBOX", mail.of_kind("personal"))
        wait_until(lambda: cy.address in dict(changes[:]))
        return {change for change in changes if change[0] not in (None, cy.address)}

    yield heard
    watch.stop()


def deliver(folder, how=os.rename):
    (folder / "tmp/1").write_bytes(b"Subject: hello\n\n")
    how(folder / "tmp/1", folder / "new/1")
    (folder / "tmp/1").unlink(missing_ok=True)


@pytest.mark.parametrize("how", [os.rename, os.link])
def test_a_delivery_can_wait_and_a_drag_cannot(ana, heard, how):
    assert heard(lambda: deliver(ana.root, how)) == {(ANA, "delivery")}
    target = ana.path("Travel") / "new/1"
    assert (ANA, "urgent") in heard(lambda: (ana.root / "new/1").rename(target))


def test_the_servers_own_files_are_no_change(ana, heard):
    assert heard((ana.root / "dovecot.index").touch) == set()


def test_a_new_folder_is_watched_also_once_it_is_renamed(ana, heard):
    assert heard(lambda: ana.folder("One")) == {(ANA, "urgent")}
    assert heard(lambda: ana.path("One").rename(ana.path("Two"))) == {(ANA, "urgent")}
    assert heard(lambda: deliver(ana.path("Two"))) == {(ANA, "delivery")}


def test_a_renamed_home_is_its_new_owners(ana, heard):
    home = ana.root.parent
    assert (BOB, "urgent") in heard(lambda: home.rename(home.with_name("bob")))
    assert heard(lambda: deliver(home.with_name("bob") / ana.root.name)) == {(BOB, "delivery")}


@pytest.mark.parametrize("local", ["new", "cur", "tmp"])
def test_a_user_may_be_named_like_a_part_of_a_maildir(ana, heard, local):
    home = ana.root.parent.with_name(local)
    heard(lambda: shutil.copytree(ana.root.parent, home))
    assert heard(lambda: deliver(home / ana.root.name)) == {(f"{local}@example.org", "delivery")}


def test_the_rest_of_a_home_is_no_change(ana, heard):
    photos = ana.root.parent / "photos/new"
    assert heard(lambda: photos.mkdir(parents=True)) == heard((photos / "1").touch) == set()


def kernel_masks():
    """For each inotify instance of this process, the events that each of its watches asks for."""
    found = []
    for path in Path("/proc/self/fdinfo").iterdir():
        with suppress(OSError):
            found.append(re.findall(r"^inotify wd:.*? mask:(\w+)", path.read_text(), re.M))
    return [[int(mask, 16) for mask in masks] for masks in found if masks]


def test_the_kernel_does_not_report_reading(heard):
    read_opened_or_closed = 0x1 | 0x20 | 0x10
    [masks] = kernel_masks()
    assert not any(mask & read_opened_or_closed for mask in masks)


def test_more_users_take_no_more_threads_or_instances(ana, heard):
    threads = set(threading.enumerate())
    heard(lambda: [ana.home.box(f"user{number}@example.org") for number in range(20)])
    assert set(threading.enumerate()) <= threads and len(kernel_masks()) == 1


def test_a_mail_root_may_be_a_symbolic_link(home):
    changes = []
    (home.root / "disk").mkdir()
    (home.root / "mail").symlink_to("disk")
    watch = mailbox.store(home.config).watch(lambda *change: changes.append(change))
    try:
        watch.renew()
        deliver(home.box().root)
        wait_until(lambda: (ANA, "delivery") in changes)
    finally:
        watch.stop()


def test_with_too_few_watches_it_polls_and_says_so_once(ana, monkeypatch, caplog):
    add, calls = inotify_c.inotify_add_watch, itertools.count()

    def add_five(*arguments):
        if next(calls) < 5:
            return add(*arguments)
        ctypes.set_errno(errno.ENOSPC)
        return -1

    monkeypatch.setattr(inotify_c, "inotify_add_watch", add_five)
    watch = mailbox.store(ana.home.config).watch(print)
    assert [watch.renew(), watch.renew(), watch.is_watching] == [True, False, False]
    [line] = caplog.messages
    assert "watch limit reached. See `mailsort doctor`" in line and not kernel_masks()


def test_it_also_polls_if_the_watches_run_out_later(ana, monkeypatch):
    watch, add = mailbox.store(ana.home.config).watch(print), inotify_c.inotify_add_watch

    def add_all_but_the_new(descriptor, path, mask):
        if b".Later" not in path:
            return add(descriptor, path, mask)
        ctypes.set_errno(errno.ENOSPC)
        return -1

    monkeypatch.setattr(inotify_c, "inotify_add_watch", add_all_but_the_new)
    try:
        assert watch.renew() and watch.is_watching
        ana.folder("Later")
        wait_until(watch.renew)
        assert not watch.is_watching
    finally:
        watch.stop()


def test_where_watchdog_would_poll_the_scan_learns_a_drag(home, daemon, monkeypatch):
    """As on a Mac where watchdog was built without FSEvents."""
    monkeypatch.setenv("PYTHONPATH", str(Path(personal_computer.__file__).parent), os.pathsep)
    monkeypatch.setenv("TEST_MACOS", "1")
    ana = home.box().fill()
    daemon.start(learning={"poll_seconds": 0.2})
    wait_until(ana.user.filter_path.exists)
    assert "neither inotify nor FSEvents" in daemon.log
    ana.drag(ana.held_in("Invoices")[0], "Travel")
    wait_until(lambda: filters.load(ana.user).model.dragged.any())
