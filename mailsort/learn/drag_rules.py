"""Drags are heeded at once, however much older mail says otherwise.

A regression would need dozens of drags to outweigh years of mail, so two rules stand above it.
"""

import numpy as np

from mailsort.learn.model import Array, Model

DRAGS_TO_FOLLOW = 3
_LEAST_LIKENESS = 0.2
_SURE_LIKENESS = 0.5
_SLACK = 0.7


def followed(model: Model, likeness: Array) -> int | None:
    """The folder that the last three examples like this message were all dragged to.

    "Like" means about as like the drags as they are like one another. So three issues of a
    newsletter speak for its other issues, while three of a colleague's reports do not speak for
    everything that the colleague writes.
    """
    if len(model.drags) < DRAGS_TO_FOLLOW:
        return None
    bars = np.clip(_SLACK * model.kin, _LEAST_LIKENESS, _SURE_LIKENESS)
    drags = np.flatnonzero((model.kin >= _LEAST_LIKENESS) & (likeness >= bars))[-DRAGS_TO_FOLLOW:]
    if len(drags) < DRAGS_TO_FOLLOW or len(set(model.label[drags])) > 1:
        return None
    folder = int(model.label[drags[0]])
    elsewhere = (model.label != folder) & (likeness >= bars[drags].min())
    newer = elsewhere[drags[-1] :].any()
    closer_drag = (elsewhere & model.dragged & (likeness > likeness[drags].max()))[drags[0] :].any()
    return None if newer or closer_drag else folder


def corrected(model: Model, likeness: Array, folder: int) -> bool:
    """Whether mail like this was dragged out of the folder, and none has been dragged in since."""
    if not (likeness[model.drags] >= _LEAST_LIKENESS).any():
        return False
    out = (model.source == folder) & (likeness >= _LEAST_LIKENESS)
    inside = model.label == folder
    typical = np.sort(likeness[inside])[-5:].mean() if inside.any() else 0
    like = likeness >= min(_SLACK * typical, _SURE_LIKENESS)
    corrections = np.flatnonzero(out & like)
    if not len(corrections):
        return False
    as_like = likeness >= _SLACK * likeness[corrections[-1]]
    return not (inside & model.dragged & as_like)[corrections[-1] :].any()
