"""From evidence to a score and a calibrated confidence for each folder.

Two small linear stages do it. Their weights are the same for every user, and were fitted across
mailboxes by tests/bench/prior.py; what is particular to a user comes in through the features.
"""

from dataclasses import dataclass

import numpy as np

from mailsort.learn.model import Array, Evidence, Model

SIGNALS = ("terms", "name", "sender", "size", "activity", "inbox")
FEATURES = (
    "odds", "inbox", "ridge", "near", "rival", "surprise", "all surprise", "few", "bias",
    "examples", "log near", "inbox unexplored",
)  # fmt: skip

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
    from_sender = model.sender == sender
    sizes = model.sizes.astype(float)
    if evidence.left_out is not None:
        from_sender[evidence.left_out] = False
        sizes[model.label[evidence.left_out]] -= 1
    recency = 0.1 + 0.9 * np.exp(-model.age[from_sender] / 30)
    habit = np.bincount(model.label[from_sender], recency, count)
    named = np.isin(model.name_keys, evidence.keys) * model.name_share * counted
    return np.stack(
        [
            np.log1p(evidence.ridge.clip(0) / _RIDGE_FLOOR),
            np.bincount(model.name_folder, named, count),
            habit / (habit.sum() + 0.5),
            np.log(sizes + 0.5),
            np.log(model.activity + 0.1),
            np.arange(count) == 0,
        ],
        axis=1,
    )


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
    np.maximum.at(near, model.label, evidence.likeness)
    return near


def standing(chance: Array, folder: int) -> tuple[float, float]:
    """The first two FEATURES: those that follow from the scores."""
    share = min(max(chance[folder], 1e-4), 1 - 1e-4)
    return np.log(share / (1 - share)), np.sqrt(chance[0]) if folder else 0


def features(model: Model, evidence: Evidence, chance: Array, near: Array, folder: int) -> Array:
    """The FEATURES of the claim that the message belongs in one folder."""
    return np.array(
        [
            *standing(chance, folder),
            np.sqrt(min(max(evidence.ridge[folder], 0), 1)),
            near[folder],
            np.delete(near, folder).max(initial=0),
            model.surprise[folder],
            model.surprise[-1],
            1 / np.sqrt(model.sizes[folder] + 1),
            1,
            np.log(len(model.label) + 1),
            np.log(near[folder] + 0.02),
            # The user leaves mail in INBOX, but too little of it is known to rule INBOX out.
            (1 - near[folder]) / np.sqrt(model.sizes[0] + 1) if folder and model.sizes[0] else 0,
        ]
    )


def is_strange(model: Model, near: Array, folder: int) -> bool:
    """Whether the message is unlike all of a folder's mail.

    A model that has seen little outside a folder takes anything for that folder's mail, so the
    fewer the examples elsewhere, the closer the likeness that is asked for.
    """
    elsewhere = len(model.label) - model.sizes[folder]
    return bool(near[folder] < 0.02 + 0.15 * 30 / (30 + elsewhere))
