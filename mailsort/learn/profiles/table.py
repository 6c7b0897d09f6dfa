"""Which messages hold which terms, and which terms tell most about a folder."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import xlogy
from sklearn.feature_extraction.text import CountVectorizer

from mailsort.learn.model import Array
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.mail.message import Message
from mailsort.mail.words import words


class Table:
    """Folders are numbered by their position in `folders`."""

    def __init__(self, filed: Sequence[tuple[int, Searchable]], pairs: bool, fields: bool) -> None:
        self.folders, self.label = np.unique([folder for folder, _ in filed], return_inverse=True)
        vectorizer = CountVectorizer(
            analyzer=lambda message: _terms(message, pairs, fields), binary=True, dtype=np.int32
        )
        present = vectorizer.fit_transform([message.message for _, message in filed])
        repeated = np.flatnonzero(np.bincount(present.indices) >= 2)
        self._presence = present[:, repeated].tocsc()
        self._names = vectorizer.get_feature_names_out()[repeated]
        self._holders = np.diff(self._presence.indptr)

    def term(self, column: int) -> Keyword:
        field, _, text = self._names[column].partition(":")
        return Keyword(field, text)

    def presence(self, columns: Array) -> Array:
        """Messages by the given terms: whether each has each."""
        present: Array = self._presence[:, columns].toarray().astype(bool)
        return present

    def telling(self, folder: int, count: int, only_for: bool = False) -> tuple[Array, Array]:
        """The most informative terms about a folder, and the sign of each one's correlation."""
        inside = self.label == folder
        size, total = inside.sum(), len(inside)
        hits = self._presence.T @ inside.astype(np.int32)
        sign = np.sign(hits * total - self._holders * size)
        # What is left unknown about the folder, once it is known whether a message has the term.
        unsure = _entropy(hits, self._holders) + _entropy(size - hits, total - self._holders)
        wanted = np.flatnonzero(sign > 0 if only_for else sign != 0)
        best = wanted[np.argsort(unsure[wanted], kind="stable")[:count]]
        return best, sign[best]


def _entropy(some: Array, all_: Array) -> Array:
    """Of a yes-or-no split, summed over its members."""
    entropy: Array = xlogy(all_, all_) - xlogy(some, some) - xlogy(all_ - some, all_ - some)
    return entropy


def _terms(message: Message, pairs: bool, fields: bool) -> list[str]:
    """Each as field:text, found exactly where that keyword would match."""
    terms = [":"]  # in every message, so that mail without words is no special case
    for text in (words(message.subject).split(), message.body.split()):
        terms += [f":{word}" for word in text if not word.isdigit()]
        if pairs:
            terms += [f":{a} {b}" for a, b in pairwise(text) if not (a.isdigit() or b.isdigit())]
    if fields:
        for field, value, mark in (("from", message.sender, "@"), ("list", message.list_id, ".")):
            if mark in value and not set(value) & set(' ",&='):
                terms.append(f"{field}:{value}")
    return terms
