"""What the watcher of Maildirs reports, and whose it says it is."""

import os
import shutil
from pathlib import Path

import pytest

from mailsort import mailbox
from tests.support import mail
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
        for _ in range(2):  # the order within one batch is not fixed
            before = len(changes)
            cy.put("INBOX", mail.of_kind("personal"))
            wait_until(lambda before=before: cy.address in dict(changes[before:]))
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


def test_the_rest_of_a_home_takes_no_watches(ana, heard):
    def watches():
        described = Path("/proc/self/fdinfo").iterdir()
        return sum(path.read_text().count("inotify wd:") for path in described if path.exists())

    before = watches()
    heard(lambda: (ana.root.parent / "photos/2026/june").mkdir(parents=True))
    assert watches() == before > 0
