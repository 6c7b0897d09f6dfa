"""What a reply says, where its buttons lead, and when none is needed."""

import io
import re
from urllib.parse import parse_qs, unquote

import pytest
from selectolax.lexbor import LexborHTMLParser

from mailsort.feedback import reading
from mailsort.feedback.replies import render
from mailsort.feedback.replies.page import Page
from mailsort.hooks import pipe
from tests.support import mail
from tests.support.mail import ANA, BOB

SITE = "https://mail.example.org/sort"
ON = {"listen": "127.0.0.1:8425", "url": SITE}


def targets(html):
    return [a.attributes["href"] for a in LexborHTMLParser(html).css("a")]


def as_roundcube_has_it(link):
    """Version 1.6 decodes the link, and then parses that as a form."""
    return parse_qs(unquote(link.partition("?")[2]))["subject"][0]


def as_rfc_6068_has_it(link):
    return unquote(link.partition("?subject=")[2])


def lines_of(reply):
    return [line for line in mail.text_of(reply).splitlines()[1:] if line]


@pytest.mark.parametrize("client", [as_roundcube_has_it, as_rfc_6068_has_it])
@pytest.mark.parametrize(
    "command",
    [
        "belongs Bills & Tax: #1a2b3c4d",
        "always C++: from:a+b@example.net & subject:build",
        "keywords 100%25 sure? a=b",
        "keywords Büro/日本",
    ],
)
def test_a_mailto_button_comes_back_as_its_command(client, command):
    page = Page()
    page.offer(command)
    [link] = targets(render.html(page, "sort+secret@example.org"))
    assert reading.from_mail(mail.written(client(link))).lines == [command]


def test_where_the_page_is_on_a_button_opens_it_and_has_no_secret(ana):
    ana.home.configure(web=ON)
    ana.rename("Invoices", "Bills & Tax")
    html = mail.text_of(ana.learn().answer_to("folders"), "html")
    assert f"{SITE}/act?do=keywords%20Bills%20%26%20Tax" in targets(html)
    assert "mailto:" not in html and ana.secret not in html


def test_where_the_page_is_for_one_machine_each_button_also_works_by_mail(ana):
    ana.home.configure(web={"listen": "127.0.0.1:8425"})
    found = targets(mail.text_of(ana.answer_to("folders"), "html"))
    assert "http://127.0.0.1:8425/act?do=keywords%20Travel" in found
    assert any(one.startswith("mailto:") and one.endswith("=keywords%20Travel") for one in found)


def test_no_forward_shows_the_secret_address_or_a_reply(ana, sink):
    ana.tell("forward INBOX: helper@remote.example")
    reply, secret = ana.answer_to("status"), ana.secret_address
    ana.deliver(mail.written("status", "", ANA, secret))  # the user's copy of a command
    ana.deliver(mail.written("Note to self", f"Write to {secret}.", ANA))
    ana.deliver(mail.answer_to(reply, "> a sign-in link"))
    ana.deliver(mail.of_kind("personal"))
    assert len(sink.mail) == 1


def test_page_is_answered_only_into_the_users_own_inbox(ana, sink):
    ana.home.configure(web=ON)
    bob = ana.home.box(BOB).learn()
    request = mail.written("page", "", BOB, ana.secret_address, Reply_To=BOB, Cc=BOB)
    pipe.deliver(ana.home.config, ana.secret_address, io.BytesIO(request), BOB)
    [reply] = ana.replies()
    assert f"{SITE}/sign-in/" in mail.text_of(reply)
    assert mail.parsed(reply)["To"] == ANA and BOB.encode() not in reply
    assert not bob.learn().held_in("INBOX") and not sink.mail


def test_text_that_is_no_command_gets_three_lines(ana):
    reply = ana.answer_to("A question", "I can't see the letter from my bank anywhere.")
    assert len(lines_of(reply)) == 3 and list(mail.links_in(reply)) == ["help", "recent"]
    assert "yes or no" in mail.text_of(ana.reply(ana.answer_to("discard Travel"), "Sounds right"))


@pytest.mark.parametrize(
    ("subject", "text", "is_silent"),
    [
        ("Re: [mailsort] status", "Thanks!", True),
        ("Re: [mailsort] status", "Great, thank you.\n\nAna\n\nSent from my iPhone", True),
        ("Thanks", "", True),
        ("Re: [mailsort] status", "", False),
        ("Re: [mailsort] status", "Thanks, pause", False),
        ("Re: [mailsort] status", "Thanks!\nSotp Sorting", False),
        ("Re: [mailsort] status", "Thanks!\npuase", False),
        ("plz stp sorting", "Thanks!", False),
    ],
)
def test_only_thanks_gets_no_answer(home, subject, text, is_silent):
    ana = home.box().learn()
    ana.deliver(mail.written(subject, text, ANA, ana.secret_address), ANA)
    assert len(ana.learn().replies()) == (not is_silent)


