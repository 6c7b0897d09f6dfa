"""Parse the answers that people type or paste in `setup`, such as an address or a server.

On a bad answer, each function raises a Problem that says what to type.
"""

import re
from typing import NamedTuple
from urllib.parse import unquote

from mailsort import endpoint
from mailsort.domains import in_ascii
from mailsort.errors import Problem
from mailsort.state import accounts

NOT_TEXT = "That has characters that cannot be read. Type it again."

_AROUND = " \t\r\n\"'`‘’“”«»<>,;\u00a0\u200b\ufeff"
_ADDRESS = re.compile(r"[\w+=&%#!'-][\w.+=&%#!'-]*@[^\s@/\\<>:,;\"?#.]+(\.[^\s@/\\<>:,;\"?#.]+)*")
_HOST = re.compile(r"[a-z0-9_.:-]+")
_STARTTLS_PORTS = (":143", ":1143")  # the second is Proton Bridge's
_YES, _NO = ("y", "yes", "ok"), ("n", "no")


class Server(NamedTuple):
    url: str
    login: str  # empty if none was named


def text(answer: str) -> str:
    if re.search(r"[\0\ud800-\udfff]", answer):
        raise Problem(NOT_TEXT)
    return answer


def address(answer: str) -> str:
    """Also from `Ana <Ana@Example.net>` and `mailto:ana@example.net`."""
    named = re.fullmatch(r"[^<>]*<([^<>]*)>\W*", answer)
    plain = accounts.plain((named[1] if named else answer).strip(_AROUND))
    plain = plain.removeprefix("mailto:").rstrip(".")
    if not (_ADDRESS.fullmatch(plain) and plain.isprintable()):
        raise Problem("That is not a mail address. Write it like ana@example.net")
    return plain


def server(answer: str) -> Server:
    """A URL, or a host with or without a port. `LOGIN@` may stand before the host."""
    advice = "That is not an IMAP server. Write it like imap.example.net"
    scheme, _, rest = text(answer).strip(_AROUND).rpartition("://")
    login, _, place = rest.rstrip("/").rpartition("@")
    if ":" in login:
        raise Problem("Leave the password out of the server's name. mailsort asks for it.")
    place = place.lower()
    if not (scheme or re.search(r"[.:]", place) or place == "localhost"):
        raise Problem(advice)
    scheme = scheme.lower() or ("imap" if place.endswith(_STARTTLS_PORTS) else "imaps")
    try:
        host, port, _ = endpoint.parse("server", f"{scheme}://{place}", "imap")
    except ValueError:
        raise Problem(advice) from None
    return Server(url(scheme, host, port, advice), text(unquote(login)))


def url(scheme: str, host: str, port: int, advice: str = "") -> str:
    """Its host is in ASCII, so what is shown is what is connected to."""
    host = in_ascii(host.strip().lower()).rstrip(".")
    place = f"[{host}]" if ":" in host else host
    try:
        usual = endpoint.parse("server", f"{scheme}://{place}", scheme.removesuffix("s")).port
    except ValueError:
        raise Problem(advice) from None
    if not (_HOST.fullmatch(host) and 0 < port < 65536):
        raise Problem(advice)
    return f"{scheme}://{place}" if port == usual else f"{scheme}://{place}:{port}"


def command(answer: str) -> str:
    if not answer:
        raise Problem("Type the command as you would in a shell.")
    return text(answer)


def is_yes(answer: str) -> bool:
    return _choice(answer, _YES, _NO, "Answer yes or no.")


def is_on(answer: str) -> bool:
    on, trial = ("on", "switch on", "start", *_YES), ("try", "t", "trial", "try first", *_NO)
    return _choice(answer, on, trial, "Answer on or try.")


def _choice(answer: str, true: tuple[str, ...], false: tuple[str, ...], advice: str) -> bool:
    word = answer.strip(f"{_AROUND}.!").lower()
    if word not in true + false:
        raise Problem(advice)
    return word in true
