"""The user's time zone, as the Date of their last command mail had it."""

import re
from datetime import timedelta, timezone

from mailsort.mail import wire
from mailsort.state.ledger import Ledger

_KEY = "time zone"
_OFFSET = re.compile(r":\d\d\s+(?!-0000)([+-](?:0\d|1[0-4])[0-5]\d)\b", re.A)  # RFC 5322 §3.3


def remember(ledger: Ledger, raw: bytes) -> None:
    if found := _OFFSET.search(wire.first_field(raw, "date")):
        ledger.meta.set(_KEY, found[1])


def zone(ledger: Ledger) -> timezone | None:
    if not (offset := ledger.meta.get(_KEY, "")):
        return None
    ahead = timedelta(hours=int(offset[1:3]), minutes=int(offset[3:]))
    return timezone(ahead if offset[0] == "+" else -ahead)