def test_the_status_panel_comes_only_when_something_in_it_changes(ana):
    assert "Status" not in ana.tell("add Travel: zeppelin")
    assert "sorted as before" in ana.tell("try add Travel: blimp")
    ana.put("INBOX", mail.written("Blimp ride", "Up and away"), read=False)
    assert '"Blimp ride" would now go to Travel' in ana.tell("always Travel: blimp")
    assert "Status" in ana.tell("status")


def test_recent_inbox_states_each_guess_and_offers_no_far_fetched_folder(ana):
    ana.deliver(mail.of_kind("stranger"))
    said = ana.tell("recent INBOX")
    assert "No folder seems to fit" in said and "belongs" not in said
    ana.tell("pause")
    ana.deliver(mail.of_kind("invoice"))
    said = ana.tell("recent INBOX")
    assert "It may belong in Invoices." in said and "belongs Invoices" in said
    assert "Travel" not in said and "Project" not in said


@pytest.fixture
def banked(ana):
    ana.tell("always Invoices: from:statements@northbank.example")
    ana.put("Travel", mail.written("Northbank travel cover", "", "cover@insurer.example"))
    ana.deliver(mail.written("Your March statement", "", "statements@northbank.example"))
    ana.deliver(mail.written("Überweisung erhalten", "", "alerts@northbank.example"))
    return ana


def test_find_lists_every_match_with_where_it_went_and_why(banked):
    said = banked.tell("find NorthBank")
    assert '3 messages have "NorthBank"' in said
    assert "Filed in Invoices. Your rule says so" in said and "Left in INBOX." in said
    assert "In Travel. mailsort did not move it." in said
    for words in ("bank statement", "ÜBERWEISUNG", '"alerts@northbank.example"'):
        assert "1 message has" in banked.tell(f"find {words}")
    assert "No message has" in banked.tell("find southbank")


@pytest.mark.parametrize("name", ["Northbank", "Crédit Öst"])
def test_find_knows_a_senders_name_for_as_long_as_the_subject(ana, name):
    raw = ana.put("Travel", mail.written("Your cover", "", f"{name} <alerts@nb.example>"))
    assert "1 message has" in ana.tell(f"find {name.upper()} cover")
    ana.delete(raw)
    ana.learn().learn(days_later=1).learn(days_later=31)
    assert "No message has" in ana.tell(f"find {name}")


@pytest.mark.back_ends("maildir", "dovecot")
def test_find_follows_a_message_and_passes_over_commands_and_replies(ana):
    raw = ana.deliver(mail.written("Zeppelin tour", "", "desk@blimps.example"))
    ana.learn().drag(raw, "Travel")
    for _ in range(2):
        said = mail.text_of(ana.answer_to("find zeppelin"))
        assert "1 message has" in said and "You put it in Travel." in said
    ana.delete(raw)
    assert "no longer in your mailbox" in ana.tell("find zeppelin")


def test_mail_that_was_deleted_long_ago_is_found_only_by_its_sender_and_not_explained(ana):
    raw = ana.put("Travel", mail.written("Zeppelin tour", "", "desk@blimps.example"))
    ana.learn().delete(raw)
    said = ana.learn().learn(days_later=1).learn(days_later=31).tell("find blimps")
    assert "1 message has" in said and "Zeppelin" not in said and "why" not in said
    assert "No message" in ana.refusal("why blimps")


def test_find_knows_discarded_mail(ana):
    ana.confirmed("discard Travel")
    raw = ana.deliver(re.sub(rb"From: (.*)", rb"From: Zeppelin <\1>", mail.of_kind("travel")))
    for words in (mail.parsed(raw)["Subject"], "zeppelin"):
        assert "Discarded, as mail for Travel" in ana.tell(f"find {words}")


def test_a_signature_that_starts_with_find_is_no_command():
    assert reading.from_mail(mail.written("", "status\nFind us on Facebook")).lines == ["status"]


def test_why_takes_the_same_words_and_names_the_other_matches(banked):
    said = banked.tell("why northbank")
    assert all(word in said for word in ("travel cover", "March statement", "Überweisung"))
    assert "2 other messages" in said and "Filed in Invoices" in said
    assert "It was filed in Invoices" in banked.tell("why bank statement")
    assert "You can send: find invoice" in banked.tell("why invoice")
