"""What a reply says about a verdict or a change is so."""

import pytest

from tests.support import firms, mail
from tests.support.piles import Pile


def test_caution_does_not_change_the_confidence_of_a_followed_drag(ana):
    letters = [ana.put("INBOX", mail.of_kind("newsletter"), days_ago=n) for n in range(30)]
    ana.learn(days_later=2).learn(days_later=2)
    for raw in letters[:3]:
        ana.drag(raw, "Travel")
    raw = mail.of_kind("newsletter")
    normal = ana.learn().verdict(raw)
    ana.tell("caution high")
    assert (normal.basis, normal.folder) == ("drags", "Travel")
    assert ana.verdict(raw).confidence == normal.confidence


def test_caution_does_not_change_the_confidence_that_a_keyword_gives(ana):
    ana.folder("Choir")
    ana.tell("add Choir: rehearsal")
    raw = mail.of_kind("stranger")
    normal = ana.verdict(raw)
    ana.tell("caution high")
    assert normal.basis == "keyword" and ana.verdict(raw) == normal


def test_a_senders_first_mail_is_not_said_to_be_unlike_their_other_mail(home):
    home.configure(sorting={"language_model": False})
    pile = Pile(home.box())
    pile.box.confirmed("suggest")
    known = pile.box.verdict(pile.firms.urgent(firms.SHOP, 0))
    first = pile.box.verdict(pile.firms.urgent(firms.SHOP.replace("@", ".desk@"), 0))
    assert known.basis == first.basis == "new"
    assert "from this sender" in known.explanation and "this sender" not in first.explanation


def test_why_does_not_say_that_an_ended_trial_goes_on(ana):
    ana.home.configure(sorting={"trial": True})
    ana.deliver(mail.written("Ferry voucher"))
    assert "is on trial" in ana.tell("why ferry")
    ana.home.configure(sorting={"trial": False})
    assert "It came during the trial" in ana.tell("why ferry")


@pytest.mark.parametrize(
    ("begin", "end", "present", "past"),
    [
        ("pause", "resume", "Sorting is paused", "Sorting was paused"),
        ("always Travel: ferry", "remove Travel: ferry", "rule says so", "rule said so"),
    ],
)
def test_nor_a_pause_or_a_rule(ana, begin, end, present, past):
    ana.tell(begin)
    ana.deliver(mail.written("Ferry voucher"))
    assert present in ana.tell("why ferry")
    ana.tell(end)
    assert past in ana.tell("why ferry")


def test_remove_says_whether_it_took_a_term_out_of_the_profile(ana):
    ana.tell("use prototype\nadd Travel: com")
    assert "com is no longer in your prototype" in ana.tell("try remove Travel: com")
    assert "zebra is not in your prototype" in ana.tell("remove Travel: zebra")
