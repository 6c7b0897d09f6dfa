"""Lost file times, wrong dates and wrong clocks; and what is let go of as time passes."""

import re
import time
from email.utils import formatdate

import pytest

from mailsort.learn.preferences import Preferences, Vote
from mailsort.mail.keyword import Keyword
from mailsort.state.ledger import opened
from tests.support import mail
from tests.support.home import DAY


def dated(raw, days_ago, header):
    when = formatdate(time.time() - days_ago * DAY)
    if header == "Received":
        return f"Received: by mx.example.org; {when}\n".encode() + raw
    return re.sub(rb"(?m)^Date: .*", f"Date: {when}".encode(), raw)


@pytest.mark.parametrize("header", ["Received", "Date"])
@pytest.mark.parametrize("file_age", [0, time.time() / DAY - 1], ids=["today", "1970"])
def test_a_copy_without_file_times_keeps_its_order(home, header, file_age):
    ana = home.box()
    ages = {"Now": range(2, 14), "Long ago": range(700, 730), "INBOX": range(15, 700, 50)}
    for name, days in ages.items():
        for age in days:
            raw = mail.of_kind("personal" if name == "INBOX" else "invoice")
            ana.put(name, dated(raw, age, header), days_ago=file_age)
    replayed = [round((time.time() - one.time) / DAY) for one in ana.as_evaluated()]
    assert replayed == sorted((age for days in ages.values() for age in days), reverse=True)
    assert ana.learn().verdict(mail.of_kind("invoice")).best == "Now"


def test_a_wrong_date_does_no_harm(home):
    ana = home.box()
    for age, claimed in enumerate([-4000, 9000, 30] * 5, 1):
        raw = dated(mail.of_kind("invoice"), claimed, "Date")
        ana.put("Invoices", dated(raw, age, "Received") if age % 2 else raw, days_ago=age)
    replayed = [round((time.time() - one.time) / DAY) for one in ana.as_evaluated()]
    assert replayed == list(range(15, 0, -1))


@pytest.mark.parametrize("days", [30, 4000, -30, -9000])
@pytest.mark.parametrize("wrong_for", ["Travel", "Invoices"])
def test_the_last_drags_win_whatever_the_clock_said(ana, days, wrong_for):
    for folder in ("Travel", "Invoices"):
        ana.clock = days * DAY if folder == wrong_for else 0
        for raw in [ana.deliver(mail.of_kind("newsletter")) for _ in range(3)]:
            ana.drag(raw, folder)
        assert ana.learn().verdict(mail.of_kind("newsletter")).folder == folder
    ana.clock = 0
    assert ana.learn().verdict(mail.of_kind("project")).folder == "Work/Project"
    assert ana.learn().verdict(mail.of_kind("newsletter")).folder == "Invoices"


def test_a_forward_made_with_the_clock_ahead_does_not_hold_the_cap(ana, sink, monkeypatch):
    ana.home.configure(forward={"per_hour": 1})
    ana.tell("forward Invoices: books@remote.example")
    ahead = time.time() + 30 * DAY
    with monkeypatch.context() as patch:
        patch.setattr("mailsort.hooks.pipe._follow_up", lambda *_: None)
        patch.setattr(time, "time", lambda: ahead)
        ana.deliver(mail.of_kind("invoice"))
    ana.learn().learn(days_later=0.1)
    with opened(ana.user) as ledger:
        assert len(sink.mail) == 1 and not ledger.journal.forwards_since(ana.now - 3600)


@pytest.mark.parametrize("end", ["deleted", "trashed", "folder deleted"])
def test_a_deleted_messages_subject_and_text_are_gone_after_thirty_days(ana, end):
    raw = ana.deliver(mail.written('The "quokka" results', "The biopsy was benign."))
    ana.drag(raw, "Health")
    ana.learn().tell("forget quokka")
    ana.drag(raw, "Private")
    ana.learn()
    if end == "trashed":
        ana.drag(raw, "Trash")
    elif end == "deleted":
        ana.file(raw).unlink()
    else:
        ana.path("Private").rename(ana.home.root / "gone")
    assert "quokka" in ana.learn().learn(days_later=29).tell("why quokka")
    assert "No message" in ana.learn(days_later=1.1).refusal("why quokka")
    assert len(ana.history()) == 3 and list(ana.labels(raw)) == ["Private"]
    stored = b"".join(path.read_bytes() for path in ana.user.state.rglob("*") if path.is_file())
    assert b"quokka" not in stored and b"biopsy" not in stored
    with opened(ana.user) as ledger:
        texts = [ledger.messages.content(one.identity) for one in ledger.messages.examples()]
    assert not any("biopsy" in text.body for text in texts)


def test_deleted_mail_goes_on_teaching_and_is_read_again_if_it_returns(ana):
    invoices = ana.held_in("Invoices")
    for raw in invoices:
        ana.drag(raw, "Trash")
    ana.learn().learn(days_later=400).user.filter_path.unlink()
    assert ana.learn().verdict(mail.of_kind("invoice")).folder == "Invoices"
    ana.drag(invoices[0], "Travel")
    subject = mail.parsed(invoices[0])["Subject"]
    assert ana.learn().history() == [f'You put "{subject}" in Travel']


def test_history_does_not_grow_by_all_the_keywords(ana):
    votes = [Vote(2, Keyword("", f"word{number}"), learned=0.5) for number in range(1000)]
    preferences = Preferences(tuple(votes))
    with opened(ana.user) as ledger:
        ledger.preferences = preferences
    ana.tell("pause\nresume")
    with opened(ana.user) as ledger:
        [(size,)] = ledger.db.execute("SELECT sum(length(before)) FROM history")
    assert size < 1000
    ana.tell("undo 2")
    assert ana.preferences == preferences
