"""Extract the words, word pairs, senders and mailing lists from a set of messages.

The tests in credible.py then pick those that would make sense to a person.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csc_array

from mailsort.learn.model import Array
from mailsort.learn.profiles import credible
from mailsort.mail.keyword import Keyword
from mailsort.mail.message import Message
from mailsort.mail.words import words, written

_GAP = ""  # stands between texts, and in place of numbers. Its rank is 0.
_PARTS = _SUBJECT, _FRESH, _QUOTED, _FIELDS = range(4)  # of a message's text


class Terms:
    """A term is found exactly where that keyword would match, and kept if `least` messages have it.

    It is held as the ranks of its two words, since millions of pairs are slow as text. The second
    rank of a single word or a field is 0.
    """

    def __init__(self, messages: Sequence[Message], pairs: bool, fields: bool, least: int) -> None:
        self._text = text = _Text(messages, fields)
        ranks, size = text.ranks, len(text.words)
        at = np.flatnonzero(ranks)
        codes = ranks[at] * size
        if pairs:
            pairs_at = at[ranks[at + 1] > 0]
            codes = np.concatenate([codes, ranks[pairs_at] * size + ranks[pairs_at + 1]])
            at = np.concatenate([at, pairs_at])
        # The lowest bit sorts a message's own use of a term before a use in a stock passage.
        uses = np.sort((codes * len(messages) + text.holder[at]) << 1 | text.is_stock[at])
        uses = uses[np.diff(uses >> 1, prepend=-1) > 0]
        codes, rows = np.divmod(uses >> 1, len(messages))
        starts = np.flatnonzero(np.diff(codes, prepend=-1))
        holders = np.diff(starts, append=len(codes))
        kept = holders >= least
        rows = rows[kept.repeat(holders)]

        self.holders: Array = holders[kept]
        self.presence = csc_array(  # messages by terms
            (np.ones(len(rows), np.int32), rows, np.append(0, self.holders.cumsum())),
            shape=(len(messages), len(self.holders)),
        )
        self._own_holders = self.holders - np.add.reduceat(uses & 1, starts)[kept]
        self._first, self._second = np.divmod(codes[starts[kept]], size)
        singles = self._first[self._second == 0]
        self._letters = np.zeros(size)  # by rank
        self._letters[singles] = [credible.letters(text.words[rank]) for rank in singles.tolist()]
        self.lengths: Array = self._letters[self._first] + self._letters[self._second]

    def keyword(self, column: int) -> Keyword:
        first, second = (self._text.words[ranks[column]] for ranks in (self._first, self._second))
        field, colon, value = first.partition(":")
        return Keyword(field, value) if colon else Keyword("", f"{first} {second}".strip())

    def are_fields(self, columns: Array) -> Array:
        return np.asarray(self._first[columns] <= self._text.field_count)

    def credible(self, is_everywhere: Array) -> Array:
        """The columns of the terms that a person might pick.

        A pair is no better than its worse word, unless it is a set phrase. In a script without
        spaces, it is one word.
        """
        first, second, text = self._first, self._second, self._text
        singles = first[second == 0]
        spelt = [text.words[rank] for rank in singles.tolist()]
        is_spaceless = np.zeros(len(text.words), bool)
        is_spaceless[singles] = [not w.isascii() and " " not in written(f"{w} {w}") for w in spelt]

        says_little = credible.is_filler(self._letters, *text.usage())
        says_little[singles] |= is_everywhere[second == 0]
        says_little[0] = False
        holders = np.zeros(len(text.words), int)
        holders[singles] = self.holders[second == 0]
        other = np.where(says_little[first], second, first)
        is_phrase = credible.is_set_phrase(self.holders, holders[other]) & ~says_little[other]
        is_phrase &= (
            np.minimum(self._letters[first], self._letters[second]) >= credible.PHRASE_LETTERS
        )
        is_bad = np.where(
            is_spaceless[first] & is_spaceless[second],
            self.lengths < credible.LONG,
            (says_little[first] | says_little[second]) & ~is_phrase,
        )
        is_bad |= is_everywhere | credible.is_boilerplate(self._own_holders, self.holders)
        return np.flatnonzero(~is_bad)


class _Text:
    """All the messages as one row of words, each as its rank. Fields rank first."""

    def __init__(self, messages: Sequence[Message], fields: bool) -> None:
        domains = _shared_domains(messages)
        parts = []
        for message in messages:
            parts += [
                [*words(message.subject).split(), _GAP],
                message.fresh.split(),
                [*message.quoted.split(), _GAP],
                _fields(message, domains) if fields else [],
            ]
        named = set().union(*parts[_FIELDS :: len(_PARTS)]) - {_GAP}
        self.words = [_GAP, *sorted(named), *sorted(set().union(*parts) - named - {_GAP})]
        self.field_count = len(named)
        rank = {word: 0 if word.isdigit() else place for place, word in enumerate(self.words)}
        lengths = list(map(len, parts))
        self.ranks = np.fromiter(map(rank.get, chain.from_iterable(parts)), np.int64, sum(lengths))
        self.holder = np.arange(len(messages)).repeat(len(_PARTS)).repeat(lengths)
        part = np.tile(np.array(_PARTS, np.int8), len(messages)).repeat(lengths)
        self._in_subject = part == _SUBJECT

        _, original = np.unique([message.identity for message in messages], return_inverse=True)
        in_body = np.flatnonzero((part == _FRESH) | (part == _QUOTED))
        author = np.where(part[in_body] == _FRESH, original[self.holder[in_body]], -1)
        self.is_stock = np.zeros(len(self.ranks), bool)
        self.is_stock[in_body] = credible.in_stock_passage(self.ranks[in_body], author)

    def usage(self) -> tuple[Array, Array, float]:
        """How often each word is used; how often in a subject; and subjects' share of all words."""
        uses = np.bincount(self.ranks, minlength=len(self.words))
        in_subjects = np.bincount(self.ranks[self._in_subject], minlength=len(self.words))
        return uses, in_subjects, in_subjects[1:].sum() / max(uses[1:].sum(), 1)


def _shared_domains(messages: Sequence[Message]) -> set[str]:
    """Those from which several addresses write."""
    addresses = Counter(one.rpartition("@")[2] for one in {m.sender for m in messages})
    return {domain for domain, count in addresses.items() if count > 1 and "." in domain}


def _fields(message: Message, domains: set[str]) -> list[str]:
    """Each as field:value. No word has a colon. A domain also matches its subdomains."""
    labels = message.sender.rpartition("@")[2].split(".")
    within = (".".join(labels[start:]) for start in range(len(labels)))
    found = [("from", message.sender, "@"), ("list", message.list_id, ".")]
    found += [("from", f"@{domain}", "@") for domain in within if domain in domains]
    text = []
    for field, value, mark in found:
        if mark in value and not set(value) & set(' ",&='):
            text += [f"{field}:{value}", _GAP]
    return text
