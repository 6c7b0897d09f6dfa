"""`mailsort report` tells the admin how well each user's mail is sorted, as of their last sync.

It takes no lock, and shows nothing from any message. Only the list of forwards names folders.
"""

import sqlite3
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mailsort.commands import track_record
from mailsort.commands.outcomes import TrackRecord, Trial
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.state import enrolment, running, spool
from mailsort.state import ledger as ledgers
from mailsort.state.accounts import User
from mailsort.training import Taught

_WRONG_MOVE = 2  # counts as this many drags, since the user had to find the message first


@dataclass(frozen=True)
class Row:
    user: str
    mode: str  # as in state/enrolment.py, or "paused" or "stopped"
    record: TrackRecord = field(default_factory=TrackRecord)
    trial: Trial | None = None
    last_lesson: float | None = None
    uncounted: int = 0  # verdicts that no sync has seen yet
    problem: str = ""
    stopped: str = ""  # why their new mail is not sorted now

    @property
    def trouble(self) -> float:
        """For each message that was seen."""
        drags = _WRONG_MOVE * self.record.dragged_back + self.record.drags_needed
        if self.trial:  # as if it had been switched on
            drags += (_WRONG_MOVE - 1) * self.trial.elsewhere - self.trial.there
        return drags / max(self.record.seen, 1)


class Forward(NamedTuple):
    user: str
    folder: str
    address: str


def forwards(user: User) -> list[Forward]:
    """Those that are in force. Raises a Problem if the ledger cannot be read."""
    if not user.ledger_path.exists():
        return []
    try:
        with ledgers.read_only(user.ledger_path) as ledger:
            actions, names = Taught.read(ledger).in_force.actions, ledger.folders.names()
    except (ledgers.Damaged, sqlite3.Error, OSError) as error:
        raise Problem(f"the ledger cannot be read: {error}") from error
    return [Forward(user.address, names[one.folder], one.address) for one in actions if one.address]


def rows(config: Config, users: list[User], since: float) -> list[Row]:
    """Worst first."""
    found = []
    for user in users:
        row, why = _row(config, user, since), running.why_stopped(config, user)
        has_stopped = why and row.mode != "untouched"
        found.append(replace(row, mode="stopped", stopped=why) if has_stopped else row)
    return sorted(
        found, key=lambda r: (not (r.problem or r.stopped), -r.trouble, -r.record.seen, r.user)
    )


def _row(config: Config, user: User, since: float) -> Row:
    mode: str = enrolment.by_config(config, user)
    try:
        uncounted = len(spool.verdicts(user).waiting())
        if not user.ledger_path.exists():
            problem = "the ledger was damaged" if ledgers.kept_aside(user, "damaged") else ""
            return Row(user.address, mode, uncounted=uncounted, problem=problem)
        with ledgers.read_only(user.ledger_path) as ledger:
            mode = enrolment.mode(config, user, ledger.preferences)
            return Row(
                user.address,
                "paused" if mode == "on" and ledger.preferences.paused else mode,
                track_record.since(ledger, since),
                track_record.of_trial(ledger, since),
                next((entry.time for entry in ledger.history.latest(1)), None),
                uncounted,
            )
    except (ledgers.Damaged, sqlite3.Error, Problem, OSError) as error:
        return Row(user.address, mode, problem=f"the ledger cannot be read: {error}")
