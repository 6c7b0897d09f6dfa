"""What a back end provides: `Mailbox` for one user's mail, and `Store` for all users.

References, cursors and marks are opaque strings. Ledgers keep them, and only the back end that
made one reads it. A failure that may pass is an OSError.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Literal, NamedTuple, Protocol

import msgspec

from mailsort.errors import Problem
from mailsort.learn.kinds import Kind
from mailsort.mail import wire
from mailsort.state.accounts import User

INBOX_REF = ""


class UnknownUser(Problem):
    """Mail for this address can be refused."""


class StoreMissing(Problem):
    """Nobody can tell who is a user now, so mail must wait."""


class Declined(OSError):
    """The server said no, for a reason that will not pass by itself."""


class Unavailable(ConnectionError):
    """The server said no to one command, and may say yes later."""


class Listed(NamedTuple):
    """A folder as the back end has it now."""

    name: str  # UTF-8, with / between levels
    kind: Kind
    ref: str
    mark: str = ""  # stays through a rename, and differs for a folder that is made anew


class Copy(msgspec.Struct, frozen=True, gc=False):
    """One stored instance of a message. Its reference stays while its flags change."""

    ref: str
    is_read: bool
    is_flagged: bool = False
    is_answered: bool = False
    keywords: frozenset[str] = frozenset()  # in lower case; only `current` gives them


class Changes(NamedTuple):
    cursor: str
    copies: list[Copy] | None  # all that the folder holds, or None if nothing has changed
    is_sure: bool = True  # if not, None may hide that a copy has been flagged as deleted
    is_rolled_back: bool = False  # the folder is again as it was before the cursor
    left_out: int = 0  # copies up to the floor


class Lineage(NamedTuple):
    """What a back end has noted of a message's earlier copies. Ledgers keep it."""

    guids: tuple[tuple[str, str], ...] = ()
    instances: tuple[str, ...] = ()


class Evidence(NamedTuple):
    """What a back end can tell of a new copy of a known message. It may be nothing."""

    is_restored: bool = False
    may_be_restored: bool = False
    is_original: bool = False  # the server has moved or copied what the mailbox had


class Fetched(NamedTuple):
    ref: str
    raw: bytes
    stored: float  # when it arrived, as the back end has it
    keywords: frozenset[str] = frozenset()
    size: int = 0  # of the whole message, where `headers` leaves out its body
    provenance: str = ""  # for `evidence` and `lineage`
    is_unguarded: bool = False  # a sender may have written its X-Mailsort-* headers

    @property
    def trusted(self) -> bytes:
        return wire.with_trace(self.raw, []) if self.is_unguarded else self.raw


class Unfetched(NamedTuple):
    ref: str
    why: str  # empty if it has only been moved or deleted meanwhile
    is_lasting: bool = False  # it is encrypted or damaged, so fetching it again will not help


class Outline(Protocol):
    """What delivery needs to know of a mailbox."""

    def has_mark(self, mark: str) -> bool:
        """Whether it is surely the mailbox that had this mark."""

    def has(self, folder: str) -> bool: ...

    def trash(self) -> Listed:
        """The folder for discards. It may not exist yet."""

    def server_names(self, folder: str) -> tuple[str, ...]:
        """What Sieve and IMAP call a folder; two guesses, if the server is not known."""


