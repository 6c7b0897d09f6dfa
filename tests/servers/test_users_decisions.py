"""What the user has placed, flagged or commanded is left so, on a real IMAP server."""

import re
import time
from contextlib import closing
from datetime import UTC, datetime
from email.utils import formatdate

import pytest

from mailsort.daemon import worker
from mailsort.hooks import arrival
from mailsort.learn.examples import Origin
from tests.support import imap_servers, mail
from tests.support.home import DAY, wait_until
from tests.support.imap_home import ImapHome
from tests.support.proxy import Proxy

pytestmark = pytest.mark.back_ends("dovecot")
on_both = pytest.mark.back_ends("dovecot", "maildir")


def upload(ana, received_ago, dated_ago=None, kind="invoice"):
    """As a client copies unread mail from another account. None leaves that time out."""
    raw = re.sub(rb"(?m)^Date: .*", b"Date: Mon, 2 Jun 2025 09:00:00 +0000", mail.of_kind(kind))
    if received_ago is not None:
        raw = f"Received: by old.example; {formatdate(time.time() - received_ago)}\n".encode() + raw
    when = dated_ago and datetime.fromtimestamp(time.time() - dated_ago, UTC)
    ana.imap.append("INBOX", raw, [], when)
    return raw


@pytest.mark.back_ends("dovecot", "bare_dovecot", "cyrus")
def test_uploaded_mail_is_neither_filed_nor_forwarded(ana, sink):
    ana.tell("forward Invoices: books@remote.example")
    uploads = [upload(ana, 400 * DAY), upload(ana, 900), upload(ana, None), upload(ana, DAY, DAY)]
    delivered = ana.deliver(mail.of_kind("invoice"))
    assert [ana.where(raw) for raw in uploads] == [["INBOX"]] * 4
    assert ana.where(delivered) == ["Invoices"] and len(sink.mail) == 1


def test_mail_that_is_uploaded_with_its_date_is_not_new_after_weeks_of_sorting(home):
    ana = home.box().fill()
    worker.attend(home.config, ana.user, ana.now, ana.now - 20 * DAY)
    delivered = ana.arrive(mail.of_kind("invoice"))
    with_the_delivery = upload(ana, 3600, 3600)
    ana.learn()
    later = upload(ana, 7200, 7200)
    assert ana.learn().where(delivered) == ["Invoices"]
    assert ana.where(with_the_delivery) == ana.where(later) == ["INBOX"]


def test_a_clock_that_was_ahead_at_the_first_start_stops_nothing_once_it_is_right(home):
    ana, ahead = home.box().fill(), time.time() + 30 * DAY
    worker.attend(home.config, ana.user, ahead, ahead)
    meanwhile = ana.arrive(mail.of_kind("invoice"))
    worker.attend(home.config, ana.user, ahead + 5, ahead)
    doctor = home.run("doctor")
    assert ana.where(meanwhile) == ["INBOX"]
    assert doctor.returncode == 1 and "set this machine's clock" in doctor.stdout
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]
    assert home.run("doctor").returncode == 0


def test_a_clock_that_jumps_ahead_later_stops_nothing(ana):
    for _ in range(2):
        assert ana.where(ana.learn(days_later=30).deliver(mail.of_kind("invoice"))) == ["Invoices"]


@pytest.mark.parametrize("mark", ["flag", "answer_and_mark_unread"])
def test_new_mail_that_the_user_has_marked_is_not_even_discarded_or_forwarded(ana, sink, mark):
    ana.tell("forward Invoices: books@remote.example\nalways Travel: subject:zebra")
    ana.confirmed("discard Travel")
    marked = [ana.arrive(mail.of_kind("invoice")), ana.arrive(mail.written("Zebra"))]
    for raw in marked:
        getattr(ana, mark)(raw)
    assert [ana.learn().where(raw) for raw in marked] == [["INBOX"]] * 2 and not sink.mail


