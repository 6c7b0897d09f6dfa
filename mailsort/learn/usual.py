"""Recognise the template that a sender's messages share, such as a banner, a menu and a footer."""

from itertools import groupby

import numpy as np

from mailsort.learn.model import Array, Model
from mailsort.mail.terms import View, key
from mailsort.mail.words import words

_SHARE = 0.9
_LEAST_MAIL = 3
_BANNER_CHARS, _BANNER_WITHIN, _WORDS_AFTER = 100, 15, 5  # it starts within that many words


def is_usual(holders: Array, among: Array | int) -> Array:
    """For each term, from how many of a sender's messages have it, and how many there are."""
    return np.asarray(holders >= _SHARE * among)


def without_banner(model: Model, opening: str, senders_mail: Array) -> str:
    """A long stretch of usual wording near the start would be all that the language model reads."""
    rows = np.flatnonzero(senders_mail)
    if len(rows) < _LEAST_MAIL or len(opening) < _BANNER_CHARS:
        return opening
    own_words = [word for word in set(words(opening).split()) if not word.isdigit()]
    keys = np.array([key(View.WORD, word) for word in own_words], np.uint32)
    are_usual = is_usual(model.table(keys, rows).sum(1), len(rows))
    unusual = {word for word, is_it in zip(own_words, are_usual, strict=True) if not is_it}
    parts, start = opening.split(), 0
    for is_banner, run in groupby(parts, lambda part: unusual.isdisjoint(words(part).split())):
        stretch = list(run)
        rest = parts[start + len(stretch) :]
        if is_banner and start <= _BANNER_WITHIN and len(" ".join(stretch)) >= _BANNER_CHARS:
            says_more = len(unusual.intersection(words(" ".join(rest)).split())) >= _WORDS_AFTER
            return " ".join(parts[:start] + rest) if says_more else opening
        start += len(stretch)
    return opening
