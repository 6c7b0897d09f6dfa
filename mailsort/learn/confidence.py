"""From evidence to a score and a calibrated confidence for each folder.

Two small linear stages do it: Signals give the scores, and Features the confidence. Their weights
are the same for every user, and stand by name in weights.toml, which tests/bench/prior.py fits
across mailboxes. What is particular to a user comes in through the signals and the features.
"""

import hashlib
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from mailsort.learn.model import INBOX_POSITION, Array, Evidence, Model

# These were chosen by trial on the benchmark mailboxes. The weights are fitted with them in place,
# so a change here needs `make bench ONLY=prior`.
_RIDGE_FLOOR = 0.015  # a ridge score below this says next to nothing
_HABIT_DAYS = 30  # a sender's older mail fades at this rate,
_HABIT_LASTING = 0.1  # down to this part of its weight
_HABIT_SMOOTHING = 0.5  # in messages, so that a single one is not yet a habit
_SIZE_SMOOTHING = 0.5  # in examples; this and the next two keep a logarithm finite
_ACTIVITY_SMOOTHING = 0.1
_LIKENESS_SMOOTHING = 0.02
_LEAST_CHANCE = 1e-4

# The likeness under which mail is strange. Also chosen by trial on the benchmark mailboxes.
_STRANGE_ALWAYS = 0.02
_STRANGE_AT_FIRST = 0.15  # added while there are no examples in other folders,
_STRANGE_HALVED_AT = 30  # and half of it once there are this many


class Signals(NamedTuple):
    """What speaks for each folder. Every field has an entry for each."""

    terms: Array  # the ridge score
    name: Array  # the words of the folder's name that the message has
    sender: Array  # the share of this sender's mail that went there
    size: Array
    activity: Array
    inbox: Array  # 1 for INBOX, else 0


class Features(NamedTuple):
    """What bears on the claim that a message belongs in one folder."""

    log_odds: float  # of the folder's chance
    inbox_chance: float
    ridge: float
    likeness: float  # to the folder's nearest example
    rival_likeness: float  # to the nearest example in any other folder
    folder_surprise: float  # see Model.surprise
    mailbox_surprise: float
    folder_smallness: float
    intercept: float
    log_examples: float
    log_likeness: float
    inbox_doubt: float  # the user leaves mail in INBOX, but too little is known to rule it out


SIGNALS = Signals._fields
FEATURES = Features._fields


@dataclass(frozen=True)
class Prior:
    """The weights of both stages."""

    signals: tuple[float, ...]  # in the order of SIGNALS
    features: tuple[float, ...]  # in the order of FEATURES

    def by_name(self) -> dict[str, dict[str, float]]:
        return {
            "signals": dict(zip(SIGNALS, self.signals, strict=True)),
            "features": dict(zip(FEATURES, self.features, strict=True)),
        }

    def digest(self) -> str:
        """Changes with any name or weight, and not with the file's comments or order."""
        return hashlib.sha256(repr(self.by_name()).encode()).hexdigest()[:16]


def parse_weights(text: str) -> Prior:
    tables = tomllib.loads(text)
    return Prior(_in_order(tables["signals"], SIGNALS), _in_order(tables["features"], FEATURES))


def _in_order(weights: Mapping[str, float], names: Sequence[str]) -> tuple[float, ...]:
    if unmatched := sorted(set(weights).symmetric_difference(names)):
        raise ValueError(
            f"weights.toml and the code disagree on {', '.join(unmatched)}. Give each name a weight"
            " (0 for a new one), and then run `make bench ONLY=prior`."
        )
    return tuple(weights[name] for name in names)


WEIGHTS_FILE = resources.files("mailsort.learn") / "weights.toml"
PRIOR = parse_weights(WEIGHTS_FILE.read_text("utf-8"))
WEIGHTS_HASH = PRIOR.digest()


