"""`evaluate`, which needs no config and reads none."""

import json
from argparse import Namespace
from contextlib import closing

from mailsort import mailbox as mailboxes
from mailsort.cli import progress
from mailsort.config import Folders, Sorting
from mailsort.errors import Problem
from mailsort.evaluation import loading, replay, report
from mailsort.learn.decide import Thresholds

_FIGURES = ("accuracy", "coverage", "precision", "inbox_errors")
_HEADING = "messages   accuracy  coverage  precision  INBOX errors  folder"
_ROW = "{:>8}  {:>9}{:>10}{:>11}{:>14}  {}"
_LEGEND = (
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
    with closing(mailboxes.at(options.mailbox, Folders())) as source:
        destinations, mail = loading.load(source, options.newest)
    mailbox = replay.Mailbox(destinations, mail, learns_junk=options.junk)
    results = []
    for filter_, day in progress.shown(replay.filters(mailbox), len(mailbox.days()), "Replaying"):
        results += replay.outcomes(filter_, day, Thresholds(threshold, 1))
    overall = replay.figures(results)
    folders = replay.by_folder(results)
    if options.html:
        options.html.write_text(report.html(options.mailbox, results, threshold), "utf-8")
    if options.json:
        print(json.dumps({**overall, "folders": folders}))
    else:
        print(_table(overall, folders))


def _table(overall: dict[str, float | None], folders: dict[str, dict[str, float | None]]) -> str:
    lines = [_HEADING]
    for name, row in (*folders.items(), ("(all)", overall)):
        shares = ["-" if row[key] is None else f"{row[key]:.1%}" for key in _FIGURES]
        lines.append(_ROW.format(row["messages"], *shares, name))
    return "\n".join([*lines, "", *_LEGEND])
