"""Decide whether the words of a command mail are surely the user's own.

A login proves who sent a mail. But a stranger can choose its words: with a `mailto:` link, or with
the subject and `Reply-To` of a mail that the user answers. So a mail is trusted only if it shows
something a stranger cannot know: the secret address, or the Message-ID of a mail from mailsort.
"""

import hmac
import re
import secrets
from collections.abc import Sequence

from mailsort.commands import policy
from mailsort.mail import wire
from mailsort.mail.message import Message

_ADDRESSING = ("delivered-to", "to", "cc")
_OWN_ID = re.compile(r"(?P<nonce>\w+)\.(?P<signature>\w+)\.mailsort(?P<codes>(?:\.\w+)*)@", re.A)
_MOST_CODES = 10


def asker(raw: bytes, request: Message, secret: str) -> str:
    header = wire.split(raw)[0]
    addresses = " ".join(value for name in _ADDRESSING for value in wire.all_fields(header, name))
    is_to_secret = secret in " ".join([addresses.lower(), *request.recipients])
    is_an_answer = any(_is_signed(message_id, secret) for message_id in request.thread)
    return policy.SECRET if is_to_secret or is_an_answer else policy.LOGIN


def message_id(secret: str, codes: Sequence[str], domain: str) -> str:
    """For a message from mailsort, with the codes of the changes that a yes to it confirms."""
    nonce = secrets.token_hex(8)
    parts = [nonce, _signature(nonce, secret), "mailsort", *codes[:_MOST_CODES]]
    return f"<{'.'.join(parts)}@{domain}>"


def answered_codes(request: Message) -> list[str]:
    """Those of mailsort's last message in the thread. Nobody else can know a code that waits."""
    for message_id in reversed(request.thread):
        if found := _OWN_ID.search(message_id):
            return found["codes"].split(".")[1:]
    return []


def _is_signed(message_id: str, secret: str) -> bool:
    found = _OWN_ID.search(message_id)
    if not found:
        return False
    return hmac.compare_digest(found["signature"], _signature(found["nonce"], secret))


def _signature(nonce: str, secret: str) -> str:
    return hmac.new(secret.encode(), nonce.encode(), "sha256").hexdigest()[:20]
