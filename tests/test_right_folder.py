"""Rules, keywords and actions stay with the folder for which the user chose them."""

import shutil
import subprocess

import pytest

from mailsort.mailbox.maildir import births, delivery
from tests.support import mail

SAID = "add Travel: zebra\nalways Travel: from:rail@example.net\ndiscard Travel"


def actions(ana):
    kinds = ("invoice", "travel")
    return tuple(ana.verdict(mail.of_kind(kind)).action for kind in kinds)


def told(ana):
    return [mail.text_of(raw) for raw in ana.replies() if b"switched off" in raw]


@pytest.mark.parametrize("marks", ["real", "reused"])
def test_a_folder_restored_from_tar_takes_no_deleted_folders_discard(home, monkeypatch, marks):
    """Reused: the filesystem keeps no times of birth, and Invoices gets Travel's inode."""
    ana, inodes, real = home.box().fill(), {}, births.of
    if marks == "reused":
        inodes = {".Travel": "7", ".Invoices": "8"}
    monkeypatch.setattr(births, "of", lambda path: inodes.get(path.parent.name) or real(path))
    ana.learn().confirmed(SAID)
    shutil.rmtree(ana.path("Travel"))
    subprocess.run(["tar", "cf", home.root / "mail.tar", "-C", ana.root, "."], check=True)
    shutil.rmtree(ana.root)
    ana.root.mkdir()
    subprocess.run(["tar", "xf", home.root / "mail.tar", "-C", ana.root], check=True)
    if marks == "reused":
        inodes[".Invoices"] = "7"
    assert ana.learn().where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]
    assert ana.history() == SAID.splitlines() and not ana.preferences.rules


@pytest.mark.parametrize("days", [0, 60])
def test_folders_that_return_under_new_file_names_keep_everything(ana, days):
    ana.confirmed(SAID)
    before, kept = ana.preferences, {name: ana.held_in(name) for name in ("Travel", "Invoices")}
    for name in kept:
        shutil.rmtree(ana.path(name))
    ana.learn().learn(days_later=days)
    for name, messages in kept.items():
        for raw in messages:
            ana.put(name, raw)
    assert ana.learn().preferences == before and actions(ana) == ("file", "discard")
    assert ana.history() == SAID.splitlines() and not told(ana)


def test_a_new_folder_with_an_old_name_discards_nothing_and_the_user_is_told(ana):
    ana.confirmed(SAID)
    shutil.rmtree(ana.path("Travel"))
    ana.learn().put("Travel", mail.of_kind("stranger"))
    verdict = ana.learn().learn().verdict(mail.written(sender="rail@example.net"))
    [notice] = told(ana)
    assert verdict.action == "file" and "discard Travel" in notice
    ana.confirmed("discard Travel")
    assert ana.verdict(mail.written(sender="rail@example.net")).action == "discard"


def test_two_folders_that_swap_names_keep_their_own_actions(ana):
    ana.confirmed(SAID)
    for old, new in (("Travel", "x"), ("Invoices", "Travel"), ("x", "Invoices")):
        ana.path(old).rename(ana.path(new))
    assert actions(ana.learn()) == ("file", "discard") and ana.history() == SAID.splitlines()


def test_a_new_folder_does_not_take_the_discard_of_an_empty_one_that_was_renamed(ana):
    ana.folder("Ads")
    ana.confirmed("always Ads: from:shop.example\ndiscard Ads")
    ana.path("Ads").rename(ana.path("Old ads"))
    ana.folder("Ads")
    verdict = ana.learn().verdict(mail.written(sender="a@shop.example"))
    assert (verdict.folder, verdict.action) == ("Old ads", "file") and told(ana)


def test_a_folder_that_gets_a_deleted_folders_mail_does_not_get_its_discard(ana):
    ana.confirmed(SAID)
    for _, entry in ana.files():
        if entry.folder == ana.path("Travel"):
            entry.path.rename(ana.folder("Keep") / "cur" / f"{delivery.unique_name()}:2,S")
    shutil.rmtree(ana.path("Travel"))
    assert actions(ana.learn()) == ("file", "file") and told(ana)
