"""Subscribing to folders, and deleting empty ones, on each back end."""

from contextlib import closing

import pytest

from mailsort import mailbox as mailboxes
from mailsort.mailbox.imap.connection import Connection
from tests.support import mail

everywhere = pytest.mark.back_ends("maildir", "dovecot", "cyrus")


@pytest.fixture
def mailbox(home):
    with closing(mailboxes.of(home.config, home.box().learn().user)) as mailbox:
        yield mailbox


@everywhere
@pytest.mark.parametrize("name", ["Offers", "Läden/Bücher & mehr"])
def test_an_empty_folder_goes_with_its_subscription(home, mailbox, name):
    box, folder = home.box(), mailbox.create(name)
    mailbox.subscribe(folder)
    mailbox.subscribe(folder)
    assert box.subscribed() == [name]
    mailbox.delete_if_empty(folder)
    assert set(box.names()) <= {"INBOX", "Läden"} and not box.subscribed()


@everywhere
@pytest.mark.parametrize("holder", ["Offers", "Offers/Old"])
def test_a_folder_with_mail_or_a_subfolder_stays(home, mailbox, holder):
    box, folder = home.box(), mailbox.create("Offers")
    mailbox.subscribe(folder)
    raw = box.put(holder, mail.of_kind("invoice"))
    mailbox.delete_if_empty(folder)
    assert box.where(raw) == [holder] and "Offers" in set(box.names()) & set(box.subscribed())


@pytest.mark.back_ends("dovecot", "cyrus")
def test_mail_that_comes_just_before_the_deletion_is_kept(home, mailbox, monkeypatch):
    box, folder, raw = home.box(), mailbox.create("Offers"), mail.of_kind("invoice")
    rename = Connection.rename

    def late(connection, old, new):
        if old == folder:
            box.put("Offers", raw)
        rename(connection, old, new)

    monkeypatch.setattr(Connection, "rename", late)
    mailbox.delete_if_empty(folder)
    assert box.where(raw) == ["Offers"] and box.subscribed() == ["Offers"]


@pytest.mark.parametrize(
    ("before", "added"), [(b"V\t2\n\nSent\n", b"Shops\tOld\n"), (b"Sent\n", b"Shops.Old\n")]
)
def test_either_form_of_dovecots_list_is_kept(home, mailbox, before, added):
    path = home.box().root / "subscriptions"
    path.write_bytes(before)
    mailbox.subscribe(mailbox.create("Shops/Old"))
    assert path.read_bytes() == before + added
