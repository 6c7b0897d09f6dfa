"""Linear profiles: an averaged perceptron with small whole weights.

A weight never takes the other sign than its term's correlation with the folder, since readers
distrust that (Pazzani, section 2). INBOX has no sum of its own: it stands at 0.
"""

import numpy as np

from mailsort.learn.examples import INBOX
from mailsort.learn.profiles.profile import Clause, Profile
from mailsort.learn.profiles.table import Table

TERMS = 32
HEAVIEST = 15
_PASSES = 12
_MARGIN = 2


def learn(table: Table, rng: np.random.Generator) -> Profile:
    count = len(table.folders)
    held = np.zeros((len(table.label), count + 1, TERMS + 1), np.int8)  # the last sum is INBOX's
    signs = np.zeros((count + 1, TERMS + 1))  # the last term is the bias, of either sign
    columns = {}
    for folder in np.flatnonzero(table.folders != INBOX).tolist():
        columns[folder], sign = table.telling(folder, TERMS)
        signs[folder, : len(sign)] = sign
        held[:, folder, : len(sign)] = table.held(columns[folder])
        held[:, folder, -1] = 1
    truths = np.where(table.folders[table.label] == INBOX, count, table.label)
    unused = np.append(np.where(table.folders == INBOX, -np.inf, 0), 0)

    weights, summed = np.zeros(signs.shape), np.zeros(signs.shape)
    for _ in range(_PASSES):
        for message in rng.permutation(len(truths)):
            truth = truths[message]
            totals = (weights * held[message]).sum(1) + unused
            own, totals[truth] = totals[truth], -np.inf
            rival = totals.argmax()
            if own - totals[rival] < _MARGIN:
                weights[truth] += held[message, truth]
                weights[rival] -= held[message, rival]
                weights[weights * signs < 0] = 0
            summed += weights

    whole = np.rint(summed * HEAVIEST / max(np.abs(summed[:, :-1]).max(), 1)).astype(int)
    clauses = []
    for folder, terms in columns.items():
        weighted = [
            (table.term(c), int(w)) for c, w in zip(terms, whole[folder], strict=False) if w
        ]
        weighted.sort(key=lambda pair: (pair[1] < 0, -abs(pair[1])))
        if weighted:
            clauses.append(
                Clause(int(table.folders[folder]), tuple(weighted), int(whole[folder, -1]))
            )
    return Profile("linear", tuple(clauses))
