"""Build the table of messages and terms from which profiles are learned.

It also ranks the terms by how much they tell about a folder.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csc_array

from mailsort.learn.model import Array
from mailsort.learn.profiles import credible
from mailsort.learn.profiles.terms import Terms
from mailsort.mail.keyword import Keyword, Searchable

_ECHO = 0.7  # two terms say the same if this part of the mail with either has both


class Table:
    """Of the credible terms that two messages have. Folders go by their position in `folders`."""

    def __init__(self, filed: Sequence[tuple[int, Searchable]], pairs: bool, fields: bool) -> None:
        self.folders, self.label = np.unique([folder for folder, _ in filed], return_inverse=True)
        self._terms = terms = Terms([one.message for _, one in filed], pairs, fields, least=2)
        members = csc_array(np.eye(len(self.folders), dtype=np.int32)[self.label])
        hits = (terms.presence.T @ members).toarray()  # terms by folders
        is_everywhere = credible.is_everywhere(hits, np.bincount(self.label), terms.lengths)
        self._kept = kept = terms.credible(is_everywhere)
        self._hits, self._holders = hits[kept], terms.holders[kept]
        self._presence = terms.presence[:, kept]
        counts = np.arange(len(filed) + 1)
        self._n_log_n = counts * np.log(np.maximum(counts, 1))

    def term(self, column: int) -> Keyword:
        return self._terms.keyword(self._kept[column])

    def presence(self, columns: Array) -> Array:
        """Messages by the given terms: whether each has each."""
        present: Array = self._presence[:, columns].toarray().astype(bool)
        return present

    def telling(
        self, folder: int, count: int, only_for: bool = False, least_gain: float = -np.inf
    ) -> tuple[Array, Array]:
        """The most informative terms about a folder, and the sign of each one's correlation.

        A term's gain is in nats, summed over the messages.
        """
        size, total = int(np.count_nonzero(self.label == folder)), len(self.label)
        hits = self._hits[:, folder]
        sign = np.sign(hits * total - self._holders * size)
        wanted = np.flatnonzero(sign > 0 if only_for else sign != 0)
        hits, holders = hits[wanted], self._holders[wanted]
        # What is left unknown about the folder, once it is known whether a message has the term.
        unsure = self._entropy(hits, holders) + self._entropy(size - hits, total - holders)
        least = _least(unsure, 2 * count)
        gain = self._entropy(np.array(size), np.array(total)) - unsure[least]
        ranked = wanted[least[gain > least_gain]]
        best = ranked[~self._echoes(ranked)][:count]
        return best, sign[best]

    def _echoes(self, columns: Array) -> Array:
        """Whether each only repeats an earlier one, as a surname does a first name.

        A word is no echo of a sender or a list, since it tells a reader what their mail is about.
        """
        present = self._presence[:, columns]
        both = (present.T @ present).toarray()
        either = both.diagonal() + both.diagonal()[:, None] - both
        is_field = self._terms.are_fields(self._kept[columns])
        is_same = (both > _ECHO * either) & (is_field == is_field[:, None])
        return np.asarray(np.tril(is_same, -1).any(1))

    def _entropy(self, some: Array, all_: Array) -> Array:
        """Of a yes-or-no split, summed over its members."""
        entropy: Array = self._n_log_n[all_] - self._n_log_n[some] - self._n_log_n[all_ - some]
        return entropy


def _least(values: Array, count: int) -> Array:
    """The start of a stable argsort."""
    bound = np.partition(values, count)[count] if count < len(values) else np.inf
    low = np.flatnonzero(values <= bound)
    return low[np.argsort(values[low], kind="stable")[:count]]
