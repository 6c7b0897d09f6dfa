"""Tell whether a message is unlike the mail from its sender that the user has filed in a folder.

A shop's sign-in code has the shop's name, footer and address, so the model takes it for an ad. Here
those are ignored, and the rest is compared with the sender's filed mail. No list of words is used,
so it works in any language. The threshold comes from the sender's own mail: a bank repeats itself,
and a person writes something new each time.
"""

from typing import Literal, NamedTuple

import numpy as np

from mailsort.learn.model import Array, Evidence, Model
from mailsort.learn.usual import is_usual
from mailsort.mail.message import Message
from mailsort.mail.terms import BULK_KEY, VIEW_MASK, View, key

# Chosen by trial on the benchmark mailboxes, and on templated mail in several languages.
_COMMON_SHARE = 1 / 3  # a word that more of it has says nothing about one message
_FREE_WORDS = 4  # so a new name or month in a notice does not make it new
_USUAL_QUANTILE = 0.75  # so a few odd messages that were filed do not excuse all others
_MARGIN = 0.5  # of the way from the sender's usual novelty to 1
_MARGIN_TO_DISCARD = 0.35
_FEW = 3  # fewer messages than this do not show how much a sender varies
_TWIN_SHARE = 0.75  # of a message's own words are in its twin
_TWIN_LENGTH = 2  # times the message's words, at most
_BULK_SHARE = 0.7  # of the sender's newest messages
_NEWEST = 10
_MOSTLY = 0.5
_FOOTER_WORDS = 8
_FRAME_WORDS = 15  # a template of this many makes anything in it look alike
_MISSING_SHARE = 0.15  # of the template, beyond what the sender's mail usually lacks
_SHORT = 0.6  # of the words of the sender's shorter messages
_NEW_WORDS = 3

# twin: the user has filed its very like. usual: it is like their filed mail in general. plausible:
# not far from that. unknown: there is nothing to compare it with.
Standing = Literal["twin", "usual", "plausible", "unknown", "new"]


class Measures(NamedTuple):
    """For each example, against the others from its sender in its folder."""

    novelty: Array
    missing: Array  # words of the template
    word_count: Array
    template_size: Array


def measure(keys: Array, starts: Array, rows: Array, sender: Array, label: Array) -> Measures:
    """The first three are the model's index."""
    pairs = sender.astype(np.int64) << 32 | label
    _, group, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
    is_word, lengths = keys & VIEW_MASK == View.WORD, np.diff(starts)
    row = rows[is_word.repeat(lengths)]
    word = np.flatnonzero(is_word).repeat(lengths[is_word])
    # In this order, the holders of a word in one group stand together. Rows have 16 bits.
    entries = np.sort((word << 32) | (group[row] << 16) | row)
    firsts = np.flatnonzero(np.diff(entries >> 16, prepend=-1))
    counts = np.diff(firsts, append=len(entries))
    row, in_group = entries & 0xFFFF, (entries >> 16) & 0xFFFF
    holders, others = counts.repeat(counts), sizes[in_group] - 1

    def per_example(values: Array) -> Array:
        return np.bincount(row, values, len(label))

    def per_group(is_counted: Array) -> Array:
        """Each word counts once, however many of the group's examples have it."""
        return np.bincount(in_group[firsts], is_counted[firsts], len(sizes))[group]

    in_others_template = is_usual(holders, others)
    missing = per_group(in_others_template) - per_example(in_others_template)
    novelty = _novelty(
        unseen=per_example(holders == 1),
        missing=missing,
        seen=per_example((holders > 1) & ~_is_common(holders - 1, others)),
    )
    return Measures(
        novelty.astype(np.float32),
        missing.astype(np.int32),
        np.bincount(row, minlength=len(label)).astype(np.int32),
        per_group(is_usual(holders, others + 1)).astype(np.int32),
    )


def standing(model: Model, evidence: Evidence, message: Message, folder: int) -> Standing:
    inside = model.label == folder
    if evidence.left_out is not None:
        inside[evidence.left_out] = False
    if is_from_a_discussion(model, message, inside):
        return "usual"
    own = inside & (model.sender == key(View.SENDER, message.sender))
    if own.any():
        comparison = _Comparison(model, evidence, message, own)
        found = comparison.standing()
        return "usual" if found == "plausible" and comparison.has_twin_among(inside) else found
    if not inside.any():
        return "unknown"
    # A firm writes from many addresses, and a friend may pass its mail on.
    likest = np.argmax(np.where(inside, evidence.likeness, -1))
    theirs = _Comparison(model, evidence, message, inside & (model.sender == model.sender[likest]))
    domain = key(View.SENDER, "@" + message.sender.rpartition("@")[2])
    is_same_firm = likest in model.holders_of(domain) and theirs.are_bulk
    return theirs.standing() if theirs.shares_template or is_same_firm else "unknown"


