"""Each row of the table in docs/learning.md."""

import gzip
import shutil

import pytest

from mailsort.learn.examples import Origin
from mailsort.mailbox.maildir import reading as maildir
from mailsort.state import filters
from mailsort.sync import teaching
from tests.support import mail

pytestmark = pytest.mark.back_ends("maildir", "dovecot")


def test_mail_that_is_there_at_the_first_start_is_an_example(home):
    ana = home.box()
    filed = ana.put("Invoices", mail.of_kind("invoice"), read=False)
    read, archived = (ana.put(name, mail.of_kind("personal")) for name in ("INBOX", "Archive/2026"))
    unread = ana.put("INBOX", mail.of_kind("personal"), read=False)
    assert ana.learn().labels(filed) == {"Invoices": Origin.FOUND}
    assert ana.labels(read) == ana.labels(archived) == {"INBOX": Origin.FOUND}
    assert ana.labels(unread) == {}


@pytest.mark.parametrize("target", ["Travel", "INBOX"])
def test_a_drag_is_a_strong_example_and_replaces_the_old_label(ana, target):
    raw = ana.held_in("Invoices")[0]
    ana.drag(raw, target)
    assert ana.learn().labels(raw) == {target: Origin.DRAG}


def test_a_drag_before_the_delivery_was_seen_is_still_a_drag(ana):
    raw = ana.deliver(mail.of_kind("invoice"))
    ana.drag(raw, "INBOX")
    assert ana.learn().labels(raw) == {"INBOX": Origin.DRAG}


@pytest.mark.parametrize("first", ["copy", "delete"])
def test_a_drag_that_a_scan_catches_half_done_is_one_drag(ana, first):
    raw = ana.held_in("Invoices")[0]
    steps = [lambda: ana.put("Travel", raw), lambda: ana.delete(raw, "Invoices")]
    for step in steps if first == "copy" else reversed(steps):
        step()
        ana.learn()
    assert ana.labels(raw) == {"Travel": Origin.DRAG}


def test_trash_and_deletion_teach_nothing_and_keep_what_was_taught(ana):
    trashed, deleted = ana.held_in("Invoices")[:2]
    ana.drag(trashed, "Trash")
    ana.delete(deleted)
    assert (
        ana.learn(days_later=400).labels(trashed)
        == ana.labels(deleted)
        == {"Invoices": Origin.FOUND}
    )


def test_sorted_mail_teaches_nothing_until_it_has_been_read_for_a_day(ana):
    raw = ana.deliver(mail.of_kind("invoice"))
    assert ana.where(raw) == ["Invoices"] and ana.learn(days_later=5).labels(raw) == {}
    ana.read(raw)
    assert ana.learn().learn(days_later=0.9).labels(raw) == {}
    assert ana.learn(days_later=0.2).labels(raw) == {"Invoices": Origin.READ}


@pytest.mark.parametrize(("kind", "place"), [("personal", "INBOX"), ("invoice", "Invoices")])
def test_archived_mail_is_a_weak_example_of_where_it_lay(ana, kind, place):
    raw = ana.deliver(mail.of_kind(kind))
    ana.read(raw)
    ana.drag(raw, "Archive")
    assert ana.learn().labels(raw) == {place: Origin.READ}


def test_hundreds_of_messages_at_once_are_ordinary_examples(ana):
    many = [ana.put("Old", mail.of_kind("newsletter")) for _ in range(teaching.BULK + 20)]
    assert ana.learn().labels(many[0]) == {"Old": Origin.FOUND}
    ana.drag_many("Old", "New", most=31)
    ana.learn().drag_many("Old", "New")
    ana.learn()
    assert {ana.labels(raw)["New"] for raw in many} == {Origin.BULK}


def test_a_copy_in_two_folders_is_an_example_of_both(ana):
    raw = ana.put("Travel", ana.held_in("Invoices")[0])
    assert set(ana.learn().labels(raw)) == {"Invoices", "Travel"}


def test_a_copy_in_a_folder_named_like_a_restore_is_a_drag_only_if_it_moved(ana):
    raw = ana.put("Restored/Invoices", ana.held_in("Invoices")[0])
    assert ana.learn().labels(raw) == {"Invoices": Origin.FOUND}
    ana.delete(raw, "Invoices")
    assert ana.learn().labels(raw) == {"Restored/Invoices": Origin.DRAG}


def test_a_restore_beside_a_folder_that_is_written_anew_is_no_drag(ana):
    raw = ana.held_in("Invoices")[0]
    ana.delete(raw)
    ana.put("Invoices", raw), ana.put("Restored/Invoices", raw)
    assert ana.learn().labels(raw) == {"Invoices": Origin.FOUND}


