"""An account's old mail is read newest first, in rounds, and only as far as learning needs."""

import re
from email.utils import formatdate

import pytest

from mailsort.learn.examples import Origin
from mailsort.mail import wire
from mailsort.state import resting
from mailsort.state.ledger import opened
from mailsort.sync import backlog
from tests.servers.test_imap_faults import renumber
from tests.support import mail
from tests.support.home import DAY, FILED
from tests.support.providers import Gmail

pytestmark = pytest.mark.back_ends("dovecot")

EACH, READ = 60, 24  # messages in a folder, and how many of them learning needs


@pytest.fixture(autouse=True)
def _small_numbers(monkeypatch):
    monkeypatch.setattr(backlog, "WORKING_SET", 3 * READ)
    monkeypatch.setattr(backlog, "_MOST", {"inbox": READ, "all": 500, "sent": READ})
    monkeypatch.setattr(backlog, "_SMALLEST_ROUND", 8)
    monkeypatch.setattr(backlog, "MOST_AT_ONCE", 20)


@pytest.fixture
def gmail(home):
    """`old` has each folder's mail, oldest first. The rest was archived."""
    with Gmail(home.server.port) as gmail:
        ana, gmail.old = home.box(server=gmail.url), {}
        gmail.furnish(ana)
        for days in range(EACH, 0, -1):
            for kind, name in (FILED | {"newsletter": None}).items():
                trace = f"Received: by mx; {formatdate(ana.now - days * DAY)}\n".encode()
                raw = trace + mail.of_kind(kind) + b"filler line\n" * 2000
                for folder in filter(None, (name, gmail.all_mail)):
                    ana.put(folder, raw, days_ago=days)
                gmail.old.setdefault(name, []).append(raw)
        yield gmail


def read_to_the_end(ana):
    while True:
        with opened(ana.learn().user) as ledger:
            if not backlog.left(ledger):
                break
    return ana.learn()


def bodies_fetched(proxy):
    return sum(
        len(uids.split(","))
        for uids in re.findall(r"FETCH (\S+) .*PEEK\[\]", "\n".join(proxy.commands))
    )


def test_only_the_newest_mail_is_read_once_and_sorting_begins_before_that(home, gmail, monkeypatch):
    monkeypatch.setattr("mailsort.daemon.worker.TURN_SECONDS", 0)
    ana = home.box()
    new = ana.arrive(mail.of_kind("invoice"))
    assert ana.learn().where(new) == ["Invoices"] and "yet to read" in ana.tell("status")
    read_to_the_end(ana)
    taught = [bool(ana.labels(raw)) for raw in gmail.old["Travel"]]
    assert taught == [False] * (EACH - READ) + [True] * READ
    assert ana.labels(gmail.old[None][-1]) == {"INBOX": Origin.FOUND}
    assert ana.labels(gmail.old["Invoices"][-1]) == {"Invoices": Origin.FOUND}
    assert bodies_fetched(gmail) <= 5 * READ + 2 and ana.history() == []


def test_a_cut_at_any_point_costs_little(home, gmail):
    ana = read_to_the_end(home.box())
    whole = bodies_fetched(gmail)
    total = gmail.downloaded
    for share in (0.2, 0.55, 0.9):
        assert home.run("erase", mail.ANA).returncode == 0
        gmail.commands.clear()
        gmail.downloaded, gmail.allowance = 0, total * share
        with pytest.raises(resting.Resting):
            read_to_the_end(ana)
        gmail.allowance = float("inf")
        (ana.user.state / "imap-resting.json").unlink()
        read_to_the_end(ana)
        assert whole <= bodies_fetched(gmail) <= 1.1 * whole


def test_old_mail_that_was_never_read_teaches_when_it_is_dragged(home, gmail):
    ana, old = read_to_the_end(home.box()), gmail.old
    for raw, source, target in (
        (old["Invoices"][0], "Invoices", "Travel"),
        (old["INBOX"][0], "INBOX", "Invoices"),
        (old["Travel"][0], "Travel", "INBOX"),
    ):
        ana.imap.move(ana.select(raw, source), target)
        assert ana.learn().labels(raw) == {target: Origin.DRAG}
    ana.imap.copy(ana.select(old[None][0]), "Travel")  # a label for archived mail
    assert ana.learn().labels(old[None][0]) == {"Travel": Origin.FOUND}
    assert len(ana.history()) == 3 and "INBOX" in ana.where(old["Travel"][0])


def test_a_rename_and_a_new_uidvalidity_download_no_more(home, gmail):
    ana = read_to_the_end(home.box())
    ana.tell("always Travel: subject:zebra")
    ana.confirmed("discard Travel")
    gmail.commands.clear()
    ana.rename("Travel", "Trips")
    read_to_the_end(ana)
    renumber(ana, "Trips")
    assert read_to_the_end(ana).verdict(mail.written("Zebra")).action == "discard"
    assert bodies_fetched(gmail) == 0 and not ana.replies()


def test_a_large_move_is_read_only_far_enough_to_follow_the_known_mail(home, gmail):
    ana = read_to_the_end(home.box())
    gmail.commands.clear()
    ana.drag_many("Invoices", "Work/Project", most=EACH)
    assert read_to_the_end(ana) and bodies_fetched(gmail) <= backlog.MOST_AT_ONCE + READ < EACH
    known = gmail.old["Invoices"][-READ:]
    assert [list(ana.labels(raw)) for raw in known] == [["Work/Project"]] * READ


def test_mail_that_all_gets_new_uids_is_still_known(home, gmail):
    """As when Dovecot has lost its list of them, and keeps the UIDVALIDITY."""
    ana = read_to_the_end(home.box())
    ana.imap.select_folder("Invoices")
    ana.imap.move(ana.imap.search("ALL")[-READ:], "Travel")
    ana.imap.select_folder("Travel")
    ana.imap.move(ana.imap.search("ALL")[-READ:], "Invoices")
    with opened(read_to_the_end(ana).user) as ledger:
        assert set(map(wire.identity, gmail.old["Invoices"][-READ:])) <= ledger.folders.mail_in(
            next(one.id for one in ledger.folders.present() if one.name == "Invoices")
        )


def test_an_old_message_with_an_attachment_is_known_by_its_start(home, proxy):
    ana = home.box().fill()
    large = ana.put("Invoices", mail.of_kind("invoice") + (b"QUJD" * 19 + b"\n") * 20_000)
    airy = ana.put("Invoices", mail.of_kind("invoice") + b"x                   \n" * 30_000)
    ana.learn()
    assert len(proxy.received) < len(large)
    for raw in (large, airy):
        assert ana.labels(raw) == {"Invoices": Origin.FOUND}
