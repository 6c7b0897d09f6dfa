"""Approximate mailsort's whole-word matching in Sieve, which only matches substrings.

A term becomes a few keys, such as " tax " and " tax,", chosen on the user's own mail so that they
find the word but not "taxi".
"""

import re
import string
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from mailsort.mail import mime
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.mail.words import places, words, written

# Chosen by trial on the benchmark mailboxes.
_MOST_KEYS = 16  # for one term
_PLACES_READ = 3  # of one term in one message
_LONGEST_GAP = 8  # characters between two words of a phrase
_FOLDING_SLACK = 2  # characters by which a term as written may be longer than when folded

_UNFIT_FOR_A_KEY = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufffd]")
_AROUND_A_WORD = string.punctuation + string.whitespace
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Seen:
    """A message as Sieve's default comparator sees it: only ASCII letters lose their case."""

    def __init__(self, raw: bytes, searchable: Searchable) -> None:
        part = mime.parse(raw)
        self.searchable = searchable
        self.subject = f" {mime.field(part, 'subject')} ".translate(_ASCII_LOWER)
        text = f"{self.subject}\0{mime.text(part)}"  # no key holds a NUL, so none spans the two
        self.text = text.replace("\r\n", "\n").translate(_ASCII_LOWER)


class Tests:
    """The keys that stand for each term in the script, and the terms that no mail has."""

    def __init__(self, terms: Sequence[Keyword], mail: Sequence[Seen]) -> None:
        present = [{term for term in terms if seen.searchable.has(term)} for seen in mail]
        worded = {term for term in terms if term.field in ("", "subject")}
        spellings: dict[Keyword, set[str]] = defaultdict(set)
        for seen, its_terms in zip(mail, present, strict=True):
            its_words = list(its_terms & worded)
            all_places = places(seen.text, [term.text for term in its_words])
            for term, stretches in zip(its_words, all_places, strict=True):
                for start, end in stretches[:_PLACES_READ]:
                    spellings[term] |= _spellings(seen.text, start, end, term)
        self.keys = {
            term: _chosen(term, spellings[term], mail, [term in its for its in present])
            for term in sorted(worded)
        }
        self.untried = [term for term in terms if not any(term in its for its in present)]
        self._cores = {
            term: {key.strip(_AROUND_A_WORD) for key in keys} for term, keys in self.keys.items()
        }

    def finds(self, term: Keyword, seen: Seen) -> bool:
        """As the script would. Most mail lacks even the word, which takes one search to see."""
        if term not in self.keys:
            return seen.searchable.has(term)
        is_in_text = _searched(seen, term).__contains__
        return any(map(is_in_text, self._cores[term])) and any(map(is_in_text, self.keys[term]))

    def reader(self, seen: Seen) -> "_SieveReader":
        return _SieveReader(self, seen)


class _SieveReader(Searchable):
    def __init__(self, tests: Tests, seen: Seen) -> None:
        super().__init__(seen.searchable.message)
        self._tests, self._seen = tests, seen

    def has(self, wanted: Keyword) -> bool:
        return self._tests.finds(wanted, self._seen)


def _searched(seen: Seen, term: Keyword) -> str:
    return seen.subject if term.field else seen.text


def _spellings(text: str, start: int, end: int, term: Keyword) -> set[str]:
    """The term as it stands here, alone and with the character on either side."""
    longest = len(term.text) + _LONGEST_GAP * term.text.count(" ") + _FOLDING_SLACK
    if end - start > longest:
        return set()
    found = {text[first:last] for first in (start - 1, start) for last in (end, end + 1)}
    return {key for key in found if key and not _UNFIT_FOR_A_KEY.search(key)}


def _chosen(term: Keyword, spellings: set[str], mail: Sequence[Seen], has: list[bool]) -> list[str]:
    """Greedily: a key must find more messages that have the term than that lack it."""
    plain = written(term.text)
    first_word = plain.partition(" ")[0]
    texts = [_searched(seen, term) for seen in mail]
    near = [i for i, text in enumerate(texts) if has[i] or first_word in text]
    finds = {}
    for key in sorted(spellings | {plain}):
        finds[key] = {i for i in near if key in texts[i]}
    keys: list[str] = []
    found: set[int] = set()
    while len(keys) < _MOST_KEYS:
        gains = {}
        for key, hits in finds.items():
            gains[key] = sum(1 if has[i] else -1 for i in hits - found)
        best = max(gains, key=lambda key: (gains[key], -len(key)))
        if gains[best] <= 0:
            break
        keys.append(best)
        found |= finds[best]
    return keys or _guessed(plain)


def _guessed(plain: str) -> list[str]:
    """For a term that the mail gives no help with: its likely spellings, as whole words."""
    if " " in words(plain[0] * 2):  # a script without spaces
        return [plain]
    forms = {plain, plain.replace(" ", "-", 1), plain.replace("ss", "ß")}
    forms |= {form.capitalize().translate(_ASCII_LOWER) for form in forms}
    combinations = product(sorted(forms), " \n", " \n,.:")
    return [before + form + after for form, before, after in combinations]