def test_examples_keywords_and_actions_follow_a_rename(ana):
    raw = ana.held_in("Invoices")[0]
    ana.confirmed("add Invoices: rehearsal\ndiscard Invoices")
    ana.rename("Invoices", "Geld/Gebühren")
    assert ana.learn().labels(raw) == {"Geld/Gebühren": Origin.FOUND}
    verdict = ana.verdict(mail.of_kind("invoice"))
    assert (verdict.folder, verdict.action) == ("Geld/Gebühren", "discard")
    assert ana.verdict(mail.of_kind("stranger")).best == "Geld/Gebühren"


def test_a_deleted_folder_is_never_created_again(ana):
    ana.confirmed("discard Invoices")
    ana.delete_folder("Invoices")
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["INBOX"]
    ana.folder("Invoices 2")  # it may get the same inode
    assert ana.learn().where(ana.deliver(mail.of_kind("invoice"))) == ["INBOX"]
    assert "Invoices" not in ana.names() and "discards" not in ana.tell("folders")


def test_special_folders_are_no_destinations_but_junk_is(home):
    ana = home.box()
    for name in (
        "Sent",
        "Entwürfe",
        "Deleted Items",
        "Trash/Old",
        "archive/2020",
        "Spam",
        "Privat",
    ):
        ana.put(name, mail.of_kind("invoice"))

    def destinations():
        return {folder.name for folder in filters.load(ana.learn().user).setup.folders}

    assert destinations() == {"INBOX", "Spam", "Privat"}
    home.configure(folders={"ignore": ["privat"], "sent": []})
    assert destinations() == {"INBOX", "Spam", "Sent"}


def test_mailsorts_own_replies_teach_nothing(ana):
    raw = ana.put("Invoices", mail.written("Re: [mailsort] help", X_Mailsort_Reply="yes"))
    assert ana.learn(days_later=2).labels(raw) == {}


@pytest.mark.parametrize("layout", ["maildir++", "fs"])
@pytest.mark.back_ends("maildir")
def test_both_layouts_with_nested_names_and_compressed_files(home, layout):
    home.layout = layout
    ana = home.box().fill(filed={"invoice": "Büro/請求書 & Co", "personal": "INBOX"})
    for _, entry in ana.files():
        entry.path.write_bytes(gzip.compress(entry.path.read_bytes()))
    assert ana.learn().where(ana.deliver(mail.of_kind("invoice"))) == ["Büro/請求書 & Co"]


@pytest.mark.back_ends("maildir")
def test_unchanged_files_are_not_read_again(ana, monkeypatch):
    opened, read = [], maildir.read
    ana.put("Invoices", mail.of_kind("invoice"))
    monkeypatch.setattr(maildir, "read", lambda path: opened.append(path) or read(path))
    ana.learn().learn()
    assert len(opened) == 1


@pytest.mark.back_ends("maildir")
def test_a_link_to_another_users_mail_is_not_followed(ana):
    bob = ana.home.box(mail.BOB)
    secret = bob.put("Private", mail.written("secret plans"))
    (ana.root / ".Theirs").symlink_to(bob.path("Private"))
    (ana.path("Travel") / "cur" / "1.link:2,S").symlink_to(bob.file(secret))
    (ana.root / ".Half").mkdir()
    (ana.root / ".Half" / "cur").symlink_to(bob.path("Private") / "cur")
    assert ana.learn().labels(secret) == {} and "No message" in ana.refusal("why secret plans")
    shutil.rmtree(ana.path("Invoices") / "new")
    (ana.path("Invoices") / "new").symlink_to(bob.path("Private") / "new")
    raw = ana.deliver(mail.of_kind("invoice"))
    assert (ana.where(raw), bob.where(raw)) == (["INBOX"], [])


def test_a_second_delivery_is_no_drag(ana):
    raw = ana.deliver(mail.of_kind("invoice"))
    ana.learn().put("INBOX", b"Received: by another route\n" + raw, read=False)
    assert ana.learn().labels(raw) == {}


def test_a_discard_that_is_rescued_into_archive_is_corrected(ana):
    ana.confirmed("discard Travel")
    ana.drag(raw := ana.deliver(mail.of_kind("travel")), "Archive")
    assert ana.learn().labels(raw) == {"INBOX": Origin.DRAG}


@pytest.mark.back_ends("maildir")
def test_a_folder_that_is_restored_bit_by_bit_keeps_its_action(ana, tmp_path):
    ana.confirmed("discard Travel")
    ana.path("Travel").rename(tmp_path / "backup")
    ana.learn().folder("Travel")
    shutil.copytree(tmp_path / "backup", ana.learn().path("Travel"), dirs_exist_ok=True)
    assert ana.learn().verdict(mail.of_kind("travel")).action == "discard"


@pytest.mark.back_ends("maildir")  # mail that is moved after it arrives has no header to tell by
def test_verdicts_from_a_lost_ledger_are_no_drags(ana):
    ana.folder("Aardvarks")  # a new ledger numbers the folders otherwise
    raw = ana.learn().deliver(mail.of_kind("invoice"))
    ana.user.ledger_path.unlink()
    assert ana.learn().labels(raw) == {}
