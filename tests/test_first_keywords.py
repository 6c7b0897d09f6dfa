"""A keyword works under any threshold, and an everyday word does not hide a friend's mail."""

import pytest

from tests.support import mail


def missed(subject="Running late", sender="sam@friends.example"):
    return mail.written(subject, "Sorry, I missed the train. Start without me.", sender)


@pytest.mark.parametrize("subject", ["Running late", "I missed the train"])
def test_on_an_empty_account_one_word_moves_bulk_mail_and_not_a_friends(home, subject):
    ana = home.box()
    ana.folder("Travel")
    assert "this word alone moves only bulk mail" in ana.tell("add Travel: train")
    assert ana.verdict(missed(subject)).folder == "INBOX"
    ticket = mail.written(
        "Your booking", "Your train leaves at 9.", Auto_Submitted="auto-generated"
    )
    assert ana.verdict(ticket).folder == "Travel"
    ana.tell("add Travel: platform")
    assert ana.verdict(mail.written("Your booking", "Your train: platform 3.")).folder == "Travel"


def test_a_word_in_passing_does_not_move_the_mail_of_someone_who_is_kept_in_inbox(home):
    ana = home.box().fill()
    ana.folder("Rail")
    ana.tell("add Rail: train")
    text = "We came home by train, and the views were lovely."
    assert ana.verdict(mail.written("Our trip", text, "sam@friends.example")).basis == "untried"
    assert ana.verdict(mail.written("Our trip", text, "desk@rails.example")).folder == "Rail"


@pytest.mark.parametrize("threshold", [0.5, 0.93, 0.99, 1])
def test_a_new_folders_keyword_counts_in_full_under_any_threshold(home, threshold):
    home.configure(sorting={"threshold": threshold, "discard_threshold": 1})
    ana = home.box().fill()
    ana.folder("Singing")
    assert "is a fair hint for Singing." in ana.tell("add Singing: rehearsal")
    assert ana.verdict(mail.of_kind("stranger")).folder == "Singing"


def test_strange_mail_stays_under_the_lowest_threshold(home):
    home.configure(sorting={"threshold": 0.5})
    ana = home.box().fill(filed={"invoice": "Invoices"}).learn()
    strange = mail.written("Your choir", "Your rehearsal is upstairs", "secretary@choir.example")
    verdict = ana.verdict(strange)
    assert (verdict.folder, verdict.basis, verdict.confidence) == ("INBOX", "strange", 0.5)


def test_a_keyword_that_the_model_has_learned_does_not_outvote_it(home):
    ana = home.box().fill().learn()
    ana.tell("add Travel: booking")
    bill = mail.of_kind("invoice").replace(b"\n\n", b"\n\nFor your booking.\n", 1)
    assert ana.verdict(bill).best == "Invoices"
