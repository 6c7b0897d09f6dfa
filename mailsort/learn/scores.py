"""What the learned model makes of one message, and the reasons that add up to each score."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import exp

import numpy as np

from mailsort.learn import confidence, drag_rules
from mailsort.learn.confidence import SIGNALS, Features, Prior
from mailsort.learn.keywords import as_keyword, still_counted
from mailsort.learn.model import Array, Model, weigh
from mailsort.learn.preferences import Vote
from mailsort.mail.keyword import Keyword
from mailsort.mail.message import Message
from mailsort.mail.terms import View, extract, key

UNSURE = 0.5  # the most confidence that is shown for a folder that a guard has ruled out

_TERMS = SIGNALS.index("terms")
_NAME = SIGNALS.index("name")
_SENDER = SIGNALS.index("sender")
_NOT_TERMS = {_NAME: "(the folder's name)", _SENDER: "(the sender's usual folder)"}


class Scores:
    """Folders are numbered by position. `lowered` holds each folder's turned-down words."""

    def __init__(
        self,
        model: Model,
        prior: Prior,
        message: Message,
        lowered: dict[int, list[Vote]],
        left_out: int | None = None,
    ) -> None:
        self._model, self._prior, self._sender = model, prior, message.sender
        packed, self._texts = extract(message)
        self._evidence = weigh(model, packed, left_out)
        self._counted = {f: self._still_counted(votes) for f, votes in lowered.items()}
        named = self._turn_down()
        sender = key(View.SENDER, message.sender)
        self.signals = confidence.signals(model, self._evidence, sender, named)
        for folder, counted in self._counted.items():
            self.signals[folder, _SENDER] *= counted[self._evidence.keys == sender].min()
        self.chance = confidence.chances(model.sizes, self.signals @ prior.signals)
        self._near = confidence.nearest(model, self._evidence)
        # The folder that the drag rules send it to, if any.
        self.dragged_to = drag_rules.folder_to_follow(model, self._evidence.likeness)

    def features(self, folder: int) -> Features:
        return confidence.features(self._model, self._evidence, self.chance, self._near, folder)

    def confidence(self, folder: int) -> float:
        if not self._model.sizes[folder]:
            return 0.0
        log_odds = np.dot(self.features(folder), self._prior.features)
        calibrated = 1 / (1 + exp(-log_odds))
        return min(calibrated, UNSURE) if self.is_strange(folder) else calibrated

    def is_strange(self, folder: int) -> bool:
        return confidence.is_strange(self._model, self._near, folder)

    def is_like_a_drag(self, folder: int) -> bool:
        return drag_rules.is_like_a_drag(self._model, self._evidence.likeness, folder)

    def is_corrected(self, folder: int) -> bool:
        return drag_rules.is_corrected(self._model, self._evidence.likeness, folder)

    def reasons(self, folder: int, most: int) -> dict[str, float]:
        """The largest parts of a folder's score, in log-odds; with `most` unbounded, all of it
        that depends on the message."""
        parts = self.signals[folder] * self._prior.signals
        shares = self._evidence.contributions(self._model, folder) * self._counted.get(folder, 1)
        scale = 1.0  # makes the terms' shares of the ridge score add up to its part of the score
        if shares.sum() > 0 and parts[_TERMS]:
            scale = float(parts[_TERMS] / shares.sum())
        reasons: dict[str, float] = defaultdict(float)
        largest = (-shares).argsort()[: 2 * most]  # some merge, being one word in two views
        for index, share in zip(largest.tolist(), (shares[largest] * scale).tolist(), strict=True):
            term = self._term(index)
            name = "(the same thread)" if term.field == "thread" else str(term)
            reasons[name] += share
        for column, name in _NOT_TERMS.items():
            reasons[name] = float(parts[column])
        return reasons

    def shed_reasons(self) -> None:
        """Free the memory that only `reasons` needs, for a caller that keeps many scores."""
        self._evidence = replace(self._evidence, hit_row=np.empty(0), hit_value=np.empty(0))

    def _term(self, index: int) -> Keyword:
        return as_keyword(self._evidence.keys.item(index), self._texts[index], self._sender)

    def _still_counted(self, votes: Sequence[Vote]) -> Array:
        """How much each of the message's terms counts after one folder's votes."""
        touched = []
        for vote in votes:
            touched += [i for i, text in enumerate(self._texts) if vote.keyword.text in text]
        counted = np.ones(len(self._texts))
        counted[touched] = still_counted(votes, [self._term(index) for index in touched])
        return counted

    def _turn_down(self) -> Array:
        """Take turned-down words out of the ridge scores; say how much name words still count."""
        model, evidence = self._model, self._evidence
        ridge, named = evidence.ridge, np.ones(len(model.name_keys))
        for folder, counted in self._counted.items():
            ridge[folder] -= evidence.contributions(model, folder) @ (1 - counted)
            for index in np.flatnonzero(counted < 1):
                same = (model.name_folder == folder) & (model.name_keys == evidence.keys[index])
                named[same] = counted[index]
        return named
