"""Senders, filters and restores are not the user."""

import shutil

import pytest

from mailsort.learn.examples import INBOX, Origin
from mailsort.sorter import Sorter
from mailsort.state.filters import Cache
from mailsort.state.ledger import opened
from mailsort.verdict import Envelope
from tests.support import mail


def again(raw):
    return b"Received: by mx.example.org, a second time\n" + raw


def copy_in(ana, raw, folder):
    return next(entry.path for name, entry in ana.copies(raw) if name == folder)


def test_unread_mail_that_a_filter_placed_does_not_outweigh_the_user(ana):
    for _ in range(40):
        ana.put("Travel", mail.of_kind("invoice"), read=False)
    assert ana.learn(days_later=2).verdict(mail.of_kind("invoice")).folder == "Invoices"


@pytest.mark.parametrize(("keyword", "is_drag"), [("$MailsortMoved1a2b", False), ("$Label1", True)])
def test_a_move_by_a_daemon_on_the_users_laptop_is_no_drag(ana, keyword, is_drag):
    raw = ana.put("INBOX", mail.of_kind("invoice"), read=False)
    ana.learn().drag(raw, "Travel")
    (ana.path("Travel") / "dovecot-keywords").write_text(f"0 $Junk\n1 {keyword}\n")
    ana.file(raw).rename(f"{ana.file(raw)}b")
    assert ana.learn().labels(raw) == ({"Travel": Origin.DRAG} if is_drag else {})


def test_mail_that_a_rule_filed_and_marked_read_teaches_nothing(ana):
    raw = mail.of_kind("invoice")
    Sorter(ana.home.config, Cache()).sort(ana.user, raw, Envelope("milter"))
    ana.put("Junk", raw, read=True)
    assert ana.learn().learn(days_later=2).labels(raw) == {}
    ana.drag(raw, "Invoices")
    assert ana.learn().labels(raw) == {"Invoices": Origin.DRAG}


@pytest.mark.parametrize("end", ["deleted", "trashed"])
def test_the_end_of_a_second_delivery_in_junk_is_no_rescue(ana, end):
    raw = ana.held_in("Invoices")[0]
    ana.drag(raw, "Archive")
    ana.learn().put("Junk", again(raw), read=False)
    second = copy_in(ana.learn(), raw, "Junk")
    second.unlink() if end == "deleted" else second.rename(ana.folder("Trash") / "cur" / "1:2,")
    assert ana.learn().history() == [] and ana.labels(raw) == {"Invoices": Origin.FOUND}


def test_a_discard_of_mail_that_is_also_archived_is_no_rescue(ana):
    raw = ana.held_in("Travel")[0]
    ana.drag(raw, "Archive")
    ana.confirmed("discard Travel")
    assert ana.where(ana.deliver(raw)) == ["Archive", "Trash"]
    assert ana.learn().history() == ["discard Travel"]


def test_deleting_a_second_delivery_corrects_nothing(ana):
    raw = ana.held_in("Invoices")[0]
    ana.drag(raw, "INBOX")
    ana.learn().put("Travel", again(raw), read=False)
    copy_in(ana.learn(), raw, "Travel").unlink()
    with opened(ana.learn().user) as ledger:
        [drag] = [e for e in ledger.messages.examples() if e.origin == Origin.DRAG]
    assert drag.folder == INBOX and drag.was_moved
    assert ana.verdict(mail.of_kind("invoice")).folder == "INBOX"


def test_deliveries_around_a_folders_replacement_are_no_drags(ana):
    before = ana.deliver(mail.of_kind("invoice"))
    ana.path("Invoices").rename(ana.path("Old invoices"))
    ana.folder("Invoices")
    after = ana.deliver(mail.of_kind("invoice"))
    assert (ana.where(before), ana.where(after)) == (["Old invoices"], ["Invoices"])
    assert ana.learn().history() == []


def test_drags_count_after_every_file_was_replaced_by_its_copy(ana):
    for _, entry in ana.files():
        shutil.copy(entry.path, ana.root / "draft")
        (ana.root / "draft").rename(entry.path)
    source = ana.learn().file(raw := ana.held_in("Invoices")[0])
    source.rename(ana.path("Travel") / "cur" / source.name)
    assert ana.learn().labels(raw) == {"Travel": Origin.DRAG}


@pytest.mark.parametrize("original", ["stays", "goes"])
def test_an_upload_to_where_it_once_was_is_a_drag_only_if_the_original_goes(ana, original):
    raw = ana.held_in("Invoices")[0]
    ana.drag(raw, "Travel")
    ana.learn().put("Invoices", raw)
    assert len(ana.learn().history()) == 1
    if original == "goes":
        copy_in(ana, raw, "Travel").unlink()
    assert list(ana.learn().labels(raw)) == ["Travel" if original == "stays" else "Invoices"]
