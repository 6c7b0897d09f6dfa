"""Where an IMAP server or a relay is, and how the way to it is secured."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

_PORTS = {"imap": 143, "imaps": 993, "smtp": 587, "smtps": 465}


def is_loopback(host: str) -> bool:
    return bool(re.fullmatch(r"localhost|127(\.\d+){3}|::1", host))


def is_a_host(host: str) -> bool:
    """Whether a socket would take it."""
    try:
        return bool(host.encode("idna"))
    except UnicodeError:
        return False


class Endpoint(NamedTuple):
    host: str
    port: int
    is_tls: bool  # from the first byte (RFC 8314)

    def needs_starttls(self, ca_file: str) -> bool:
        """Only loopback is spoken to in clear, and only if there is no certificate to check."""
        return not self.is_tls and (bool(ca_file) or not is_loopback(self.host))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse(key: str, url: str, protocol: str) -> Endpoint:
    """Raises a ValueError that does not repeat the URL, since it may hold a password."""
    advice = f'{key} is not a server\'s URL. Write it like "{protocol}s://{protocol}.example.net"'
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise ValueError(advice) from None
    if "@" in parts.netloc:
        raise ValueError(f"{key} holds a login or a password. Leave only the host and the port")
    has_more = parts.path.strip("/") or parts.query or parts.fragment or " " in host
    if parts.scheme not in (protocol, f"{protocol}s") or not is_a_host(host) or has_more:
        raise ValueError(advice)
    return Endpoint(host, port or _PORTS[parts.scheme], parts.scheme != protocol)
