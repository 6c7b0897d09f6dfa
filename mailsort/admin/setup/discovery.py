"""Find the IMAP and SMTP servers for a mail address.

It tries the table of providers, then autoconfig, then SRV records, then MX records.
"""

from typing import NamedTuple

from mailsort.admin.setup import autoconfig, providers, records
from mailsort.admin.setup.providers import Server
from mailsort.domains import in_ascii


class Found(NamedTuple):
    server: Server
    is_doubtful: bool = False  # only DNS, which can be forged, ties it to the domain (RFC 6186 §6)


def domain_of(address: str) -> str:
    return in_ascii(address).rpartition("@")[2]


def find(address: str) -> Found | None:
    domain = domain_of(address)
    if server := providers.by_domain(domain):
        return Found(server)
    if server := autoconfig.find(domain, address):
        return Found(providers.by_url(server.url, domain) or server)
    if server := records.by_srv(domain):
        if known := providers.by_url(server.url, domain):
            return Found(known)
        hosts = [Server(url).host for url in (server.url, server.relay) if url]
        return Found(server, not all(f".{host}".endswith(f".{domain}") for host in hosts))
    hosted = filter(None, map(providers.by_exchanger, records.exchangers(domain)))
    return next(map(Found, hosted), None)
