"""The limit on one user's keywords and rules."""

from mailsort import limits


def test_keywords_and_rules_past_the_cap_are_refused_and_those_before_it_stay(ana, monkeypatch):
    monkeypatch.setattr(limits, "KEYWORDS_PER_USER", 3)
    ana.tell("add Travel: zebra, quagga")
    ana.tell("always Travel: okapi")
    full = ana.preferences
    assert (len(full.votes), len(full.rules)) == (2, 1)

    for command in ("add Invoices: tapir", "never Invoices: tapir"):
        assert "3 keywords and rules" in ana.refusal(command)
        assert ana.preferences == full

    ana.tell("undo")
    ana.tell("add Invoices: tapir")
    assert len(ana.preferences.votes) == 3
