"""A Case gathers what the rules in decide.py need to know about one message and one filter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from mailsort.learn.filter import Filter, Folder
from mailsort.learn.keywords import FLOOR, lifted
from mailsort.learn.model import INBOX_POSITION
from mailsort.learn.preferences import ruling
from mailsort.learn.scores import Scores
from mailsort.mail.keyword import Searchable
from mailsort.mail.message import Message
from mailsort.verdict import Basis, Meaning, Reason

_ONLY_A_RULE_IS_SURE = 0.9999  # the highest confidence below 1 that a verdict's four places hold

# Tells what a message means. It raises NoLanguageModel if it cannot. One that only looks up what
# is kept gives None for other mail, which then counts as routine.
Reader = Callable[[Message], Meaning | None]


@dataclass(frozen=True)
class Choice:
    best: int  # a position among the filter's folders
    confidence: float
    basis: Basis
    detail: str = ""
    reasons: tuple[Reason, ...] | None = None  # None: the model's and the keywords'
    drag: str = ""

    @property
    def moves(self) -> bool:
        is_chosen = self.basis in ("model", "keyword", "drags", "rule", "profile", "kind")
        return is_chosen and self.best != INBOX_POSITION


class Case:
    """Folders are numbered by position."""

    def __init__(
        self,
        filter_: Filter,
        message: Searchable,
        scores: Scores,
        threshold: float,
        reader: Reader | None,
    ) -> None:
        self.filter, self.message, self.mail, self.scores = (
            filter_,
            message,
            message.message,
            scores,
        )
        self.threshold = min(threshold, _ONLY_A_RULE_IS_SURE)
        self.reader = reader  # None where the admin wants no language model
        self.meaning_read: Meaning | None = None
        self.always, self.never = ruling(filter_.setup.preferences.rules, message)
        self.keywords = [k for k in filter_.setup.keywords if message.has(k.vote.keyword)]
        self.boosts, sways = np.zeros((2, len(filter_.setup.folders)))
        for keyword in self.keywords:
            self.boosts[filter_.position[keyword.vote.folder]] += keyword.boost
            sways[filter_.position[keyword.vote.folder]] += keyword.sway
        order = np.argsort(-np.log(scores.chance + FLOOR) - sways, kind="stable")
        self.ranking: list[int] = order.tolist()

    def folder(self, position: int) -> Folder:
        return self.filter.setup.folders[position]

    @cached_property
    def likeliest(self) -> int:
        """Most mail like this may lie in INBOX only because the user has not dragged it yet."""
        if self.ranking[0] == INBOX_POSITION and self.passes(self.scores.likeliest_folder):
            return self.scores.likeliest_folder
        return self.ranking[0]

    def lifted(self, folder: int, to_pass: float = 0.0) -> float:
        """The confidence with keywords. A trusted one lifts it past any threshold that is given."""
        with_keywords = lifted(self.scores.confidence(folder), folder, self.boosts, to_pass)
        return min(with_keywords, _ONLY_A_RULE_IS_SURE)

    def passes(self, folder: int) -> bool:
        return self.lifted(folder, self.threshold) >= self.threshold

    def meaning(self) -> Meaning | None:
        """This is what may run the language model. Raises NoLanguageModel."""
        if self.reader and not self.meaning_read:
            self.meaning_read = self.reader(replace(self.mail, opening=self.scores.own_opening()))
        return self.meaning_read

    @property
    def is_a_firms_first_mail(self) -> bool:
        mail = self.mail
        is_known = self.scores.senders_mail.any() or self.filter.sent.writes_to(mail.sender)
        return not (is_known or mail.thread or mail.report) and self.scores.is_a_firms
