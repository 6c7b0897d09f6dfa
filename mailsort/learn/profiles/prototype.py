"""Learn a prototype profile, which is a short list of typical terms for each folder.

The genetic algorithm of Pazzani's section 5 finds the lists, which are then pruned to be readable.
"""

from dataclasses import dataclass

import numpy as np

from mailsort.learn.examples import INBOX
from mailsort.learn.model import Array
from mailsort.learn.profiles.profile import Clause, Profile
from mailsort.learn.profiles.table import Table

# Chosen by trial on the benchmark mailboxes.
_TERMS_PER_FOLDER = 64  # to breed from, when there are more than two folders
_WIDER = 2  # pruning may take up a term from so many times those that were bred from
_MOST_SCORES = 2_000_000  # generations by folders by messages; pruning makes up for fewer
_PRUNING_ROUNDS = 3
_WORTH_READING = 0.3  # the part of one message that a term must put right to stay
_CREDIT_SLOPE = 1.5  # a message's credit is a logistic curve in its margin,
_CREDIT_SHIFT = 0.4  # shifted so that a tie earns less than half

# The credit of every margin that can occur, worked out once.
_MARGINS = np.arange(-256, 257)
_EXPONENTS = -_CREDIT_SLOPE * _MARGINS.clip(-30, 30) + _CREDIT_SHIFT
_CREDIT = (1 / (1 + np.exp(_EXPONENTS))).astype(np.float32)


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's, except `keep`, which it lacks."""

    terms: int = 128
    population: int = 100
    mutation: float = 0.005
    patience: int = 10
    generations: int = 100
    keep: int | None = 30  # terms a folder; None leaves the prototypes unpruned


def learn(table: Table, rng: np.random.Generator, settings: Settings) -> Profile:
    folders = range(len(table.folders))
    bred = settings.terms if len(folders) == 2 else _TERMS_PER_FOLDER
    if len(folders) == 2:
        columns = [table.telling(0, _WIDER * bred)[0]] * 2
    else:
        columns = [table.telling(f, _WIDER * bred, only_for=True)[0] for f in folders]
    present = np.zeros((len(folders), max(1, *map(len, columns)), len(table.label)), np.float32)
    for folder in folders:
        present[folder, : len(columns[folder])] = table.presence(columns[folder]).T
    in_inbox = table.folders[table.label] == INBOX
    chosen = np.zeros(present.shape[:2], bool)
    chosen[:, :bred] = _evolve(present[:, :bred], table.label, in_inbox, rng, settings)
    if settings.keep:
        _prune(present, table.label, chosen, settings.keep)
    clauses = []
    for folder in folders:
        offered = columns[folder]
        taken = offered[chosen[folder, : len(offered)]]
        if len(taken):
            terms = tuple((table.term(column), 1) for column in taken)
            clauses.append(Clause(int(table.folders[folder]), terms))
    return Profile("prototype", tuple(clauses))


