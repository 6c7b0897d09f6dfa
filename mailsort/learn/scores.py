"""Compute the model's score and confidence in each folder for one message, with the reasons."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import exp

import numpy as np

from mailsort.learn import confidence, drag_rules, novelty, senders, usual
from mailsort.learn.confidence import SIGNALS, Features, Prior
from mailsort.learn.drag_rules import Drag
from mailsort.learn.keywords import as_keyword, still_counted
from mailsort.learn.model import INBOX_POSITION, Array, Model, weigh
from mailsort.learn.preferences import Vote
from mailsort.learn.reasons import FOLDERS_NAME, Reasons, chosen
from mailsort.mail.keyword import Keyword
from mailsort.mail.message import Message
from mailsort.mail.terms import VIEW_MASK, View, extract, key
from mailsort.verdict import Reason

UNSURE = 0.5  # the most confidence that is shown for a folder that a guard has ruled out

_NEAR = 0.3  # less alike than this, an example shows nothing about a message's words
_TERMS = SIGNALS.index("terms")
_NAME = SIGNALS.index("name")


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
        self._model, self._prior, self._message = model, prior, message
        packed, self._texts = extract(message)
        self._evidence = weigh(model, packed, left_out)
        sender = key(View.SENDER, message.sender)
        self.senders_mail = model.sender == sender  # for each example
        if left_out is not None:
            self.senders_mail[left_out] = False
        self.is_a_firms = senders.is_surely_a_firm(message)
        self._likeness = drag_rules.without_other_kinds(
            model, self._evidence, sender, self.is_a_firms
        )
        self._take_out_other_kinds()
        self._counted = {f: self._still_counted(votes) for f, votes in lowered.items()}
        named = self._turn_down()
        self.signals = confidence.signals(model, self._evidence, named)
        self.chance = confidence.chances(model.sizes, self.signals @ prior.signals)
        self._near = confidence.nearest(model, self._evidence)
        self._confidences: dict[int, float] = {}
        self._standings: dict[int, novelty.Standing] = {}

    @property
    def likeliest_folder(self) -> int:
        """Other than INBOX, unless there is none."""
        return int(self.chance[1:].argmax()) + 1 if self.chance[1:].any() else INBOX_POSITION

    def features(self, folder: int) -> Features:
        ridges = self._evidence.ridge
        theirs = confidence.Sender(self.senders_mail, self.is_a_firms)
        return confidence.features(self._model, ridges, self._likeness, self.chance, theirs, folder)

    def confidence(self, folder: int) -> float:
        if folder not in self._confidences:
            calibrated = self._calibrated(folder) if self._model.sizes[folder] else 0.0
            is_strange = self.is_strange(folder)
            self._confidences[folder] = min(calibrated, UNSURE) if is_strange else calibrated
        return self._confidences[folder]

    def likeness_to(self, folder: int) -> float:
        return float(self._near[folder])

    def is_strange(self, folder: int) -> bool:
        return confidence.is_strange(self._model, self._near, folder)

    def has_sender_in(self, folder: int) -> bool:
        """Whether the folder has another message from this one's sender."""
        return bool((self._model.label[self.senders_mail] == folder).any())

    def is_from_a_discussion(self, folder: int) -> bool:
        return novelty.is_from_a_discussion(self._model, self._message, self._model.label == folder)

    def is_near_copy_among(self, examples: Array, views: Sequence[View]) -> bool:
        """Whether those that are like it have all of its terms in these views, but for numbers."""
        rows = np.flatnonzero(examples & (self._evidence.likeness >= _NEAR))
        if not len(rows):
            return False
        keys = self._evidence.keys
        wanted = np.flatnonzero(np.isin(keys & VIEW_MASK, views))
        unknown = wanted[~self._model.table(keys[wanted], rows).any(1)]
        return all(any(map(str.isdigit, self._texts[index])) for index in unknown)

    def own_opening(self) -> str:
        return usual.without_banner(self._model, self._message.opening, self.senders_mail)

    def standing(self, folder: int) -> novelty.Standing:
        if folder not in self._standings:
            found = novelty.standing(self._model, self._evidence, self._message, folder)
            self._standings[folder] = found
        return self._standings[folder]

    @cached_property
    def drag_to_follow(self) -> Drag | None:
        return drag_rules.to_follow(self._model, self._likeness, self._message)

    def correction(self, folder: int) -> Drag | None:
        return drag_rules.correction(self._model, self._likeness, folder)

    def is_like_a_drag(self, folder: int) -> bool:
        return drag_rules.is_like_a_drag(self._model, self._likeness, folder)

    def reasons(self, folder: int) -> Reasons:
        """In log-odds. They add up to all of a folder's score that depends on the message."""
        parts = self.signals[folder] * self._prior.signals
        shares = self._evidence.contributions(self._model, folder) * self._counted.get(folder, 1)
        if shares.sum() > 0 and parts[_TERMS]:
            shares *= float(parts[_TERMS] / shares.sum())
        named, rest = chosen(self._model, self._evidence, self._message, folder, shares, self._term)
        return Reasons((*named, Reason(FOLDERS_NAME, float(parts[_NAME]))), rest)

    def shed_reasons(self) -> None:
        """Free the memory that only `reasons` needs, for a caller that keeps many scores."""
        self._evidence = replace(self._evidence, hit_row=np.empty(0), hit_value=np.empty(0))

    def _calibrated(self, folder: int) -> float:
        if folder != INBOX_POSITION:
            return 1 / (1 + exp(-np.dot(self.features(folder), self._prior.features)))
        rival = self.likeliest_folder
        return min(float(self.chance[folder]), 1 - self.confidence(rival) if rival else 1)

    def _take_out_other_kinds(self) -> None:
        """A correction holds back no other sender's mail, nor routine mail of another kind."""
        model, evidence = self._model, self._evidence
        for row in np.flatnonzero(self._likeness != evidence.likeness):
            source = model.source[row]
            if source > 0 and (
                not self.senders_mail[row]
                or confidence.is_routine(self._likeness, model.label == source)
            ):
                evidence.ridge[:] -= model.pull[:, row] * evidence.likeness[row]

    def _term(self, index: int) -> Keyword:
        return as_keyword(self._evidence.keys.item(index), self._texts[index], self._message.sender)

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
