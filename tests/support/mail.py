"""Invented messages."""

import itertools
import random
import time
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import formatdate
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborHTMLParser

from mailsort.demo import invented
from mailsort.domains import in_ascii
from mailsort.mail.words import normal

ANA, BOB = "ana@example.org", "bob@example.org"
SAMPLES = Path(__file__).parents[1] / "samples"

_numbers = itertools.count()


def start_again():
    """So that a test gets the same mail, whichever tests ran before it."""
    global _numbers
    _numbers = itertools.count()


def of_kind(kind, seed=None, to=ANA):
    """One of the demo's kinds of mail. Each call gives another message."""
    rng = random.Random(next(_numbers) if seed is None else seed)
    return invented.message(kind, rng, time.time(), in_ascii(to))


def written(subject="", body="", sender="kim@elsewhere.example", to=ANA, html=None, **headers):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = sender, to, subject
    mail["Date"] = formatdate()
    mail["Message-ID"] = f"<{next(_numbers)}.{time.time_ns()}@mail.example>"
    for name, value in headers.items():
        mail[name.replace("_", "-")] = value
    mail.set_content(html or body, subtype="html" if html else "plain")
    return mail.as_bytes()


def answer_to(raw, text, to="sort@example.org"):
    """Ana's reply. It goes to the plain address, as from a client that ignores Reply-To."""
    asked = parsed(raw)
    return written(f"Re: {asked['Subject']}", text, ANA, to, In_Reply_To=asked["Message-ID"])


def parsed(raw):
    return message_from_bytes(raw, policy=policy.default)


def text_of(raw, kind="plain"):
    return parsed(raw).get_body((kind,)).get_content()


def links_in(raw):
    """{label: command} of a reply's HTML; of several with one label, the first."""
    links = reversed(LexborHTMLParser(text_of(raw, "html")).css("a"))
    return {a.text(): command_in(a.attributes["href"]) for a in links}


def command_in(link):
    """As mailsort reads it, from a mail's subject or from the page's address."""
    return normal("".join(value for _, value in parse_qsl(urlsplit(link).query)))


def crlf(raw):
    return raw.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


def lf(raw):
    return raw.replace(b"\r\n", b"\n")
