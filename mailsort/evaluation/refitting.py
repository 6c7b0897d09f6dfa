"""Fit each day's model in a replay by extending the Cholesky factor of the day before.

That is an approximation: a term's weight changes as mail comes, but the likeness of two old
examples is not worked out again. So the factor is begun afresh when they have grown by a quarter.
"""

import numpy as np
from scipy import linalg

from mailsort.learn import ridge
from mailsort.learn.examples import Example
from mailsort.learn.model import Array
from mailsort.learn.ridge import Solution, Task

_GROWTH = 1.25
_FEW = 500  # examples, which are fitted exactly in no time


class Refitter:
    """Its arrays have the examples in the order in which they came, with room for more."""

    def __init__(self) -> None:
        self._begin(0, 0)

    def solve(self, task: Task) -> Solution:
        if len(task.examples) < _FEW:
            return ridge.solve(task, hold_out=False)
        row_of = {example: row for row, example in enumerate(task.examples)}
        rows = [row_of.pop(example, -1) for example in self._examples]
        if len(task.examples) <= len(self._upper) and -1 not in rows:
            try:
                return self._extended(task, np.array([*rows, *row_of.values()]))
            except linalg.LinAlgError:  # old and new weights do not go together
                pass
        self._begin(int(_GROWTH * len(task.examples)), task.targets.shape[1])
        return self._extended(task, np.arange(len(task.examples)))

    def _begin(self, room: int, folders: int) -> None:
        self._examples: list[Example] = []
        self._cosines = np.zeros((room, room), np.float32)
        self._upper = np.zeros((room, room), np.float32, order="F")
        self._innovations = np.zeros((room, folders), np.float32)

    def _extended(self, task: Task, rows: Array) -> Solution:
        """`rows` are the task's, in this one's order."""
        if len(rows) > len(self._examples):
            self._add(task, rows)
        innovations, back = self._innovations[: len(rows)], rows.argsort()
        explained = self._upper.diagonal()[: len(rows), None] * innovations
        return Solution(
            pull=self._divided(innovations)[back],
            kin=ridge.kin(self._cosines, task.label[rows], task.dragged[rows])[back],
            from_earlier=task.targets - explained[back],
            from_others=task.targets[:0],
        )

    def _add(self, task: Task, rows: Array) -> None:
        old, end = len(self._examples), len(rows)
        new, age = rows[old:], task.age[rows]
        if old:
            cosines = (task.terms @ task.terms[new].T).toarray()[rows].T
        else:
            cosines = ridge.likeness(task.terms)
        kernel = cosines * ridge.fade(np.abs(age - age[old:, None]))
        np.fill_diagonal(kernel[:, old:], 1 + task.noise[new])
        above = self._divided(kernel[:, :old].T, is_transposed=True)
        corner = linalg.cholesky(kernel[:, old:].T - above.T @ above, check_finite=False)
        unexplained = task.targets[new] - above.T @ self._innovations[:old]
        self._innovations[old:end] = linalg.solve_triangular(corner, unexplained, trans="T")
        self._upper[:old, old:end], self._upper[old:end, old:end] = above, corner
        self._cosines[old:end, :end] = cosines
        self._examples += [task.examples[row] for row in new]

    def _divided(self, columns: Array, is_transposed: bool = False) -> Array:
        """By the part of the factor that has as many rows. LAPACK takes that without a copy."""
        if not len(columns):
            return columns
        part = self._upper[:, : len(columns)]
        found: Array = linalg.lapack.strtrs(part, columns, trans=int(is_transposed))[0]
        return found