def test_mail_that_is_flagged_after_its_verdict_stays(ana, monkeypatch):
    ana.tell("always Travel: subject:zebra")
    raw, obey = ana.arrive(mail.written("Zebra")), arrival._Hook._obey
    monkeypatch.setattr(arrival._Hook, "_obey", lambda *all: (obey(*all), ana.flag(raw)))
    assert ana.learn().where(raw) == ["INBOX"] and "you flagged it" in ana.tell("why zebra")


@on_both
@pytest.mark.parametrize("mark", ["flag", "answer_and_mark_unread"])
def test_a_sweep_leaves_what_is_marked_before_or_after_its_preview(ana, mark):
    before, after, plain = (ana.put("INBOX", mail.of_kind("invoice"), read=False) for _ in range(3))
    getattr(ana, mark)(before)
    preview = ana.tell("sweep")
    getattr(ana, mark)(after)
    reply = ana.tell(re.search(r"confirm \w{6}$", preview, re.M)[0])
    assert "2 messages" in preview and "Left alone: 1 message, as you" in reply
    assert [ana.where(raw) for raw in (before, after, plain)] == [
        ["INBOX"],
        ["INBOX"],
        ["Invoices"],
    ]


@on_both
def test_a_suggestion_leaves_what_was_flagged_before_it_was_confirmed(home):
    ana = home.box()
    issues = [ana.put("INBOX", mail.of_kind("newsletter"), days_ago=days) for days in range(12)]
    preview = ana.learn().tell("suggest")
    ana.flag(issues[0])
    ana.tell(re.search(r"confirm \w{6}$", preview, re.M)[0])
    assert ana.where(issues[0]) == ["INBOX"] != ana.where(issues[1])


@on_both
def test_undo_leaves_flagged_mail_unless_the_user_had_named_it(ana):
    swept = ana.put("INBOX", mail.of_kind("invoice"), read=False)
    ana.confirmed("sweep")
    named = ana.put("INBOX", mail.written("Zebra crossing"))
    ana.flag(named)
    ana.flag(swept)
    ana.tell("belongs Travel: zebra crossing")
    assert ana.where(named) == ["Travel"]
    ana.tell("undo 2")
    assert (ana.where(named), ana.where(swept)) == (["INBOX"], ["Invoices"])


def command(ana, text):
    return mail.written(text, sender=ana.address, to=ana.secret_address)


def test_commands_run_before_the_mail_that_waited_with_them(ana, sink, monkeypatch):
    monkeypatch.setattr(arrival, "_BATCH", 2)
    ana.tell("forward Invoices: books@remote.example")
    backlog = [ana.arrive(mail.of_kind("invoice")) for _ in range(3)]
    ana.arrive(command(ana, "keep Invoices"), ana.address)
    ana.arrive(command(ana, "pause"), ana.address)
    backlog += [ana.arrive(mail.of_kind("invoice")) for _ in range(3)]
    ana.learn().learn()
    assert [ana.where(raw) for raw in backlog] == [["INBOX"]] * 6 and not sink.mail
    assert ana.history()[-2:] == ["keep Invoices", "pause"] and ana.replies()


def test_commands_that_arrive_in_one_second_run_in_their_order(ana):
    lines = [f"digest {often}" for often in ("daily", "weekly", "off")] * 2
    for line in lines:
        ana.arrive(command(ana, line), ana.address)
    assert ana.learn().history()[-6:] == lines


@pytest.mark.back_ends("maildir")
def test_a_hook_moves_nothing_while_a_command_waits(ana):
    ana.queue("pause")
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["INBOX"]


def test_a_command_runs_though_the_same_copy_was_seen_in_sent_first(ana):
    raw = f"Received: by mx id 1; {formatdate()}\n".encode() + command(ana, "digest daily")
    ana.put("Sent", raw)
    ana.learn().imap.append("INBOX", raw)
    assert ana.learn().preferences.digest == "daily"


