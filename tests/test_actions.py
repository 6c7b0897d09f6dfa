"""Folders that forward or discard."""

import sqlite3
from contextlib import closing

import pytest

from mailsort.hooks import pipe
from mailsort.state import spool
from tests.support import mail
from tests.support.mail import ANA

pytestmark = pytest.mark.back_ends("maildir", "dovecot")

OUT = "books@remote.example"


def test_a_forward_has_the_original_bytes_and_keeps_the_local_copy(ana, sink):
    ana.tell(f"forward Invoices: {OUT}")
    raw = ana.deliver(mail.of_kind("invoice") + b".dot \xe4\n")
    ana.deliver(mail.of_kind("travel"))
    [sent] = sink.mail
    assert (sent.mail_from, sent.rcpt_tos) == (ANA, [OUT])
    assert sent.content.startswith(b"Received:") and sent.content.endswith(mail.crlf(raw))
    assert b"Invoices" not in sent.content and b"Return-Path" not in sent.content
    assert ana.where(raw) == ["Invoices"]
    ana.deliver(sent.content)
    ana.drag(ana.held_in("Travel")[0], "Invoices")
    ana.learn()
    assert len(sink.mail) == 1


def test_inbox_forwards_but_never_bounces_or_what_looks_like_junk(home, sink):
    ana = home.box().fill(filed={"invoice": "Junk", "personal": "INBOX"}).learn()
    home.configure(sorting={"threshold": 1, "discard_threshold": 1})
    assert "never forwarded" in ana.refusal(f"forward Junk: {OUT}")
    ana.tell(f"forward INBOX: {OUT}")
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["INBOX"]
    ana.deliver(mail.of_kind("personal"), sender="")
    assert not sink.mail
    ana.deliver(mail.of_kind("personal"))
    assert len(sink.mail) == 1


def test_the_admins_cap_and_domains_hold(ana, sink):
    ana.home.configure(forward={"per_hour": 2, "allowed_domains": ["Remote.example"]})
    assert "Remote.example only" in ana.refusal("forward Invoices: a@elsewhere.example")
    ana.tell(f"forward Invoices: {OUT}")
    kept = [ana.where(ana.deliver(mail.of_kind("invoice"))) for _ in range(3)]
    assert len(sink.mail) == 2 and kept == [["Invoices"]] * 3
    ana.home.configure(forward={"per_hour": 9, "allowed_domains": []})
    ana.deliver(mail.of_kind("invoice"))
    assert len(sink.mail) == 2


def test_a_relay_that_is_down_loses_nothing(ana, sink):
    ana.tell(f"forward Invoices: {OUT}")
    sink.stop()
    ana.delete(ana.deliver(mail.of_kind("invoice")))
    assert "1 forwards wait" in ana.home.run("doctor").stdout
    sink.start()
    ana.learn().learn()
    assert len(sink.mail) == 1 and not spool.outbox(ana.user).waiting()


@pytest.mark.parametrize(
    "address", [ANA, "ana+x@example.org", "sort@example.org", "a@b.c, d@e.f", "x"]
)
def test_a_forward_needs_one_address_that_is_somewhere_else(ana, address):
    ana.refusal(f"forward Invoices: {address}")
    assert not ana.preferences.actions


def test_a_discard_goes_to_trash_and_on_record_until_keep(ana, back_end):
    """Delivery stores it as read. Mail that has arrived is never marked."""
    ana.folder("Papierkorb")
    ana.confirmed("discard Invoices")
    raw = ana.deliver(mail.of_kind("invoice"))
    assert ana.where(raw) == ["Papierkorb"] and ana.is_read(raw) == (back_end == "maildir")
    assert "1 discarded" in ana.tell("status")
    ana.tell("keep Invoices")
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]


def test_below_the_higher_bar_mail_is_merely_filed(ana):
    ana.folder("Ads")
    ana.confirmed("add Ads: rehearsal = 2\ndiscard Ads")
    assert ana.where(ana.deliver(mail.of_kind("stranger"))) == ["Ads"]
    ana.tell("always Ads: rehearsal")
    assert ana.where(ana.deliver(mail.of_kind("stranger"))) == ["Trash"]


@pytest.mark.parametrize("how", ["trial", "pause"])
def test_trial_and_pause_move_and_forward_nothing(ana, sink, how):
    ana.tell(f"forward Invoices: {OUT}\ndiscard Travel" + "\npause" * (how == "pause"))
    ana.home.configure(sorting={"trial": how == "trial"})
    assert [ana.where(ana.deliver(mail.of_kind(kind))) for kind in ("invoice", "travel")] == [
        ["INBOX"]
    ] * 2
    assert not sink.mail and "saw 2 messages" in ana.tell("status")


def test_mail_that_is_put_in_trash_at_once_is_still_forwarded(ana, sink, monkeypatch):
    ana.tell(f"forward Invoices: {OUT}")
    monkeypatch.setattr(pipe, "_follow_up", lambda *_: None)
    ana.drag(ana.deliver(mail.of_kind("invoice")), "Trash")
    ana.learn().learn()
    assert len(sink.mail) == 1


@pytest.mark.back_ends("maildir")
def test_a_forward_is_sent_once_though_its_ledger_was_locked_at_first(ana, sink):
    ana.tell(f"forward Invoices: {OUT}")
    with closing(sqlite3.connect(ana.user.ledger_path, isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT * FROM meta;")
        ana.deliver(mail.of_kind("invoice"))
    ana.learn()
    assert len(sink.mail) == 1
