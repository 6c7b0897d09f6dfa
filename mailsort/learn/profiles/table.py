"""Which messages hold which terms, and which terms tell most about a folder."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csc_array
from scipy.special import xlogy

from mailsort.learn.model import Array
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.mail.message import Message
from mailsort.mail.words import words

_GAP = ""  # stands between texts, and in place of numbers. It sorts first, so its rank is 0.


class Table:
    """Folders are numbered by their position in `folders`.

    A term is found exactly where that keyword would match, and is kept if two messages have it.
    It is held as a number, the ranks of its two words, since millions of pairs are slow as text.
    """

    def __init__(self, filed: Sequence[tuple[int, Searchable]], pairs: bool, fields: bool) -> None:
        self.folders, self.label = np.unique([folder for folder, _ in filed], return_inverse=True)
        texts = [_text(message.message, fields) for _, message in filed]
        self._words = sorted({_GAP}.union(*texts), key=lambda word: (":" in word, word))
        rank = {word: 0 if word.isdigit() else place for place, word in enumerate(self._words)}
        ranks = np.concatenate([np.fromiter(map(rank.get, text), np.int64) for text in texts])
        holder = np.repeat(np.arange(len(texts)), [len(text) for text in texts])

        codes, holders = ranks[ranks > 0] * len(rank), holder[ranks > 0]
        if pairs:
            starts = np.flatnonzero((ranks[:-1] > 0) & (ranks[1:] > 0))
            codes = np.concatenate([codes, ranks[starts] * len(rank) + ranks[starts + 1]])
            holders = np.concatenate([holders, holder[starts]])
        codes, holders = np.divmod(_distinct(codes * len(texts) + holders), len(texts))

        codes, counts = np.unique(codes, return_counts=True)
        repeated = counts >= 2
        self._codes, self._holders = codes[repeated], counts[repeated]
        rows = holders[np.repeat(repeated, counts)]
        self._presence = csc_array(
            (np.ones(len(rows), np.int32), rows, np.cumsum([0, *self._holders])),
            shape=(len(texts), len(self._codes)),
        )

    def term(self, column: int) -> Keyword:
        first, second = divmod(int(self._codes[column]), len(self._words))
        if ":" in self._words[first]:
            field, _, value = self._words[first].partition(":")
            return Keyword(field, value)
        return Keyword("", f"{self._words[first]} {self._words[second]}".strip())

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


def _distinct(values: Array) -> Array:
    """In order. On millions of values, this is several times as fast as `np.unique`."""
    ordered = np.sort(values)
    distinct: Array = ordered[np.diff(ordered, prepend=-1) > 0]
    return distinct


def _text(message: Message, fields: bool) -> list[str]:
    """Its words, and then each field as field:value. No word has a colon."""
    text = [*words(message.subject).split(), _GAP, *message.body.split(), _GAP]
    if fields:
        for field, value, mark in (("from", message.sender, "@"), ("list", message.list_id, ".")):
            if mark in value and not set(value) & set(' ",&='):
                text += [f"{field}:{value}", _GAP]
    return text
