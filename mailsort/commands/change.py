"""A change that a command asks for, as a value. It can be previewed, held or made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mailsort.commands.outcomes import Hold, Outcome
from mailsort.learn.filter import Filter, Folder
from mailsort.learn.preferences import Preferences
from mailsort.learn.suggestions.proposal import Proposal
from mailsort.state.ledger.history import HistoryEntry
from mailsort.state.ledger.messages import Memory
from mailsort.training import Taught


class Put(NamedTuple):
    """One message that the user has placed by a command. Its source may be its target."""

    identity: str
    source: int
    target: int


@dataclass(frozen=True)
class Change:
    outcomes: Sequence[Outcome] = ()
    preferences: Preferences | None = None
    memories: Mapping[str, Memory] = field(default_factory=dict)
    trusts: int | None = None  # a folder whose doubt it ends
    sweeps: Mapping[str, int] = field(default_factory=dict)  # where each message in INBOX goes
    proposals: Sequence[Proposal] = ()  # the folders to make and fill
    makes: Folder | None = None  # that its rules name, and that is not there yet
    put: Put | None = None
    undoes: Sequence[HistoryEntry] = ()
    line: str = ""  # the command in full, where it leaves its message or sender to be found
    summary: str = ""  # for history, where it is not the command itself
    about: str | None = None  # the message whose subject that summary quotes
    hold: Hold | None = None  # why it needs `confirm`, whatever its preview shows
    is_no_slip: bool = False  # so it needs no `confirm`, however much mail it re-routes
    if_not_made: Sequence[Outcome] = ()  # said only while it is tried or held
    explain: Callable[[Filter], Sequence[Outcome]] | None = None  # given the filter that results

    def applied_to(self, taught: Taught) -> Taught:
        return replace(
            taught.remembering(self.memories),
            preferences=self.preferences or taught.preferences,
            doubted=taught.doubted - {self.trusts},
        )
