"""The two drag rules: follow three drags, and respect a correction.

Drags are heeded at once, however much older mail says otherwise. A regression would need dozens of
drags to outweigh years of mail, so these rules stand above it. Examples are oldest first, so a
slice from one example on is that example and the newer ones.
"""

import numpy as np

from mailsort.learn.model import Array, Model

DRAGS_TO_FOLLOW = 3  # a promise to the user, not a tuned number: see docs/learning.md

# Chosen by trial on the benchmark mailboxes.
_LEAST_LIKENESS = 0.2  # less alike than this is never "like"
_SURE_LIKENESS = 0.5  # more alike than this always is
_SLACK = 0.7  # between the two, this part of the likeness that is usual for such mail
_TYPICAL_EXAMPLES = 5  # the nearest ones in a folder, which say what is usual there


def folder_to_follow(model: Model, likeness: Array) -> int | None:
    """The folder that the last three examples like this message were all dragged to.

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
    return folder


def is_like_a_drag(model: Model, likeness: Array, folder: int) -> bool:
    """Whether the message is surely like one that the user dragged into the folder."""
    dragged_in = model.drags[model.label[model.drags] == folder]
    return bool((likeness[dragged_in] >= _SURE_LIKENESS).any())


def is_corrected(model: Model, likeness: Array, folder: int) -> bool:
    """Whether mail like this was dragged out of the folder, and none has been dragged in since."""
    if not (likeness[model.drags] >= _LEAST_LIKENESS).any():
        return False
    dragged_out = (model.source == folder) & (likeness >= _LEAST_LIKENESS)
    inside = model.label == folder
    typical = np.sort(likeness[inside])[-_TYPICAL_EXAMPLES:].mean() if inside.any() else 0
    like = likeness >= min(_SLACK * typical, _SURE_LIKENESS)
    corrections = np.flatnonzero(dragged_out & like)
    if not len(corrections):
        return False
    latest = corrections[-1]
    dragged_in = inside & model.dragged & (likeness >= _SLACK * likeness[latest])
    return not dragged_in[latest:].any()
