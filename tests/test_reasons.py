"""The reasons that `why` gives."""

import pytest

from tests.support import mail

FOOTER = "Help Centre. Your account. Get the app. Follow us. Free returns. Unsubscribe."
GOODS = ["tents", "stoves", "boots"]


def offer(goods, sender="hello@outdoors.example"):
    return mail.written(f"Your {goods} sale", f"All {goods} are cheaper. {FOOTER}", sender)


@pytest.fixture
def shopper(ana):
    for number in range(12):
        ana.put("Offers", offer(GOODS[number % 3]))
    return ana.learn()


def test_a_footer_and_the_users_own_address_are_summed_up(shopper):
    verdict = shopper.verdict(shopper.deliver(offer("tents")))
    terms = [reason.term for reason in verdict.reasons]
    assert terms[0] == "from:hello@outdoors.example"
    assert sorted(terms[1:]) == ["sale", "tents"]
    reply = shopper.tell("why tents")
    assert "from:hello@outdoors.example (12 of 12 with it are in Offers)" in reply
    assert "Wording that this sender always uses" in reply
    assert "Your *tents sale*" in reply and "*Your" not in reply and "*Follow" not in reply


def test_a_new_sender_is_explained_by_its_domain(shopper):
    reasons = shopper.verdict(offer("boots", "orders@outdoors.example")).reasons
    counts = {reason.term: reason.inside for reason in reasons}
    assert counts == {"from:@outdoors.example": 12, "sale": 12, "boots": 4}


def test_a_message_is_not_counted_as_evidence_for_itself(shopper):
    assert "(11 of 11 with it are in Offers)" in shopper.tell("why stoves")
