"""Bytes to a message."""

import json
import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailsort import limits
from mailsort.mail import mime, wire
from mailsort.mail.keyword import Searchable, keyword
from mailsort.mail.message import read
from mailsort.mail.terms import extract
from mailsort.mail.words import fold
from tests.support import mail

EXPECTED = json.loads((mail.SAMPLES / "expected.json").read_text("utf-8"))


def has(raw, typed):
    return Searchable(read(raw)).has(keyword(typed))


@pytest.mark.parametrize("path", sorted(mail.SAMPLES.glob("*.eml")), ids=lambda path: path.name)
@pytest.mark.parametrize("line_ends", [bytes, mail.crlf])
def test_each_sample_holds_its_keywords(path, line_ends):
    raw, expected = line_ends(path.read_bytes()), EXPECTED[path.name]
    assert all(has(raw, word) for word in expected["matches"])
    assert not any(has(raw, word) for word in expected.get("does_not_match", []))


def test_each_sample_is_sorted_and_stored_unchanged(ana):
    for path in mail.SAMPLES.glob("*.eml"):
        raw = ana.deliver(path.read_bytes())
        assert ana.verdict(raw).basis != "unsorted"
        whole = wire.split(raw)[1] if path.name == "forged-verdict.eml" else raw
        assert ana.file(raw).read_bytes().endswith(whole)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("STRASSE", True),
        ('"amount due"', True),
        ('"due amount"', False),
        ("amo", False),
        ("subject:bill", True),
        ("subject:amount", False),
        ("from:Billing@Shop.Example", True),
        ("from:@shop.example", True),
        ("from:hop.example", False),
        ("from:accounts", True),
        ("to:cc@other.example", True),
        ("list:news.shop.example", True),
        ("請求", True),
    ],
)
def test_keywords_match_whole_words_in_their_field(typed, expected):
    sender, body = "Accounts <billing@shop.example>", "The amount\ndue, Straße 1. 請求書です"
    raw = mail.written(
        "Your bill", body, sender, Cc="cc@other.example", List_Id="News <news.shop.example>"
    )
    assert has(raw, typed) == expected


def test_attachment_names_and_attached_messages_are_text():
    outer = mail.parsed(mail.written("outer", "hello"))
    outer.add_attachment(b"%PDF", "application", "pdf", filename="Jahresübersicht.pdf")
    outer.add_attachment(
        mail.parsed(mail.written("inner subject", html="<p>inner <b>te</b>xt</p>"))
    )
    assert all(
        has(outer.as_bytes(), w) for w in ("jahresübersicht", '"inner subject"', '"inner text"')
    )


def test_terms_are_words_pairs_and_correspondents():
    _, terms = extract(read(mail.written("Hi", "Amount DUE 請求書", References="<first@x>")))
    assert {"amount", "amount due", "請 求", "kim@elsewhere.example", "first@x"} <= set(terms)


def test_identity_survives_delivery_and_tells_messages_apart():
    raw = mail.of_kind("invoice")
    changed = b"From x Thu Dec 31\r\nX-TUID: 1\r\nReceived: by x\r\n" + mail.crlf(raw)
    assert wire.identity(changed) == wire.identity(raw) != wire.identity(raw + b"more")


def nested(depth):
    parts = (f"Content-Type: multipart/mixed; boundary=b{i}\n\n--b{i}\n" for i in range(depth))
    return "".join(parts).encode() + b"\ntext\n"


@pytest.mark.parametrize(
    "raw",
    [
        nested(1200),
        b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * (limits.MIME_PARTS + 1),
        b"X: y\n" * (limits.HEADER_COUNT + 1) + b"\nbody\n",
        b"Subject: " + b"x" * limits.HEADER_BYTES + b"\n\nbody\n",
    ],
    ids=["depth", "parts", "headers", "header size"],
)
def test_mail_past_a_limit_on_structure_is_delivered_unsorted(ana, raw):
    with pytest.raises(mime.Unreadable):
        read(raw)
    assert ana.where(ana.deliver(raw)) == ["INBOX"]
    assert ana.file(raw).read_bytes().endswith(raw)
    assert ana.learn().labels(raw) == {}


def test_only_the_start_of_a_long_text_is_read():
    raw = mail.written("", "early " + "filler " * limits.TEXT_CHARS + "late")
    assert has(raw, "early") and not has(raw, "late")
    assert not has(mail.written(html="<div>" * 20_000 + "late"), "late")


@given(st.sampled_from(sorted(mail.SAMPLES.glob("*.eml"))), st.integers(), st.binary(max_size=20))
def test_a_damaged_message_is_read_and_its_body_is_kept(path, seed, junk):
    raw, rng = bytearray(path.read_bytes()), random.Random(seed)
    for _ in range(3):
        at = rng.randrange(len(raw) + 1)
        raw[at : at + rng.randrange(10)] = junk
    extract(read(bytes(raw)))
    traced = wire.with_trace(bytes(raw), [("X-Mailsort-Folder", "A")])
    assert wire.split(traced)[1] == wire.split(bytes(raw))[1]
    assert mime.sorted_to(traced) == "A"


def test_text_that_is_costly_to_read_is_cut_down_first():
    assert len(fold("a" + "\u0f73" * 2000)) < 100
    unclosed = "<p>" + "".join(f"<b a={n}>" for n in range(1500)) + "<p>x" * 1500
    tracemalloc.start()
    assert mime.html_text(unclosed).count("x") == 1500
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 2**20
    parts = (
        b"--b\nContent-Type: text/html\n\n" + b"<ul>" * 5000 + b"late%d\n" % n for n in range(2)
    )
    assert read(b"Content-Type: multipart/mixed; boundary=b\n\n" + b"".join(parts)).body == "late0"


def typed_as(kind, content):
    return f"Content-Type: {kind}\n\n".encode() + content


@pytest.mark.parametrize(
    ("kind", "content", "expected"),
    [
        ("text/plain; Format=Flowed; DelSp=Yes", b"ab \n cd  \nef\ngh", "abcd ef gh"),
        ("text/plain; format=flowed; delsp=yes", b"> ab \n> cd \n>> ef \n-- \ngh", "abcd ef gh"),
        ("text/plain; format=flowed", b"ab \ncd", "ab cd"),
        ("text/plain; delsp=yes", b"ab \ncd", "ab cd"),
        ("text/calendar", b"SUMMARY:re\r\n tro\\Nroom\\, C:\\\\new", "summary retro room c new"),
        ("text/html", '<meta charset="koi8-r">счёт'.encode("koi8-r"), "счёт"),
        ("text/html; charset=us-ascii", "<meta charset=sjis>請求".encode("sjis"), "請 求"),
        ("text/html; charset=utf-8", "<meta charset=koi8-r>счёт".encode(), "счёт"),
        ("text/html", "<meta charset=koi8-r>счёт".encode("utf-8-sig"), "счёт"),
        *(("text/html", f"<meta charset={x}>é".encode(), "é") for x in ("hex", "idna", "utf-16")),
        ("text/plain", "<meta charset=koi8-r>é".encode(), "meta charset koi8 r é"),
        ("text/plain (Plain text); charset=latin1 (West)", b"\xe9", "é"),
    ],
)
def test_text_is_read_as_its_format_says(kind, content, expected):
    assert read(typed_as(kind, content)).body == expected
