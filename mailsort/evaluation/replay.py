"""Replay a mailbox: sort each day's mail with what was filed on earlier days, then learn it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from mailsort.evaluation.loading import Filed
from mailsort.learn.decide import Thresholds, decide
from mailsort.learn.examples import Example, working_set
from mailsort.learn.filter import Filter, Folder, Setup
from mailsort.learn.fit import fit
from mailsort.mail.keyword import Searchable
from mailsort.verdict import Verdict


@dataclass(frozen=True)
class Mailbox:
    folders: tuple[Folder, ...]
    mail: list[Filed]  # oldest first
    learns_junk: bool = False

    def days(self) -> list[list[Filed]]:
        return [list(day) for _, day in groupby(self.mail, lambda filed: filed.time // 86400)]

    def learn(self, examples: Iterable[Example]) -> Filter:
        chosen = working_set(list(examples))
        terms = {filed.message.identity: filed.terms for filed in self.mail}
        names = {folder.id: folder.name for folder in self.folders}
        model = fit(names, chosen, [terms[e.identity] for e in chosen], hold_out=False)
        return Filter(Setup(self.folders, learns_junk=self.learns_junk), model)


@dataclass(frozen=True)
class Outcome:
    time: float
    truth: str
    verdict: Verdict


def filters(mailbox: Mailbox) -> Iterator[tuple[Filter, list[Filed]]]:
    """Each day's mail, with the filter that earlier days give."""
    examples: list[Example] = []
    for day in mailbox.days():
        yield mailbox.learn(examples), day
        examples += [filed.example() for filed in day]


def outcomes(filter_: Filter, mail: Sequence[Filed], thresholds: Thresholds) -> list[Outcome]:
    return [
        Outcome(
            filed.time,
            filed.folder.name,
            decide(filter_, Searchable(filed.message), thresholds, explain=False),
        )
        for filed in mail
    ]


def figures(results: Sequence[Outcome], folder: str | None = None) -> dict[str, float | None]:
    """The four figures, as fractions, overall or for one folder. None: nothing to count."""
    belongs = [o for o in results if folder in (None, o.truth)]
    moved = [o for o in results if o.verdict.folder != "INBOX"]
    return {
        "messages": len(belongs),
        "accuracy": _share(o.verdict.best == o.truth for o in belongs),
        "coverage": _share(o.verdict.folder != "INBOX" for o in belongs if o.truth != "INBOX"),
        "precision": _share(
            o.verdict.folder == o.truth for o in moved if folder in (None, o.verdict.folder)
        ),
        "inbox_errors": _share(
            o.verdict.folder != "INBOX" and folder in (None, "INBOX", o.verdict.folder)
            for o in results
            if o.truth == "INBOX"
        ),
    }


def by_folder(results: Sequence[Outcome]) -> dict[str, dict[str, float | None]]:
    """The largest folder first."""
    sizes = Counter(outcome.truth for outcome in results)
    return {name: figures(results, name) for name, _ in sizes.most_common()}


def _share(cases: Iterable[bool]) -> float | None:
    counted = list(cases)
    return sum(counted) / len(counted) if counted else None
