"""`mailsort report`, as a table or as JSON."""

import json
import sys
import time
from argparse import Namespace

from mailsort import config as settings
from mailsort.admin import report as reporting
from mailsort.admin.report import Row
from mailsort.errors import Problem
from mailsort.feedback.replies.page import count, day
from mailsort.feedback.replies.wording.trial import what_became_of_them
from mailsort.mail.wire import one_line
from mailsort.mailbox import users
from mailsort.state import accounts, running
from mailsort.state.accounts import User
from mailsort.state.ledger.retention import RECORD_SECONDS

_DAY = 86400
_HEAD = ("user", "mode", "seen", "moved", "dragged back", "drags needed", "last lesson")
_NUMBERS = range(2, 6)  # the columns that are set flush right
_OF_A_TRIAL = ("would_move", "there", "elsewhere", "left", "deleted", "missed")


def report(options: Namespace) -> int:
    if not 1 <= options.days <= RECORD_SECONDS // _DAY:
        raise Problem(f"--days is from 1 to {RECORD_SECONDS // _DAY}. No older verdict is kept.")
    config = running.in_force(settings.load(options.config))
    named = list(dict.fromkeys(users.by_login(config, name) for name in options.users))
    if options.forwards:
        return _forwards(named or accounts.with_state(config), options.json)
    since = time.time() - options.days * _DAY
    rows = reporting.rows(config, named or users.everyone(config), since)
    if options.json:
        print(json.dumps(list(map(_as_json, rows)), indent=2))
    else:
        print(f"New mail in the last {count(options.days, 'day')}, worst first.\n")
        print("\n".join([*_table(rows), *_trials(rows)]))
    for row in rows:
        if row.problem:
            print(f"mailsort: {row.user}: {row.problem}. Run `mailsort doctor`.", file=sys.stderr)
        elif row.stopped:
            print(f"mailsort: {row.user}: new mail is not sorted: {row.stopped}.", file=sys.stderr)
        elif row.uncounted:
            print(
                f"mailsort: {row.user}: {count(row.uncounted)} not counted yet. Wait for the"
                f" daemon, or run `mailsort learn {row.user}`.",
                file=sys.stderr,
            )
    return any(row.problem for row in rows)


def _forwards(among: list[User], as_json: bool) -> int:
    found, failed = [], False
    for user in among:
        try:
            found += reporting.forwards(user)
        except Problem as problem:
            print(f"mailsort: {user.address}: {problem}. Run `mailsort doctor`.", file=sys.stderr)
            failed = True
    if as_json:
        print(json.dumps([one._asdict() for one in found], indent=2))
    else:
        lines = [f"{one.user}: {one_line(one.folder)} -> {one.address}" for one in found]
        print("\n".join(lines) or "No forward is in force.")
    return failed


def _as_json(row: Row) -> dict[str, object]:
    lesson = row.last_lesson and time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(row.last_lesson))
    return {
        "user": row.user,
        "mode": row.mode,
        **row.record._asdict(),
        "last_lesson": lesson,
        "trial": row.trial and {key: getattr(row.trial, key) for key in _OF_A_TRIAL},
        "problem": row.problem or row.stopped or None,
    }


def _table(rows: list[Row]) -> list[str]:
    cells = [_HEAD, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if column in _NUMBERS else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in cells
    ]


def _cells(row: Row) -> tuple[str, ...]:
    if row.problem:
        return (row.user, row.mode, *["?"] * (len(_HEAD) - 2))
    lesson = day(row.last_lesson) if row.last_lesson else "never"
    return (row.user, row.mode, *(f"{number:,}" for number in row.record), lesson)


def _trials(rows: list[Row]) -> list[str]:
    lines = [
        f"{row.user}: would have moved {row.trial.would_move:,}."
        f" {what_became_of_them(row.trial, 'They')}"
        for row in rows
        if row.trial
    ]
    return ["", "On trial:", *lines] if lines else []
