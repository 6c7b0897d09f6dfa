"""Two rules let a user's drags (their own moves of mail) overrule the model at once.

If the last three similar messages were dragged to one folder, the next goes there too. If a similar
message was dragged out of a folder, the next is not filed there.

These rules outrank the regression, which would need dozens of drags to outweigh years of mail.
Examples are oldest first, so a slice from one example on is that example and the newer ones.
"""

from typing import NamedTuple

import numpy as np

from mailsort.learn.model import INBOX_POSITION, Array, Evidence, Model
from mailsort.learn.usual import is_usual
from mailsort.mail.message import Message
from mailsort.mail.terms import VIEW_MASK, View, key

DRAGS_TO_FOLLOW = 3  # a promise to the user, not a tuned number: see docs/learning.md

# Chosen by trial on the benchmark mailboxes.
_LEAST_LIKENESS = 0.2  # less alike than this is never "like"
_SURE_LIKENESS = 0.5  # more alike than this always is
_SLACK = 0.7  # between the two, this part of the likeness that is usual for such mail
_SLACK_TO_STAY = 0.6  # the same for a correction, where a doubt costs less
_TYPICAL_EXAMPLES = 5  # the nearest ones in a folder, which say what is usual there
_LACKING_SHARE = 0.04  # of a kind's usual wording; a message that lacks more is of another kind
_KIND_SIZE = 5  # fewer examples show no template
_ADDRESSED_SHARE = 0.25  # of a sender's mail is addressed in a way that marks a kind


class Drag(NamedTuple):
    """The one that a rule rests on."""

    identity: str
    folder: int
    is_beyond_doubt: bool  # it is surely like the message, or it corrected mailsort


def without_other_kinds(model: Model, evidence: Evidence, sender: int, is_a_firm: bool) -> Array:
    """The likeness to each example, but 0 to drags of another kind of mail.

    For a firm's mail, another sender's that was dragged back is of another kind, unless it is
    surely alike. People write about the same affairs, so for their mail it counts.
    A tracker's mentions are nearly the same as its other notices. What tells them apart is that a
    mention lacks part of what the others all have. A message that has that part is no mention.
    """
    likeness = evidence.likeness.copy()
    if is_a_firm:
        back = model.drags[model.label[model.drags] == INBOX_POSITION]
        likeness[back[(model.sender[back] != sender) & (likeness[back] < _SURE_LIKENESS)]] = 0
    if sender not in model.sender[model.drags]:
        return likeness
    rows = np.flatnonzero((model.sender == sender) & (likeness > 0))
    is_drag, label = model.dragged[rows], model.label[rows]
    sizes = np.bincount(label)
    kinds = [f for f in np.flatnonzero(sizes >= _KIND_SIZE) if (is_drag & (label != f)).any()]
    if not kinds:
        return likeness
    has = model.table(evidence.keys, rows)
    is_address = np.isin(evidence.keys & VIEW_MASK, (View.CORRESPONDENT, View.LIST))
    for folder in kinds:
        holders = has[:, label == folder].sum(1)
        lacks_template = ~has[is_usual(holders, sizes[folder])]
        by_chance = max(_LACKING_SHARE, 1 / sizes[folder]) * len(lacks_template)
        lacks_address = ~has[is_address & (holders >= _ADDRESSED_SHARE * sizes[folder])]
        is_apart = lacks_address.any(0) | (lacks_template.sum(0) > max(by_chance, 2))
        is_apart &= _SLACK * likeness[rows] < evidence.likeness[rows[label == folder]].max()
        is_apart &= ~_among_drags_of_this_kind(model, rows, is_apart, int(folder))
        likeness[rows[is_apart & is_drag & (label != folder)]] = 0
    return likeness


def _among_drags_of_this_kind(model: Model, rows: Array, is_apart: Array, folder: int) -> Array:
    """The sender's last three drags, if all left the folder one way and one is of this kind.

    Issues of a newsletter differ by chance, so that one of three may seem to be another kind.
    """
    last = np.flatnonzero(model.dragged[rows])[-DRAGS_TO_FOLLOW:]
    is_one_way = len(set(model.label[rows[last]])) == 1
    have_left = np.sum(model.source[rows[last]] == folder) == DRAGS_TO_FOLLOW
    among = np.zeros(len(rows), bool)
    among[last] = is_one_way and have_left and not is_apart[last].all()
    return among


def to_follow(model: Model, likeness: Array, message: Message) -> Drag | None:
    """The newest of the last three examples like this message, if all were dragged to one folder.

    "Like" means about as like the drags as they are like one another. So three issues of a
    newsletter speak for its other issues, while three of a colleague's reports do not speak for
    everything that the colleague writes.
    """
    if len(model.drags) < DRAGS_TO_FOLLOW:
        return None
    needed = np.clip(_SLACK * model.kin, _LEAST_LIKENESS, _SURE_LIKENESS)
    like_drags = np.flatnonzero((model.kin >= _LEAST_LIKENESS) & (likeness >= needed))
    drags = like_drags[-DRAGS_TO_FOLLOW:]
    if len(drags) < DRAGS_TO_FOLLOW or len(set(model.label[drags])) > 1:
        return None
    first, last = drags[0], drags[-1]
    folder = int(model.label[first])
    like_but_elsewhere = (model.label != folder) & (likeness >= needed[drags].min())
    if like_but_elsewhere[last:].any():
        return None
    closer_drags = like_but_elsewhere & model.dragged & (likeness > likeness[drags].max())
    if closer_drags[first:].any():
        return None
    are_issues = message.bulk and (model.sender[drags] == key(View.SENDER, message.sender)).all()
    is_surely_like = are_issues or likeness[drags].min() >= _SURE_LIKENESS
    return _drag(model, last, bool(is_surely_like or (model.source[drags] > 0).any()))


def is_like_a_drag(model: Model, likeness: Array, folder: int) -> bool:
    """Whether the message is surely like one that the user dragged into the folder."""
    dragged_in = model.drags[model.label[model.drags] == folder]
    return bool((likeness[dragged_in] >= _SURE_LIKENESS).any())


def correction(model: Model, likeness: Array, folder: int) -> Drag | None:
    """The drag of mail like this out of the folder, unless such mail has been dragged in since."""
    if not (likeness[model.drags] >= _LEAST_LIKENESS).any():
        return None
    dragged_out = (model.source == folder) & (likeness >= _LEAST_LIKENESS)
    inside = model.label == folder
    typical = np.sort(likeness[inside])[-_TYPICAL_EXAMPLES:].mean() if inside.any() else 0
    like = likeness >= min(_SLACK_TO_STAY * typical, _SURE_LIKENESS)
    corrections = np.flatnonzero(dragged_out & like)
    if not len(corrections):
        return None
    latest = corrections[-1]
    dragged_in = inside & model.dragged & (likeness >= _SLACK * likeness[latest])
    return None if dragged_in[latest:].any() else _drag(model, latest, True)


def _drag(model: Model, row: int, is_beyond_doubt: bool) -> Drag:
    identity = model.drag_identity[model.drags.searchsorted(row)].decode()
    return Drag(identity, int(model.label[row]), is_beyond_doubt)
