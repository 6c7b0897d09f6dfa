"""The replay on seven mailboxes, beside the peers, and with each mailbox left out of the prior."""

from dataclasses import replace

import msgspec
import numpy as np

from mailsort.config import Sorting
from mailsort.evaluation import replay, report
from mailsort.learn.confidence import PRIOR
from mailsort.learn.decide import Thresholds
from mailsort.learn.preferences import Action, Preferences
from tests.bench import corpora, peers, prior
from tests.bench.tables import percent, plot, show

DEFAULTS = Thresholds(Sorting().threshold, Sorting().discard_threshold)
FIGURES = ("accuracy", "coverage", "precision", "inbox_errors")


def replayed(name):
    """With Junk set to discard, which changes the action and nothing else."""
    mailbox = corpora.mailbox(name)
    junk = Preferences(
        actions=tuple(Action(f.id, "discard") for f in mailbox.folders if f.kind == "junk")
    )
    results, seen = [], []
    for filter_, day in replay.filters(mailbox):
        filter_ = replace(filter_, setup=msgspec.structs.replace(filter_.setup, preferences=junk))
        results += replay.outcomes(filter_, day, DEFAULTS)
        seen += [prior.Seen.of(filter_, filed) for filed in day]
    rivals = peers.PEERS | ({"bogofilter": peers.bogofilter} if junk.actions else {})
    truth = np.array([filed.folder.name for filed in mailbox.mail])
    return (
        results,
        seen,
        {peer: np.mean(truth == list(run(mailbox))) for peer, run in rivals.items()},
    )


def with_mean(rows):
    columns = [[v for v in column if v is not None] for column in zip(*rows.values(), strict=True)]
    means = [np.mean(column) if len(column) == len(rows) else None for column in columns]
    return [[name, *map(percent, row)] for name, row in (*rows.items(), ("mean", means))]


def main():
    runs = corpora.for_each(replayed)
    ours = {name: replay.figures(run[0]) for name, run in runs.items()}
    rivals = [*peers.PEERS, "bogofilter"]
    rows = {name: [ours[name]["accuracy"], *map(run[2].get, rivals)] for name, run in runs.items()}
    show("Accuracy", ["mailbox", "mailsort", *rivals], with_mean(rows))

    rows = {}
    for name, (_, seen, _) in runs.items():
        others = prior.fit([run[1] for other, run in runs.items() if other != name])
        left_out = replay.figures(prior.outcomes(seen, others, DEFAULTS.file))
        rows[name] = [ours[name][key] for key in FIGURES[1:]] + [left_out[key] for key in FIGURES]
    head = ["coverage", "precision", "INBOX errors"]
    show("Moving mail", ["mailbox", *head, "left out: accuracy", *head], with_mean(rows))

    rows = []
    for truth in ("Junk", "INBOX"):
        actions = [o.verdict.action for o in runs["spamassassin"][0] if o.truth == truth]
        gone = actions.count("discard")
        rows.append([truth, len(actions), gone, percent(gone / len(actions), 2)])
    show("Discarding", ["belongs in", "messages", "discarded", "percent"], rows)
    if prior.fit([run[1] for run in runs.values()]) != PRIOR:
        print("\nA fresh fit differs from the shipped weights. `make bench ONLY=prior` writes it.")

    with plot("quality", 2) as (curve, trade_off):
        for name, (results, _, _) in runs.items():
            points = report.learning_curve(results, "accuracy")
            curve.plot([p.x * len(results) for p in points], [100 * p.y for p in points])
            rows = [replay.figures(report.at_threshold(results, t)) for t in report.THRESHOLDS]
            pairs = [(100 * r["coverage"], 100 * r["precision"]) for r in rows if r["precision"]]
            [line] = trade_off.plot(*zip(*pairs, strict=True), label=name)
            trade_off.plot(
                100 * ours[name]["coverage"],
                100 * ours[name]["precision"],
                "o",
                color=line.get_color(),
            )
        curve.set(xlabel="messages seen", ylabel="accuracy, %")
        trade_off.set(xlabel="coverage, % (dots: the default threshold)", ylabel="precision, %")
