"""User co-training: Figure 2 of Stumpf et al., "Integrating Rich User Feedback into Intelligent
User Interfaces" (2008). The user's keywords are a classifier that labels mail for the learner."""

from collections import defaultdict
from collections.abc import Sequence

from mailsort.learn.preferences import Vote
from mailsort.mail.keyword import Searchable

K = 10  # messages that the keywords label; docs/benchmarks.md measures the method with it


def label(votes: Sequence[Vote], unfiled: Sequence[Searchable]) -> list[tuple[int, int]]:
    """(index, folder) of the K messages whose best folder leads the next by most.

    A message on which two folders tie has no best folder, and is never chosen.
    """
    scored = []
    for index, message in enumerate(unfiled):
        totals: dict[int, float] = defaultdict(float)
        for vote in votes:
            if message.has(vote.keyword):
                totals[vote.folder] += vote.weight
        best, runner_up = sorted([*totals.values(), 0.0, 0.0], reverse=True)[:2]
        if best > runner_up:
            folder = max(totals, key=lambda folder: totals[folder])
            scored.append((best - runner_up, index, folder))
    scored.sort(key=lambda entry: entry[0], reverse=True)
    return [(index, folder) for _, index, folder in scored[:K]]
