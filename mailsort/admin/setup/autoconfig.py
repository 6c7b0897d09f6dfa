"""A domain's own description of its servers, in Thunderbird's format. Only HTTPS is trusted."""

import queue
import ssl
import threading
import time
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from mailsort.admin.setup import typed
from mailsort.admin.setup.providers import Server
from mailsort.errors import Problem

SECONDS = 6.0  # for all of it, however slowly a server answers
_MOST_BYTES = 2**17
_PLACES = (
    "https://autoconfig.{}/mail/config-v1.1.xml",
    "https://{}/.well-known/autoconfig/mail/config-v1.1.xml",
)
_SUFFIXES = {"SSL": "s", "STARTTLS": ""}  # of the scheme, best first; "plain" is never used


def find(domain: str, address: str) -> Server | None:
    """The address itself is sent to nobody."""
    deadline = time.monotonic() + SECONDS
    for answer in [_in_background(place.format(domain)) for place in _PLACES]:
        with suppress(queue.Empty):
            document = answer.get(timeout=max(deadline - time.monotonic(), 0))
            if server := _read(document, address):
                return server
    return None


def _in_background(url: str) -> queue.Queue[bytes]:
    """A socket's timeout covers neither a name's look-up nor an answer that trickles."""
    answer: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=lambda: answer.put(_fetch(url)), daemon=True).start()
    return answer


def _fetch(url: str) -> bytes:
    """Empty after any failure. The opener has no other scheme, so no redirect leaves HTTPS."""
    opener = urllib.request.OpenerDirector()
    for handler in (
        urllib.request.ProxyHandler({"https": proxy} if (proxy := _proxy()) else {}),
        urllib.request.HTTPSHandler(context=ssl.create_default_context()),
        urllib.request.HTTPRedirectHandler(),
        urllib.request.HTTPErrorProcessor(),
        urllib.request.HTTPDefaultErrorHandler(),
        urllib.request.UnknownHandler(),
    ):
        opener.add_handler(handler)
    try:
        with opener.open(url, timeout=SECONDS) as response:
            document: bytes = response.read(_MOST_BYTES + 1)
    except (OSError, HTTPException, ValueError):
        return b""
    return document if len(document) <= _MOST_BYTES else b""


def _proxy() -> str | None:
    return urllib.request.getproxies().get("https")


def _read(document: bytes, address: str) -> Server | None:
    try:
        root = ElementTree.fromstring(document, forbid_dtd=True)
    except (ParseError, ValueError, LookupError):
        return None
    url, login = _best(root, "incomingServer", "imap", address)
    relay, relay_login = _best(root, "outgoingServer", "smtp", address)
    if not url:
        return None
    return Server(url, relay if relay_login == login else "", "" if login == address else login)


def _best(root: Element, tag: str, protocol: str, address: str) -> tuple[str, str]:
    """A URL and its login, or two empty strings."""
    for security, suffix in _SUFFIXES.items():
        for entry in root.iterfind(f"emailProvider/{tag}[@type='{protocol}']"):
            host, port, kind, login = (
                _filled(entry.findtext(name, ""), address)
                for name in ("hostname", "port", "socketType", "username")
            )
            if kind.upper() == security and login.isprintable():
                with suppress(Problem, ValueError):
                    return typed.url(protocol + suffix, host, int(port)), login or address
    return "", ""


def _filled(text: str, address: str) -> str:
    local, _, domain = address.partition("@")
    for name, value in (("ADDRESS", address), ("LOCALPART", local), ("DOMAIN", domain)):
        text = text.replace(f"%EMAIL{name}%", value)
    return text.strip()