def is_from_a_discussion(model: Model, message: Message, inside: Array) -> bool:
    """A reply on a list, or a list to which people write from several domains."""
    if not message.list_id:
        return False
    rows = model.holders_of(key(View.LIST, message.list_id))
    rows = rows[inside[rows]]
    if message.thread and "re:" in message.subject.lower():
        return bool(len(rows))
    senders = model.sender[rows]
    if not len(rows) or (senders == senders[0]).all():
        return False
    domain = key(View.SENDER, "@" + message.sender.rpartition("@")[2])
    return not np.isin(rows, model.holders_of(domain)).all()


def _are_bulk(model: Model, rows: Array) -> Array:
    is_bulk = np.zeros(len(model.label), bool)
    is_bulk[model.holders_of(BULK_KEY)] = True
    return np.asarray(is_bulk[rows])


def _quantile(values: Array, share: float) -> float:
    """As `np.quantile`, whose checks would take a twentieth of a verdict's time."""
    return float(np.interp(share * (len(values) - 1), np.arange(len(values)), np.sort(values)))


def _is_common(holders: Array, among: Array | int) -> Array:
    return (holders >= _COMMON_SHARE * among) & (holders >= np.minimum(among, 2))


def _novelty(unseen: Array, missing: Array, seen: Array) -> Array:
    """From 0 to 1: words that the sender never used, and template words that are left out."""
    share: Array = (unseen + missing) / (unseen + missing + seen + _FREE_WORDS)
    return share


class _Comparison:
    """One message against a group of examples from one sender in one folder."""

    def __init__(self, model: Model, evidence: Evidence, message: Message, group: Array) -> None:
        self._model, self._message, self._rows = model, message, np.flatnonzero(group)
        its_words = evidence.keys[evidence.keys & VIEW_MASK == View.WORD]
        self._holders = model.table(its_words, self._rows).sum(1)
        self._is_own_word = ~_is_common(self._holders, len(self._rows))
        self._group, self._own_words = group, its_words[self._is_own_word]
        self._is_bulk = _are_bulk(model, self._rows)
        self._template = model.template_size[self._rows[0]]
        self._of_template = np.sum(is_usual(self._holders, len(self._rows)))
        self._missing = np.maximum(self._template - self._of_template, 0)
        self._unseen = np.sum(self._holders == 0)

    @property
    def are_bulk(self) -> bool:
        return bool(self._is_bulk[-_NEWEST:].mean() >= _BULK_SHARE)

    @property
    def shares_template(self) -> bool:
        """Whether the template is much of why the two are alike."""
        is_most = self._of_template >= _MOSTLY * min(self._template, len(self._holders))
        return bool(is_most and self._of_template >= _FOOTER_WORDS)

    def standing(self) -> Standing:
        if self.has_twin_among(self._group):
            return "twin"
        if self.are_bulk and not self._message.bulk:
            return "new"
        by_words = self._by_words()
        beside_template = len(self._holders) - self._of_template
        says_little_new = self._unseen < min(_FREE_WORDS, _MOSTLY * beside_template)
        return "plausible" if by_words == "new" and says_little_new else by_words

    def _by_words(self) -> Standing:
        seen = np.sum(self._is_own_word & (self._holders > 0))
        novelty = _novelty(self._unseen, self._missing, seen)
        if len(self._rows) < _FEW:
            is_notice = self._is_for_the_user and self.shares_template and not self._message.bulk
            says_more = novelty > _MARGIN and self._unseen > _FREE_WORDS
            return "new" if is_notice and says_more else "unknown"
        usual = _quantile(self._model.novelty[self._rows], _USUAL_QUANTILE)
        excess = (novelty - usual) / (1 - usual)
        if excess > _MARGIN or self._has_another_shape():
            return "new"
        return "plausible" if excess > _MARGIN_TO_DISCARD else "usual"

    @property
    def _is_for_the_user(self) -> bool:
        """Alone, and as no part of a conversation."""
        mail = self._message
        return len(mail.recipients) <= 1 and not (mail.quoted or mail.thread)

    def _has_another_shape(self) -> bool:
        """A newsletter has used most words before. A notice from it is short, or framed anew."""
        model, rows = self._model, self._rows
        if not self._is_for_the_user or self._template < _FRAME_WORDS or self._unseen < _NEW_WORDS:
            return False
        more_missing = self._missing - _quantile(model.missing[rows], _USUAL_QUANTILE)
        shorter_ones = _quantile(model.word_count[rows], 1 - _USUAL_QUANTILE)
        return bool(
            more_missing >= max(_FREE_WORDS, _MISSING_SHARE * self._template)
            or len(self._holders) < _SHORT * shorter_ones
        )

    def has_twin_among(self, examples: Array) -> bool:
        """So once the user has filed one odd message, the next of its kind follows it."""
        model, rows = self._model, np.flatnonzero(examples)
        is_twin = model.table(self._own_words, rows).sum(0) >= _TWIN_SHARE * len(self._own_words)
        is_twin &= model.word_count[rows] <= _TWIN_LENGTH * len(self._holders)
        return bool((_are_bulk(model, rows[is_twin]) == self._message.bulk).any())
