"""Replay a mailbox: sort each day's mail with what had been taught by then.

A simulated user teaches, by reading mail and dragging some of it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, groupby

import msgspec

from mailsort.evaluation.figures import Outcome
from mailsort.evaluation.loading import Filed, Written
from mailsort.evaluation.user import DAY, SimulatedUser
from mailsort.learn import reading, ridge
from mailsort.learn.case import Reader
from mailsort.learn.confidence import PRIOR, Prior
from mailsort.learn.decide import Thresholds, decide
from mailsort.learn.examples import INBOX, WORKING_SET, Example, working_set
from mailsort.learn.filter import Filter, Folder, Read, Setup
from mailsort.learn.fit import fit
from mailsort.learn.preferences import Preferences
from mailsort.learn.sent import History
from mailsort.mail.keyword import Searchable
from mailsort.mail.message import Message
from mailsort.meaning.kept import Meanings
from mailsort.verdict import Verdict

_EXACTLY = partial(ridge.solve, hold_out=False)

Judge = Callable[[Filed], Verdict]
Learner = Callable[[Sequence[Example]], Judge]


@dataclass(frozen=True)
class Mailbox:
    folders: tuple[Folder, ...]
    mail: list[Filed]  # oldest first
    sent: list[Written]
    learns_junk: bool = False
    meanings: Meanings | None = None  # None: with no language model
    inbox_reader: Reader | None = None  # for verdicts on INBOX's mail, if `meanings` are sampled
    solve: ridge.Solver = _EXACTLY
    most_examples: int = WORKING_SET
    most_fits: int | None = None

    @cached_property
    def terms(self) -> dict[str, bytes]:
        return {filed.message.identity: filed.terms for filed in self.mail}

    @cached_property
    def messages(self) -> dict[str, Message]:
        return {filed.message.identity: filed.message for filed in self.mail}

    @cached_property
    def _history(self) -> History:
        return History(self.sent)

    @property
    def reader(self) -> Reader | None:
        return self.meanings.read if self.meanings else None

    def days(self) -> list[list[Filed]]:
        """Each day's mail, or several days' where there would be too many fits."""
        days = [list(day) for _, day in groupby(self.mail, lambda filed: filed.time // DAY)]
        step = -(-len(days) // self.most_fits) if self.most_fits else 1
        return [list(chain(*days[start : start + step])) for start in range(0, len(days), step)]

    def learn(self, examples: Iterable[Example], prior: Prior = PRIOR) -> Filter:
        chosen = working_set(list(examples), self.most_examples)
        names = {folder.id: folder.name for folder in self.folders}
        model = fit(names, chosen, [self.terms[e.identity] for e in chosen], self.solve)
        setup = Setup(self.folders, read=self._read(chosen), learns_junk=self.learns_junk)
        return Filter(setup, model, prior)

    def _read(self, examples: Sequence[Example]) -> Read:
        if not self.meanings:
            return Read()
        message_of, said = self.messages.__getitem__, Preferences()
        for message in reading.sample(examples, message_of, said):
            self.meanings.read(message)
        return reading.summed_up(examples, self.meanings.kept, message_of, self.folders, said)

    def at(self, time: float, filter_: Filter) -> Filter:
        """The filter, knowing of the mail that had been sent by then."""
        hashes = self._history.before(time)
        return replace(filter_, setup=msgspec.structs.replace(filter_.setup, sent=hashes))

    def learner(self, thresholds: Thresholds, prior: Prior = PRIOR) -> Learner:
        def learn(examples: Sequence[Example]) -> Judge:
            filter_ = self.learn(examples, prior)

            def judge(filed: Filed) -> Verdict:
                message = Searchable(filed.message)
                then = self.at(filed.time, filter_)
                reader = self.inbox_reader if filed.folder.id == INBOX else None
                return decide(then, message, thresholds, reader or self.reader, explain=False)

            return judge

        return learn


def closed_loop(mailbox: Mailbox, learner: Learner, diligence: float) -> Iterator[list[Outcome]]:
    """Each day's outcomes, for a user who drags this share of the mail that lies wrongly."""
    with SimulatedUser.of(mailbox.folders, diligence) as user:
        for day in mailbox.days():
            judge = learner(user.taught_by(day[0].time // DAY * DAY))
            outcomes = outcomes_of(day, judge)
            for filed, outcome in zip(day, outcomes, strict=True):
                user.receive(filed, outcome.verdict.folder_id)
            yield outcomes


def outcomes_of(day: list[Filed], judge: Judge) -> list[Outcome]:
    return [Outcome(filed.time, filed.folder.name, judge(filed)) for filed in day]
