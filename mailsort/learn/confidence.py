"""Compute each folder's score for a message, and a calibrated confidence that it belongs there.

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

from mailsort.learn.habits import Habits
from mailsort.learn.model import INBOX_POSITION, Array, Evidence, Model

# These were chosen by trial on the benchmark mailboxes. The weights are fitted with them in place,
# so a change here needs `make bench ONLY=prior`.
_RIDGE_FLOOR = 0.015  # a ridge score below this says next to nothing
_SIZE_SMOOTHING = 0.5  # in examples; this and the next two keep a logarithm finite
_ACTIVITY_SMOOTHING = 0.1
_LIKENESS_SMOOTHING = 0.02
_LEAST_CHANCE = 1e-4
_NEARNESS_SMOOTHING = 0.003
_NEIGHBOURS = 5
_DRAG_WEIGHT = 2
_ROUTINE_LIKENESS = 0.5
_AMPLE_LEAD = 3  # in log-odds; with one folder, the lead over the others would be endless

# The likeness under which mail is strange. Also chosen by trial on the benchmark mailboxes.
_STRANGE_ALWAYS = 0.02
_STRANGE_AT_FIRST = 0.15  # added while there are no examples in other folders,
_STRANGE_HALVED_AT = 30  # and half of it once there are this many


class Signals(NamedTuple):
    """What speaks for each folder. Every field has an entry for each."""

    terms: Array  # the ridge score
    name: Array  # the words of the folder's name that the message has
    size: Array
    activity: Array
    inbox: Array  # 1 for INBOX, else 0


class Features(NamedTuple):
    """What bears on the claim that a message belongs in one folder other than INBOX."""

    intercept: float
    # the message
    log_odds: float  # of the folder's chance
    log_odds_if_filed: float  # the same, with INBOX left out of the contest
    ridge: float
    log_likeness: float  # to the folder's nearest example
    dragged_share: float  # of like mail, what was dragged here against what stayed in INBOX
    # its sender
    only_here: float  # grows with their mail if all of it lies in the folder, and is else 0
    firms_share: float  # of a firm's mail, what lies in the folder; 0 for a person's
    # the user: see habits.Habits
    inbox_share_lately: float
    inbox_kept: float
    inbox_distinct: float
    drags_back: float  # counts for less, the more routine the message or its sender is
    # how much it means, with this user, that the message is like mail in INBOX
    inbox_chance_by_share: float
    inbox_ridge_by_kept: float


class Sender(NamedTuple):
    mail: Array  # for each example, whether it is theirs
    is_a_firm: bool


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


def signals(model: Model, evidence: Evidence, counted: Array) -> Array:
    """Folders by SIGNALS. `counted` says how much each word of a folder's name still counts."""
    sizes = model.sizes + _SIZE_SMOOTHING
    if evidence.left_out is not None:
        sizes[model.label[evidence.left_out]] -= 1
    is_inbox = np.zeros(model.folder_count)
    is_inbox[INBOX_POSITION] = 1
    columns = Signals(
        terms=np.log1p(np.maximum(evidence.ridge, 0) / _RIDGE_FLOOR),
        name=_name_shares(model, evidence, counted),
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


def of_chances(chance: Array, folder: int, inbox_share: float) -> dict[str, float]:
    """The features that depend on the weights of the signals."""
    if_filed = chance[folder] / max(chance[1:].sum(), np.finfo(float).tiny)
    return {
        "log_odds": _log_odds(chance[folder]),
        "log_odds_if_filed": min(_log_odds(if_filed), _AMPLE_LEAD),
        "inbox_chance_by_share": sqrt(chance[INBOX_POSITION]) * inbox_share,
    }


def _log_odds(chance: float) -> float:
    share = min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    return log(share / (1 - share))


def features(
    model: Model, ridges: Array, likeness: Array, chance: Array, sender: Sender, folder: int
) -> Features:
    habits = Habits(*model.habits.tolist())
    inside, in_inbox = model.label == folder, model.label == INBOX_POSITION
    ridge, inbox_ridge = ridges[[folder, INBOX_POSITION]].clip(0).tolist()
    nearness = likeness**3 * model.recency
    dragged_here = float(nearness @ (inside & model.dragged))
    is_inside = inside[sender.mail]
    only_here = is_inside.all() * len(is_inside)
    # A drag back says little about routine mail, or about a sender whom the user files alike.
    doubt = (
        0 if only_here > 1 else max(1 - (_unanimity(likeness, inside) / _ROUTINE_LIKENESS) ** 2, 0)
    )
    say = (model.recency * np.where(model.dragged, _DRAG_WEIGHT, 1))[sender.mail]
    return Features(
        only_here=only_here / (only_here + 1),
        firms_share=sender.is_a_firm * float(say @ is_inside / (say.sum() + 1)),
        intercept=1,
        ridge=sqrt(min(ridge, 1)),
        log_likeness=log(likeness[inside].max(initial=0) + _LIKENESS_SMOOTHING),
        dragged_share=dragged_here / (dragged_here + nearness @ in_inbox + _NEARNESS_SMOOTHING),
        inbox_share_lately=habits.inbox_share_lately,
        inbox_kept=habits.inbox_kept,
        inbox_distinct=habits.inbox_distinct,
        drags_back=doubt * habits.drags_back,
        inbox_ridge_by_kept=habits.inbox_kept * inbox_ridge / (inbox_ridge + ridge + _RIDGE_FLOOR),
        **of_chances(chance, folder, habits.inbox_share),
    )


def is_routine(likeness: Array, inside: Array) -> bool:
    return _unanimity(likeness, inside) >= _ROUTINE_LIKENESS


def _unanimity(likeness: Array, inside: Array) -> float:
    """The likeness to the fifth nearest example, or 0 unless all five are inside."""
    within = likeness[inside]
    if len(within) < _NEIGHBOURS:
        return 0.0
    last = np.partition(within, -_NEIGHBOURS)[-_NEIGHBOURS]
    is_ahead = last > 0 and not ((likeness >= last) & ~inside).any()
    return float(last) if is_ahead else 0.0


def is_strange(model: Model, near: Array, folder: int) -> bool:
    """Whether the message is unlike all of a folder's mail.

    A model that has seen little outside a folder takes anything for that folder's mail, so the
    fewer the examples elsewhere, the closer the likeness that is asked for.
    """
    elsewhere = len(model.label) - model.sizes[folder]
    extra = _STRANGE_AT_FIRST * _STRANGE_HALVED_AT / (_STRANGE_HALVED_AT + elsewhere)
    return bool(near[folder] < _STRANGE_ALWAYS + extra)
