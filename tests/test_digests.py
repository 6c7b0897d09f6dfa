"""The digest that comes by default: of filed mail that lies unread, and of a trial's first week."""

import sqlite3
import time
from contextlib import closing

import pytest

from mailsort.state import ledger as ledgers
from tests.support import mail
from tests.support.home import DAY
from tests.test_migration import unpack


def filed(box, header=b""):
    raw = box.deliver(header + mail.of_kind("project"))
    assert box.where(raw) == ["Work/Project"]
    return raw


def names(digest, raw):
    return mail.parsed(raw)["Subject"] in mail.text_of(digest)


@pytest.mark.back_ends("maildir", "dovecot")
def test_filed_mail_that_lies_unread_for_a_day_is_told_of_once(ana):
    unread, read, dragged = filed(ana), filed(ana), filed(ana)
    ana.read(read)
    ana.learn().drag(dragged, "Travel")
    ana.deliver(mail.of_kind("personal"))
    assert not ana.learn(days_later=0.9).replies()
    [digest] = ana.learn(days_later=0.2).replies()
    assert "1 message that mailsort filed has" in mail.text_of(digest) and names(digest, unread)
    assert ana.learn(days_later=2).replies() == [digest]


@pytest.mark.parametrize("header", [b"List-Id: <dev.work.example>\n", b"Precedence: bulk\n"])
def test_bulk_and_list_mail_may_lie_unread(ana, header):
    ana.tell("always Work/Project: from:@work.example")
    filed(ana, header)
    assert not ana.learn(days_later=1.1).replies()


def test_a_daily_digest_covers_the_unread_one_that_it_replaces(ana):
    ana.tell("digest daily")
    first = filed(ana)
    [digest] = ana.learn(days_later=1.1).replies()
    with ledgers.opened(ana.user) as ledger, ledger.transaction():
        ledger.meta.set("digested", time.time())  # deliveries go by the real clock
    second = filed(ana)
    [digest] = ana.learn(days_later=1.1).replies()
    assert names(digest, first) and names(digest, second)


def test_so_may_junk(ana):
    ana.tell("block work.example")
    assert ana.where(ana.deliver(mail.of_kind("project"))) == ["Junk"]
    assert not ana.learn(days_later=1.1).replies()


@pytest.mark.back_ends("dovecot")
def test_the_next_takes_its_place_a_day_later_with_what_is_still_unread(ana):
    older = filed(ana)
    newer = filed(ana.learn(days_later=0.5))
    [first] = ana.learn(days_later=0.6).replies()
    assert ana.learn(days_later=0.6).replies() == [first] and not names(first, newer)
    [second] = ana.learn(days_later=0.5).replies()
    assert names(second, older) and names(second, newer)


def test_replies_leave_a_digest_until_it_is_read(ana):
    filed(ana)
    [digest] = ana.learn(days_later=1.1).replies()
    for command in ("recent", "status"):
        ana.queue(command)
        assert digest in ana.learn().replies() and len(ana.replies()) == 2
    ana.read(digest)
    for command in ("recent", "status"):
        ana.queue(command)
        ana.learn()
    assert digest not in ana.replies()


def test_digest_off_ends_it_and_digest_unread_brings_it_back(ana):
    ana.tell("digest off")
    filed(ana)
    assert not ana.learn(days_later=1.1).replies()
    assert "lain unread" in ana.tell("digest unread") and ana.learn().replies()


def test_a_trial_reports_once_after_its_first_week(ana):
    ana.home.configure(sorting={"trial": True, "opt_in": True})
    ana.deliver(mail.of_kind("invoice"))
    assert not ana.learn(days_later=6.9).replies()
    [report] = ana.learn(days_later=0.2).replies()
    assert "it would have moved 1" in mail.text_of(report) and "start" in mail.links_in(report)
    assert ana.learn(days_later=8).replies() == [report]


def test_a_trial_that_only_the_admin_can_end_sends_nothing_unasked(ana):
    ana.home.configure(sorting={"trial": True})
    ana.deliver(mail.of_kind("invoice"))
    assert not ana.learn(days_later=8).replies()


def test_its_times_are_in_the_zone_of_the_last_command_mail(ana):
    raw = filed(ana)
    command = mail.written("status", to=ana.secret_address).replace(b" -0000", b" +0530", 1)
    ana.read(ana.answer_to_raw(command))
    ana.delete(ana.answer_to("folders"))  # its Date names no zone
    [digest] = ana.learn(days_later=1.1).replies()
    with ledgers.opened(ana.user) as ledger:
        [found] = ledger.verdicts.since(0)
    minutes = int(found.record.time + 5.5 * 3600) % DAY // 60
    assert names(digest, raw) and f"{minutes // 60:02}:{minutes % 60:02}.\n" in mail.text_of(digest)


def test_an_upgrade_keeps_a_choice_and_gives_the_rest_the_default(home):
    assert unpack(home, 1).learn().preferences.digest == "weekly"
    assert unpack(home, 2).learn().preferences.digest == "unread"
    ana = unpack(home, 2)
    with closing(sqlite3.connect(ana.user.ledger_path)) as db, db:  # as `digest off` left it
        db.execute("REPLACE INTO meta VALUES ('digested', ?)", (b"1700000000.0",))
    assert ana.learn().preferences.digest == "off"
