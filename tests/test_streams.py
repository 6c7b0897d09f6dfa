"""What counts as a stream, and what its folder is called, with no language model."""

import random

import pytest

from mailsort.learn import sent
from mailsort.learn.suggestions import grouping, streams
from mailsort.mail import wire
from mailsort.mail.message import read
from tests.support import firms, mail

SIGNATURE = (
    "Kind regards, Kim Holt, Senior Adviser, Holt and Partners, 4 Quay Street. This message is"
    " confidential and meant only for the person that it is addressed to."
)


def proposed(raws, written=()):
    hashes = sent.joined(sent.hashes(read(raw)) for raw in written)
    found = streams.find([read(raw) for raw in raws], sent.Sent(hashes), mail.ANA, lambda _: {})
    in_inbox = set(map(wire.identity, raws))
    proposals = grouping.propose(found, in_inbox, grouping.Filed({}), str)
    return {one.folder: len(one.mail) for one in proposals}


def posts(list_id, count=12, **headers):
    if list_id:
        headers["List_Id"] = f"<{list_id}>"
    return [
        mail.written(
            f"Re: topic {n}", "I agree.", f"one@site{n}.example", "all@club.example", **headers
        )
        for n in range(count)
    ]


@pytest.mark.parametrize("language", firms.LANGUAGES)
def test_streams_are_found_in_any_language(language):
    firm = firms.Firms(firms.LANGUAGES[language])
    raws = [make() for make in (firm.ad, firm.payment, firm.letter) for _ in range(15)]
    assert proposed(raws) == {"Promotions": 15, "Bank": 15, "Newsletters": 15}


def test_a_firm_is_found_without_any_known_word():
    body = "Hyvä asiakas, tiliotteesi kuulta {} on nyt luettavissa verkossa. Tähän viestiin ei voi"
    raws = [
        mail.written("Tiliote", f"{body.format(n)} vastata.", "Koivu Pankki <posti@koivu.example>")
        for n in range(1, 13)
    ]
    assert proposed(raws) == {"Koivu Pankki": 12}


@pytest.mark.parametrize(
    "sender",
    [
        "Kim Holt <kim@holt.example>",
        "Kim Holt <kholt@partners.example>",
        "kim.holt@partners.example",
        "Kim Daily <kim.daily@partners.example>",
    ],
)
def test_a_person_who_repeats_themselves_is_left_out(sender):
    raws = [
        mail.written(f"Figures, week {n}", f"Attached.\n{SIGNATURE}", sender) for n in range(20)
    ]
    assert not proposed(raws)


def test_a_correspondent_whose_address_says_nothing_is_left_out():
    raws = [mail.written("Figures", f"Attached.\n{SIGNATURE}", "kh7@x.example") for _ in range(20)]
    assert not proposed(raws, [mail.written("Thanks", sender=mail.ANA, to="kh7@x.example")])


def test_a_help_desks_answers_are_left_out():
    asked = [mail.written("Help", sender=mail.ANA, to="service@shop.example") for _ in range(9)]
    raws = [
        mail.written(
            "Re: Help",
            SIGNATURE,
            "service@shop.example",
            In_Reply_To=mail.parsed(raw)["Message-ID"],
            Auto_Submitted="auto-generated",
        )
        for raw in asked
    ]
    assert not proposed(raws, asked)


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("Your sign-in code", "Use {n} within ten minutes, at {hour} o'clock at the latest."),
        ("A message from your bank", "We blocked a payment of {n} euros at {hour} o'clock."),
        ("Ключ для входу", "Введіть {n} протягом десяти хвилин."),
    ],
)
def test_codes_and_warnings_stay_however_often_they_come(subject, text):
    bank, rng = firms.Firms(), random.Random(1)
    texts = [text.format(n=rng.randrange(10**5, 10**6), hour=hour) for hour in range(10)]
    raws = [mail.written(subject, f"{t}\n{bank.words.bank_footer}", firms.BANK) for t in texts]
    assert proposed(raws + [bank.payment() for _ in range(15)]) == {"Bank": 15}


def test_a_one_off_in_a_newsletters_frame_stays_even_if_it_came_twice():
    firm = firms.Firms()
    text = f"Mañana cerramos tu cuenta salvo que respondas hoy.\n{firm.words.letter_footer}"
    odd = [mail.written("Importante", text, firms.LETTER, **firms.UNSUBSCRIBE) for _ in range(2)]
    assert proposed(odd + [firm.letter() for _ in range(15)]) == {"Newsletters": 15}


def test_a_newsletter_with_a_thread_for_each_issue_is_no_tracker():
    letters = [firms.Firms().letter() for _ in range(12)]
    fields = b"List-Id: <letter.example>\nReferences: <post-%d@letter.example>\n"
    assert proposed([fields % n + raw for n, raw in enumerate(letters)]) == {"Newsletters": 12}


def test_a_trackers_projects_share_its_folder():
    raws = [
        mail.written(
            f"Re: [{project}] Bug {n}",
            "Fixed.",
            f"user{n} <notifications@mail.forge.co.uk>",
            List_Id=f"<{project}.forge.example>",
        )
        for project in ("loom", "kiln")
        for n in range(6)
    ]
    assert proposed(raws) == {"Forge": 12}


def test_lists_are_named_so_that_they_can_be_told_apart():
    raws = posts("users.lists.kiln.example") + posts("users.loom.example")
    raws += posts("", Precedence="list")
    assert proposed(raws) == {"kiln-users": 12, "loom-users": 12, "club-all": 12}


def test_many_lists_make_few_folders():
    found = proposed([raw for n in range(20) for raw in posts(f"topic{n}.club.example", 10 + n)])
    assert len(found) == 7 and found["topic19"] == 29 and "Lists" in found


def test_spam_is_no_stream():
    assert not proposed(posts("pills.example", X_Spam_Flag="YES"))
