"""A filter stays with its owner, and the next owner of an address inherits nothing."""

import shutil

import pytest

from mailsort.admin import data
from mailsort.admin.doctor import host
from mailsort.feedback import access
from mailsort.mailbox import users
from mailsort.mailbox.maildir import births
from mailsort.state import filters
from mailsort.state import ledger as ledgers
from mailsort.sync import ownership
from mailsort.verdict import Envelope
from tests.support import mail

SAID = "always Invoices: subject:invoice\nforward Invoices: old@remote.example"


def replaced(ana):
    """The same address, with a new and empty mailbox. The old one is kept beside it."""
    ana.root.rename(ana.root.with_name("old"))
    return ana.home.box()


def test_a_new_owner_inherits_no_forward_no_secret_and_no_text(ana, sink):
    ana.tell(SAID)
    secret, subject = ana.secret_address, mail.parsed(ana.held_in("Travel")[0])["Subject"]
    new = replaced(ana)
    new.folder("Invoices")

    def command():
        raw = mail.written("pause")
        return access.take(new.home.config, filters.Cache(), secret, raw, Envelope("lmtp"))

    command()  # before any sync
    assert new.where(new.deliver(mail.written("Your invoice"))) == ["INBOX"]
    assert "No message" in new.refusal(f"why {subject}")
    assert new.learn().history() == [] and not sink.mail and not new.replies()
    assert not command() and new.secret_address != secret


def test_a_forward_that_waits_is_not_sent_for_the_new_owner(ana, sink):
    ana.tell(SAID)
    sink.stop()
    ana.deliver(mail.of_kind("invoice"))
    new = replaced(ana.learn())
    sink.start()
    new.learn()
    assert not sink.mail
    shutil.rmtree(new.root)
    new.root.with_name("old").rename(new.root)
    ana.learn()
    assert len(sink.mail) == 1


@pytest.mark.parametrize(("shared", "trace"), [(1, ""), (8, "Received: by mx for {}\n")])
def test_list_mail_that_both_owners_have_does_not_make_them_one(home, shared, trace):
    ana, issues = home.box(), [mail.of_kind("newsletter") for _ in range(shared)]
    for raw in issues:
        ana.put("Invoices", trace.format("one").encode() + raw)
    ana.tell(SAID)
    new = replaced(ana)
    for raw in issues:
        new.put("Invoices", trace.format("another").encode() + raw)
    assert new.learn().learn().history() == [] and not new.preferences.actions


def test_a_mailbox_that_its_owner_empties_is_the_same(ana):
    ana.tell(SAID)
    secret = ana.secret_address
    for _, entry in ana.files():
        entry.path.unlink()
    shutil.rmtree(ana.path("Travel"))
    assert ana.learn().learn(days_later=100).verdict(mail.written("invoice")).action == "forward"
    assert ana.home.box().secret_address == secret
    assert not ledgers.kept_aside(ana.user, "*")


def test_a_new_mailbox_in_the_old_inodes_is_told_apart_by_dovecots_guid(home, monkeypatch):
    """As on a filesystem that keeps no times of birth."""
    monkeypatch.setattr(births, "of", lambda path: str(len(str(path))))
    ana = home.box().fill()
    (ana.root / "dovecot-uidlist").write_text(f"3 V1 N1 G{'a' * 32}\n")
    ana.tell(SAID)
    new = replaced(ana)
    new.folder("Invoices")
    (new.root / "dovecot-uidlist").write_text(f"3 V2 N1 G{'b' * 32}\n")
    assert new.verdict(mail.written("invoice")).action == "file"
    assert new.learn().history() == []


def test_state_returns_with_its_mail_in_a_slow_restore(ana):
    ana.tell(SAID)
    before, pieces = ana.preferences, [(name, e.path.read_bytes()) for name, e in ana.files()]
    new = replaced(ana)
    assert not new.learn().preferences.actions
    for number, (name, raw) in enumerate(reversed(pieces)):
        new.put(name, raw)
        if number % 5 == 0:
            new.learn()
    assert new.learn().preferences == before and new.history() == SAID.splitlines()


def test_a_ledger_that_the_admin_has_restored_is_not_replaced_by_its_older_self(ana):
    kept = ana.files()
    new = replaced(ana).learn()
    [aside] = ledgers.kept_aside(new.user, ownership.ASIDE)
    data.restore(new.home.config, new.user, aside)
    new.tell("pause")
    for name, entry in kept:
        new.put(name, (new.root.with_name("old") / entry.path.relative_to(new.root)).read_bytes())
    assert new.learn().preferences.paused


def test_state_with_no_mailbox_is_listed_and_can_be_handed_to_a_new_address(ana, sink):
    ana.tell(SAID)
    config, before = ana.home.config, ana.preferences
    ana.deliver(mail.of_kind("travel"))
    ana.root.parent.rename(ana.root.parent.with_name("lee"))
    lee = ana.home.box("lee@example.org").learn()

    def orphans():
        findings = host.folders(config, users.everyone(config))
        return [one.what for one in findings if "no mailbox" in one.what]

    assert orphans() == [f"{mail.ANA} has state, and no mailbox"]
    assert ana.home.run("rename", mail.ANA, lee.address).returncode == 0
    assert lee.learn().preferences == before and not orphans()
    assert "1 filed" in lee.tell("status")
