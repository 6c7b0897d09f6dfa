"""The experiment of Stumpf et al. on five-folders. Keywords and filing errors are simulated."""

import os
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from mailsort.learn import cotraining, keywords
from mailsort.learn import scores as scoring
from mailsort.learn.decide import decide
from mailsort.learn.preferences import Vote
from mailsort.learn.profiles.table import Table
from mailsort.mail.keyword import Searchable
from tests.bench import corpora
from tests.bench.prior import DEFAULTS
from tests.bench.tables import percent, plot, show

RUNS = 20
TESTED = 400
ERROR_RATE = 0.36  # of the paper's participants
CURVE = range(25, 126)


@cache
class Data:
    def __init__(self):
        scoring.extract = cache(scoring.extract)  # the same messages are judged thousands of times
        self.mailbox = corpora.mailbox("five-folders")
        self.texts = [Searchable(filed.message) for filed in self.mailbox.mail]
        self.truth = np.array([filed.folder.id for filed in self.mailbox.mail])
        self.counts = CountVectorizer().fit_transform(
            " ".join([t.message.subject, t.message.sender, t.message.body]) for t in self.texts
        )
        table = Table(list(zip(self.truth, self.texts, strict=True)), pairs=False, fields=False)
        self.telling = {
            int(folder): [table.term(column) for column in table.telling(index, 30, True)[0]]
            for index, folder in enumerate(table.folders)
        }

    def mistaken(self, folder, rng, rate):
        others = [other for other in self.telling if other != folder]
        return int(rng.choice(others) if rng.random() < rate else folder)

    def votes(self, rng, rate):
        return [
            Vote(self.mistaken(folder, rng, rate), words[index], 1.0)
            for folder, words in self.telling.items()
            for index in rng.choice(len(words), 7, replace=False)
        ]

    def cotrained(self, labels, votes, unfiled):
        unfiled = [i for i in unfiled if i not in labels]
        return labels | {
            unfiled[i]: f for i, f in cotraining.label(votes, [self.texts[i] for i in unfiled])
        }

    def bayes(self, labels, test):
        counts = self.counts[:, np.unique(self.counts[list(labels)].indices)]
        model = MultinomialNB().fit(counts[list(labels)], list(labels.values()))
        return model.score(counts[test], self.truth[test])

    def ours(self, labels, test, *vote_sets):
        """The accuracy without keywords, and with each set of them."""
        filed = [
            (self.mailbox.mail[i].example()._replace(folder=f), self.texts[i])
            for i, f in labels.items()
        ]
        plain = self.mailbox.learn(example for example, _ in filed)
        kept_scores = [plain.scores(self.texts[i].message) for i in test]
        for votes in ((), *vote_sets):
            weighed = tuple(keywords.weighed(vote, filed, 0) for vote in votes)
            filter_ = replace(plain, setup=msgspec.structs.replace(plain.setup, keywords=weighed))
            yield np.mean(
                [
                    decide(filter_, self.texts[i], DEFAULTS, None, found, False).best
                    == self.mailbox.mail[i].folder.name
                    for i, found in zip(test, kept_scores, strict=True)
                ]
            )


def one_run(seed, curve=CURVE):
    data, rng, scores = Data(), np.random.default_rng(seed), {}
    order = rng.permutation(len(data.truth)).tolist()
    test, rest = order[:TESTED], order[TESTED:]
    good, noisy = data.votes(rng, 0), data.votes(rng, ERROR_RATE)

    def first(each):
        return {i: f for f in data.telling for i in [i for i in rest if data.truth[i] == f][:each]}

    for each in (2, 10):
        labels = first(each)
        taught = [labels, *(data.cotrained(labels, votes, rest) for votes in (good, noisy))]
        scores["naive Bayes, user co-training", each] = [data.bayes(one, test) for one in taught]
        scores["mailsort, user co-training", each] = [next(data.ours(one, test)) for one in taught]
        scores["mailsort", each] = list(data.ours(labels, test, good, noisy))

    feedback = [i for i in rest if i not in first(10)][:50]
    baseline = first(10) | {i: int(data.truth[i]) for i in feedback}
    refiled = first(10) | {i: data.mistaken(data.truth[i], rng, ERROR_RATE) for i in feedback}
    taught = (baseline, refiled, data.cotrained(refiled, noisy, rest))
    scores["naive Bayes, user co-training", "paper"] = [data.bayes(one, test) for one in taught]
    scores["mailsort", "paper"] = [*data.ours(baseline, test), *data.ours(refiled, test, noisy)]

    growing = [*first(5).items(), *((i, int(data.truth[i])) for i in rest if i not in first(5))]
    steps = [dict(growing[:size]) for size in curve]
    scores["curve"] = [
        [data.bayes(labels, test), *data.ours(labels, test, good)] for labels in steps
    ]
    return scores


def main():
    corpora.path("five-folders")
    runs = defaultdict(list)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for scores in pool.map(one_run, range(RUNS)):
            for key, values in scores.items():
                runs[key].append(values)
    curves = np.array(runs.pop("curve"))
    mean = {key: [percent(share) for share in np.mean(values, 0)] for key, values in runs.items()}
    rows = [[learner, *row] for (learner, setting), row in mean.items() if setting == "paper"]
    show(
        "The paper's conditions (simulated)",
        ["learner", "baseline", "folder feedback", "rich feedback"],
        rows,
    )
    head = [
        "learner",
        "2 a folder: no keywords",
        "good",
        "noisy",
        "10 a folder: none",
        "good",
        "noisy",
    ]
    rows = [
        [learner, *row, *mean[learner, 10]] for (learner, each), row in mean.items() if each == 2
    ]
    show("Simulated keywords", head, rows)
    names = ("naive Bayes", "mailsort", "mailsort, good keywords")
    drops = (-np.diff(curves, axis=1)).max(1).mean(0)
    show(
        "The worst drop from one more example",
        ["learner", "points"],
        zip(names, map(percent, drops), strict=True),
    )
    with plot("keywords", 2) as (single, average):
        for index, name in enumerate(names):
            single.plot(CURVE, 100 * curves[0, :, index])
            average.plot(CURVE, 100 * curves.mean(0)[:, index], label=name)
        single.set(xlabel="examples (one run)", ylabel="accuracy, %")
        average.set(xlabel=f"examples (mean of {RUNS} runs)")
