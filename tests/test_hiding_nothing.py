"""Answers to the user stay in INBOX. With no language model, so does all that is new."""

import random
from itertools import product

import pytest

from tests.support import firms, mail
from tests.support.firms import BANK, LETTER, SHOP, UNSUBSCRIBE, Firms


@pytest.fixture
def senders():
    return Firms()


@pytest.fixture
def home(home):
    home.configure(sorting={"language_model": False})
    return home


@pytest.fixture
def ana(home, senders):
    return senders.fill(home.box())


def answer(senders, sent, **headers):
    """It reads just like the bank's usual mail, so only Sent can tell."""
    usual, id = senders.payment(), mail.parsed(sent)["Message-ID"]
    subject, headers = mail.parsed(usual)["Subject"], {"In_Reply_To": id} | headers
    return mail.written(f"Re: {subject}", mail.text_of(usual), BANK, **headers)


def question(**headers):
    return mail.written("Una pregunta", "¿Qué es este cargo?", mail.ANA, BANK, **headers)


@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize("threshold", [None, 0.5])
@pytest.mark.parametrize("language", firms.LANGUAGES)
def test_urgent_mail_stays_and_the_usual_is_filed(home, language, threshold, has_model):
    home.configure(sorting={"language_model": has_model})
    if threshold:
        home.configure(sorting={"threshold": threshold})
    senders = Firms(firms.LANGUAGES[language])
    ana = senders.fill(home.box())
    for sender in (SHOP, BANK, LETTER, "orders@shop.example"):
        for number in range(3):
            for headers in ({}, UNSUBSCRIBE):
                verdict = ana.verdict(senders.urgent(sender, number, **headers))
                assert verdict.folder == "INBOX", (sender, number, headers)
    for make, name in (
        (senders.ad, "Offers"),
        (senders.payment, "Bank"),
        (senders.letter, "Letters"),
    ):
        assert {ana.verdict(make()).folder for _ in range(10)} == {name}


def test_a_short_notice_is_new_for_a_newsletter_that_has_used_most_words_before(home):
    ana, rng = home.box().fill(), random.Random(0)
    words = ["".join(parts) for parts in product(("ba", "ke", "lo", "mu", "ri", "so"), repeat=4)]
    footer, known, unseen = words[:20], words[20:-4], words[-4:]

    def written(text):
        return mail.written(" ".join(text[:3]), " ".join(text + footer), LETTER, **UNSUBSCRIBE)

    for age in range(30):
        ana.put("Letters", written(rng.sample(known, 150)), days_ago=age)
    assert ana.learn().verdict(written(rng.sample(known, 150))).folder == "Letters"
    assert ana.verdict(written(rng.sample(known, 20) + unseen)).basis == "new"


def test_why_says_that_it_is_new_for_its_sender(ana, senders):
    ana.deliver(senders.urgent(BANK, 1))
    assert "looks like Bank, but it is unlike the mail from this sender" in ana.tell(
        "why bloqueada"
    )


def test_a_notice_with_a_new_name_in_it_is_usual(ana, senders):
    assert ana.verdict(senders.payment("Ferretería Tres Clavos")).folder == "Bank"


def test_an_ad_without_the_shops_bulk_headers_is_not_one_of_its_ads(ana, senders):
    ad = mail.parsed(senders.ad())
    del ad["List-Unsubscribe"]
    assert ana.verdict(ad.as_bytes()).basis == "new"


def test_one_filed_notice_does_not_take_the_next_kind_along(home, senders):
    ana = senders.fill(home.box(), each=1)
    for age in range(12):
        ana.put("INBOX", mail.of_kind("personal"), days_ago=age)
    home.configure(sorting={"threshold": 0.5})
    assert ana.learn().verdict(senders.urgent(BANK, 1)).basis == "new"


def test_once_the_user_files_such_mail_its_like_follows_and_other_urgent_mail_does_not(
    ana, senders
):
    for _ in range(2):
        code = ana.deliver(senders.urgent(SHOP, 0))
        ana.learn().drag(code, "Offers")
    ana.learn()
    assert ana.verdict(senders.urgent(SHOP, 0)).folder == "Offers"
    assert [ana.verdict(senders.urgent(SHOP, n)).folder for n in (1, 2)] == ["INBOX", "INBOX"]


def test_three_drags_do_not_take_urgent_mail_along(home, senders):
    ana = home.box().fill().learn()
    for _ in range(3):
        ad = ana.deliver(senders.ad())
        ana.learn().drag(ad, "Offers")
    assert ana.learn().verdict(senders.ad()).folder == "Offers"
    assert ana.verdict(senders.urgent(SHOP)).folder == "INBOX"


