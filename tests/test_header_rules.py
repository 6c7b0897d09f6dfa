"""Keywords and rules on any header, in mailsort and in the exported script."""

import shutil

import pytest

from mailsort.mail.keyword import Searchable, keyword
from mailsort.mail.message import read
from tests.support import mail, sieve

# A keyword, a header that it matches, and one that it does not.
CASES = [
    ("X-GitHub-Reason: mention", "x-github-reason: Mention", "X-GitHub-Reason: mentioned"),
    ("x-why:review_requested", "X-Why: review_requested", "X-Why-Not: review_requested"),
    ("Reply-To:bob@a.example", "Reply-To: Bob <Bob@a.example>", "Reply-To: jim.bob@a.example"),
    ("sender:b.example", "Sender: x@mail.b.example", "Sender: x@b.example.evil.example"),
    ("sender:bücher.example", "Sender: x@xn--bcher-kva.example", "Sender: x@bucher.example"),
    ("header:Team:büro", "Team: =?utf-8?q?Das_B=C3=9CRO?=", "Team: Büros"),
    ('x-tag:"two words"', "X-Tag: one\nX-Tag: two\n words", "X-Tag: two\nX-Tag: words"),
    ('List-Unsubscribe:"*"', "List-Unsubscribe: <https://c.example/u>", "List-Help: <x>"),
]


def having(header):
    return f"{header}\n".encode() + mail.written("Hello", "Some text")


@pytest.mark.parametrize(("typed", "matching", "other"), CASES)
def test_a_header_matches_by_whole_words_and_addresses(typed, matching, other):
    wanted = keyword(typed)
    assert keyword(str(wanted)) == wanted
    for spelt in (mail.lf, mail.crlf):
        found = [Searchable(read(spelt(having(h)))).has(wanted) for h in (matching, other)]
        assert found == [True, False]


def test_a_rule_on_a_header_beats_the_model_and_reaches_stored_mail(ana):
    def notice(reason):
        return f"X-GitHub-Reason: {reason}\n".encode() + mail.of_kind("project")

    waiting = ana.put("INBOX", notice("mention"), read=False)
    ana.tell("always Travel: X-GitHub-Reason: mention")
    folders = [ana.verdict(notice(reason)).folder for reason in ("mention", "subscribed")]
    assert folders == ["Travel", "Work/Project"]
    ana.confirmed("sweep")
    assert ana.where(waiting) == ["Travel"]


def test_mailsorts_own_headers_cannot_be_named(ana):
    assert "count for nothing" in ana.refusal("always Travel: X-Mailsort-Folder:Travel")
    assert "mailsort" not in read(having("X-Mailsort-Folder: Travel")).header


@pytest.mark.skipif(not shutil.which("sieve-test"), reason="needs Pigeonhole")
def test_the_exported_script_matches_headers_as_mailsort_does(home):
    ana = home.box()
    ana.folder("Found")
    ana.tell("\n".join(f"always Found: {typed}" for typed, _, _ in CASES))
    script = home.run("export-sieve", ana.address).stdout
    messages = [having(header) for _, *headers in CASES for header in headers]
    assert sieve.filed_by(script, messages) == ["Found", "INBOX"] * len(CASES)
