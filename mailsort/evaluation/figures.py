"""What a replay comes to. docs/benchmarks.md defines each figure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mailsort.verdict import Verdict

Figures = dict[str, float | None]  # as fractions; None where there is nothing to count


@dataclass(frozen=True)
class Outcome:
    time: float
    truth: str
    verdict: Verdict


def figures(results: Sequence[Outcome], folder: str | None = None) -> Figures:
    """Overall, or for one folder."""
    belongs = [o for o in results if folder in (None, o.truth)]
    moved = [o for o in results if o.verdict.folder != "INBOX"]
    return {
        "messages": len(belongs),
        "saved": _saved(belongs),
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


def by_folder(results: Sequence[Outcome]) -> dict[str, Figures]:
    """The largest folder first."""
    sizes = Counter(outcome.truth for outcome in results)
    return {name: figures(results, name) for name, _ in sizes.most_common()}


def _saved(results: Sequence[Outcome]) -> float | None:
    """Doing nothing scores 0, and a move of mail that belongs in INBOX counts against it."""
    without_mailsort = sum(o.truth != "INBOX" for o in results)
    with_mailsort = sum(o.truth != o.verdict.folder for o in results)
    return 1 - with_mailsort / without_mailsort if without_mailsort else None


def _share(cases: Iterable[bool]) -> float | None:
    counted = list(cases)
    return sum(counted) / len(counted) if counted else None
