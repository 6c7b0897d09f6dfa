"""One user's filter: everything that a verdict depends on, as one value."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from mailsort.learn.confidence import PRIOR, Prior
from mailsort.learn.keywords import Weighed
from mailsort.learn.kinds import Kind as Kind
from mailsort.learn.model import Array, Model
from mailsort.learn.preferences import Preferences, Vote
from mailsort.learn.profiles.profile import Profile
from mailsort.learn.scores import Scores
from mailsort.learn.sent import Sent
from mailsort.mail.message import Message

DESTINATIONS = ("inbox", "plain", "junk")
BINS = ("trash", "expunged")


class Folder(msgspec.Struct, frozen=True):
    id: int
    name: str  # UTF-8, with / between levels
    kind: Kind = "plain"
    ref: str = ""  # the mailbox's own reference to it
    since: float = 0.0  # when it came into use; 0 if it held mail at the first start


class Read(msgspec.Struct, frozen=True):
    """What is known from the filed mail that the language model has read. See reading.py."""

    routine: tuple[int, ...] = ()  # the rows of the examples that are not urgent
    needs_filed: dict[int, tuple[str, ...]] = {}  # by the folders that are kept for urgent mail
    folder_of_kind: dict[str, int] = {}


class Setup(msgspec.Struct, frozen=True):
    """The part of a filter that is not the model."""

    folders: tuple[Folder, ...]  # the destinations, INBOX first, in the model's order
    preferences: Preferences = Preferences()  # about those folders only
    keywords: tuple[Weighed, ...] = ()
    profile: Profile | None = None  # as learned, before the user's edits
    read: Read = Read()
    sent: bytes = b""  # see sent.py
    secret: str = ""  # of the user's address for commands
    mailbox: str = ""  # the mark of the mailbox that it was learned from
    learns_junk: bool = False  # or else only the user's own drags and rules file in Junk
    revision: str = ""  # of the ledger
    fingerprint: str = ""  # of what the model was fitted on


@dataclass(frozen=True)
class Filter:
    setup: Setup
    model: Model
    prior: Prior = PRIOR

    @cached_property
    def position(self) -> dict[int, int]:
        return {folder.id: index for index, folder in enumerate(self.setup.folders)}

    @cached_property
    def sent(self) -> Sent:
        return Sent(self.setup.sent)

    @cached_property
    def is_routine(self) -> Array:
        """For each example, whether it is known not to be urgent."""
        known = np.zeros(len(self.model.label), bool)
        known[list(self.setup.read.routine)] = True
        return known

    @cached_property
    def lowered(self) -> dict[int, list[Vote]]:
        lowered: dict[int, list[Vote]] = {}
        for vote in self.setup.preferences.votes:
            if vote.learned < 1:
                lowered.setdefault(self.position[vote.folder], []).append(vote)
        return lowered

    @cached_property
    def profile(self) -> Profile | None:
        """The profile that decides, with the user's edits."""
        return self.setup.profile.edited(self.edits) if self.setup.profile else None

    @property
    def edits(self) -> list[Vote]:
        """A profile cannot weigh a keyword. So one that was meant for the model, and that the
        mailbox overrules, is kept out of it."""
        overruled = [known.vote for known in self.setup.keywords if known.is_overruled]
        return [
            vote
            for vote in self.setup.preferences.votes
            if vote.in_profile or vote not in overruled
        ]

    def scores(self, message: Message, left_out: int | None = None) -> Scores:
        return Scores(self.model, self.prior, message, self.lowered, left_out)
