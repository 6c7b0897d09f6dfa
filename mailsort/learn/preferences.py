"""Preferences hold the keywords, rules, actions and settings that a user has set by command.

Folders are named by id, so all of these survive a folder's renaming.
"""

from collections.abc import Container, Sequence
from typing import Literal

import msgspec

from mailsort.mail.keyword import Keyword, Searchable

ProfileKind = Literal["prototype", "linear", "rules"]
Digest = Literal["unread", "daily", "weekly", "off"]
Caution = Literal["low", "normal", "high"]


class Vote(msgspec.Struct, frozen=True):
    """A user's word on one keyword for one folder."""

    folder: int
    keyword: Keyword
    weight: float = 0.0  # added, on the 0 to 2 scale of Stumpf et al.
    learned: float = 1.0  # how much of what was learned about it still counts
    in_profile: bool = False  # it was added while a profile decided


class Rule(msgspec.Struct, frozen=True):
    folder: int
    always: bool  # or else never
    keywords: tuple[Keyword, ...]  # all must match

    @property
    def condition(self) -> str:
        return " & ".join(map(str, self.keywords))

    def said(self, folder_name: str) -> str:
        return f"{'always' if self.always else 'never'} {folder_name}: {self.condition}"


class Action(msgspec.Struct, frozen=True):
    folder: int
    kind: Literal["forward", "discard"]
    address: str = ""


class Preferences(msgspec.Struct, frozen=True):
    votes: tuple[Vote, ...] = ()
    rules: tuple[Rule, ...] = ()  # oldest first
    actions: tuple[Action, ...] = ()
    profile: ProfileKind | None = None  # the one that decides, in place of the model
    digest: Digest = "unread"
    opted_in: bool = False  # it counts only where the admin allows that
    paused: bool = False
    paused_folders: tuple[int, ...] = ()
    caution: Caution = "normal"
    tidy_after: int | None = None  # seconds
    junk: bool | None = None  # whether the model may file in Junk; None: as the server has it

    def vote(self, folder: int, keyword: Keyword) -> Vote:
        found = (v for v in self.votes if (v.folder, v.keyword) == (folder, keyword))
        return next(found, Vote(folder, keyword))

    def with_vote(self, vote: Vote) -> "Preferences":
        votes = [v for v in self.votes if (v.folder, v.keyword) != (vote.folder, vote.keyword)]
        if vote != Vote(vote.folder, vote.keyword):
            votes.append(vote)
        return msgspec.structs.replace(self, votes=tuple(votes))

    def within(self, folders: Container[int]) -> "Preferences":
        """Less what was said about folders that are gone."""
        return msgspec.structs.replace(
            self,
            votes=tuple(vote for vote in self.votes if vote.folder in folders),
            rules=tuple(rule for rule in self.rules if rule.folder in folders),
            actions=tuple(action for action in self.actions if action.folder in folders),
        )

    def action(self, folder: int) -> Action | None:
        return next((action for action in self.actions if action.folder == folder), None)


def ruling(rules: Sequence[Rule], message: Searchable) -> tuple[Rule | None, dict[int, Rule]]:
    """The always rule that decides, and the never rules that match, by folder id.

    Never beats always. Among always rules the one with most keywords wins, and then the newest.
    """
    matched = [rule for rule in reversed(rules) if all(map(message.has, rule.keywords))]
    never = {rule.folder: rule for rule in matched if not rule.always}
    always = [rule for rule in matched if rule.always and rule.folder not in never]
    return max(always, key=lambda rule: len(rule.keywords), default=None), never
