"""From evidence to a score and a calibrated confidence for each folder.

Two small linear stages do it. Their weights are the same for every user, and were fitted across
mailboxes by tests/bench/prior.py; what is particular to a user comes in through the features.
"""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np

from mailsort.learn.model import Array, Evidence, Model

SIGNALS = ("terms", "name", "sender", "size", "activity", "inbox")

_RIDGE_FLOOR = 0.015


@dataclass(frozen=True)
class Prior:
    signals: tuple[float, ...]
    features: tuple[float, ...]


PRIOR = Prior(
    signals=(2.21, 1.51, 0.37, -0.57, 0.08, 0.94),
    features=(0.56, -1.57, 2.42, -1.96, -2.21, -0.1, -0.37, 1.02, -0.68, 0.19, 0.63, -2.45),
)


def signals(model: Model, evidence: Evidence, sender: int, counted: Array) -> Array:
    """Folders by SIGNALS. `counted` says how much each word of a folder's name still counts."""
    count = model.folder_count
    from_sender = (model.sender == sender).nonzero()[0]
    sizes = model.sizes + 0.5
    if evidence.left_out is not None:
        from_sender = from_sender[from_sender != evidence.left_out]
        sizes[model.label[evidence.left_out]] -= 1
    recency = 0.1 + 0.9 * np.exp(model.age[from_sender] / -30)
    habit = np.bincount(model.label[from_sender], recency, count)
    held = np.sort(evidence.keys)
    is_named = held.take(held.searchsorted(model.name_keys), mode="clip") == model.name_keys
    columns = np.zeros((len(SIGNALS), count))
    columns[0] = np.log1p(np.maximum(evidence.ridge, 0) / _RIDGE_FLOOR)
    columns[1] = np.bincount(model.name_folder, is_named * model.name_share * counted, count)
    columns[2] = habit / (habit.sum() + 0.5)
    columns[3] = np.log(sizes)
    columns[4] = np.log(model.activity + 0.1)
    columns[5, 0] = 1
    return columns.T


def chances(sizes: Array, scores: Array) -> Array:
    """The softmax of the scores, over the folders that have examples."""
    if not sizes.any():
        return np.eye(1, len(scores)).ravel()
    powers = np.exp(scores - scores.max()) * (sizes > 0)
    shares: Array = powers / powers.sum()
    return shares


def nearest(model: Model, evidence: Evidence) -> Array:
    """The message's likeness to the nearest example of each folder."""
    near = np.zeros(model.folder_count, np.float32)
    order, starts = model.by_folder
    near[model.sizes > 0] = np.maximum.reduceat(evidence.likeness[order], starts)
    return near


def standing(chance: Array, folder: int) -> tuple[float, float]:
    """The first two features: those that follow from the scores."""
    share = min(max(chance[folder], 1e-4), 1 - 1e-4)
    return log(share / (1 - share)), sqrt(chance[0]) if folder else 0


def features(model: Model, evidence: Evidence, chance: Array, near: Array, folder: int) -> Array:
    """What bears on the claim that the message belongs in one folder."""
    rivals = near.tolist()
    nearest = rivals.pop(folder)
    return np.array(
        [
            *standing(chance, folder),
            sqrt(min(max(evidence.ridge[folder], 0), 1)),
            nearest,
            max(rivals, default=0),
            model.surprise[folder],
            model.surprise[-1],
            1 / sqrt(model.sizes[folder] + 1),
            1,
            log(len(model.label) + 1),
            log(nearest + 0.02),
            # The user leaves mail in INBOX, but too little of it is known to rule INBOX out.
            (1 - nearest) / sqrt(model.sizes[0] + 1) if folder and model.sizes[0] else 0,
        ]
    )


def is_strange(model: Model, near: Array, folder: int) -> bool:
    """Whether the message is unlike all of a folder's mail.

    A model that has seen little outside a folder takes anything for that folder's mail, so the
    fewer the examples elsewhere, the closer the likeness that is asked for.
    """
    elsewhere = len(model.label) - model.sizes[folder]
    return bool(near[folder] < 0.02 + 0.15 * 30 / (30 + elsewhere))
