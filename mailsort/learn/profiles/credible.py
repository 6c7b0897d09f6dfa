"""Tell the terms that a person would pick from those that only happen to predict a folder.

Readers trust a profile only if its terms make sense (Pazzani, section 4). Footers and filler words
are recognised by counts in the user's own mail, so this needs no list of words and works in any
language.
"""

import unicodedata

import numpy as np

from mailsort.learn.model import Array

# Chosen by reading the profiles of benchmark mail, and by their accuracy.
_PASSAGE = 4  # words in a row
_LEAST_OWN_SHARE = 0.2  # of the messages that have a term
LONG = 5  # letters, from which a word is not suspected of being filler
_BEYOND_DOUBT = 7  # letters, from which a word is no filler even if subjects shun it
_IDEOGRAPH_LETTERS = 2.5  # so that two make a long word
_TRIED_USES, _TRIED_SHARE = 12, 0.3
_PHRASE_HOLDERS, _PHRASE_SHARE = 8, 0.4
PHRASE_LETTERS = 4  # in each word of a set phrase, which leaves out "and password"
_COMMON_SHARE = 0.3  # of another folder's mail, on average
_LEAD, _LEAD_IF_SHORT = 2, 4  # times as common in one folder as in the others

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number


def in_stock_passage(ranks: Array, author: Array) -> Array:
    """For each word of a text, whether it is in a passage that two messages were written with.

    Such are footers, signatures and templates. `ranks` stand for the words. `author` numbers the
    message that each was written for, and is -1 in a quotation, which repeats for another reason.
    """
    is_stock = np.zeros(len(ranks), bool)
    count = max(len(ranks) - _PASSAGE + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for offset in range(_PASSAGE):
        hashes = (hashes + ranks[offset : offset + count].astype(np.uint64)) * _MIXER
    # One sort of integers that hold both a hash and its place is far quicker than an argsort.
    bits = count.bit_length()
    ordered = np.sort((hashes >> (bits + 1) << bits).astype(np.int64) | np.arange(count))
    places = ordered & ((1 << bits) - 1)
    passage = np.cumsum(np.diff(ordered >> bits, prepend=-1) > 0)
    is_written = author[places] >= 0
    written, by = passage[is_written], author[places[is_written]]
    is_repeated = np.zeros(count + 1, bool)
    is_repeated[written[1:][(np.diff(written) == 0) & (np.diff(by) != 0)]] = True
    starts = places[is_repeated[passage]]
    for offset in range(_PASSAGE):
        is_stock[starts + offset] = True
    return is_stock


def is_boilerplate(own_holders: Array, holders: Array) -> Array:
    """`own_holders` counts the messages that have a term other than in a stock passage."""
    return np.asarray(own_holders < _LEAST_OWN_SHARE * holders)


def letters(word: str) -> float:
    """Its length, on a scale that scripts share: a Hangul syllable is its two or three letters."""
    if word.isascii():
        return sum(map(str.isalpha, word))
    if len(word) == 1 and unicodedata.name(word, "").startswith("CJK"):
        return _IDEOGRAPH_LETTERS
    return sum(map(str.isalpha, unicodedata.normalize("NFD", word)))


def is_filler(length: Array, uses: Array, in_subjects: Array, subject_share: float) -> Array:
    """Every language's commonest words are short, and subjects tend to leave them out.

    So the shorter a word, the more it has to show. One of three letters must be a topic: in a few
    subjects, and commoner there than in the text. One of four may instead be much used, in
    subjects too. One of five or six is filler only if subjects shun it, as they do "their".
    """
    by_chance = uses * subject_share
    is_topic = (length + in_subjects > LONG) & (in_subjects > by_chance)
    is_shunned = in_subjects + 1 <= _TRIED_SHARE * by_chance
    least = np.where(is_shunned, _BEYOND_DOUBT, np.where(uses >= _TRIED_USES, 4, LONG))
    is_content = (length >= least) | ((length >= 3) & is_topic)
    return np.asarray(~is_content)


def is_set_phrase(holders: Array, of_its_content_word: Array) -> Array:
    """Whether a pair, such as "click here", is a common use of its one content word."""
    return np.asarray(holders >= np.maximum(_PHRASE_HOLDERS, _PHRASE_SHARE * of_its_content_word))


def is_everywhere(holders: Array, sizes: Array, length: Array) -> Array:
    """`holders` is terms by folders. Whether each is common beyond the folder that has it most."""
    shares = holders[:, sizes > 0] / sizes[sizes > 0]
    most = shares.max(1)
    elsewhere = (shares.sum(1) - most) / max(shares.shape[1] - 1, 1)
    lead = np.where(length < LONG, _LEAD_IF_SHORT, _LEAD)
    return np.asarray((elsewhere > _COMMON_SHARE) | (most < lead * elsewhere))
