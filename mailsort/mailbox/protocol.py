"""What a back end provides: `Mailbox` for one user's mail, and `Store` for all users.

References, cursors and marks are opaque strings. Ledgers keep them, and only the back end that
made one reads it. A failure that may pass is an OSError.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from mailsort.errors import Problem
from mailsort.learn.filter import Kind
from mailsort.state.accounts import User

INBOX_REF = ""


class UnknownUser(Problem):
    """Mail for this address can be refused."""


class StoreMissing(Problem):
    """Nobody can tell who is a user now, so mail must wait."""


class Listed(NamedTuple):
    """A folder as the back end has it now."""

    name: str  # UTF-8, with / between levels
    kind: Kind
    ref: str
    mark: str = ""  # stays through a rename, and differs for a folder that is made anew


class Copy(NamedTuple):
    """One stored instance of a message. Its reference stays while its flags change."""

    ref: str
    is_read: bool
    is_flagged: bool = False


class Changes(NamedTuple):
    cursor: str
    copies: list[Copy] | None  # all that the folder holds, or None if nothing has changed


class Fetched(NamedTuple):
    """A move keeps `instance`, and a client's upload gets a new `guid`. So a known guid with a new
    instance has been restored from a backup. Both are empty where the back end cannot tell."""

    ref: str
    raw: bytes
    stored: float  # when it arrived, as the back end has it
    guid: str = ""
    instance: str = ""
    links: int = 1  # the places that share the instance, of which a backup may be one


class Unfetched(NamedTuple):
    ref: str
    why: str  # empty if it has only been moved or deleted meanwhile
    is_lasting: bool = False  # it is encrypted or damaged, so fetching it again will not help


class Mailbox(Protocol):
    def mark(self) -> str:
        """Tells this mailbox from a later one with the same address."""

    def has_mark(self, mark: str) -> bool:
        """Whether it is surely the mailbox that had this mark. Delivery asks, so it is quick."""

    def folders(self) -> list[Listed]:
        """INBOX first."""

    def has(self, folder: str) -> bool:
        """Delivery asks, so it is quick."""

    def trash(self) -> Listed:
        """The folder for discards. It may not exist yet."""

    def server_names(self, folder: str) -> tuple[str, ...]:
        """What Sieve and IMAP call a folder; two guesses, if the server is not known."""

    def changes(self, folder: str, cursor: str) -> Changes:
        """An empty cursor always gets the copies."""

    def fetch(
        self, folder: str, refs: Sequence[str], whole: bool = False
    ) -> Iterator[Fetched | Unfetched]:
        """As much of each as is ever parsed, unless the whole is asked for. No flag changes."""

    def move(self, source: str, target: str, refs: Sequence[str]) -> None:
        """With their flags. One that cannot be moved stays where it is."""

    def remove(self, folder: str, refs: Sequence[str]) -> None:
        """Only for an original whose move was cut short, and for mailsort's own test mail."""

    def create(self, name: str) -> str:
        """Make a folder, if it is not there. Returns its reference."""

    def append(
        self, folder: str, chunks: Iterable[bytes], read: bool = False, arrived: float | None = None
    ) -> None:
        """Returns only once the message is safely stored."""


class Watch(Protocol):
    def renew(self) -> bool:
        """Start, or start again if that is needed. True if changes may have been missed."""

    @property
    def is_watching(self) -> bool:
        """If not, every mailbox must be polled."""

    def stop(self) -> None: ...


# Called from any thread, with the user's address and whether the change is a plain delivery.
# The address is None where the change may be a new user's.
OnChange = Callable[[str | None, bool], None]


class Fault(NamedTuple):
    what: str
    fix: str


class Store(Protocol):
    @property
    def description(self) -> str:
        """Completes "Three users have ..."."""

    def has(self, user: User) -> bool: ...

    def absence(self, address: str) -> Problem:
        """UnknownUser where that is sure, and otherwise StoreMissing."""

    def everyone(self) -> list[User]: ...

    def newcomer(self, address: str, absence: Problem, create: bool) -> User:
        """For the hooks that store mail: whose new mailbox an address names. Raises otherwise."""

    def open(self, user: User) -> Mailbox:
        """It does no I/O yet."""

    def watch(self, on_change: OnChange) -> Watch: ...

    def owners(self) -> set[tuple[int, int]]:
        """The uids and gids that the daemon would need, to read the mail."""

    def local_roots(self) -> list[Path]:
        """What systemd must let the daemon write to."""

    def faults(self, uid: int) -> Iterator[Fault]:
        """For `doctor`: what keeps a daemon with this uid from its work."""