def signals(model: Model, evidence: Evidence, sender: int, counted: Array) -> Array:
    """Folders by SIGNALS. `counted` says how much each word of a folder's name still counts."""
    sizes = model.sizes + _SIZE_SMOOTHING
    if evidence.left_out is not None:
        sizes[model.label[evidence.left_out]] -= 1
    is_inbox = np.zeros(model.folder_count)
    is_inbox[INBOX_POSITION] = 1
    columns = Signals(
        terms=np.log1p(np.maximum(evidence.ridge, 0) / _RIDGE_FLOOR),
        name=_name_shares(model, evidence, counted),
        sender=_sender_shares(model, evidence, sender),
        size=np.log(sizes),
        activity=np.log(model.activity + _ACTIVITY_SMOOTHING),
        inbox=is_inbox,
    )
    return np.array(columns).T


def _name_shares(model: Model, evidence: Evidence, counted: Array) -> Array:
    keys = np.sort(evidence.keys)
    places = keys.searchsorted(model.name_keys)
    in_message = keys.take(places, mode="clip") == model.name_keys
    shares = in_message * model.name_share * counted
    return np.bincount(model.name_folder, shares, model.folder_count)


def _sender_shares(model: Model, evidence: Evidence, sender: int) -> Array:
    from_sender = (model.sender == sender).nonzero()[0]
    if evidence.left_out is not None:
        from_sender = from_sender[from_sender != evidence.left_out]
    fading = np.exp(model.age[from_sender] / -_HABIT_DAYS)
    recency = _HABIT_LASTING + (1 - _HABIT_LASTING) * fading
    habit = np.bincount(model.label[from_sender], recency, model.folder_count)
    shares: Array = habit / (habit.sum() + _HABIT_SMOOTHING)
    return shares


def chances(sizes: Array, scores: Array) -> Array:
    """The softmax of the scores, over the folders that have examples. With none, INBOX has all."""
    if not sizes.any():
        only_inbox = np.zeros(len(scores))
        only_inbox[INBOX_POSITION] = 1
        return only_inbox
    powers = np.exp(scores - scores.max())
    powers[sizes == 0] = 0
    shares: Array = powers / powers.sum()
    return shares


def nearest(model: Model, evidence: Evidence) -> Array:
    """The message's likeness to the nearest example of each folder."""
    near = np.zeros(model.folder_count, np.float32)
    order, starts = model.by_folder
    near[model.sizes > 0] = np.maximum.reduceat(evidence.likeness[order], starts)
    return near


def log_odds(chance: Array, folder: int) -> float:
    share = min(max(chance[folder], _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    return log(share / (1 - share))


def inbox_chance(chance: Array, folder: int) -> float:
    """How strong a rival INBOX is."""
    if folder == INBOX_POSITION:
        return 0.0
    return sqrt(chance[INBOX_POSITION])


def features(model: Model, evidence: Evidence, chance: Array, near: Array, folder: int) -> Features:
    rivals = near.tolist()
    likeness = rivals.pop(folder)
    inbox_size = model.sizes[INBOX_POSITION]
    inbox_doubt = 0.0
    if folder != INBOX_POSITION and inbox_size > 0:
        inbox_doubt = (1 - likeness) / sqrt(inbox_size + 1)
    return Features(
        log_odds=log_odds(chance, folder),
        inbox_chance=inbox_chance(chance, folder),
        ridge=sqrt(min(max(evidence.ridge[folder], 0), 1)),
        likeness=likeness,
        rival_likeness=max(rivals, default=0),
        folder_surprise=model.surprise[folder],
        mailbox_surprise=model.surprise[-1],
        folder_smallness=1 / sqrt(model.sizes[folder] + 1),
        intercept=1,
        log_examples=log(len(model.label) + 1),
        log_likeness=log(likeness + _LIKENESS_SMOOTHING),
        inbox_doubt=inbox_doubt,
    )


def is_strange(model: Model, near: Array, folder: int) -> bool:
    """Whether the message is unlike all of a folder's mail.

    A model that has seen little outside a folder takes anything for that folder's mail, so the
    fewer the examples elsewhere, the closer the likeness that is asked for.
    """
    elsewhere = len(model.label) - model.sizes[folder]
    extra = _STRANGE_AT_FIRST * _STRANGE_HALVED_AT / (_STRANGE_HALVED_AT + elsewhere)
    return bool(near[folder] < _STRANGE_ALWAYS + extra)
