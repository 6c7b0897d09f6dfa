"""Public test messages, where a copy lies beside the checkout."""

import json

import pytest

from mailsort.mail import mime
from mailsort.mail.message import read
from mailsort.mail.words import holds, words
from mailsort.mailbox.maildir import reading as maildir
from mailsort.sorter import Sorter
from mailsort.state import filters
from tests.bench import corpora

MIME = corpora.SHARED / "mime"
pytestmark = pytest.mark.skipif(not MIME.is_dir(), reason="the public test messages are not here")


def test_every_public_message_gets_a_verdict(ana):
    folders = maildir.folders(corpora.path("spamassassin")).values()
    paths = [*MIME.rglob("*.eml"), *(e.path for folder in folders for e in maildir.entries(folder))]
    sorter = Sorter(ana.home.config, filters.Cache())
    assert len(paths) > 6000
    assert [p for p in paths if sorter.classify(ana.user, p.read_bytes()).basis == "unsorted"] == []


def expected_texts(message):
    for part in message["parts"]:
        if part["is_encoding_problem"]:  # sound and pictures in broken base64, given as text
            continue
        match part["body"]:
            case {"Text": text}:
                yield text
            case {"Html": html}:
                yield mime.html_text(html)
            case {"Message": inner}:
                yield from expected_texts(inner)


@pytest.mark.parametrize("path", sorted(MIME.rglob("*.json")), ids=lambda path: path.stem)
def test_the_text_is_as_expected(path):
    expected, message = (
        json.loads(path.read_text("utf-8")),
        read(path.with_suffix(".eml").read_bytes()),
    )
    subjects = [
        h["value"]["Text"] for h in expected["parts"][0]["headers"] if h["name"] == "subject"
    ]
    assert [message.subject] == (subjects or [""])
    assert [
        t for t in map(words, expected_texts(expected)) if t and not holds(message.body, t)
    ] == []