class Mailbox(Outline, Protocol):
    def mark(self) -> str:
        """Tells this mailbox from a later one with the same address."""

    def folders(self) -> list[Listed]:
        """INBOX first."""

    def changes(self, folder: str, cursor: str, floor: str = "") -> Changes:
        """An empty cursor always gets the copies: those after `floor`, which is a reference.

        Raises Declined or Unavailable for a folder that is there, and cannot be opened.
        """

    def older(self, folder: str, floor: str | None, since: float = 0) -> list[str]:
        """The references up to and with `floor`, or all, in the order in which they came."""

    def current(self, folder: str, refs: Sequence[str]) -> list[Copy]:
        """With the flags that they have at this moment. Those that are gone are left out."""

    def fetch(
        self, folder: str, refs: Sequence[str], is_brief: bool = False
    ) -> Iterator[Fetched | Unfetched]:
        """As much of each as is ever parsed; if brief, enough to know it. No flag changes."""

    def download(self, folder: str, ref: str, file: IO[bytes]) -> Unfetched | None:
        """Write the whole of a message to a file, a piece at a time."""

    def headers(self, folder: str, refs: Sequence[str]) -> Iterator[Fetched | Unfetched]:
        """As `fetch`, but bodies may be left out."""

    def evidence(self, provenance: str, folder: str, earlier: Lineage, copies: int) -> Evidence:
        """`folder` is a name. `copies` is how many the mailbox now has of the message. No I/O."""

    def lineage(self, earlier: Lineage, copies: Sequence[tuple[str, str]]) -> Lineage:
        """With further copies, each as its folder's name and its provenance. No I/O."""

    def tag(self, folder: str, refs: Sequence[str], keyword: str, is_set: bool) -> None:
        """Set or clear an IMAP keyword, where the folder keeps such."""

    def move(self, source: str, target: str, refs: Sequence[str]) -> None:
        """With their flags. One that cannot be moved stays where it is."""

    def moves_in_two_steps(self) -> bool:
        """If not, an original that is still there after its move may be the only real copy."""

    def remove(self, folder: str, refs: Sequence[str]) -> None:
        """Only for a second copy that a move has left, and for mailsort's own mail."""

    def create(self, name: str) -> str:
        """Make a folder, if it is not there. Returns its reference."""

    def subscribe(self, folder: str) -> None:
        """So that mail clients show it."""

    def delete_if_empty(self, folder: str) -> None:
        """With its subscription. It stays if it has a subfolder, or mail even at the last."""

    def append(
        self, folder: str, chunks: Iterable[bytes], read: bool = False, arrived: float | None = None
    ) -> str:
        """Returns only once the message is safely stored: its reference, or "" if none is told."""

    def close(self) -> None:
        """Let go of its connection, if it has one. It never raises."""


class Watch(Protocol):
    def renew(self) -> bool:
        """Start, or start again if that is needed. True if changes may have been missed."""

    @property
    def is_watching(self) -> bool:
        """If not, every mailbox must be polled."""

    def reaches(self, address: str) -> bool:
        """If not, work on that mailbox would only wait. A change is reported when it is back."""

    def stop(self) -> None: ...


# urgent: the user may be waiting for it. delivery: a hook has sorted it. missed: it may be any.
Sign = Literal["urgent", "delivery", "missed"]
# Called from any thread, with the user's address. That is None where it may be a new user's change.
OnChange = Callable[[str | None, Sign], None]


class Fault(NamedTuple):
    what: str
    fix: str


class Store(Protocol):
    kind: str  # references and folders' marks from a store of another kind mean nothing

    @property
    def description(self) -> str:
        """Completes "Three users have ..."."""

    def has(self, user: User) -> bool: ...

    def absence(self, address: str) -> Problem:
        """UnknownUser where that is sure, and otherwise StoreMissing."""

    def admit(self, user: User) -> bool:
        """Take the server's or the admin's word for a user, if users cannot be listed."""

    def everyone(self) -> list[User]: ...

    def newcomer(self, address: str, absence: Problem, create: bool) -> User:
        """For the hooks that store mail: whose new mailbox an address names. Raises otherwise."""

    def open(self, user: User) -> Mailbox:
        """It does no I/O yet."""

    def outline(self, user: User) -> Outline:
        """It answers quickly, and so perhaps as of the last sync."""

    def watch(self, on_change: OnChange) -> Watch: ...

    def owners(self) -> set[tuple[int, int]]:
        """The uids and gids that the daemon would need, to read the mail."""

    def local_roots(self) -> list[Path]:
        """What systemd must let the daemon write to."""

    def faults(self, uid: int) -> Iterator[Fault]:
        """For `doctor`: what keeps a daemon with this uid from its work."""
