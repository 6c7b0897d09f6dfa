"""Linear profiles: an averaged perceptron with small whole weights.

A weight never takes the other sign than its term's correlation with the folder, since readers
distrust that (Pazzani, section 2). INBOX has no sum of its own: it stands at 0.
"""

import numpy as np

from mailsort.learn.examples import INBOX
from mailsort.learn.model import Array
from mailsort.learn.profiles.profile import Clause, Profile
from mailsort.learn.profiles.table import Table

# Chosen by trial on the benchmark mailboxes.
TERMS = 64  # a folder; the paper's 32 include filler, which is in more of the mail
HEAVIEST = 15  # the largest weight, once they are whole numbers
_PASSES = 12
_MARGIN = 30  # by which the right folder must lead, or the weights are corrected

_LEAST_GAIN = 3.3  # a G-test at 1%, or a small folder's terms are filled up with chance words


def learn(table: Table, rng: np.random.Generator) -> Profile:
    count = len(table.folders)
    present = np.zeros((len(table.label), count + 1, TERMS + 1), np.int8)  # the last sum is INBOX's
    signs = np.zeros((count + 1, TERMS + 1))  # the last term is the bias, of either sign
    columns = {}
    for folder in np.flatnonzero(table.folders != INBOX).tolist():
        columns[folder], sign = table.telling(folder, TERMS, least_gain=_LEAST_GAIN)
        signs[folder, : len(sign)] = sign
        present[:, folder, : len(sign)] = table.presence(columns[folder])
        present[:, folder, -1] = 1
    truths = np.where(table.folders[table.label] == INBOX, count, table.label)
    unused = np.append(np.where(table.folders == INBOX, -np.inf, 0), 0)

    summed = _perceptron(present, truths, signs, unused, rng)
    heaviest = max(np.abs(summed[:, :-1]).max(), 1)
    whole = np.rint(summed * HEAVIEST / heaviest).astype(int)

    clauses = []
    for folder, terms in columns.items():
        weighted = []
        for column, weight in zip(terms, whole[folder], strict=False):
            if weight:
                weighted.append((table.term(column), int(weight)))
        weighted.sort(key=lambda pair: (pair[1] < 0, -abs(pair[1])))
        if weighted:
            bias = int(whole[folder, -1])
            clauses.append(Clause(int(table.folders[folder]), tuple(weighted), bias))
    return Profile("linear", tuple(clauses))


def _perceptron(
    present: Array, truths: Array, signs: Array, unused: Array, rng: np.random.Generator
) -> Array:
    """The weights, summed over every step. `unused` is -inf for a sum that must never win."""
    weights, summed = np.zeros(signs.shape), np.zeros(signs.shape)
    for _ in range(_PASSES):
        for message in rng.permutation(len(truths)):
            truth = truths[message]
            totals = (weights * present[message]).sum(1) + unused
            own = totals[truth]
            totals[truth] = -np.inf
            rival = totals.argmax()
            if own - totals[rival] < _MARGIN:
                weights[truth] += present[message, truth]
                weights[rival] -= present[message, rival]
                weights[weights * signs < 0] = 0
            summed += weights
    return summed
