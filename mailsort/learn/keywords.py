"""Work out how much a user's keywords change a folder's score.

An added keyword counts for less, the more mail in other folders has it. A learned word counts for
less once the user has lowered or removed it.
"""

from collections.abc import Iterable, Sequence
from math import exp, log

import msgspec
import numpy as np

from mailsort.learn.examples import Example
from mailsort.learn.model import Array
from mailsort.learn.preferences import Vote
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.mail.terms import VIEW_MASK, View
from mailsort.mail.words import holds, written

# The model never gives a folder less than FLOOR, and a trusted keyword of weight 1 adds enough
# log-odds to lift it from there to 90%. Under a higher threshold the floor rises along with it.
FLOOR = 0.002
_LOG_ODDS = 8.5
_FLOOR_UNDER_THRESHOLD = 7.9  # in log-odds
_LARGEST_LEAD = 30  # far past certainty
_MOST = 0.9999  # keeps log-odds finite

# Set by the keywords benchmark. With 1 and 2 in their place, wrong keywords cost 2 points of
# accuracy at ten examples a folder.
_OUTSIDE_WEIGHT = 2
_TRUST_POWER = 3
_LEARNED_AT = 2  # examples in its folder, by which the model has half learned a keyword
_LEAST_TRUST = 0.2  # chosen by trial on the benchmark mailboxes

_FIELD: dict[int, str] = {
    View.SUBJECT: "subject",
    View.SENDER: "from",
    View.SENDER_NAME: "from",
    View.LIST: "list",
}


class Weighed(msgspec.Struct, frozen=True):
    """An added keyword, with the examples that hold it inside and outside its folder."""

    vote: Vote
    inside: int
    outside: int

    @property
    def trust(self) -> float:
        share = (self.inside + 1) / (self.inside + 1 + _OUTSIDE_WEIGHT * self.outside)
        return share**_TRUST_POWER

    @property
    def is_overruled(self) -> bool:
        return self.trust < _LEAST_TRUST

    @property
    def boost(self) -> float:
        return _LOG_ODDS * self.vote.weight * self.trust

    @property
    def sway(self) -> float:
        """Its say in which folder is likeliest. What the model has learned is not counted twice."""
        return self.boost / (1 + (self.inside / _LEARNED_AT) / max(self.vote.weight, 1) ** 3)

    @property
    def is_untried(self) -> bool:
        """One plain word, which may mean many things, and which no mail in its folder has yet."""
        keyword = self.vote.keyword
        is_one_word = keyword.field in ("", "subject") and " " not in written(keyword.text)
        return is_one_word and not self.inside and self.vote.weight <= 1

    def without(self, holder: Example, since: float) -> "Weighed":
        """As if one example that has the keyword were not there."""
        if holder.folder == self.vote.folder:
            return Weighed(self.vote, max(self.inside - 1, 0), self.outside)
        if holder.time >= since:
            return Weighed(self.vote, self.inside, max(self.outside - 1, 0))
        return self


def weighed(vote: Vote, filed: Iterable[tuple[Example, Searchable]], since: float) -> Weighed:
    """Mail filed before `since`, when the folder came into use, does not speak against it."""
    holders = [example for example, message in filed if message.has(vote.keyword)]
    inside = {e.identity for e in holders if e.folder == vote.folder}
    outside = {e.identity for e in holders if e.time >= since} - inside
    return Weighed(vote, len(inside), len(outside))


def lifted(confidence: float, folder: int, boosts: Array, threshold: float) -> float:
    """Move the log-odds by as much as the folder's keywords lead those of any other folder."""
    if not boosts.any():
        return confidence
    lead = float(boosts[folder] - np.delete(boosts, folder).max(initial=0))
    start = max(_log_odds(confidence), _log_odds(threshold) - _FLOOR_UNDER_THRESHOLD)
    moved = start + min(max(lead, -_LARGEST_LEAD), _LARGEST_LEAD)
    return 1 / (1 + exp(-moved)) if lead else confidence


def _log_odds(share: float) -> float:
    share = min(max(share, FLOOR), _MOST)
    return log(share / (1 - share))


def as_keyword(key: int, text: str, sender: str) -> Keyword:
    """One of the model's terms, as a user would type it."""
    view = key & VIEW_MASK
    if view == View.CORRESPONDENT:
        return Keyword("from" if text == sender else "to", text)
    if view == View.THREAD:
        return Keyword("thread", "")
    return Keyword(_FIELD.get(view, ""), text)


def still_counted(votes: Sequence[Vote], terms: Sequence[Keyword]) -> Array:
    """How much each learned term counts after one folder's votes. A word takes its pairs along."""
    counted = np.ones(len(terms))
    for vote in votes:
        wanted = vote.keyword
        fields = (wanted.field,) if wanted.field else ("", "subject")
        for index, term in enumerate(terms):
            if term.field in fields and holds(term.text, wanted.text):
                counted[index] = min(counted[index], vote.learned)
    return counted