@pytest.mark.back_ends("dovecot", "bare_dovecot", "cyrus")
def test_a_daemon_that_slept_leaves_what_the_user_dragged_back_and_says_so(ana, sink, caplog):
    laptop = ana.home.elsewhere().learn()
    dragged, filed = (ana.deliver(mail.of_kind("invoice")) for _ in range(2))
    ana.drag(dragged, "INBOX")
    ana.learn()
    assert laptop.learn().where(dragged) == ["INBOX"] and laptop.labels(filed) == {}
    assert ana.learn().labels(dragged) == {"INBOX": Origin.DRAG} and len(ana.history()) == 1
    assert "another mailsort" in caplog.text
    assert "another mailsort" in laptop.tell("status") and "another mailsort" not in ana.tell(
        "status"
    )
    assert "another mailsort" in laptop.home.run("doctor").stdout
    laptop.confirmed("sweep")
    assert ana.where(dragged) == ["INBOX"]


def test_one_daemons_move_is_no_drag_to_the_other(ana):
    laptop = ana.home.elsewhere().learn()
    raw = ana.put("INBOX", mail.of_kind("invoice"), read=False)
    laptop.learn()
    ana.confirmed("sweep")
    assert laptop.learn().history() == [] and ana.where(raw) == ["Invoices"]
    ana.drag(raw, "Travel")
    assert laptop.learn().labels(raw) == ana.learn().labels(raw) == {"Travel": Origin.DRAG}


def test_a_command_for_one_daemon_is_not_forwarded_by_the_other(ana, sink):
    laptop = ana.home.elsewhere().learn()
    laptop.tell("forward INBOX: me@remote.example")
    ana.arrive(command(ana, "digest daily"), ana.address)
    assert laptop.learn().preferences.digest == "unread" and not sink.mail
    assert ana.learn().preferences.digest == "daily"


def test_two_running_daemons_sort_each_message_once(ana, sink, daemon):
    laptop = ana.home.elsewhere().learn()
    second = type(daemon)(laptop.home)
    for box in (ana, laptop):
        box.tell("always Invoices: subject:zebra\nforward Invoices: books@remote.example")
    try:
        daemon.start()
        second.start()
        for number in range(40):
            ana.arrive(mail.written(f"Zebra {number}"))
            time.sleep(0.1)
        wait_until(lambda: len(ana.held_in("INBOX")) == 12 and len(sink.mail) >= 40)
    finally:
        second.stop()
        daemon.stop()
    assert len(ana.learn().held_in("Invoices")) == 52 and len(laptop.learn().history()) == 2
    assert len(sink.mail) == 40 and len(ana.history()) == 2


def test_after_erase_what_was_dragged_back_is_not_filed_again(ana):
    raw = ana.deliver(mail.of_kind("invoice"))
    ana.drag(raw, "INBOX")
    assert ana.learn().home.run("erase", ana.address).returncode == 0
    assert ana.learn().where(raw) == ["INBOX"] and "another mailsort" not in ana.tell("status")


@pytest.mark.parametrize("theirs", ["Travel", "Invoices", "Trash"])
def test_a_client_that_moves_the_message_at_the_same_moment_wins(tmp_path, theirs):
    """Each MOVE copies and then expunges. The client's has copied when mailsort's begins."""
    with (
        imap_servers.dovecot(driver="mdbox") as server,
        closing(ImapHome(tmp_path, server)) as home,
        Proxy(server.port) as proxy,
    ):
        ana = home.box(server=proxy.url).fill().learn()
        target = ana.folder(theirs)
        uids = ana.learn().select(ana.arrive(raw := mail.of_kind("invoice")))
        proxy.once("UID MOVE", lambda: ana.imap.copy(uids, target) and None)
        assert ana.learn().where(raw) == [theirs]
        taught = {} if theirs == "Trash" else {theirs: Origin.DRAG}
        assert ana.learn().labels(raw) == taught and ana.where(raw) == [theirs]
