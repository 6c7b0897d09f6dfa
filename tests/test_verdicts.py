"""What the learner makes of a mailbox."""

import pytest

from mailsort.learn.confidence import SIGNALS
from mailsort.learn.examples import Example, working_set
from mailsort.mail.message import read
from mailsort.state import filters
from tests.support import mail
from tests.support.home import FILED


def test_confidence_is_usable_after_the_first_learn(ana):
    assert {kind: ana.verdict(mail.of_kind(kind)).folder for kind in FILED} == FILED


@pytest.mark.parametrize("filed", [FILED, {"invoice": "Invoices"}, {}])
def test_mail_unlike_anything_seen_stays_in_inbox(home, filed):
    ana = home.box().fill(30, filed).learn()
    for raw in (mail.of_kind("stranger"), mail.of_kind("newsletter"), mail.written(), b""):
        assert ana.verdict(raw).folder == "INBOX"
    assert ana.verdict(mail.of_kind("invoice")).folder == filed.get("invoice", "INBOX")


def test_three_drags_outweigh_150_older_messages(ana):
    letters = [ana.put("INBOX", mail.of_kind("newsletter"), days_ago=153 - n) for n in range(153)]
    ana.learn()
    for raw in letters[-3:]:
        ana.drag(raw, "Reading")
    assert ana.learn().verdict(mail.of_kind("newsletter")).folder == "Reading"
    assert {kind: ana.verdict(mail.of_kind(kind)).folder for kind in FILED} == FILED
    assert ana.verdict(mail.of_kind("stranger")).folder == "INBOX"


def test_after_one_drag_back_the_next_like_it_is_not_filed_there(ana):
    def reminder():
        body = (
            "Your invoice is attached. The amount due is overdue. Payment is due. Final reminder."
        )
        return mail.written("Invoice reminder", body, "billing@power.example")

    wrong = ana.deliver(reminder())
    assert ana.where(wrong) == ["Invoices"]
    ana.learn().drag(wrong, "INBOX")
    assert ana.learn().verdict(reminder()).folder == "INBOX"
    assert ana.verdict(ana.held_in("Invoices")[0].replace(b"power", b"phone")).folder == "Invoices"


def test_the_reasons_add_up_to_the_score(ana):
    filter_ = filters.load(ana.user)
    scores = filter_.scores(read(mail.of_kind("invoice")))
    best = scores.chance.argmax()
    parts = dict(zip(SIGNALS, scores.signals[best] * filter_.prior.signals, strict=True))
    from_the_message = parts["terms"] + parts["name"]
    named, rest = scores.reasons(best)
    assert sum(reason.weight for reason in (*named, *rest)) == pytest.approx(
        from_the_message, rel=1e-3
    )


def test_the_working_set_keeps_a_quiet_folder_beside_a_busy_one():
    quiet = [Example(time, 1, f"q{time}", 2, "a@example.net") for time in range(10)]
    busy = [Example(time, 1, f"b{time}", 3, "b@example.net") for time in range(10, 1000)]
    chosen = working_set(quiet + busy, 100)
    assert len(chosen) == 100 and set(quiet + busy[-50:]) <= set(chosen)
