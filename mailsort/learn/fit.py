"""Fit a model: one-against-all ridge regression, solved exactly.

With the examples in time order, the one Cholesky factor also gives what each example would have
scored from earlier mail alone. The user's habits are read from that, so confidence needs no
history of verdicts.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import linalg, sparse

from mailsort.learn import habits, novelty
from mailsort.learn.drag_rules import DRAGS_TO_FOLLOW
from mailsort.learn.examples import STRENGTH, Example, Origin
from mailsort.learn.model import VALUE_SCALE, Array, Model, term_weights
from mailsort.mail.terms import PACKED, View, key
from mailsort.mail.words import words

# Chosen by trial on the benchmark mailboxes.
_PENALTY = 0.11  # the ridge penalty of an ordinary example
_LASTING = 0.4  # the part of a likeness that does not fade with time
_FADING = ((0.45, 45), (0.15, 3))  # the other parts, each with the days in which it fades
_LONGEST_GAP_DAYS = 1  # a holiday or an old archive does not make everything stale

# These bear only on the speed and the memory of a fit.
_COMMON = 120  # terms in more examples than this are multiplied as a dense block
_BLOCK = 256  # rows of the kernel that are worked on at a time


def fit(
    folders: Mapping[int, str],
    examples: Sequence[Example],
    terms: Sequence[bytes],
    hold_out: bool = True,
) -> Model:
    """`folders` maps ids to names, INBOX first. `examples` are oldest first, beside their terms.

    Without `hold_out` the fit is quicker, but the model cannot score an example as if left out.
    """
    position = {folder: index for index, folder in enumerate(folders)}
    label = np.array([position[e.folder] for e in examples], np.int32)
    dragged = np.array([e.origin == Origin.DRAG for e in examples], bool)
    source = np.array([position.get(e.source, -1) for e in examples], np.int32)
    sender = np.array([key(View.SENDER, e.sender) for e in examples], np.uint32)
    was_moved = np.array([e.was_moved for e in examples], bool)
    age = _ages(examples)
    keys, index = _index(terms)
    kernel = _likeness(index)
    kin = _kin(kernel, label, dragged)
    targets = np.eye(len(folders), dtype=np.float32)[label]
    noise = np.array([_PENALTY / STRENGTH[Origin(e.origin)] for e in examples], np.float32)
    pull, from_earlier, left_out_ridge = _solve(kernel, age, noise, targets, hold_out)
    name_keys, name_folder, name_share = _names(list(folders.values()))
    measures = novelty.measure(keys, index.indptr, index.indices, sender, label)
    return Model(
        keys=keys,
        starts=index.indptr.astype(np.int32),
        rows=index.indices.astype(np.uint16),
        values=np.rint(index.data.clip(0, 1) * VALUE_SCALE).astype(np.uint16),
        pull=np.ascontiguousarray(pull.T * _fade(age)),
        label=label,
        age=age,
        sender=sender,
        dragged=dragged,
        source=source,
        kin=kin,
        left_out_ridge=left_out_ridge.astype(np.float16),
        novelty=measures.novelty,
        missing=measures.missing,
        word_count=measures.word_count,
        template_size=measures.template_size,
        drag_identity=np.array([e.identity for e in examples if e.origin == Origin.DRAG], "S"),
        habits=np.array(habits.of(from_earlier, label, dragged, was_moved, age, sender)),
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


def _index(packed: Sequence[bytes]) -> tuple[Array, sparse.csc_array]:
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
    """Each drag's likeness to the second nearest drag into the same folder."""
    kin = np.zeros(len(label), np.float32)
    for folder in np.unique(label[dragged]):
        drags = np.flatnonzero(dragged & (label == folder))
        if len(drags) >= DRAGS_TO_FOLLOW:
            among = np.tril(kernel[np.ix_(drags, drags)], -1)
            kin[drags] = np.partition(among + among.T, -2, axis=1)[:, -2]
    return kin


def _fade(days: Array) -> Array:
    faded = np.full_like(days, _LASTING)
    for part, within in _FADING:
        faded += part * np.exp(days * np.float32(-1 / within))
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
    innovations = linalg.solve_triangular(upper, targets, trans="T", check_finite=False)
    pull = linalg.solve_triangular(upper, innovations, check_finite=False)
    from_earlier = targets - upper.diagonal()[:, None] * innovations
    if not hold_out:
        return pull, from_earlier, targets[:0]
    inverse, _ = linalg.lapack.strtri(upper, overwrite_c=True)
    inverse_diagonal = np.einsum("ij,ij->i", inverse, inverse)  # of the kernel's inverse
    from_others = targets - pull / inverse_diagonal[:, None]
    return pull, from_earlier, from_others


def _telling(
    name_keys: Array, name_folder: Array, keys: Array, index: sparse.csc_array, label: Array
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
