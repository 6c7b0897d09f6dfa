"""Solve one-against-all ridge regression exactly, from the examples' likeness to each other.

With the examples in time order, the one Cholesky factor also gives what each example would have
scored from earlier mail alone. The user's habits are read from that, so confidence needs no
history of verdicts.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads its parts when they are first used, and so not for most commands

from mailsort.learn.drag_rules import DRAGS_TO_FOLLOW
from mailsort.learn.examples import Example
from mailsort.learn.model import Array

# Chosen by trial on the benchmark mailboxes.
_LASTING = 0.4  # the part of a likeness that does not fade with time
_FADING = ((0.45, 45), (0.15, 3))  # the other parts, each with the days in which it fades

# These bear only on the speed and the memory of a fit.
_COMMON = 120  # terms in more examples than this are multiplied as a dense block
_BLOCK = 256  # rows of the kernel that are worked on at a time


class Task(NamedTuple):
    """Each has a row for each example."""

    examples: Sequence[Example]
    terms: scipy.sparse.csc_array  # the weight of each
    age: Array
    label: Array
    dragged: Array
    noise: Array  # its ridge penalty
    targets: Array


class Solution(NamedTuple):
    """Model has the meaning of `pull` and `kin`."""

    pull: Array
    kin: Array
    from_earlier: Array  # each example's scores from the examples before it
    from_others: Array  # and from all others; empty if that was not worked out


Solver = Callable[[Task], Solution]


def solve(task: Task, hold_out: bool = True) -> Solution:
    """It is quicker without `hold_out`, but then no example can be scored as if left out."""
    age, targets, linalg = task.age, task.targets, scipy.linalg
    if not len(targets):
        return Solution(targets, age, targets, targets)
    kernel = likeness(task.terms)
    nearest = kin(kernel, task.label, task.dragged)
    for start in range(0, len(age), _BLOCK):
        end = start + _BLOCK
        kernel[start:end, :end] *= fade(np.abs(age[:end] - age[start:end, None]))
    np.fill_diagonal(kernel, 1 + task.noise)
    upper = linalg.cholesky(kernel.T, overwrite_a=True, check_finite=False)
    innovations = linalg.solve_triangular(upper, targets, trans="T", check_finite=False)
    pull = linalg.solve_triangular(upper, innovations, check_finite=False)
    from_earlier = targets - upper.diagonal()[:, None] * innovations
    if not hold_out:
        return Solution(pull, nearest, from_earlier, targets[:0])
    inverse, _ = linalg.lapack.strtri(upper, overwrite_c=True)
    inverse_diagonal = np.einsum("ij,ij->i", inverse, inverse)  # of the kernel's inverse
    return Solution(pull, nearest, from_earlier, targets - pull / inverse_diagonal[:, None])


def likeness(index: scipy.sparse.csc_array) -> Array:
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


def kin(cosines: Array, label: Array, dragged: Array) -> Array:
    """Each drag's likeness to the second nearest drag into the same folder."""
    found = np.zeros(len(label), np.float32)
    for folder in np.unique(label[dragged]):
        drags = np.flatnonzero(dragged & (label == folder))
        if len(drags) >= DRAGS_TO_FOLLOW:
            among = np.tril(cosines[np.ix_(drags, drags)], -1)
            found[drags] = np.partition(among + among.T, -2, axis=1)[:, -2]
    return found


def fade(days: Array) -> Array:
    faded = np.full_like(days, _LASTING)
    for part, within in _FADING:
        faded += part * np.exp(days * np.float32(-1 / within))
    return faded
