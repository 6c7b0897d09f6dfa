"""A replay as one HTML page, for choosing a threshold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from mailsort import templates
from mailsort.evaluation.figures import Outcome, by_folder, figures

THRESHOLDS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)
_CURVE_POINTS = 12
_CONFUSIONS = 15


@dataclass(frozen=True)
class Point:
    x: float  # both from 0 to 1
    y: float
    label: str = ""


def at_threshold(results: Sequence[Outcome], threshold: float) -> list[Outcome]:
    """An estimate from one replay: under another threshold the user would drag other mail."""

    def judged(outcome: Outcome) -> Outcome:
        verdict = outcome.verdict
        if verdict.basis not in ("model", "unsure"):
            return outcome
        moves = verdict.confidence >= threshold
        folder = verdict.best if moves else "INBOX"
        return Outcome(outcome.time, outcome.truth, msgspec.structs.replace(verdict, folder=folder))

    return [judged(outcome) for outcome in results]


def learning_curve(results: Sequence[Outcome], figure: str) -> list[Point]:
    """A figure over each stretch of the mailbox in turn."""
    size = max(-(-len(results) // _CURVE_POINTS), 10)
    ends = [*range(size, len(results) - size // 2, size), len(results)]
    stretches = ((end, figures(results[max(end - size, 0) : end])[figure]) for end in ends)
    return [Point(end / len(results), share) for end, share in stretches if share is not None]


def html(name: str, results: Sequence[Outcome], threshold: float, sampled: Sequence[str]) -> str:
    by_threshold = {t: figures(at_threshold(results, t)) for t in sorted({*THRESHOLDS, threshold})}
    trade_off = [
        Point(row["coverage"], row["precision"], f"{t:g}")
        for t, row in by_threshold.items()
        if row["coverage"] is not None and row["precision"] is not None
    ]
    wrong = [o for o in results if o.verdict.best != o.truth]
    moved = Counter((o.truth, o.verdict.best) for o in wrong if o.verdict.folder != "INBOX")
    confusions = Counter((o.truth, o.verdict.best) for o in wrong).most_common(_CONFUSIONS)
    return templates.render(
        "report.html",
        name=name,
        sampled=sampled,
        threshold=threshold,
        overall=figures(results),
        curves={key: learning_curve(results, key) for key in ("accuracy", "precision", "coverage")},
        trade_off=trade_off,
        floor=min(int(min((point.y for point in trade_off), default=0) * 5) / 5, 0.8),
        by_threshold=by_threshold,
        confusions=[(*pair, times, moved[pair]) for pair, times in confusions],
        folders=by_folder(results),
    )
