"""`evaluate`, which needs no config and reads none."""

import json
import sys
from argparse import Namespace
from contextlib import closing
from itertools import chain

from mailsort import mailbox as mailboxes
from mailsort.cli import language_model, progress
from mailsort.config import Folders, Sorting
from mailsort.errors import Problem
from mailsort.evaluation import loading, replay, report, sampling
from mailsort.evaluation.figures import Figures, by_folder, figures
from mailsort.evaluation.user import CASUAL, DILIGENT
from mailsort.learn.decide import Thresholds
from mailsort.meaning.kept import Meanings
from mailsort.meaning.model import LanguageModel

_FIGURES = ("saved", "accuracy", "coverage", "precision", "inbox_errors")
_HEADING = "messages  drags saved  accuracy  coverage  precision  INBOX errors  folder"
_ROW = "{:>8}{:>13}{:>10}{:>10}{:>11}{:>14}  {}"
_LEGEND = (
    "drags saved: of those that you would make without mailsort, less those that put it right.",
    "accuracy: the likeliest folder was right.  coverage: mail for a folder was moved.",
    "precision: moved mail went to the right folder.  INBOX errors: INBOX's mail was moved.",
)


def evaluate(options: Namespace) -> None:
    threshold = Sorting().threshold if options.threshold is None else options.threshold
    if not 0.5 <= threshold <= 1:
        raise Problem("--threshold must be from 0.5 to 1.")
    if options.newest is not None and options.newest < 1:
        raise Problem("--newest must be 1 or more.")
    if options.html and not options.html.absolute().parent.is_dir():
        raise Problem(f"{options.html.parent} is not a folder, so the report cannot be written.")
    newest = options.newest or (None if options.full else sampling.NEWEST)
    with closing(mailboxes.at(options.mailbox, Folders())) as source:
        destinations, mail, has_older = loading.load(source, newest)
        sent = loading.load_sent(source)
    if language_model.provide(None):
        reader = LanguageModel(None, may_write=False).read
    else:
        print("mailsort: the figures are as for language_model = false.", file=sys.stderr)
        reader = None
    mailbox = replay.Mailbox(destinations, mail, sent, options.junk, reader and Meanings(reader))
    sampled = [f"Only the newest {len(mail):,} messages were replayed."] if has_older else []
    if not options.full:
        mailbox, shortcuts = sampling.quickened(mailbox, reader)
        sampled += shortcuts
    learner = mailbox.learner(Thresholds(threshold, 1))
    days = replay.closed_loop(mailbox, learner, CASUAL if options.casual else DILIGENT)
    results = list(chain.from_iterable(progress.shown(days, len(mailbox.days()), "Replaying")))
    overall = figures(results)
    folders = by_folder(results)
    if options.html:
        options.html.write_text(report.html(options.mailbox, results, threshold, sampled), "utf-8")
    if options.json:
        print(json.dumps({**overall, "sampled": sampled, "folders": folders}))
    else:
        print(_table(overall, folders))
        if sampled and not options.full:
            print("", *sampled, "--full takes no such shortcuts, and is slower.", sep="\n")


def _table(overall: Figures, folders: dict[str, Figures]) -> str:
    lines = [_HEADING]
    if overall["saved"] is not None:
        lines = [f"mailsort would have saved {overall['saved']:.1%} of the drags.", "", _HEADING]
    for name, row in (*folders.items(), ("(all)", overall)):
        shares = ["-" if row[key] is None else f"{row[key]:.1%}" for key in _FIGURES]
        lines.append(_ROW.format(row["messages"], *shares, name))
    return "\n".join([*lines, "", *_LEGEND])
