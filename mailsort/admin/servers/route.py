"""Find out from Postfix's settings how it delivers to Dovecot: over LMTP, or through the LDA."""

import re
from dataclasses import dataclass
from pathlib import Path

from mailsort.admin.servers.postfix import Postfix
from mailsort.config import Config

_TRANSPORTS = ("virtual_transport", "mailbox_transport", "local_transport", "relay_transport")
_LDA = re.compile(r"/[^\s\"'=]*(?:dovecot-lda|dovecot/deliver)\b")
_LMTP_PORT = 24


@dataclass(frozen=True)
class Lmtp:
    host: str  # or the path of a socket
    port: int = 0

    def __str__(self) -> str:
        return f"LMTP at {self.host}:{self.port}" if self.port else f"LMTP at {self.host}"


@dataclass(frozen=True)
class Lda:
    program: str

    def __str__(self) -> str:
        return self.program


def to_dovecot(postfix: Postfix, address: str) -> Lmtp | Lda | None:
    """None if Postfix stores the mail itself. `address` is any user's."""
    looked_up = (postfix.lookup("transport_maps", key) for key in (address, address.split("@")[-1]))
    for transport in (*looked_up, *map(postfix.value, _TRANSPORTS)):
        name, _, next_hop = transport.partition(":")
        for service in postfix.services:
            if service.name != f"{name}/unix":
                continue
            if service.program == "lmtp" and next_hop:
                return _lmtp(next_hop, Path(postfix.value("queue_directory")))
            if service.program == "pipe" and (program := _LDA.search(service.line)):
                return Lda(program[0])
    program = _LDA.search(postfix.value("mailbox_command"))
    return Lda(program[0]) if program else None


def advice(config: Config) -> str:
    """For a Postfix that stores the mail itself."""
    if config.imap and config.imap.system_users:
        return "Set mailbox_transport, as in docs/imap.md."
    return "Set virtual_transport, as in docs/stock-debian.md."


def _lmtp(next_hop: str, queue: Path) -> Lmtp:
    """lmtp(8), "Destination syntax"."""
    if next_hop.startswith("unix:"):
        return Lmtp(str(queue / next_hop.removeprefix("unix:")))
    place = re.fullmatch(r"(?:inet:)?\[?(.*?)\]?(?::(\d+))?", next_hop)
    assert place
    return Lmtp(place[1], int(place[2] or _LMTP_PORT))
