"""Fit a model: one-against-all ridge regression, solved exactly.

With the examples in time order, the one Cholesky factor also gives what each example would have
scored from earlier mail alone. That is the track record which confidence rests on, so confidence
needs no history of verdicts.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import linalg, sparse

from mailsort.learn.examples import STRENGTH, Example, Origin
from mailsort.learn.model import Array, Model, term_weights
from mailsort.mail.terms import PACKED, View, key
from mailsort.mail.words import words

_PENALTY = 0.11
_LASTING = 0.5  # the part of a likeness that does not fade with time
_FADE_DAYS = 45
_LONGEST_GAP_DAYS = 1  # a holiday or an old archive does not make everything stale
_RECORD_DAYS = 60
_COMMON = 120  # terms in more examples than this are multiplied as a dense block
_BLOCK = 256


def fit(
    folders: Mapping[int, str],
    examples: Sequence[Example],
    terms: Sequence[bytes],
    hold_out: bool = True,
) -> Model:
    """`folders` maps ids to names, INBOX first. `examples` are oldest first, beside their terms."""
    position = {folder: index for index, folder in enumerate(folders)}
    label = np.array([position[e.folder] for e in examples], np.int32)
    dragged = np.array([e.origin == Origin.DRAG for e in examples], bool)
    days = np.array([e.time for e in examples]) / 86400
    clock = np.diff(days, prepend=days[:1]).clip(0, _LONGEST_GAP_DAYS).cumsum()
    age = (clock[-1:] - clock).astype(np.float32)
    keys, index = _index(terms)
    kernel = _likeness(index)
    kin = _kin(kernel, label, dragged)
    targets = np.eye(len(folders), dtype=np.float32)[label]
    noise = np.array([_PENALTY / STRENGTH[Origin(e.origin)] for e in examples], np.float32)
    pull, foreseen, held_out = _solve(kernel, age, noise, targets, hold_out)
    name_keys, name_folder, name_share = _names(list(folders.values()))
    return Model(
        keys=keys,
        starts=index.indptr.astype(np.int32),
        rows=index.indices.astype(np.uint16),
        values=np.rint(index.data.clip(0, 1) * 0xFFFF).astype(np.uint16),
        pull=np.ascontiguousarray(pull.T * _fade(age)),
        label=label,
        age=age,
        sender=np.array([key(View.SENDER, e.sender) for e in examples], np.uint32),
        dragged=dragged,
        source=np.array([position.get(e.source, -1) for e in examples], np.int32),
        kin=kin,
        held_out=held_out.astype(np.float16),
        surprise=_surprise(foreseen, label, age),
        name_keys=name_keys,
        name_folder=name_folder,
        name_share=name_share * _telling(name_keys, name_folder, keys, index, label),
    )


def _index(packed: Sequence[bytes]) -> tuple[Array, sparse.csc_array]:
    """The sorted keys, and the examples-by-keys matrix."""
    terms = np.frombuffer(b"".join(packed), PACKED)
    lengths = np.array([len(one) // PACKED.itemsize for one in packed], np.intp)
    rows = np.repeat(np.arange(len(packed)), lengths)
    # Sorting one integer that holds key, row and count is far quicker than an argsort.
    whole = np.sort(terms["key"].astype(np.int64) << 24 | rows << 8 | terms["count"])
    terms = np.empty(len(whole), PACKED)
    terms["key"], terms["count"], rows = whole >> 24, whole & 0xFF, whole >> 8 & 0xFFFF
    starts = np.flatnonzero(np.diff(whole >> 24, prepend=-1, append=-1))
    starts = starts if len(starts) else np.zeros(1, np.intp)
    holders = np.diff(starts)
    values = term_weights(terms, np.repeat(holders, holders), len(packed), rows)
    entries = (values, rows.astype(np.int32), starts.astype(np.int32))
    return terms["key"][starts[:-1]], sparse.csc_array(entries, shape=(len(packed), len(holders)))


def _likeness(index: sparse.csc_array) -> Array:
    """The cosine of each example with each earlier one. Only the lower triangle is meaningful."""
    holders = np.diff(index.indptr)
    common = index[:, np.flatnonzero(holders > _COMMON)].toarray()
    rare = index[:, np.flatnonzero((holders > 1) & (holders <= _COMMON))].tocsr()
    kernel = np.zeros((len(common), len(common)), np.float32)
    for start in range(0, len(common), _BLOCK):
        end = start + _BLOCK
        kernel[start:end, :end] = common[start:end] @ common[:end].T
        kernel[start:end, :end] += (rare[:end] @ rare[start:end].T).toarray().T
    return kernel


def _kin(kernel: Array, label: Array, dragged: Array) -> Array:
    kin = np.zeros(len(label), np.float32)
    for folder in np.unique(label[dragged]):
        drags = np.flatnonzero(dragged & (label == folder))
        if len(drags) >= 3:
            among = np.tril(kernel[np.ix_(drags, drags)], -1)
            kin[drags] = np.partition(among + among.T, -2, axis=1)[:, -2]
    return kin


def _fade(days: Array) -> Array:
    faded: Array = _LASTING + (1 - _LASTING) * np.exp(days * np.float32(-1 / _FADE_DAYS))
    return faded


def _solve(
    kernel: Array, age: Array, noise: Array, targets: Array, hold_out: bool
) -> tuple[Array, Array, Array]:
    """Each example's pull, its scores from earlier examples, and its scores from all others."""
    if not len(targets):
        return targets, targets, targets
    for start in range(0, len(age), _BLOCK):
        end = start + _BLOCK
        kernel[start:end, :end] *= _fade(np.abs(age[:end] - age[start:end, None]))
    np.fill_diagonal(kernel, 1 + noise)
    upper = linalg.cholesky(kernel.T, overwrite_a=True, check_finite=False)
    news = linalg.solve_triangular(upper, targets, trans="T", check_finite=False)
    pull = linalg.solve_triangular(upper, news, check_finite=False)
    foreseen = targets - upper.diagonal()[:, None] * news
    if not hold_out:
        return pull, foreseen, targets[:0]
    inverse, _ = linalg.lapack.strtri(upper, overwrite_c=True)
    return pull, foreseen, targets - pull / np.einsum("ij,ij->i", inverse, inverse)[:, None]


