"""Two daemons on one account move the same message at the same moment, to different folders."""

import re
from contextlib import closing, suppress

import pytest

from mailsort.errors import Problem
from mailsort.learn.examples import Origin
from tests.support import imap_servers, mail
from tests.support.imap_home import ImapHome
from tests.support.proxy import Proxy

MARKING = r"UID STORE .*\+FLAGS.*MailsortMoved"
CHANGING = r"UID (STORE|MOVE)"


class Race:
    def __init__(self, home, proxy):
        self.proxy, self.ana = proxy, home.box(server=proxy.url).fill().learn()
        self.laptop = home.elsewhere().learn()
        self.ana.tell("always Invoices: subject:zebra")
        self.laptop.tell("always Travel: subject:zebra")
        self.raw = self.ana.put("INBOX", mail.written("Zebra"), read=False)
        self.uids = self.ana.learn().select(self.raw)
        self.laptop.learn()

    def laptop_sweeps(self):
        self.laptop.confirmed("sweep")

    def laptop_sweeps_as_far_as_the_copy(self):
        """Dovecot's MOVE copies and then expunges, with no lock between."""
        self.proxy.once("UID MOVE", self._copy_and_hang_up)
        with suppress(OSError, Problem):
            self.laptop_sweeps()
        self.proxy.once(r"UID STORE .*\\Deleted", lambda: self.laptop.learn() and None)

    def _copy_and_hang_up(self):
        self.ana.imap.copy(self.uids, "Travel")
        return "before"

    def outcome(self):
        """Where the message is, and which daemons took that for a drag."""
        self.proxy.meddle = lambda command: None
        boxes = [box.learn() for box in (self.ana, self.laptop, self.ana)]
        drags = [Origin.DRAG in box.labels(self.raw).values() for box in boxes[:2]]
        return self.ana.where(self.raw), drags


@pytest.fixture
def race(tmp_path):
    with (
        imap_servers.dovecot(driver="mdbox") as server,
        closing(ImapHome(tmp_path, server)) as home,
        Proxy(server.port) as proxy,
    ):
        yield Race(home, proxy)


def test_the_quicker_daemons_move_is_no_drag_to_the_slower(race):
    race.proxy.once(MARKING, race.laptop_sweeps)
    race.ana.confirmed("sweep")
    assert race.outcome() == (["Travel"], [False, False])


def test_nor_to_one_that_was_cut_off_before_its_move(race):
    race.proxy.once(MARKING, "before")
    with suppress(OSError, Problem):
        race.ana.confirmed("sweep")
    race.laptop_sweeps()
    assert race.outcome() == (["Travel"], [False, False])


def test_a_daemon_does_not_move_what_the_other_has_begun_to(race):
    race.proxy.once(MARKING, race.laptop_sweeps_as_far_as_the_copy)
    race.ana.confirmed("sweep")
    places, drags = race.outcome()
    assert "Travel" in places and "Invoices" not in places and drags == [False, False]


def test_the_daemons_do_not_both_remove_their_copy(race):
    race.proxy.once("UID MOVE", race.laptop_sweeps_as_far_as_the_copy)
    race.ana.tell("belongs Invoices: Zebra")
    assert race.outcome()[0] == ["Invoices"]


def test_nor_on_a_server_that_keeps_no_keywords(race):
    race.proxy.rewrite = lambda data: data.replace(b" \\*)]", b")]")
    race.proxy.once("UID MOVE", race.laptop_sweeps_as_far_as_the_copy)
    race.ana.confirmed("sweep")
    assert sorted(race.outcome()[0]) == ["Invoices", "Travel"]


def test_a_daemon_whose_mark_and_move_were_refused_takes_the_others_move_for_no_drag(race):
    race.raw = race.ana.arrive(mail.written("Another zebra"))
    race.proxy.meddle = lambda command: "NO read-only" if re.match(CHANGING, command) else None
    race.ana.learn()
    assert race.proxy.sent("UID MOVE") and race.ana.where(race.raw) == ["INBOX"]
    assert race.outcome() == (["Travel"], [False, False])


def test_what_an_undo_puts_back_in_inbox_is_no_new_mail_to_the_other_daemon(race):
    race.raw = race.ana.arrive(mail.written("Another zebra"))
    race.ana.tell("belongs Invoices: Another zebra")
    assert race.ana.where(race.raw) == ["Invoices"]
    race.ana.tell("undo")
    assert race.outcome()[0] == ["INBOX"]
