"""Hold a trained model, and compare a message with its examples.

The model is ridge regression kept in its dual form: an index from terms to the examples that have
them, and a coefficient (`pull`) for each example and folder. So one pass over a message's terms
gives both the linear scores and the message's similarity to every example.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mailsort.mail.terms import PACKED, VIEW_BITS, VIEW_MASK, View

Array = NDArray[Any]

INBOX_POSITION = 0  # among a model's folders
VALUE_SCALE = 0xFFFF  # the index stores a weight from 0 to 1 as a whole number up to this

# These were chosen by trial on the benchmark mailboxes.
_ACTIVITY_DAYS = 14  # how fast an example stops counting as recent use of its folder
_RECENCY_DAYS = 30  # what an example says of the user's present ways fades at this rate,
_RECENCY_LASTING = 0.1  # down to this part
_VIEW_WEIGHT = {
    View.WORD: 1.0,
    View.PAIR: 0.25,
    View.SUBJECT: 0.5,
    View.SENDER: 0.4,
    View.CORRESPONDENT: 0.5,
    View.THREAD: 0.7,
    View.LIST: 0.5,
    View.SENDER_NAME: 0.1,
}
_VIEW_WEIGHTS = np.array([_VIEW_WEIGHT[view] for view in View])


def term_weights(terms: Array, holders: Array, examples: int, rows: Array) -> Array:
    """Sublinear TF-IDF, each view scaled on its own, each row of length 1.

    For each term, `holders` counts the examples that have it, and `rows` names its message.
    """
    idf = np.log((1 + examples) / (1 + np.maximum(holders, 1).astype(np.float32))) + 1
    values = (1 + np.log(terms["count"].astype(np.float32))) * idf
    # A cell is one view of one message.
    cells = (rows << VIEW_BITS) | (terms["key"] & VIEW_MASK)
    cell_count = (int(rows.max(initial=0)) + 1) * len(View)
    squares = np.bincount(cells, values**2, cell_count).reshape(-1, len(View))
    # The views that a message has share its squared length of 1.
    shares = np.where(squares > 0, _VIEW_WEIGHTS**2, 0)
    shares /= shares.sum(1, keepdims=True).clip(1e-9)
    scales = np.sqrt(shares / squares.clip(1e-9))
    weights: Array = values * scales.astype(np.float32).ravel()[cells]
    return weights


@dataclass(frozen=True)
class Model:
    """Folders are numbered by position here, INBOX first; examples likewise, oldest first."""

    # the index: the examples that hold keys[t] are rows[starts[t]:starts[t + 1]]
    keys: Array
    starts: Array
    rows: Array
    values: Array
    # per example
    pull: Array  # folders by examples
    label: Array  # its folder
    age: Array  # days before the newest example
    sender: Array
    dragged: Array
    source: Array  # the folder that it was dragged out of, or -1
    kin: Array  # of a drag: its likeness to the second nearest drag into the same folder
    left_out_ridge: Array  # examples by folders: its ridge scores, had it been left out
    novelty: Array  # these four are novelty.Measures
    missing: Array
    word_count: Array
    template_size: Array
    drag_identity: Array  # per drag
    habits: Array  # the fields of habits.Habits
    # per folder
    name_keys: Array  # the words of the folders' names, in each view that is searched for them
    name_folder: Array
    name_share: Array

    @property
    def folder_count(self) -> int:
        return len(self.pull)

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.label, minlength=self.folder_count)

    @cached_property
    def activity(self) -> Array:
        return np.bincount(self.label, np.exp(-self.age / _ACTIVITY_DAYS), self.folder_count)

    @cached_property
    def recency(self) -> Array:
        fading = np.exp(-self.age / _RECENCY_DAYS)
        recency: Array = _RECENCY_LASTING + (1 - _RECENCY_LASTING) * fading
        return recency

    @cached_property
    def by_folder(self) -> tuple[Array, Array]:
        """The examples in order of their folder, and where each folder that has any starts."""
        starts = self.sizes.cumsum() - self.sizes
        return self.label.argsort(kind="stable"), starts[self.sizes > 0]

    @cached_property
    def drags(self) -> Array:
        return np.flatnonzero(self.dragged)

    def holders_of(self, key: int) -> Array:
        """The examples that have a term."""
        return _gather(self.rows, _runs(self, np.array([key], np.uint32))[1])

    def table(self, keys: Array, rows: Array) -> Array:
        """Keys by rows: whether each of these examples has each of these terms."""
        holders, runs = _runs(self, keys)
        columns = np.full(len(self.label), -1, np.int32)
        columns[rows] = np.arange(len(rows))
        column = columns[_gather(self.rows, runs)]
        hits = np.flatnonzero(column >= 0)
        table = np.zeros((len(keys), len(rows)), bool)
        table[holders.cumsum().searchsorted(hits, "right"), column[hits]] = True
        return table


@dataclass(frozen=True)
class Evidence:
    keys: Array
    ridge: Array  # per folder
    likeness: Array  # per example: a cosine
    left_out: int | None  # the example that this message is
    # the entries of the index that the message touches, term by term
    holders: Array
    hit_row: Array
    hit_value: Array

    def contributions(self, model: Model, folder: int) -> Array:
        """What each term adds to a folder's ridge score."""
        pulls = self.hit_value * model.pull[folder].take(self.hit_row, mode="wrap")
        known = np.flatnonzero(self.holders)
        sums = np.zeros(len(self.keys))
        starts = self.holders.cumsum() - self.holders
        sums[known] = np.add.reduceat(pulls, starts[known])
        return sums


def weigh(model: Model, packed: bytes, left_out: int | None = None) -> Evidence:
    """Compare a message with the examples; with all the others, if it is one of them."""
    terms = np.frombuffer(packed, PACKED)
    keys = terms["key"].copy()
    holders, runs = _runs(model, keys)
    weights = term_weights(terms, holders, len(model.label), np.zeros(len(keys), np.intp))
    hit_row = _gather(model.rows, runs).astype(np.intp)
    hit_value = (weights / np.float32(VALUE_SCALE)).repeat(holders)
    hit_value *= _gather(model.values, runs)
    if left_out is not None:
        hit_value[hit_row == left_out] = 0
    likeness = np.bincount(hit_row, hit_value, len(model.label)).astype(np.float32)
    ridge = model.pull @ likeness if left_out is None else model.left_out_ridge[left_out]
    return Evidence(keys, ridge.astype(float), likeness, left_out, holders, hit_row, hit_value)


def _runs(model: Model, keys: Array) -> tuple[Array, list[slice]]:
    """How many examples hold each key, and where the index lists those of each known key."""
    places = model.keys.searchsorted(keys)
    if len(model.keys):
        is_known = model.keys.take(places, mode="clip") == keys
    else:
        is_known = np.zeros(len(keys), bool)
    first = model.starts[places]
    last = model.starts[places + is_known]  # so an unknown term's run is empty
    return last - first, list(map(slice, first[is_known].tolist(), last[is_known].tolist()))


def _gather(column: Array, runs: list[slice]) -> Array:
    """Joining slices of memory is several times quicker than gathering the entries by number."""
    memory = column.data
    return np.frombuffer(b"".join([memory[run] for run in runs]), np.uint16)
