"""A replay whose user corrects 70% of the mistakes, a day late, and reads the rest in place."""

import random

from mailsort.evaluation import replay
from mailsort.learn.examples import Origin
from tests.bench import corpora
from tests.bench.quality import DEFAULTS, with_mean
from tests.bench.tables import show

CORRECTED = 0.7
DAY = 86400


def replayed(name):
    mailbox, rng = corpora.mailbox(name), random.Random(0)
    lessons, results = [], []
    for day in mailbox.days():
        midnight = day[0].time // DAY * DAY
        filter_ = mailbox.learn(example for taught, example in lessons if taught < midnight)
        outcomes = replay.outcomes(filter_, day, DEFAULTS)
        for filed, outcome in zip(day, outcomes, strict=True):
            lies_in, taught = outcome.verdict.folder_id, filed.time + DAY
            if lies_in != filed.folder.id and rng.random() < CORRECTED:
                example = filed.example()._replace(origin=Origin.DRAG, time=taught, source=lies_in)
            else:
                example = filed.example()._replace(origin=Origin.READ, folder=lies_in)
            lessons.append((taught, example))
        results += outcomes
    size = -(-len(results) // 4)
    quarters = [replay.figures(results[i * size : (i + 1) * size])["precision"] for i in range(4)]
    whole = replay.figures(results)
    return [*quarters, whole["precision"], whole["coverage"], whole["inbox_errors"]]


def main():
    head = [
        "mailbox",
        "precision: 1st quarter",
        "2nd",
        "3rd",
        "4th",
        "all",
        "coverage",
        "INBOX errors",
    ]
    show("A realistic user", head, with_mean(corpora.for_each(replayed)))
