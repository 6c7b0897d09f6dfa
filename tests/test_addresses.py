"""Addresses match as people mean them."""

import shutil

import msgspec
import pytest

from mailsort.mail.keyword import Keyword, Searchable, keyword
from mailsort.mail.message import read
from mailsort.mail.terms import extract
from tests.support import mail, sieve
from tests.support.mail import ANA, BOB

UNICODE, ASCII = "bücher.example", "xn--bcher-kva.example"


def headed(*fields):
    return "\n".join([*fields, "Subject: note", "", "hello", ""]).encode()


def has(raw, typed):
    return Searchable(read(raw)).has(keyword(typed))


@pytest.mark.parametrize("sent", [UNICODE, ASCII, ASCII.upper()])
@pytest.mark.parametrize("typed", [UNICODE, ASCII, "BÜCHER.example", "bu\u0308cher.example"])
def test_an_international_domain_matches_in_either_spelling(sent, typed):
    raw = headed(f"From: a@{sent}", f"To: b@shop.{sent}", f"List-Id: <news.{sent}>")
    for wanted in ("from:a@{}", "from:@{}", "from:{}", "to:{}", "list:news.{}", "from:bücher"):
        assert has(raw, wanted.format(typed)), wanted
    assert not has(raw, f"from:b@{typed}") and not has(raw, "from:bucher.example")


@pytest.mark.parametrize(
    ("sender", "typed", "expected"),
    [
        ("xn--strae-oqa.example", "Straße.example", True),
        ("straße.example", "xn--strae-oqa.example", True),
        ("xn--strae-oqa.example", "strasse.example", False),
        ("xn--r8jz45g.example", "例え。example", True),
        ("xn--" + "ｂａｎｋ".encode("punycode").decode() + ".example", "bank.example", False),
        ("xn--bank-.example", "bank.example", False),
        ("xn--.example", "xn--.example", True),
    ],
)
def test_only_the_same_domain_matches(sender, typed, expected):
    assert has(headed(f"From: a@{sender}"), f"from:a@{typed}") == expected


def test_a_keyword_that_was_stored_in_ascii_is_the_same_keyword():
    stored = msgspec.json.decode(f'{{"field": "from", "text": "@{ASCII}"}}', type=Keyword)
    assert stored == keyword(f"from:@{UNICODE}") == keyword(f"from:@{ASCII}")


@pytest.mark.parametrize(
    "field",
    [
        "Delivered-To: Club@example.org",
        "X-Original-To: club@example.org",
        "Envelope-to: other@example.org,\n club@example.org",
        "Received: from a (a [192.0.2.1])\n\tby b (Postfix) id 1\n\tfor <club@example.org>; Tue",
        "Received: by b with esmtp (envelope-from <kim@example.net>) for club@example.org; Tue",
    ],
)
def test_to_matches_where_mail_was_delivered_and_the_model_sees_no_more_than_before(field):
    raw = headed(f"Delivered-To: {ANA}", field, "Message-ID: <1@x>")
    assert has(raw, "to:club@example.org") and not has(raw, "to:kim@example.net")
    assert extract(read(raw)) == extract(read(headed("Message-ID: <1@x>")))


def test_each_recipient_of_one_delivery_is_matched_by_their_own_address_alone(ana, daemon):
    bob = ana.home.box(BOB).fill().learn()
    for box in (ana, bob):
        box.tell("always Travel: to:ana+club@example.org")
    raw = mail.of_kind("personal", to="kim@elsewhere.example")
    assert daemon.start().send(raw, "ana+club@example.org", BOB) == [250, 250]
    assert (ana.where(raw), bob.where(raw)) == (["Travel"], ["INBOX"])
    assert b"ana" not in bob.file(raw).read_bytes().partition(b"\nFrom:")[0]
    assert has(ana.file(raw).read_bytes(), "to:ana+club@example.org")


@pytest.mark.parametrize(("own", "other"), [(UNICODE, ASCII), (ASCII, UNICODE)])
def test_users_and_forwards_are_reached_in_either_spelling(home, sink, own, other):
    home.configure(forward={"allowed_domains": [own]}, feedback_address=f"sort@{own}")
    ana = home.box(f"ana@{own}").fill().learn()
    ana.tell(f"forward Invoices: me@{other}")
    assert home.run("deliver", f"ana@{other}", input=mail.of_kind("invoice")).returncode == 0
    [sent] = sink.mail
    assert (sent.mail_from, sent.rcpt_tos) == (f"ana@{ASCII}", [f"me@{ASCII}"])
    assert not sent.smtp_utf8
    home.run("deliver", ana.secret_address.replace(own, other), input=mail.written("pause"))
    assert ana.preferences.paused


@pytest.mark.skipif(not shutil.which("sieve-test"), reason="needs Dovecot's Sieve tools")
def test_an_exported_script_matches_them_alike(ana):
    ana.tell(f"always Travel: from:@{UNICODE}\nalways Invoices: to:club@example.org")
    fields = [
        f"From: a@{ASCII}",
        "X-Original-To: club@example.org",
        "Received: by b\n\tfor <club@example.org>; Tue",
    ]
    script = ana.home.run("export-sieve", ANA).stdout
    assert sieve.filed_by(script, map(headed, fields)) == ["Travel", "Invoices", "Invoices"]
