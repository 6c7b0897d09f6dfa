"""Tell from its trace headers whether the user sent a message, or its sender chose its folder.

Only the fields that the user's server wrote count. A sender can write such fields too, but only
below the server's own.
"""

import re
from email.utils import parseaddr

from mailsort.mail import wire

_LMTP = re.compile(r"\bwith (?:UTF8)?LMTP", re.I)
_WITH_A_LOGIN = re.compile(r"\bwith (?:E|UTF8)SMTPS?A\b")  # RFC 3848
_FOR = re.compile(r"\sfor\s+<?([^\s<>;]+)@", re.I)


def is_own_sent_mail(raw: bytes, address: str = "") -> bool:
    """Of a message in Sent: a client stored it, or it was submitted with a login.

    Anyone can have mail delivered there, as with ana+Sent@. So does a server that keeps a copy of
    what its users send.
    """
    header = wire.split(raw)[0]
    hops, delivered_to = wire.all_fields(header, "received"), wire.first_field(raw, "delivered-to")
    if not (
        hops and (delivered_to or wire.first_field(raw, "return-path") or _LMTP.search(hops[0]))
    ):
        return True
    last_hop = next((hop for hop in hops if not _LMTP.search(hop)), "")
    author = parseaddr(wire.first_field(raw, "from"))[1].lower()
    return bool(_WITH_A_LOGIN.search(last_hop)) and (not delivered_to or address in ("", author))


def names_its_folder(raw: bytes, folder: str) -> bool:
    """Whether its sender chose that folder, with an address like ana+Archive@."""
    addresses = [wire.first_field(raw, "delivered-to").rpartition("@")[0]]
    addresses += _FOR.findall(wire.first_field(raw, "received"))
    levels = "[./]".join(map(re.escape, folder.split("/")))
    return any(re.search(rf"\w\W(?:INBOX[./])?{levels}$", local, re.I) for local in addresses)
