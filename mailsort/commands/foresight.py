"""What a filter would do with mail that is already in the mailbox.

No message is judged by what was learned from it: an example is left out of the model and of the
keywords' trust, and a profile is judged on the mail that was held back from it.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import msgspec

from mailsort.config import Config
from mailsort.learn.decide import decide
from mailsort.learn.examples import Example
from mailsort.learn.filter import Filter
from mailsort.learn.profiles import learning
from mailsort.learn.scores import Scores
from mailsort.mail.words import holds, words
from mailsort.sorter import thresholds
from mailsort.state.ledger.messages import Entry
from mailsort.training import Training
from mailsort.verdict import Verdict

FILED_TRIED = 250
INBOX_TRIED = 100


class Foresight:
    KeptScores = dict[tuple[str, str, bytes], Scores]  # kept across changes that leave the model be

    def __init__(
        self, training: Training, config: Config, inbox: list[Entry], kept_scores: KeptScores
    ) -> None:
        self.training, self.inbox = training, inbox
        self._thresholds, self._kept_scores = thresholds(config), kept_scores
        self._rows = {example.identity: row for row, example in enumerate(training.examples)}
        self._verdicts: dict[str, Verdict] = {}
        for stale in [key for key in kept_scores if key[0] != training.filter.setup.fingerprint]:
            del kept_scores[stale]

    @cached_property
    def testable(self) -> list[Example]:
        """Newest first. A message that is in two folders would vouch for itself."""
        examples = [example for example, _ in self.training.filed]
        copies = Counter(example.identity for example in examples)
        return [example for example in reversed(examples) if copies[example.identity] == 1]

    @cached_property
    def held_back(self) -> list[Example]:
        held = learning.held_back([example for example, _ in self.training.filed])
        return [example for example in self.testable if example.identity in held][:FILED_TRIED]

    @property
    def sample(self) -> list[Example]:
        return self.held_back if self.training.filter.profile else self.testable[:FILED_TRIED]

    def verdict(self, identity: str) -> Verdict:
        if identity not in self._verdicts:
            message, scores = self.training.texts[identity], self._scores(identity)
            filter_ = self.without(identity)
            self._verdicts[identity] = decide(filter_, message, self._thresholds, scores, False)
        return self._verdicts[identity]

    def explained(self, identity: str) -> tuple[Verdict, Scores]:
        message, filter_ = self.training.texts[identity], self.without(identity)
        scores = filter_.scores(message.message, self._rows.get(identity))
        return decide(filter_, message, self._thresholds, scores), scores

    def model_guess(self, identity: str) -> int:
        """The id of the folder that the model alone finds likeliest."""
        return self.training.filter.setup.folders[self._scores(identity).chance.argmax()].id

    def without(self, identity: str) -> Filter:
        """The filter, with each keyword trusted as if this message were not there."""
        filter_ = self.training.filter
        if identity not in self._rows or not filter_.setup.keywords:
            return filter_
        example, message = (
            self.training.examples[self._rows[identity]],
            self.training.texts[identity],
        )
        keywords = tuple(
            known.without(example, self.training.since(known.vote.folder))
            if message.has(known.vote.keyword)
            else known
            for known in filter_.setup.keywords
        )
        return replace(filter_, setup=msgspec.structs.replace(filter_.setup, keywords=keywords))

    def _scores(self, identity: str) -> Scores:
        filter_, message = self.training.filter, self.training.texts[identity]
        lowered = [
            vote
            for votes in filter_.lowered.values()
            for vote in votes
            if vote.keyword.field
            or holds(f"{words(message.message.subject)} {message.message.body}", vote.keyword.text)
        ]
        key = (filter_.setup.fingerprint, identity, msgspec.json.encode(lowered))
        if key not in self._kept_scores:
            self._kept_scores[key] = filter_.scores(message.message, self._rows.get(identity))
            self._kept_scores[key].shed_reasons()
        return self._kept_scores[key]
