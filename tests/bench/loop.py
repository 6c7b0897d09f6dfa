"""The closed loop, for a diligent and a casual user, beside two peers in the same loop.

Each mailbox is sorted with weights that were fitted without it.
"""

from collections import Counter
from functools import cache, partial
from itertools import chain

import numpy as np

from mailsort.evaluation import replay
from mailsort.evaluation.figures import figures
from mailsort.evaluation.user import CASUAL, DILIGENT
from tests.bench import corpora, peers, prior
from tests.bench.tables import percent, show

USERS = (DILIGENT, CASUAL)
GROUPS = {
    "the eight with an INBOX": corpora.EIGHT,
    "campaigns": ("campaigns",),
    "the four large ones": corpora.LARGE,
    "lists-2023": ("lists-2023",),
}
MANY_FOLDERS = ("motley-m", "mcconnell-m", "mckay-j", "mccarty-d")
SORTERS = ("mailsort", *peers.LEARNERS)


def replayed(priors, name, sorters=SORTERS):
    """The outcomes of each sorter, for each user."""
    mailbox, runs = corpora.mailbox(name), {}
    for sorter in sorters:
        if sorter == "mailsort":
            learner = mailbox.learner(prior.DEFAULTS, priors[name])
        else:
            learner = peers.LEARNERS[sorter](mailbox)
        for user in USERS:
            runs[sorter, user] = list(chain(*replay.closed_loop(mailbox, learner, user)))
    return runs


def row(runs, names, sorter):
    """Savings are a mean over the mailboxes. The other figures are pooled."""
    saved, errors, precision = [], [], []
    for user in USERS:
        results = [runs[name][sorter, user] for name in names]
        pooled = figures(list(chain(*results)))
        saved.append(np.mean([figures(one)["saved"] for one in results]))
        errors.append(pooled["inbox_errors"])
        precision.append(pooled["precision"])
    return [
        " / ".join(map(percent, pair)) if None not in pair else ""
        for pair in (saved, errors, precision)
    ]


def report(runs, sorters=SORTERS):
    head = ["drags saved", "INBOX errors", "precision"]
    rows = [
        [group, sorter, *row(runs, names, sorter)]
        for group, names in GROUPS.items()
        for sorter in sorters
    ]
    show("The closed loop: diligent / casual", ["mailboxes", "sorter", *head], rows)
    rows = [[name, *row(runs, [name], "mailsort")] for name in runs]
    show("Each mailbox", ["mailbox", *head], rows)
    held = Counter(
        (outcome.verdict.basis, outcome.verdict.best == outcome.truth)
        for run in runs.values()
        for outcome in run["mailsort", DILIGENT]
    )
    bases = ("urgent", "answer", "correspondent", "corrected")
    rows = [[basis, held[basis, True], held[basis, False]] for basis in bases]
    show("Mail that a guard kept in INBOX", ["basis", "the guess was right", "wrong"], rows)


def report_buttons(runs):
    """Of the mail that belongs in a folder. Each figure is a mean over the mailboxes."""

    def mean(measure, user):
        results = (runs[name]["mailsort", user] for name in MANY_FOLDERS)
        return np.mean(
            [np.mean([measure(o) for o in run if o.truth != "INBOX"]) for run in results]
        )

    def is_spared(outcome, buttons):
        verdict = outcome.verdict
        return outcome.truth in ([verdict.folder] if verdict.moves else verdict.guesses[:buttons])

    rows = [
        [buttons, *(percent(mean(partial(is_spared, buttons=buttons), user)) for user in USERS)]
        for buttons in (0, 1, 3)
    ]
    show("Mail that needs no search for its folder", ["buttons", "diligent", "casual"], rows)


@cache
def all_runs():
    return corpora.for_each(partial(replayed, prior.left_out()), tuple(chain(*GROUPS.values())))


def main():
    report(all_runs())
    report_buttons(all_runs())