def test_a_rule_or_a_keyword_for_it_files_it_and_a_keyword_for_the_usual_mail_does_not(
    ana, senders
):
    ana.tell(f"add Bank: from:{BANK}")
    assert ana.verdict(senders.urgent(BANK, 1)).folder == "INBOX"
    ana.tell("add Bank: bloqueada")
    assert [ana.verdict(senders.urgent(BANK, n)).folder for n in (0, 1)] == ["INBOX", "Bank"]
    ana.tell(f"always Bank: from:{BANK}")
    assert ana.verdict(senders.urgent(BANK, 0)).folder == "Bank"


def test_an_answer_to_the_user_stays_even_after_the_sent_mail_is_deleted(ana, senders):
    sent = question()
    assert ana.verdict(answer(senders, sent)).folder == "Bank"
    ana.put("Sent", sent)
    assert ana.learn().verdict(answer(senders, sent)).basis == "answer"
    ana.file(sent).unlink()
    assert ana.learn().verdict(answer(senders, sent)).basis == "answer"
    assert ana.verdict(senders.payment()).folder == "Bank"


@pytest.mark.parametrize("prefix", ["Re: ", "AW: Re: ", "Ответ: ", "回复\uff1a"])
def test_an_answer_without_thread_headers_is_known_by_its_subject(ana, senders, prefix):
    ana.put("Sent", mail.written("Re: Pago con tarjeta", "¿Qué es?", mail.ANA, BANK))
    reply = mail.written(f"{prefix}Pago con tarjeta", mail.text_of(senders.payment()), BANK)
    assert ana.learn().verdict(reply).basis == "answer"
    assert ana.verdict(senders.payment()).folder == "Bank"


def test_an_answer_is_filed_if_it_came_through_a_list_or_a_rule_says_so(ana, senders):
    sent = ana.put("Sent", question())
    through_a_list = answer(senders, sent, List_Id="<clientes.bank.example>")
    assert ana.learn().verdict(through_a_list).folder == "Bank"
    ana.tell(f"always Bank: from:{BANK}")
    assert ana.verdict(answer(senders, sent)).folder == "Bank"


def test_answers_follow_a_conversation_that_the_user_dragged_away(ana, senders):
    sent, other = ana.put("Sent", question()), ana.put("Sent", question())
    first = ana.learn().deliver(answer(senders, sent))
    ana.learn().drag(first, "Bank")
    assert ana.learn().verdict(answer(senders, sent)).folder == "Bank"
    assert ana.verdict(answer(senders, other)).basis == "answer"


def test_dragging_the_mail_that_the_user_then_answers_does_not_hide_the_reply(ana, senders):
    notice = ana.put("INBOX", senders.payment())
    ana.learn().drag(notice, "Bank")
    notice_id = mail.parsed(notice)["Message-ID"]
    sent = ana.put("Sent", question(In_Reply_To=notice_id))
    assert ana.learn().verdict(answer(senders, sent, References=notice_id)).basis == "answer"


def test_mail_from_someone_whom_the_user_writes_to_is_not_taken_for_a_firms_notice(ana, senders):
    usual = senders.payment()
    passed_on = mail.written(
        mail.parsed(usual)["Subject"], mail.text_of(usual), "uncle@far.example"
    )
    assert ana.verdict(passed_on).folder == "Bank"
    ana.put("Sent", mail.written("Hola", "¿Cómo estás?", mail.ANA, "uncle@far.example"))
    assert ana.learn().verdict(passed_on).basis == "correspondent"


def test_sent_mail_is_read_when_a_folder_becomes_sent(ana, home, senders):
    sent = ana.put("Drafts", question())
    assert ana.learn().verdict(answer(senders, sent)).folder == "Bank"
    home.configure(folders={"sent": ["Drafts"]})
    assert ana.learn().verdict(answer(senders, sent)).basis == "answer"


def test_discard_is_held_and_shows_what_it_would_have_discarded(ana, senders):
    ana.put("INBOX", senders.ad(), read=False)
    held = ana.tell("discard Offers")
    assert "Of the newest 15 messages in Offers, it would have discarded 15:" in held
    assert "would also have discarded 1 message from elsewhere" in held and ", in INBOX" in held
    assert held.rstrip().splitlines()[-1].startswith("You can send: confirm ")
    assert ana.verdict(senders.ad()).action == "file"
    ana.tell(held.rpartition("You can send: ")[2])
    assert ana.verdict(senders.ad()).action == "discard"
    assert ana.where(ana.deliver(senders.urgent(SHOP))) == ["INBOX"]


def test_mail_that_is_filed_but_not_quite_of_the_folders_kind_is_not_discarded(ana, home, senders):
    home.configure(sorting={"threshold": 0.5, "discard_threshold": 0.5})
    ana.confirmed("discard Bank")
    odd = ana.verdict(senders.payment("Ferretería Tres Clavos"))
    assert (odd.folder, odd.action) == ("Bank", "file")
    assert ana.verdict(senders.payment()).action == "discard"
