"""A Change describes what a command will do, which folders it depends on, and how to undo it.

Ledgers store the changes that wait for `confirm`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from mailsort.commands.command import Changing, Suggest, Sweep
from mailsort.commands.outcomes import Effect
from mailsort.learn.filter import Folder
from mailsort.learn.preferences import Action, Preferences, Rule, Vote
from mailsort.learn.suggestions.proposal import Proposal
from mailsort.state.ledger.history import Before
from mailsort.state.ledger.messages import Memory
from mailsort.training import Taught


class Move(NamedTuple):
    identity: str
    source: int
    target: int  # may be the source, where the user says that a message belongs where it is


class Undoing(msgspec.Struct, frozen=True):
    """What an undo does, besides putting preferences and memories back."""

    entries: tuple[int, ...]  # of history
    before: Before  # the doubts and the marks of placing to put back
    returns: tuple[Move, ...]
    asked_for: tuple[str, ...]  # these return although the user placed them
    tidied: tuple[str, ...]  # these are marked as placed, or they would be tidied again
    deletes: tuple[int, ...]  # the folders that mailsort made
    takes_back_old_moves: bool
    revives: tuple[Action, ...]  # forwards and discards that are in force again after it
    is_recent: bool  # so the user remembers its entries, and no older format recorded them


class FolderSeen(NamedTuple):
    """A folder as it was when a change was planned."""

    id: int
    name: str
    is_present: bool
    is_doubted: bool


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    command: Changing  # with nothing left to choose, so that planning it again gives the same
    outcomes: Sequence[Effect] = ()
    preferences: Preferences | None = None
    memories: dict[str, Memory] = {}
    trusts: int = 0  # a folder whose doubt it ends
    put: Move | None = None  # a message that the user places
    sweeps: dict[str, int] = {}  # where each message in INBOX goes
    proposals: tuple[Proposal, ...] = ()  # the folders to make and fill
    makes: Folder | None = None  # that its rules name, and that is not there yet
    undoes: Undoing | None = None
    renews_secret: bool = False
    # planning.plan fills in these two.
    rests_on: tuple[FolderSeen, ...] = ()
    inverse: Before = Before()

    @property
    def is_in_history(self) -> bool:
        """A secret that may have leaked must not come back, so `undo` passes over a new one."""
        return not (self.undoes or self.renews_secret)

    @property
    def moves_mail_only(self) -> bool:
        """Such a change shows its own plan, and no status panel."""
        return isinstance(self.command, Sweep | Suggest)

    @property
    def is_empty(self) -> bool:
        return self.moves_mail_only and not (self.sweeps or self.proposals)

    @property
    def waits_for_folders(self) -> bool:
        """Until they are made or deleted, the filter cannot show what it did."""
        return bool(self.proposals or (self.undoes and self.undoes.deletes))

    @property
    def altered(self) -> frozenset[Vote | Rule | Action]:
        """The keywords, rules and actions that it adds or takes away."""
        if not (self.preferences and self.inverse.preferences):
            return frozenset()
        new, old = self.preferences, self.inverse.preferences.undo(self.preferences)
        return _items(old) ^ _items(new)

    def is_the_same_as(self, other: "Change") -> bool:
        """Whether a user who was shown one was shown the other. Each may leave other things be."""
        return self.altered == other.altered and self._shown() == other._shown()

    def _shown(self) -> "Change":
        """As it is after storing, which makes lists of tuples. Memories differ by their times."""
        bare = msgspec.structs.replace(self, preferences=None, memories={}, inverse=Before())
        return msgspec.json.decode(msgspec.json.encode(bare), type=Change)

    def applied_to(self, taught: Taught) -> Taught:
        doubted = taught.doubted - {self.trusts}
        if self.undoes:
            doubted |= self.undoes.before.doubts.keys()
        preferences = self.preferences or taught.preferences
        return replace(taught.remembering(self.memories), preferences=preferences, doubted=doubted)


def _items(preferences: Preferences) -> frozenset[Vote | Rule | Action]:
    return frozenset[Vote | Rule | Action]().union(
        preferences.votes, preferences.rules, preferences.actions
    )