def _surprise(foreseen: Array, label: Array, age: Array) -> Array:
    """Whether strong scores for each folder have lately been wrong more often than is usual."""
    folders = foreseen.shape[1]
    guess, score = foreseen.argmax(1), foreseen.max(1).clip(0, 1)
    weight = np.exp(-age / _RECORD_DAYS) * score
    wrong = np.bincount(guess, weight * (guess != label), folders)
    expected = np.bincount(guess, weight * (0.02 + 0.6 * (1 - score) ** 2), folders)
    ratio: Array = (np.append(wrong, wrong.sum()) + 1) / (np.append(expected, expected.sum()) + 1)
    return np.log(ratio)


def _telling(
    name_keys: Array, name_folder: Array, keys: Array, index: sparse.csc_array, label: Array
) -> Array:
    """A word of a folder's name counts less, the more of the mail with that word lies elsewhere."""
    first, last = (
        index.indptr[np.searchsorted(keys, name_keys, side)] for side in ("left", "right")
    )
    inside = [
        np.count_nonzero(label[index.indices[start:end]] == folder)
        for start, end, folder in zip(first, last, name_folder, strict=True)
    ]
    shares: Array = np.sqrt((np.array(inside) + 1) / (last - first + 1), dtype=np.float32)
    return shares


def _names(names: Sequence[str]) -> tuple[Array, Array, Array]:
    keys, folders, shares = [], [], []
    for folder, name in enumerate(names[1:], 1):
        parts = sorted(set(words(name.rpartition("/")[2]).split()))
        for view in (View.WORD, View.SUBJECT, View.SENDER_NAME):
            keys += [key(view, word) for word in parts]
            folders += [folder] * len(parts)
            shares += [1 / len(parts) for _ in parts]
    return np.array(keys, np.uint32), np.array(folders, np.int32), np.array(shares, np.float32)
