"""The open replay on seven mailboxes, beside the peers. Each is left out of the weights."""

from dataclasses import replace
from functools import partial
from itertools import chain

import msgspec
import numpy as np

from mailsort.evaluation import report
from mailsort.evaluation.figures import figures
from mailsort.learn.decide import decide
from mailsort.learn.preferences import Action, Preferences
from mailsort.mail.keyword import Searchable
from tests.bench import corpora, peers, prior
from tests.bench.tables import percent, plot, show


def ours(mailbox, weights):
    """With Junk set to discard, which changes the action and nothing else."""
    junk = Preferences(
        actions=tuple(Action(f.id, "discard") for f in mailbox.folders if f.kind == "junk")
    )

    def learner(examples):
        plain = mailbox.learn(examples, weights)
        filter_ = replace(plain, setup=msgspec.structs.replace(plain.setup, preferences=junk))
        return lambda filed: decide(
            filter_, Searchable(filed.message), prior.DEFAULTS, mailbox.reader, explain=False
        )

    return list(chain(*prior.open_replay(mailbox, learner)))


def replayed(priors, name):
    mailbox = corpora.mailbox(name)
    has_junk = any(folder.kind == "junk" for folder in mailbox.folders)
    rivals = peers.PEERS | ({"bogofilter": peers.bogofilter} if has_junk else {})
    truth = np.array([filed.folder.name for filed in mailbox.mail])
    accuracies = {peer: np.mean(truth == list(run(mailbox))) for peer, run in rivals.items()}
    return ours(mailbox, priors[name]), accuracies


def with_mean(rows):
    columns = [[v for v in column if v is not None] for column in zip(*rows.values(), strict=True)]
    means = [np.mean(column) if len(column) == len(rows) else None for column in columns]
    return [[name, *map(percent, row)] for name, row in (*rows.items(), ("mean", means))]


def main():
    runs = corpora.for_each(partial(replayed, prior.left_out()))
    ours = {name: figures(run[0]) for name, run in runs.items()}
    rivals = [*peers.PEERS, "bogofilter"]
    rows = {name: [ours[name]["accuracy"], *map(run[1].get, rivals)] for name, run in runs.items()}
    show("Accuracy", ["mailbox", "mailsort", *rivals], with_mean(rows))

    rows = []
    for truth in ("Junk", "INBOX"):
        actions = [o.verdict.action for o in runs["spamassassin"][0] if o.truth == truth]
        gone = actions.count("discard")
        rows.append([truth, len(actions), gone, percent(gone / len(actions), 2)])
    show("Discarding", ["belongs in", "messages", "discarded", "percent"], rows)

    with plot("quality", 2) as (curve, trade_off):
        for name, (results, _) in runs.items():
            points = report.learning_curve(results, "accuracy")
            curve.plot([p.x * len(results) for p in points], [100 * p.y for p in points])
            rows = [figures(report.at_threshold(results, t)) for t in report.THRESHOLDS]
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
