"""Checks of one user's ledger, model and queues, and of the daemon's learning."""

import sqlite3
import time
from collections.abc import Iterator

from mailsort.admin.doctor.finding import Finding
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.feedback.replies.page import count, day
from mailsort.state import attempts, filters, lag, spool
from mailsort.state import ledger as ledgers
from mailsort.state.accounts import User
from mailsort.state.locks import Busy, locked
from mailsort.sync import ownership, tags

_MOST_LAGS = 10
_LATE_COMMAND_SECONDS = 300


def of(user: User) -> Iterator[Finding]:
    relearn = f"Run `mailsort learn {user.address}`."
    if not user.ledger_path.exists():
        if aside := ledgers.kept_aside(user, "damaged"):
            what = f"{user.address}: the ledger was damaged, and is kept as {aside[-1]}"
            yield Finding("FAIL", what, ledgers.recovery(user))
        else:
            yield Finding(
                "note",
                f"{user.address}: nothing is learned yet",
                f"Wait for the daemon. Or: {relearn}",
            )
        return
    try:
        if is_locked := ledgers.is_locked(user.ledger_path):
            yield _locked(user)
        else:
            yield Finding("ok", f"{user.address}: {_activity(user)}")
            yield from _new_mail(user)
        if user.filter_path.exists() or not (is_locked or _is_learning(user)):
            filters.load(user)
    except Busy:
        yield _locked(user)
    except (ledgers.Damaged, sqlite3.Error) as error:
        yield Finding(
            "FAIL", f"{user.address}: the ledger cannot be read: {error}", ledgers.recovery(user)
        )
    except filters.Stale as error:
        yield Finding("note", f"{user.address}: {error}", f"Wait for the daemon. Or: {relearn}")
    except filters.NoFilter as error:
        yield Finding("FAIL", f"{user.address}: {error}", relearn)
    except Problem as problem:
        yield Finding("FAIL", f"{user.address}: {problem}")
    if (damaged := user.damaged_filter_path).exists():
        yield Finding(
            "note", f"{user.address}: a damaged model was learned again", f"Delete {damaged}."
        )
    for aside_path in ledgers.kept_aside(user, ownership.ASIDE):
        what = f"{user.address}: the ledger of an earlier mailbox is kept as {aside_path}"
        yield Finding("note", what, f"Delete it, or: mailsort restore USER --from {aside_path}")
    if waiting := spool.outbox(user).waiting():
        fix = "Check forward.relay. They are tried again by themselves."
        yield Finding("note", f"{user.address}: {len(waiting)} forwards wait for the relay", fix)
    yield from _held_up(user, relearn)


def lags(config: Config) -> Iterator[Finding]:
    found = lag.published(config, time.time())
    fix = "It is tried again by itself, and the log says more. If users wait, add learning.workers."
    for one in found[:_MOST_LAGS]:
        yield Finding("FAIL", f"{one.address}: learning lags: {one.why}", fix)
    if len(found) > _MOST_LAGS:
        yield Finding("FAIL", f"learning lags for {len(found) - _MOST_LAGS} more users")


def _held_up(user: User, relearn: str) -> Iterator[Finding]:
    for path in spool.commands(user).waiting()[:1]:
        if (waited := time.time() - spool.time_of(path)) > _LATE_COMMAND_SECONDS:
            what = f"{user.address}: a command has waited for {waited // 60:.0f} minutes"
            yield Finding("FAIL", what, f"See that the daemon runs, and read its log. {relearn}")
    for failing in attempts.set_aside(user):
        what = f"{user.address}: set aside after {failing.failures} failures: {failing.name}"
        yield Finding("FAIL", what, f"Mend the cause, which the log has. {relearn}")


def _new_mail(user: User) -> Iterator[Finding]:
    with ledgers.read_only(user.ledger_path) as ledger:
        arrivals, has_sorted = ledger.arrivals, bool(ledger.verdicts.since(0, 1))
        if arrivals.has_rival(time.time()):
            yield Finding("note", f"{user.address}: {tags.RIVAL}")
        if arrivals.passed_over:
            yield Finding(
                "note" if has_sorted else "FAIL",
                f"{user.address}: the last {count(arrivals.passed_over)} in INBOX did not count as"
                " new, going by the server's times",
                "That is right for mail that was copied there. If it was not, set this machine's"
                " clock.",
            )


def _is_learning(user: User) -> bool:
    try:
        with locked(user.lock_path, wait=0):
            return False
    except Busy:
        return True


def _locked(user: User) -> Finding:
    if _is_learning(user):
        return Finding("note", f"{user.address}: mailsort is learning their mail now")
    return Finding("FAIL", f"{user.address}: another program has locked the ledger", "End it.")


def _activity(user: User) -> str:
    with ledgers.read_only(user.ledger_path) as ledger:
        verdicts = [found.record.time for found in ledger.verdicts.since(0, 1)]
        lessons = [entry.time for entry in ledger.history.latest(1)]
    verdicts += [spool.time_of(path) for path in spool.verdicts(user).waiting()]
    verdict, lesson = (day(max(times)) if times else "never" for times in (verdicts, lessons))
    return f"last verdict {verdict}, last lesson {lesson}"
