"""A drag speaks for mail of its own kind, and `why` names it."""

import random

import pytest

from mailsort.feedback.language.spelling import reference
from mailsort.mail.wire import identity
from tests.support import mail
from tests.support.firms import LANGUAGES, LETTER, SHOP, UNSUBSCRIBE, Firms

TOPICS = ("Flaky test on arm", "Add retry to upload", "Bump the parser", "Crash at start")
REMARKS = ("Pushed one commit", "Could we add a test", "Looks good to me", "Closed as done")


def notice(rng, reason="subscribed", is_in_cc=True):
    why = {"subscribed": "you are subscribed to this thread", "mention": "you were mentioned"}
    body = (
        f"{rng.choice(REMARKS)}\n--\nReply to this email directly or view it on the tracker."
        f"\nYou are receiving this because {why[reason]}."
    )
    return mail.written(
        f"[acme/widget] {rng.choice(TOPICS)} (#{rng.randrange(1000)})",
        body,
        "notifications@tracker.example",
        "widget@tracker.example",
        Cc=f"{mail.ANA}, {reason}@tracker.example" if is_in_cc else mail.ANA,
        List_Id="<widget.tracker.example>",
    )


@pytest.mark.parametrize("is_in_cc", [True, False])
@pytest.mark.parametrize("drags", [1, 3])
def test_dragging_a_mention_back_keeps_mentions_and_not_the_other_notices(home, drags, is_in_cc):
    ana, rng = home.box().fill(), random.Random(1)
    for age in range(30):
        ana.put("Tracker", notice(rng, is_in_cc=is_in_cc), days_ago=age)
    mentions = [ana.put("Tracker", notice(rng, "mention", is_in_cc)) for _ in range(drags)]
    ana.learn()
    for mention in mentions:
        ana.drag(mention, "INBOX")
    ana.learn()
    assert {ana.verdict(notice(rng, "mention", is_in_cc)).folder for _ in range(12)} == {"INBOX"}
    assert {ana.verdict(notice(rng, is_in_cc=is_in_cc)).folder for _ in range(12)} == {"Tracker"}


def test_dragging_an_ordinary_issue_back_keeps_the_next_issues_and_why_names_the_drag(home):
    senders = Firms()
    ana = senders.fill(home.box())
    issue = ana.deliver(senders.letter())
    ana.learn().drag(issue, "INBOX")
    assert {ana.learn().verdict(senders.letter()).basis for _ in range(8)} == {"corrected"}
    said = ana.tell(f"why {reference(identity(ana.deliver(senders.letter())))}")
    assert f'The drag that this rests on: "{mail.parsed(issue)["Subject"][:30]}' in said


def after_three_drags_out_of_inbox(home, issue, piled_up):
    ana = home.box().fill()
    issues = [ana.put("INBOX", issue(), days_ago=age + 1) for age in range(piled_up)]
    ana.folder("Letters")
    ana.learn()
    for one in issues[:3]:
        ana.drag(one, "Letters")
    return ana.learn()


@pytest.mark.parametrize("piled_up", [9, 33])
@pytest.mark.parametrize("language", LANGUAGES)
def test_three_drags_outweigh_the_issues_that_have_piled_up_in_inbox(home, language, piled_up):
    senders = Firms(LANGUAGES[language])
    ana = after_three_drags_out_of_inbox(home, senders.ad, piled_up)
    assert [ana.verdict(senders.ad()).folder for _ in range(10)].count("Letters") >= 9
    assert {ana.verdict(senders.urgent(SHOP, number)).folder for number in range(3)} == {"INBOX"}


@pytest.mark.parametrize("language", LANGUAGES)
def test_three_drags_do_not_take_along_urgent_mail_that_has_bulk_headers(home, language):
    senders = Firms(LANGUAGES[language])
    ana = after_three_drags_out_of_inbox(home, senders.ad, 33)
    urgent = [senders.urgent(SHOP, number, **UNSUBSCRIBE) for number in range(3)]
    assert {ana.verdict(raw).folder for raw in urgent} == {"INBOX"}


def test_three_drags_are_followed_although_each_issue_has_other_words(home):
    rng, footer = random.Random(0), Firms().words.letter_footer

    def issue():
        text = " ".join(f"w{rng.randrange(1500)}" for _ in range(200))
        return mail.written(f"The Weekly: {text[:20]}", f"{text}\n{footer}", LETTER, **UNSUBSCRIBE)

    ana = after_three_drags_out_of_inbox(home, issue, 33)
    assert {ana.verdict(issue()).folder for _ in range(10)} == {"Letters"}


def test_mail_that_stays_after_one_drag_out_of_inbox_is_not_said_to_be_kept_out_of_it(home):
    ana = home.box().fill()
    letters = [ana.put("INBOX", mail.of_kind("personal"), days_ago=age + 1) for age in range(30)]
    ana.learn().drag(letters[0], "Family")
    verdicts = [ana.learn().verdict(mail.of_kind("personal")) for _ in range(20)]
    said = {one.explanation for one in verdicts if one.basis == "corrected"}
    assert said == {"You dragged a message like it out of INBOX, but mailsort is not yet sure."}


def test_why_names_the_newest_of_three_drags(home):
    home.configure(sorting={"threshold": 0.99})  # which the model alone does not reach
    ana = home.box().fill()
    for age in range(40):
        ana.put("INBOX", mail.of_kind("newsletter"), days_ago=age + 1)
    for _ in range(3):
        last = ana.deliver(mail.of_kind("newsletter"))
        ana.learn().drag(last, "Garden")
    coming = ana.learn().deliver(mail.of_kind("newsletter"))
    said = ana.tell(f"why {mail.parsed(coming)['Subject']}")
    assert "You dragged the last messages like it to Garden" in said
    assert f'The drag that this rests on: "{mail.parsed(last)["Subject"]}"' in said
