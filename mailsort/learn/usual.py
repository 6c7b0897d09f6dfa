"""A sender's usual wording: their template, such as a greeting, a frame and a footer."""

import numpy as np

from mailsort.learn.model import Array

_SHARE = 0.9


def is_usual(holders: Array, among: Array | int) -> Array:
    """For each term, from how many of a sender's messages have it, and how many there are."""
    return np.asarray(holders >= _SHARE * among)
