"""Real re-deliveries and restores are no drags, and real drags after them still are."""

import shutil
import subprocess

import pytest

from mailsort.learn.examples import Origin
from mailsort.state import files
from tests.support import mail
from tests.support.mail import ANA
from tests.support.servers import shell

FILE_MARKED_MAIL = """require "fileinto";
if header :is "X-Bulk" "yes" { fileinto "Junk"; }
"""


def move(stack, raw, source, target):
    with stack.imap() as imap:
        imap.select_folder(source)
        imap.move(imap.search(["HEADER", "Message-ID", mail.parsed(raw)["Message-ID"]]), target)


def delete(stack, raw, folder):
    with stack.imap() as imap:
        imap.select_folder(folder)
        imap.delete_messages(imap.search(["HEADER", "Message-ID", mail.parsed(raw)["Message-ID"]]))
        imap.expunge()


def back_up(stack):
    """It is on the same disk, so its files are hard links to the mail. Returns its place."""
    backup = stack.root / "disk/mail/backup"
    files.make_folder(backup)
    shell("doveadm", "-c", stack.dovecot, "backup", "-u", ANA, f"maildir:{backup}")
    return f"maildir:{backup}"


def restore_beside(stack, place, *query):
    shell("doveadm", "-c", stack.dovecot, "import", "-u", ANA, place, "Restored", *query)


def test_mail_that_is_sent_again_and_filed_by_the_users_rule_is_no_drag(stack):
    ana = stack.ana
    stack.own_script(ANA, FILE_MARKED_MAIL)
    ana.folder("Junk")
    issues = ana.held_in("Invoices")[-3:]
    for raw in issues:
        delete(stack, raw, "Invoices")
    ana.learn()
    for raw in issues:
        assert stack.delivered(b"X-Bulk: yes\n" + raw) == ["Junk"]
    assert ana.learn().history() == []
    assert stack.delivered(mail.of_kind("invoice")) == ["Invoices"]
    move(stack, issues[0], "Junk", "INBOX")
    assert ana.learn().labels(issues[0]) == {"INBOX": Origin.DRAG}


def test_no_restore_by_dovecot_is_a_drag(stack):
    ana, doveadm = stack.ana, ("doveadm", "-c", stack.dovecot)

    def mirror():  # its first run may only delete what it cannot mend
        subprocess.run([*doveadm, "backup", "-R", "-u", ANA, place], capture_output=True)
        shell(*doveadm, "backup", "-R", "-u", ANA, place)

    def merge():
        shell(*doveadm, "sync", "-1", "-R", "-u", ANA, place)

    restores = [
        mirror,
        lambda: (shutil.rmtree(ana.root), merge()),
        lambda: restore_beside(stack, place, "all"),
    ]
    ana.folder("Kept")
    ana.learn().confirmed("discard Büro/Reisen 旅")
    invoices = [stack.send(mail.of_kind("invoice")) for _ in range(2 * len(restores) + 1)]
    stack.settle()
    place = back_up(stack)
    for drags, restore in enumerate(restores, 1):
        dragged, deleted = invoices.pop(), invoices.pop()
        move(stack, dragged, "Invoices", "Kept")
        delete(stack, deleted, "Invoices")
        assert len(ana.learn().history()) == 1 + drags
        restore()
        assert ana.where(deleted) and ana.where(dragged) != ["Kept"]
        assert len(ana.learn().history()) == 1 + drags
        assert ana.labels(dragged) == {"Kept": Origin.DRAG}
        assert ana.verdict(mail.of_kind("travel")).action == "discard"
    for source, target in (("Invoices", "Kept"), ("Kept", "Invoices")):
        move(stack, invoices[0], source, target)
        assert ana.learn().labels(invoices[0])[target] == Origin.DRAG


def write_anew(box, folder):
    for number, (name, entry) in enumerate(list(box.files())):
        if name == folder:
            files.write(entry.path.with_name(f"{number}.anew:2,S"), [entry.path.read_bytes()])
            entry.path.unlink()


@pytest.mark.parametrize("is_seen_between", [True, False])
def test_a_restore_after_the_originals_were_written_anew_is_no_drag(stack, is_seen_between):
    ana, place = stack.ana.learn(), back_up(stack)
    write_anew(ana, "Invoices")
    if is_seen_between:
        ana.learn()
    for _ in range(2):
        restore_beside(stack, place, "mailbox", "Invoices")
        assert ana.held_in("Restored/Invoices") and ana.learn().history() == []


def test_a_restore_under_another_name_is_no_drag(stack):
    ana, place = stack.ana.learn(), back_up(stack)
    write_anew(ana, "Invoices")
    ana.learn()
    restore_beside(stack, place, "mailbox", "Invoices")
    ana.path("Restored/Invoices").rename(ana.path("Recovered"))
    assert ana.held_in("Recovered") and ana.learn().history() == []


def test_a_restore_beside_an_earlier_one_that_was_written_anew_is_no_drag(stack):
    ana, place = stack.ana.learn(), back_up(stack)
    restore_beside(stack, place, "mailbox", "Invoices")
    write_anew(ana, "Restored/Invoices")
    restore_beside(stack, place, "mailbox", "Invoices")
    assert len(ana.held_in("Restored/Invoices")) == 2 * len(ana.held_in("Invoices"))
    assert ana.learn().history() == []


def without_hard_links(stack):
    stack.add_to_dovecot("maildir_copy_with_hardlinks = no")


@pytest.mark.parametrize("site", [without_hard_links])
def test_a_server_that_moves_by_copying_still_teaches(stack):
    raw = stack.send(mail.of_kind("invoice"))
    stack.settle()
    for source, target in (("Invoices", "INBOX"), ("INBOX", "Invoices")):
        stack.ana.learn()
        move(stack, raw, source, target)
        assert stack.ana.learn().labels(raw) == {target: Origin.DRAG}