def _evolve(
    present: Array, label: Array, in_inbox: Array, rng: np.random.Generator, settings: Settings
) -> Array:
    """`present` is folders by terms by messages. An individual has a bit per folder and term."""
    size = settings.population
    # Each individual starts with the terms of one random message from each folder.
    seeds = [rng.choice(np.flatnonzero(label == folder), size) for folder in range(len(present))]
    population = np.hstack([present[folder][:, seed].T for folder, seed in enumerate(seeds)]) > 0
    judge = _Judge(present, label, in_inbox)
    fitness = judge.accuracy(population)
    stale = 0
    for _ in range(min(settings.generations, _MOST_SCORES // (len(present) * len(label)) + 1)):
        odds = fitness + 1e-9
        mothers, fathers = population[rng.choice(size, (2, size), p=odds / odds.sum())]
        from_mother = rng.integers(2, size=mothers.shape, dtype=bool)  # uniform crossover
        children = (mothers & from_mother) | (fathers & ~from_mother)
        mutations = rng.binomial(children.size, settings.mutation)
        children.put(rng.integers(children.size, size=mutations), rng.random(mutations) < 0.5)
        both = np.concatenate([fitness, judge.accuracy(children)])
        stale = 0 if both.max() > fitness.max() else stale + 1
        survivors = np.argsort(-both, kind="stable")[:size]
        population, fitness = np.concatenate([population, children])[survivors], both[survivors]
        if stale == settings.patience:
            break
    fittest: Array = population[fitness.argmax()].reshape(present.shape[:2])
    return fittest


class _Judge:
    """Many messages have the same few of a folder's terms, so each such pattern is scored once."""

    def __init__(self, present: Array, label: Array, in_inbox: Array) -> None:
        self._in_inbox = in_inbox
        self._members = [np.flatnonzero(label == folder) for folder in range(len(present))]
        self._patterns = [_patterns(terms.T) for terms in present]

    def accuracy(self, population: Array) -> Array:
        """Of each individual. A tie is right only for mail that belongs in INBOX."""
        bits = population.T.astype(np.float32).reshape(len(self._patterns), -1, len(population))
        # Messages by individuals: the terms shared with their own folder, the first and the second.
        own, most, second = np.zeros((3, len(self._in_inbox), len(population)), np.uint8)
        for folder, (patterns, pattern_of) in enumerate(self._patterns):
            shared = (patterns @ bits[folder]).astype(np.uint8).take(pattern_of, axis=0)
            own[self._members[folder]] = shared[self._members[folder]]
            np.maximum(second, np.minimum(most, shared), out=second)
            np.maximum(most, shared, out=most)
        accuracy: Array = np.where(second == most, self._in_inbox[:, None], own == most).mean(0)
        return accuracy


def _patterns(rows: Array) -> tuple[Array, Array]:
    """The distinct rows, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(rows > 0, axis=1))
    whole = packed.view(f"S{packed.shape[1]}").ravel()
    _, first, pattern_of = np.unique(whole, return_index=True, return_inverse=True)
    return rows[first], pattern_of


def _prune(present: Array, label: Array, chosen: Array, keep: int) -> None:
    """Drop the terms that help least, and take up any that help more.

    A message earns credit by its margin, not just for being right, which holds up better on new
    mail. The limit tightens by steps, so that no folder is cut while its rivals are still long.
    """
    shared = np.einsum("ft,ftm->fm", chosen, present).astype(np.int16)
    longest = int(chosen.sum(1).max())
    limits = list(range(longest, keep, -2)) + [keep] * _PRUNING_ROUNDS
    messages = np.arange(len(label))
    for limit in limits:
        for folder in range(len(present)):
            shared[folder] = 0
            own = shared[label, messages]
            rival = shared.copy()
            rival[label, messages] = 0
            standing = _Standing(present[folder], label == folder, own, rival.max(0))
            standing.improve(chosen[folder], limit, may_add=limit == keep)
            shared[folder] = chosen[folder] @ present[folder]


@dataclass(frozen=True)
class _Standing:
    """One folder's terms against the other prototypes, which stay as they are."""

    present: Array
    mine: Array  # the messages that belong in this folder
    own: Array  # for the rest, the terms shared with their own folder
    rival: Array  # the most terms shared with a wrong folder other than this one

    def improve(self, chosen: Array, limit: int, may_add: bool) -> None:
        for _ in range(2 * len(chosen)):
            gains = self._gains(chosen)
            drop = int(np.where(chosen, gains, -np.inf).argmax())
            add = int(np.where(chosen, -np.inf, gains).argmax())
            if chosen.sum() > limit or (chosen[drop] and gains[drop] > -_WORTH_READING):
                chosen[drop] = False
            elif may_add and not chosen[add] and gains[add] > _WORTH_READING:
                chosen[add] = True
                if chosen.sum() > limit:
                    drop = int(np.where(chosen, self._gains(chosen), -np.inf).argmax())
                    chosen[drop] = False
                    if drop == add:
                        return
            else:
                return

    def _gains(self, chosen: Array) -> Array:
        """The credit gained by dropping each chosen term, or by adding each other one."""
        shared = (chosen @ self.present).astype(np.int16)
        now, fewer, more = (self._credit(shared + step) for step in (0, -1, 1))
        gains: Array = np.where(chosen, self.present @ (fewer - now), self.present @ (more - now))
        return gains

    def _credit(self, shared: Array) -> Array:
        margin = np.where(self.mine, shared - self.rival, self.own - np.maximum(self.rival, shared))
        credit: Array = _CREDIT[margin - _MARGINS[0]]
        return credit
