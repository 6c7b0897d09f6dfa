"""Fit the weights in mailsort/learn/confidence.py from replays of several mailboxes."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

from mailsort.evaluation.replay import Outcome
from mailsort.learn import confidence
from mailsort.learn.confidence import Prior
from mailsort.verdict import Verdict

CANDIDATES = 6
INBOX_ERROR_COST = 3


@dataclass
class Seen:
    """What the model found in one message during a replay, which is the same under any prior."""

    truth: int
    sizes: np.ndarray
    signals: np.ndarray
    features: dict
    strange: dict

    @classmethod
    def of(cls, filter_, filed):
        scores = filter_.scores(filed.message)
        likely = np.argsort(-scores.chance)[:CANDIDATES].tolist()
        return cls(
            filter_.position[filed.folder.id],
            filter_.model.sizes,
            scores.signals.astype(np.float32),
            {folder: scores.features(folder) for folder in likely},
            {folder: scores.is_strange(folder) for folder in likely},
        )

    def claim(self, signal_weights):
        chance = confidence.chances(self.sizes, self.signals @ signal_weights)
        best = max(self.features, key=lambda folder: chance[folder])
        return best, np.array([*confidence.standing(chance, best), *self.features[best][2:]])


def fit(replays):
    """Small mailboxes count for more than their size, since most mailboxes are small."""
    signals = _ranking([[s for s in seen if s.sizes[s.truth]] for seen in replays])
    rows, right, weights = [], [], []
    for seen in replays:
        for one in seen:
            best, features = one.claim(signals)
            if one.sizes.any():
                rows.append(features)
                right.append(best == one.truth)
                cost = INBOX_ERROR_COST if best and not one.truth else 1
                weights.append(cost * (2000 / len(seen)) ** 0.5)
    calibration = LogisticRegression(C=3, fit_intercept=False, solver="newton-cholesky")
    features = calibration.fit(rows, right, weights).coef_[0]
    return Prior(tuple(signals.round(2).tolist()), tuple(features.round(2).tolist()))


def _ranking(replays):
    """A conditional logit: the weights under which each message's own folder is likeliest."""
    stacks = [
        (
            np.array([s.signals for s in seen]),
            np.array([s.sizes > 0 for s in seen]),
            np.array([s.truth for s in seen]),
        )
        for seen in replays
    ]

    def loss(weights):
        total, slope = 0.0, np.zeros(len(weights))
        for signals, known, truth in stacks:
            logs = special.log_softmax(np.where(known, signals @ weights, -1e4), axis=1)
            rows = np.arange(len(truth))
            total -= logs[rows, truth].mean()
            slope += (np.einsum("nf,nfk->nk", np.exp(logs), signals) - signals[rows, truth]).mean(0)
        return total, slope

    return optimize.minimize(loss, np.zeros(len(confidence.SIGNALS)), jac=True).x


def outcomes(seen, prior, threshold):
    """The replay as it would have gone under another prior. Folders are named by position."""

    def name(folder):
        return str(folder) if folder else "INBOX"

    results = []
    for one in seen:
        best, features = one.claim(prior.signals)
        moves = special.expit(features @ prior.features) >= threshold and not one.strange[best]
        verdict = Verdict("model", folder=name(best if moves else 0), best=name(best))
        results.append(Outcome(0, name(one.truth), verdict))
    return results
