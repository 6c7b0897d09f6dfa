"""A Profile is a short, readable stand-in for the model: a prototype, a linear sum or rules.

This module sorts a message by a profile, and applies a user's keyword edits to one.
"""

from collections.abc import Container, Sequence

import msgspec

from mailsort.learn.examples import INBOX
from mailsort.learn.keywords import still_counted
from mailsort.learn.preferences import ProfileKind, Vote
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.mail.words import words


class Clause(msgspec.Struct, frozen=True):
    """A folder's prototype, its linear sum, or one rule for it."""

    folder: int
    terms: tuple[tuple[Keyword, int], ...]  # every weight is 1, except in a linear profile
    bias: int = 0

    def found(self, message: Searchable) -> list[tuple[Keyword, int]]:
        return [(term, weight) for term, weight in self.terms if message.has(term)]

    def total(self, message: Searchable, used: Container[str] | None) -> int:
        """`used` has the message's words, which rule out most terms without a search."""
        return self.bias + sum(
            weight
            for term, weight in self.terms
            if (used is None or term.field or term.text.partition(" ")[0] in used)
            and message.has(term)
        )


class Profile(msgspec.Struct, frozen=True):
    kind: ProfileKind
    clauses: tuple[Clause, ...]

    @property
    def size(self) -> int:
        return sum(len(clause.terms) for clause in self.clauses)

    def deciding(self, message: Searchable, whole_words: bool = True) -> Clause | None:
        """The first rule that matches, or the clause alone with the highest total above 0.

        Without `whole_words`, the message may have a term inside a word, as in Sieve.
        """
        text = f"{words(message.message.subject)} {message.message.body}"
        used = set(text.split()) if whole_words else None
        if self.kind == "rules":
            return next((c for c in self.clauses if c.total(message, used) == len(c.terms)), None)
        totals = [clause.total(message, used) for clause in self.clauses]
        best = max(totals, default=0)
        if best <= 0 or totals.count(best) > 1:
            return None
        return self.clauses[totals.index(best)]

    def folder(self, message: Searchable, whole_words: bool = True) -> int:
        clause = self.deciding(message, whole_words)
        return clause.folder if clause else INBOX

    def edited(self, votes: Sequence[Vote]) -> "Profile":
        """Edits are laid over whatever was learned, which is how they survive relearning."""
        clauses = list(self.clauses)
        for vote in votes:
            if self.kind == "rules":
                clauses = _edit_rules(clauses, vote)
            else:
                clauses = self._edit_sums(clauses, vote)
        return Profile(self.kind, tuple(clauses))

    def _edit_sums(self, clauses: list[Clause], vote: Vote) -> list[Clause]:
        if all(clause.folder != vote.folder for clause in clauses):
            clauses = [*clauses, Clause(vote.folder, ())]
        index = [clause.folder for clause in clauses].index(vote.folder)
        terms = dict(clauses[index].terms)
        for term, share in zip(terms, still_counted([vote], list(terms)), strict=True):
            if self.kind == "prototype":
                terms[term] = 1 if share > 0 else 0
            else:
                terms[term] = round(terms[term] * share)
        if vote.weight and self.kind == "prototype":
            terms[vote.keyword] = 1
        elif vote.weight:
            heaviest = max((w for c in self.clauses for _, w in c.terms), default=1)
            added = max(1, round(vote.weight * (heaviest - clauses[index].bias)))
            terms[vote.keyword] = max(terms.get(vote.keyword, 0), 0) + added
        kept = [(term, weight) for term, weight in terms.items() if weight]
        kept.sort(key=lambda pair: -pair[1])
        clauses[index] = msgspec.structs.replace(clauses[index], terms=tuple(kept))
        return [clause for clause in clauses if clause.terms]


def _edit_rules(rules: list[Clause], vote: Vote) -> list[Clause]:
    """A removed term takes its rules along, since without it they would match more mail."""
    kept = []
    for rule in rules:
        terms = [term for term, _ in rule.terms]
        if rule.folder != vote.folder or still_counted([vote], terms).all():
            kept.append(rule)
    if vote.weight <= 0:
        return kept
    added = Clause(vote.folder, ((vote.keyword, 1),))
    return [added] + [rule for rule in kept if rule != added]
