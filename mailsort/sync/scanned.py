"""What a scan finds in one folder."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mailsort.mail import arrival
from mailsort.mailbox.protocol import Copy, Listed


class Examined(NamedTuple):
    """What a copy that was fetched says about itself."""

    sorted_to: str  # the folder that its header says mailsort chose
    delivery: int
    provenance: str
    movers: frozenset[str]  # the installations of mailsort whose keyword says that they moved it
    is_steered: bool  # its sender's address names its folder
    times: arrival.Times

    @property
    def is_marked(self) -> bool:
        return bool(self.movers)


@dataclass
class Scanned:
    listed: Listed
    cursor: str
    copies: dict[str, Copy] | None  # by reference; None if nothing has changed
    is_sure: bool = True  # that nothing has
    is_rolled_back: bool = False
    old: frozenset[str] = frozenset()  # copies that were there all along, and are only now read
    has_older: bool = False  # mail that has not been read
    has_lost_unseen: bool = False  # mail has left it that was never read
    identities: dict[str, str | None] = field(default_factory=dict)  # by reference
    examined: dict[str, Examined] = field(default_factory=dict)

    @property
    def mail(self) -> set[str]:
        return {identity for identity in self.identities.values() if identity}

    @property
    def unknown(self) -> list[str]:
        return [ref for ref in self.copies or () if ref not in self.identities]
