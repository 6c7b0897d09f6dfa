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
from mailsort.learn.opinion import Opinion
from mailsort.learn.profiles import learning
from mailsort.mail.words import holds, words
from mailsort.sorter import thresholds
from mailsort.store.ledger.messages import Entry
from mailsort.training import Training
from mailsort.verdict import Verdict

FILED_TRIED = 250
INBOX_TRIED = 100


class Foresight:
    Opinions = dict[tuple[str, str, bytes], Opinion]  # kept across changes that leave the model be

    def __init__(
        self, training: Training, config: Config, inbox: list[Entry], opinions: Opinions
    ) -> None:
        self.training, self.inbox = training, inbox
        self._thresholds, self._opinions = thresholds(config), opinions
        self._rows = {example.identity: row for row, example in enumerate(training.examples)}
        self._verdicts: dict[str, Verdict] = {}
        for stale in [key for key in opinions if key[0] != training.filter.setup.fingerprint]:
            del opinions[stale]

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
            message, opinion = self.training.texts[identity], self._opinion(identity)
            sorter = self.without(identity)
            self._verdicts[identity] = decide(sorter, message, self._thresholds, opinion, False)
        return self._verdicts[identity]

    def explained(self, identity: str) -> tuple[Verdict, Opinion]:
        message, sorter = self.training.texts[identity], self.without(identity)
        opinion = sorter.opinion(message.message, self._rows.get(identity))
        return decide(sorter, message, self._thresholds, opinion), opinion

    def model_guess(self, identity: str) -> int:
        """The id of the folder that the model alone finds likeliest."""
        return self.training.filter.setup.folders[self._opinion(identity).chance.argmax()].id

    def without(self, identity: str) -> Filter:
        """The filter, with each keyword trusted as if this message were not there."""
        sorter = self.training.filter
        if identity not in self._rows or not sorter.setup.keywords:
            return sorter
        example, message = (
            self.training.examples[self._rows[identity]],
            self.training.texts[identity],
        )
        keywords = tuple(
            known.without(example, self.training.since(known.vote.folder))
            if message.has(known.vote.keyword)
            else known
            for known in sorter.setup.keywords
        )
        return replace(sorter, setup=msgspec.structs.replace(sorter.setup, keywords=keywords))

    def _opinion(self, identity: str) -> Opinion:
        sorter, message = self.training.filter, self.training.texts[identity]
        lowered = [
            vote
            for votes in sorter.lowered.values()
            for vote in votes
            if vote.keyword.field
            or holds(f"{words(message.message.subject)} {message.message.body}", vote.keyword.text)
        ]
        key = (sorter.setup.fingerprint, identity, msgspec.json.encode(lowered))
        if key not in self._opinions:
            self._opinions[key] = sorter.opinion(message.message, self._rows.get(identity))
            self._opinions[key].shed_reasons()
        return self._opinions[key]
