"""What DNS says of a domain's mail servers. A failed look-up counts as no record."""

from contextlib import suppress
from typing import Any

import dns.exception
import dns.resolver

from mailsort.admin.setup import typed
from mailsort.admin.setup.providers import Server
from mailsort.errors import Problem

_SECONDS = 3.0  # for each look-up


def by_srv(domain: str) -> Server | None:
    """RFC 6186, with TLS from the first byte preferred, as in RFC 8314 §5.1."""
    if not (url := _service(domain, "imaps", "imaps") or _service(domain, "imap", "imap")):
        return None
    relay = _service(domain, "submissions", "smtps") or _service(domain, "submission", "smtp")
    return Server(url, relay)


def exchangers(domain: str) -> list[str]:
    """The preferred MX hosts. A backup says nothing of where the mailboxes are."""
    found = _records(domain, "MX")
    first = min((record.preference for record in found), default=0)
    return [str(one.exchange).rstrip(".").lower() for one in found if one.preference == first]


def _service(domain: str, name: str, scheme: str) -> str:
    found = _records(f"_{name}._tcp.{domain}", "SRV")
    for record in sorted(found, key=lambda one: (one.priority, -one.weight)):
        with suppress(Problem):  # such as the target ".", which means "not offered" (§3.4)
            return typed.url(scheme, str(record.target), record.port)
    return ""


def _records(name: str, kind: str) -> list[Any]:
    try:
        return list(dns.resolver.resolve(f"{name}.", kind, lifetime=_SECONDS))
    except (dns.exception.DNSException, OSError, ValueError):
        return []
