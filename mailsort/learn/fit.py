"""Fit a model: index the examples' terms, solve the regression, and measure what guards need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import scipy  # see ridge.py

from mailsort.learn import habits, novelty, ridge
from mailsort.learn.examples import STRENGTH, Example, Origin
from mailsort.learn.model import VALUE_SCALE, Array, Model, term_weights
from mailsort.mail.terms import PACKED, View, key
from mailsort.mail.words import words

# Chosen by trial on the benchmark mailboxes.
_PENALTY = 0.11  # the ridge penalty of an ordinary example
_LONGEST_GAP_DAYS = 1  # a holiday or an old archive does not make everything stale


def fit(
    folders: Mapping[int, str],
    examples: Sequence[Example],
    terms: Sequence[bytes],
    solve: ridge.Solver = ridge.solve,
) -> Model:
    """`folders` maps ids to names, INBOX first. `examples` are oldest first, beside their terms."""
    position = {folder: index for index, folder in enumerate(folders)}
    label = np.array([position[e.folder] for e in examples], np.int32)
    origin = np.array([e.origin for e in examples], np.intp)
    dragged = origin == Origin.DRAG
    source = np.array([position.get(e.source, -1) for e in examples], np.int32)
    sender = np.array([key(View.SENDER, e.sender) for e in examples], np.uint32)
    was_moved = np.array([e.was_moved for e in examples], bool)
    age = _ages(examples)
    keys, index = _index(terms)
    targets = np.eye(len(folders), dtype=np.float32)[label]
    noise = np.array([_PENALTY / STRENGTH[one] for one in Origin], np.float32)[origin]
    solution = solve(ridge.Task(examples, index, age, label, dragged, noise, targets))
    name_keys, name_folder, name_share = _names(list(folders.values()))
    measures = novelty.measure(keys, index.indptr, index.indices, sender, label)
    return Model(
        keys=keys,
        starts=index.indptr.astype(np.int32),
        rows=index.indices.astype(np.uint16),
        values=np.rint(index.data.clip(0, 1) * VALUE_SCALE).astype(np.uint16),
        pull=np.ascontiguousarray(solution.pull.T * ridge.fade(age)),
        label=label,
        age=age,
        sender=sender,
        dragged=dragged,
        source=source,
        kin=solution.kin,
        left_out_ridge=solution.from_others.astype(np.float16),
        novelty=measures.novelty,
        missing=measures.missing,
        word_count=measures.word_count,
        template_size=measures.template_size,
        drag_identity=np.array([e.identity for e in compress(examples, dragged)], "S"),
        habits=np.array(habits.of(solution.from_earlier, label, dragged, was_moved, age, sender)),
        name_keys=name_keys,
        name_folder=name_folder,
        name_share=name_share * _telling(name_keys, name_folder, keys, index, label),
    )


def _ages(examples: Sequence[Example]) -> Array:
    """Days before the newest example, on a clock that skips long gaps."""
    if not examples:
        return np.zeros(0, np.float32)
    days = np.array([e.time for e in examples]) / 86400
    gaps = np.diff(days, prepend=days[0])
    clock = gaps.clip(0, _LONGEST_GAP_DAYS).cumsum()
    ages: Array = (clock[-1] - clock).astype(np.float32)
    return ages


def _index(packed: Sequence[bytes]) -> tuple[Array, scipy.sparse.csc_array]:
    """The sorted keys, and the examples-by-keys matrix."""
    terms = np.frombuffer(b"".join(packed), PACKED)
    lengths = np.array([len(one) // PACKED.itemsize for one in packed], np.intp)
    rows = np.repeat(np.arange(len(packed)), lengths)
    # Sorting one integer that holds key, row and count is far quicker than an argsort.
    # Its bits, from the highest: 32 of the key, 16 of the row and 8 of the count.
    whole = np.sort((terms["key"].astype(np.int64) << 24) | (rows << 8) | terms["count"])
    keys = whole >> 24
    rows = (whole >> 8) & 0xFFFF
    terms = np.empty(len(whole), PACKED)
    terms["key"] = keys
    terms["count"] = whole & 0xFF
    # Where each key's run starts, and where the last one ends.
    starts = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))
    if not len(starts):
        starts = np.zeros(1, np.intp)
    holders = np.diff(starts)
    values = term_weights(terms, np.repeat(holders, holders), len(packed), rows)
    entries = (values, rows.astype(np.int32), starts.astype(np.int32))
    return terms["key"][starts[:-1]], scipy.sparse.csc_array(
        entries, shape=(len(packed), len(holders))
    )


def _telling(
    name_keys: Array, name_folder: Array, keys: Array, index: scipy.sparse.csc_array, label: Array
) -> Array:
    """A word of a folder's name counts less, the more of the mail with that word lies elsewhere."""
    first = index.indptr[np.searchsorted(keys, name_keys, "left")]
    last = index.indptr[np.searchsorted(keys, name_keys, "right")]
    inside = []
    for start, end, folder in zip(first, last, name_folder, strict=True):
        holders = index.indices[start:end]
        inside.append(np.count_nonzero(label[holders] == folder))
    shares: Array = np.sqrt((np.array(inside) + 1) / (last - first + 1), dtype=np.float32)
    return shares


def _names(names: Sequence[str]) -> tuple[Array, Array, Array]:
    """Each word of a folder's own name: its key, its folder, and its share of that name."""
    keys, folders, shares = [], [], []
    for folder, name in enumerate(names[1:], 1):
        parts = sorted(set(words(name.rpartition("/")[2]).split()))
        for view in (View.WORD, View.SUBJECT, View.SENDER_NAME):
            for word in parts:
                keys.append(key(view, word))
                folders.append(folder)
                shares.append(1 / len(parts))
    return np.array(keys, np.uint32), np.array(folders, np.int32), np.array(shares, np.float32)
