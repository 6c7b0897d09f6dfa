"""Junk belongs to the spam filter, unless the user says otherwise."""

import pytest

from mailsort.learn.examples import Origin
from tests.support import mail
from tests.support.home import FILED


@pytest.fixture
def ana(home):
    """Her spam filter has put a newsletter in Junk."""
    return home.box().fill(filed=FILED | {"newsletter": "Junk"}).learn()


def next_one(ana):
    return ana.verdict(mail.of_kind("newsletter"))


def test_only_a_command_or_the_setting_lets_the_model_file_in_junk(ana):
    assert (next_one(ana).folder, next_one(ana).basis) == ("INBOX", "junk")
    ana.confirmed("discard Junk")
    assert (next_one(ana).folder, next_one(ana).action) == ("Junk", "discard")
    ana.confirmed("keep Junk")
    assert next_one(ana).folder == "INBOX"
    ana.home.configure(learning={"junk": True})
    assert next_one(ana.learn()).folder == "Junk"
    ana.confirmed("junk off")
    assert next_one(ana).folder == "INBOX"
    ana.home.configure(learning={"junk": False})
    ana.tell("junk on")
    assert next_one(ana).folder == "Junk"


def test_the_users_own_rules_and_drags_file_in_junk(ana):
    ana.tell("always Junk: from:desk@hotel.example")
    assert ana.verdict(mail.written(sender="desk@hotel.example")).folder == "Junk"
    unwanted = [ana.deliver(mail.of_kind("stranger")) for _ in range(3)]
    for raw in unwanted:
        ana.drag(raw, "Junk")
    assert ana.learn().verdict(mail.of_kind("stranger")).folder == "Junk"
    assert next_one(ana).folder == "INBOX"


@pytest.mark.parametrize("place", ["Archive", "Archive/2026", "Drafts", "INBOX", "Travel"])
def test_a_rescue_ends_the_junk_label(ana, place):
    ana.tell("junk on")
    rescued = ana.held_in("Junk")[:6]
    for raw in rescued:
        ana.drag(raw, place)
    assert ana.learn().labels(rescued[0]) == {place if place == "Travel" else "INBOX": Origin.DRAG}
    assert next_one(ana).folder != "Junk"


def test_a_rescue_in_two_steps_is_one(ana):
    copied, trashed = ana.held_in("Junk")[:2]
    original = ana.file(copied)
    ana.put("Archive", copied)
    ana.drag(trashed, "Trash")
    assert ana.learn().history() == []
    original.unlink()
    ana.drag(trashed, "Archive")
    assert ana.learn().labels(copied) == ana.labels(trashed) == {"INBOX": Origin.DRAG}


@pytest.mark.parametrize("place", ["Trash", "Junk/Old"])
def test_a_move_to_trash_or_within_junk_is_no_rescue(ana, place):
    ana.tell("junk on")
    raw = ana.held_in("Junk")[-1]
    ana.drag(raw, place)
    assert "INBOX" not in ana.learn().labels(raw)
    assert next_one(ana).best.startswith("Junk") and next_one(ana).basis != "corrected"
