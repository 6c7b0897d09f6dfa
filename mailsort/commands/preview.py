"""Work out what a filter would do with mail that is already in the mailbox. Nothing here writes.

A message is never judged by what was learned from it. It is left out of the model and of the counts
that weigh keywords, and a profile is tested on mail that it was not trained on.

The language model is too slow for hundreds of messages. So unless `may_read` is given, a message
that it has not read yet counts as not urgent.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Self

import msgspec

from mailsort.config import Config
from mailsort.learn.case import Reader
from mailsort.learn.decide import decide
from mailsort.learn.examples import Example
from mailsort.learn.filter import Filter, Setup
from mailsort.learn.profiles import learning
from mailsort.learn.scores import Scores
from mailsort.mail.keyword import Keyword
from mailsort.mail.words import holds, words
from mailsort.meaning.kept import Meanings
from mailsort.sorter import thresholds
from mailsort.state.ledger.messages import KnownMessage
from mailsort.training import Training
from mailsort.verdict import Verdict

# Each takes about a millisecond.
FILED_TRIED = 250
INBOX_TRIED = 100

KeptScores = dict[tuple[str, str, bytes], Scores]  # across changes that leave the model be


class Preview:
    def __init__(
        self,
        training: Training,
        config: Config,
        kept: KeptScores,
        meanings: Meanings | None,
        earlier: Self | None = None,
    ) -> None:
        """Of `earlier`'s verdicts, it takes those that its own filter cannot change."""
        self._meanings = meanings
        self.training, self.filter = training, training.filter
        self._texts, self._thresholds, self._kept = training.taught.texts, thresholds(config), kept
        self._rows = {example.identity: row for row, example in enumerate(training.examples)}
        self._verdicts: dict[str, Verdict] = {}
        for stale in [key for key in kept if key[0] != self.filter.setup.fingerprint]:
            del kept[stale]
        if earlier and (altered := _altered_keywords(earlier.filter, self.filter)) is not None:
            self._verdicts = {
                identity: verdict
                for identity, verdict in earlier._verdicts.items()
                if not any(map(self._texts[identity].has, altered))
            }

    @property
    def inbox(self) -> list[KnownMessage]:
        """Its newest messages."""
        return self._texts.messages.in_inbox(INBOX_TRIED)

    def testable(self) -> Iterator[Example]:
        """Newest first. A message that is in two folders would vouch for itself."""
        copies = Counter(example.identity for example in self.training.own)
        for example in reversed(self.training.own):
            if (
                copies[example.identity] == 1
                and not self._texts[example.identity].message.is_dropped
            ):
                yield example

    @cached_property
    def held_back(self) -> list[Example]:
        unseen = learning.held_back([example for example, _ in self.training.filed])
        return [example for example in self.testable() if example.identity in unseen][:FILED_TRIED]

    @cached_property
    def sample(self) -> list[Example]:
        return self.held_back if self.filter.profile else list(islice(self.testable(), FILED_TRIED))

    def verdict(self, identity: str, may_read: bool = False) -> Verdict:
        if may_read or identity not in self._verdicts:
            message, scores = self._texts[identity], self._scores(identity)
            filter_, reader = self.without(identity), self._reader(may_read)
            verdict = decide(filter_, message, self._thresholds, reader, scores, explain=False)
            self._verdicts[identity] = verdict
        return self._verdicts[identity]

    def explain(self, identity: str, may_read: bool = True) -> tuple[Verdict, Scores]:
        message, filter_ = self._texts[identity], self.without(identity)
        scores = filter_.scores(message.message, self._rows.get(identity))
        return decide(filter_, message, self._thresholds, self._reader(may_read), scores), scores

    def model_guess(self, identity: str) -> int:
        """The id of the folder that the model alone finds likeliest."""
        return self.filter.setup.folders[self._scores(identity).chance.argmax()].id

    def without(self, identity: str) -> Filter:
        """The filter, with each keyword trusted as if this message were not there."""
        setup = self.filter.setup
        if identity not in self._rows or not setup.keywords:
            return self.filter
        example, message = self.training.examples[self._rows[identity]], self._texts[identity]
        keywords = []
        for known in setup.keywords:
            if message.has(known.vote.keyword):
                known = known.without(example, self.training.since(known.vote.folder))
            keywords.append(known)
        return replace(self.filter, setup=msgspec.structs.replace(setup, keywords=tuple(keywords)))

    def _reader(self, may_read: bool) -> Reader | None:
        if not self._meanings:
            return None
        return self._meanings.read if may_read else self._meanings.look_up

    def _scores(self, identity: str) -> Scores:
        message = self._texts[identity].message
        lowered = [
            vote
            for votes in self.filter.lowered.values()
            for vote in votes
            if vote.keyword.field
            or holds(f"{words(message.subject)} {message.body}", vote.keyword.text)
        ]
        key = (self.filter.setup.fingerprint, identity, msgspec.json.encode(lowered))
        if key not in self._kept:
            self._kept[key] = self.filter.scores(message, self._rows.get(identity))
            self._kept[key].shed_reasons()
        return self._kept[key]


def _altered_keywords(old: Filter, new: Filter) -> set[Keyword] | None:
    """Mail that has none of these gets the same verdict from both. None if more differs."""

    def rest(setup: Setup) -> Setup:
        said = msgspec.structs.replace(setup.preferences, votes=(), rules=())
        return msgspec.structs.replace(setup, preferences=said, keywords=(), revision="")

    before, after = old.setup.preferences, new.setup.preferences
    votes, rules = {*before.votes} ^ {*after.votes}, {*before.rules} ^ {*after.rules}
    is_reordered = [r for r in before.rules if r not in rules] != [
        r for r in after.rules if r not in rules
    ]
    lowers_a_field = any(vote.keyword.field and vote.learned < 1 for vote in votes)
    if is_reordered or lowers_a_field or rest(old.setup) != rest(new.setup):
        return None
    return {vote.keyword for vote in votes}.union(*(rule.keywords for rule in rules))
