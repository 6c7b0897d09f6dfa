"""Measure how a user treats their INBOX, to judge whether mail that was left there belongs there.

One user leaves in INBOX only what belongs there. Another also leaves a third of every newsletter.
The first drags mail back when mailsort moves it, and the mail that they leave looks different from
the mail that they file.
"""

from typing import NamedTuple

import numpy as np

from mailsort.learn.model import INBOX_POSITION, Array

# How fast an example stops counting. Chosen by trial on the benchmark mailboxes.
_LONG_DAYS = 60
_SHORT_DAYS = 5
_DISTINCT = 2  # times the best folder's score


class Habits(NamedTuple):
    inbox_share: float  # of the user's mail
    inbox_share_lately: float
    inbox_kept: float  # of the mail that came to INBOX and looked like it, the share left there
    inbox_distinct: float  # the share of all mail that was left there, and looked like no folder's
    drags_back: float  # to INBOX, lately; a logarithm


def of(
    from_earlier: Array, label: Array, dragged: Array, was_moved: Array, age: Array, sender: Array
) -> Habits:
    """`from_earlier` has the ridge scores that each example got from the examples before it.

    The small constants are what is assumed of a user with no examples yet.
    """
    long, short = np.exp(-age / _LONG_DAYS), np.exp(-age / _SHORT_DAYS)
    scores = from_earlier.clip(0, 1)
    for_inbox, for_a_folder = scores[:, INBOX_POSITION], scores[:, 1:].max(1, initial=0)
    in_inbox = label == INBOX_POSITION
    left, back = in_inbox & ~dragged, in_inbox & dragged
    if back.any():  # to correct one sender's mail is no habit, and must cost no other's
        is_habit = ~back | (sender != sender[back][-1])
        long, short = long * is_habit, short * is_habit

    share = (long @ in_inbox + 1) / (long.sum() + 2)
    looked_like_inbox = long * for_inbox**2 * ~was_moved
    distinct = long * for_inbox * (for_inbox > _DISTINCT * for_a_folder)
    return Habits(
        inbox_share=share,
        inbox_share_lately=(short @ in_inbox + share) / (short.sum() + 1),
        inbox_kept=(looked_like_inbox @ left + 0.5) / (looked_like_inbox.sum() + 1),
        inbox_distinct=(distinct @ left + 0.1) / (long @ np.maximum(for_inbox, for_a_folder) + 1),
        drags_back=np.log1p(short @ back),
    )
