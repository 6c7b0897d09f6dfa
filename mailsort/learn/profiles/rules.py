"""Rule profiles: RIPPER (Cohen, "Fast Effective Rule Induction", 1995).

Folders are taken from the smallest to the largest, and INBOX is the default. A set of messages is
an integer with a bit for each, which makes this fast enough for dozens of folders.
"""

from collections.abc import Sequence
from functools import reduce
from math import log2
from operator import and_, or_

import numpy as np

from mailsort.learn.examples import INBOX
from mailsort.learn.model import Array
from mailsort.learn.profiles.profile import Clause, Profile
from mailsort.learn.profiles.table import Table

_TERMS = 256  # to choose from, for each folder; chosen by trial on the benchmark mailboxes
_THEORY_SHARE = 1 / 3  # RIPPER's is a half, but a credible term covers less mail
_SLACK_BITS = 64  # RIPPER's d
_OPTIMISATIONS = 2  # RIPPER's k

Rule = tuple[int, ...]  # terms that must all be there


def learn(table: Table, rng: np.random.Generator) -> Profile:
    clauses = []
    left = (1 << len(table.label)) - 1
    for folder in np.argsort(np.bincount(table.label), kind="stable"):
        columns, _ = table.telling(folder, _TERMS, only_for=True)
        if table.folders[folder] == INBOX or not len(columns):
            continue
        inside = _bits(table.label == folder)
        holders = [_bits(column) for column in table.presence(columns).T]
        ripper = _Ripper(holders, left & inside, left & ~inside, rng)
        rules = ripper.rules()
        left &= ~ripper.covered(rules)
        for rule in rules:
            terms = tuple((table.term(columns[term]), 1) for term in rule)
            clauses.append(Clause(int(table.folders[folder]), terms))
    return Profile("rules", tuple(clauses))


def _bits(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _subset_bits(total: int, chosen: float, chance: float) -> float:
    """The bits that name a subset to someone who knows the chance of being in it."""
    chance = min(max(chance, 1e-9), 1 - 1e-9)
    return -chosen * log2(chance) - (total - chosen) * log2(1 - chance)


class _Ripper:
    """One folder against the rest."""

    def __init__(self, holders: list[int], good: int, bad: int, rng: np.random.Generator) -> None:
        self._holders, self._good, self._bad, self._rng = holders, good, bad, rng

    def rules(self) -> list[Rule]:
        rules = self._extended([])
        for _ in range(_OPTIMISATIONS):
            for index in range(len(rules)):
                rules[index] = self._best_variant(rules, index)
            rules = self._extended(rules)
        return rules

    def covered(self, rules: Sequence[Rule]) -> int:
        return reduce(or_, map(self._matches, rules), 0)

    def _matches(self, rule: Rule) -> int:
        return reduce(and_, (self._holders[term] for term in rule), self._good | self._bad)

    def _extended(self, rules: list[Rule]) -> list[Rule]:
        """Add rules until they cost far more bits than they save; then drop any that do not pay."""
        shortest = self._length(rules)
        while self._good & ~self.covered(rules):
            growing, pruning = self._split(~self.covered(rules))
            grown = self._grown((), growing)
            if not grown:
                break
            rule = max(_prefixes(grown), key=lambda rule: self._worth(rule, pruning))
            new = self._matches(rule) & ~self.covered(rules)
            length = self._length([*rules, rule])
            is_half_wrong = 2 * (new & self._bad).bit_count() >= new.bit_count()
            if is_half_wrong or length > shortest + _SLACK_BITS:
                break
            rules, shortest = [*rules, rule], min(shortest, length)
        for index in reversed(range(len(rules))):
            rules = min(rules, rules[:index] + rules[index + 1 :], key=self._length)
        return rules

    def _best_variant(self, rules: list[Rule], index: int) -> Rule:
        """The rule, a replacement or a revision: whichever describes the mail in fewest bits."""
        others = rules[:index] + rules[index + 1 :]
        by_others = self.covered(others)
        growing, pruning = self._split(~self.covered(rules[:index]))

        def mistakes(rule: Rule) -> int:
            covered = self._matches(rule) | by_others
            wrong = covered ^ self._good
            return (wrong & pruning).bit_count()

        variants = [rules[index]]
        for start in ((), rules[index]):
            if grown := self._grown(start, growing & ~by_others):
                variants.append(min(_prefixes(grown), key=mistakes))
        return min(variants, key=lambda rule: self._length([*others, rule]))

    def _split(self, among: int) -> tuple[int, int]:
        """Two thirds of each class to grow a rule on, and one third to prune it on."""
        pruning = 0
        for members in (self._good & among, self._bad & among):
            raw = np.frombuffer(members.to_bytes(members.bit_length() // 8 + 1, "little"), np.uint8)
            flags = np.unpackbits(raw, bitorder="little")
            places = self._rng.permutation(np.flatnonzero(flags))
            flags[places[len(places) // 3 :]] = 0
            pruning |= _bits(flags)
        return (self._good | self._bad) & among & ~pruning, pruning

    def _grown(self, rule: Rule, growing: int) -> Rule:
        """Add the term with most FOIL gain until no wrong message matches."""
        while True:
            matched = self._matches(rule) & growing
            good, total = matched & self._good, matched.bit_count()
            best, best_gain = None, 0.0
            for term, holders in enumerate(self._holders):
                if kept := (holders & good).bit_count():
                    purer = kept / (holders & matched).bit_count() / (good.bit_count() / total)
                    if (gain := kept * log2(purer)) > best_gain:
                        best, best_gain = term, gain
            if best is None:
                return rule
            rule = (*rule, best)

    def _worth(self, rule: Rule, pruning: int) -> float:
        matched = self._matches(rule) & pruning
        return ((matched & self._good).bit_count() + 1) / (matched.bit_count() + 2)

    def _length(self, rules: Sequence[Rule]) -> float:
        """The bits that state the rules, less their redundancy, and then their exceptions."""
        terms = len(self._holders)
        theory = sum(log2(len(r) + 1) + _subset_bits(terms, len(r), len(r) / terms) for r in rules)
        covered = self.covered(rules)
        rest = (self._good | self._bad) & ~covered
        exceptions = 0.0
        for group, wrong in ((covered, self._bad), (rest, self._good)):
            size, errors = group.bit_count(), (group & wrong).bit_count()
            exceptions += log2(size + 1) + _subset_bits(size, errors, errors / max(size, 1))
        return _THEORY_SHARE * theory + exceptions


def _prefixes(rule: Rule) -> list[Rule]:
    return [rule[:length] for length in range(1, len(rule) + 1)]
