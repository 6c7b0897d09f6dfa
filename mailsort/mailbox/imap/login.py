"""A Login holds the server, user name and credentials for one IMAP mailbox."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from mailsort.config import Credentials
from mailsort.endpoint import Endpoint
from mailsort.state.refusals import Guard


@dataclass(frozen=True)
class Login:
    endpoint: Endpoint
    name: str
    secret: Callable[[], str] = field(compare=False)
    credentials: Credentials = field(default_factory=Credentials)
    master_user: str = ""
    state: Path | None = None  # the user's folder in state_dir

    @property
    def fingerprint(self) -> str:
        """Two servers, or two accounts, may use the same UIDVALIDITY."""
        return f"{zlib.crc32(f'{self.endpoint.host} {self.name}'.encode()):x}"

    @property
    def guard(self) -> Guard | None:
        return Guard(self.state / "imap-refused.json", self.credentials) if self.state else None

    def __str__(self) -> str:
        return f"{self.name} at {self.endpoint}"
