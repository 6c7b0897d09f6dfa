"""Answer the command mails that the hooks have queued for a user, and the admin's `tell`.

A mail's changes and its reply are saved in one transaction. So even after a crash it runs once, and
is answered. The reply is written straight into the user's own INBOX, and goes nowhere else.
"""

import logging
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from mailsort import limits, sync
from mailsort import mailbox as mailboxes
from mailsort.commands import policy, results
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Outcome
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.feedback import proof, reading
from mailsort.feedback import request as requesting
from mailsort.feedback.language import parsing
from mailsort.feedback.language.asking import Asking
from mailsort.feedback.language.outcomes import NotDone, Understood
from mailsort.feedback.replies import clearing, local_time, reminding, render, sending
from mailsort.feedback.replies.page import Page
from mailsort.mail.message import Message, read
from mailsort.state import ledger as ledgers
from mailsort.state import spool
from mailsort.state.accounts import User
from mailsort.state.attempts import MOST, Attempts
from mailsort.state.ledger.own_mail import Kind
from mailsort.state.locks import Busy
from mailsort.sync import ownership
from mailsort.sync.account import Account
from mailsort.training import publish

log = logging.getLogger(__name__)

_FAILED = NotDone("mailsort failed on this mail. The server's log has the cause.")
_TOLD_CODES = "codes told"  # of the last preview that `tell` showed, which a bare yes there answers
_REPORT_WAIT_SECONDS, _CHANGE_WAIT_SECONDS = 0.1, 120


class Told(NamedTuple):
    outcomes: list[Outcome]
    page: Page

    @property
    def has_refusal(self) -> bool:
        return any(isinstance(outcome, NotDone) for outcome in self.outcomes)


def tell(config: Config, user: User, text: str, now: float) -> Told:
    """Run commands as if the user had mailed them."""
    lines = reading.from_text(text).lines
    if not all(map(parsing.only_reads, lines)):
        return _change(config, user, lines, now, _CHANGE_WAIT_SECONDS)
    if any(parsing.split(line)[0] == "try" for line in lines):
        with suppress(Busy):  # if it can, it holds the change for a yes
            return _change(config, user, lines, now, _REPORT_WAIT_SECONDS)
    return _report(config, user, lines, now)


def _change(config: Config, user: User, lines: Sequence[str], now: float, wait: float) -> Told:
    with sync.synced(config, user, now, wait) as account:
        ledger, context = account.ledger, Context(account)
        asking = Asking(context, answers=ledger.meta.get(_TOLD_CODES, "").split())
        with ledger.transaction():
            outcomes = requesting.run(asking, policy.ADMIN, lines)
            if codes := sending.page_for(account, outcomes).codes:
                ledger.meta.set(_TOLD_CODES, " ".join(codes))
        sync.finish_moves(account)
        publish(ledger, config, user, context.training)
        outcomes = results.current(ledger, outcomes)
        return Told(outcomes, sending.page_for(account, outcomes))


def _report(config: Config, user: User, lines: Sequence[str], now: float) -> Told:
    """If the ledger is free it is synced first. A report never waits for it, nor holds it."""
    wait = _REPORT_WAIT_SECONDS if user.ledger_path.exists() else _CHANGE_WAIT_SECONDS
    with suppress(Busy), sync.synced(config, user, now, wait) as account:
        publish(account.ledger, config, user)
    with (
        closing(mailboxes.of(config, user)) as mailbox,
        ledgers.read_only(user.ledger_path) as ledger,
    ):
        if not ownership.is_same(ledger, mailbox):
            raise Problem(f"{user.address} has another mailbox now. Try again in a moment.")
        account = Account(config, user, ledger, mailbox, now)
        outcomes = requesting.run(Asking(Context(account)), policy.ADMIN, lines)
        return Told(outcomes, sending.page_for(account, outcomes))


def answer(account: Account, turn: float) -> bool:
    """No further mail is begun after `turn` seconds. Returns whether none is left."""
    sending.deliver_owed(account)
    waiting, end = spool.commands(account.user).waiting(), time.monotonic() + turn
    for number, path in enumerate(waiting):
        if number and time.monotonic() >= end:
            return False
        attempts = Attempts(account.user, f"command {path.name}")
        if attempts.failures < 2 * MOST:
            with attempts.counted():
                _take(account, path.read_bytes(), keeps_failing=attempts.are_spent)
        else:
            log.error("%s: dropped a command mail that always fails", account.user.address)
            attempts.forget()
        path.unlink()
    return True


def _take(account: Account, raw: bytes, keeps_failing: bool) -> None:
    requests, most = account.ledger.requests, limits.COMMAND_MAILS_PER_HOUR
    request, recent = read(raw), requests.count_since(account.now - 3600)
    if request.identity in requests or recent > most:
        address = account.user.address
        log.warning("%s: dropped a command mail that is repeated, or one too many", address)
    elif recent == most:
        why = f"mailsort takes {most} command mails an hour. Send it again later."
        _answer(account, raw, request, NotDone(why))
    elif keeps_failing:
        log.error("%s: refused a command mail that has failed %d times", account.user.address, MOST)
        _answer(account, raw, request, _FAILED)
    else:
        _answer(account, raw, request, None)


def _answer(account: Account, raw: bytes, request: Message, refusal: NotDone | None) -> None:
    ledger, context = account.ledger, Context(account)
    is_read = clearing.read_marks(account)
    with ledger.transaction():
        local_time.remember(ledger, raw)
        ledger.requests.add(request.identity, account.now, None)  # so no command finds this mail
        outcomes: list[Outcome] = [refusal] if refusal else _obey(context, raw, request)
        if not outcomes:
            return
        page = sending.page_for(account, outcomes)
        kind: Kind = "listing" if page.has("message") else "reply"
        outcomes += reminding.reminders(account, kind, page.asks, is_read, outcomes)
        ledger.requests.reword(request.identity, _reply(account, request, outcomes))
        ledger.own_mail.add(request.identity, kind, page.asks, reminding.refused_in(outcomes))
    if ledger.owes_moves:  # after a crash from here on, the reply says only "has begun"
        sync.finish_moves(account)
        outcomes = results.current(ledger, outcomes)
        ledger.requests.reword(request.identity, _reply(account, request, outcomes))
    publish(ledger, account.config, account.user, context.training)
    sending.deliver_owed(account)


def _obey(context: Context, raw: bytes, request: Message) -> list[Outcome]:
    """Mail that only says thanks has no outcome, and gets no reply."""
    ledger = context.ledger
    try:
        with ledgers.recognising_damage(), ledger.transaction():
            found = reading.from_mail(raw, ledger.folders.present())
            if found.only_thanks:
                return []
            asking = Asking(context, found.about, request.identity, proof.answered_codes(request))
            asker = policy.LOGIN if found.is_borrowed else proof.asker(raw, request, ledger.secret)
            return requesting.run(asking, asker, found.lines)
    except (OSError, sqlite3.Error, ledgers.Damaged, Problem):
        raise  # the mail stays in the queue
    except Exception:  # it would fail again, and hold up every later command
        log.exception("%s: a command failed", context.account.user.address)
        return [_FAILED]


def _reply(account: Account, request: Message, outcomes: Sequence[Outcome]) -> bytes:
    echoed = [outcome.line for outcome in outcomes if isinstance(outcome, Understood)]
    subject = echoed[0] if echoed else request.subject.rpartition(render.TAG)[2].strip()
    return sending.mail(account, sending.page_for(account, outcomes), subject, request)
