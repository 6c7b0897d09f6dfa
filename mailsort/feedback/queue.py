"""Answer the command mails that the hooks have queued for a user.

A mail's changes, and the reply that it is owed, are one transaction. So after a crash it runs once,
and is answered. The reply is written straight into the user's own INBOX, and goes nowhere else.
"""

import logging
import sqlite3

from mailsort import limits
from mailsort.commands.desk import Desk
from mailsort.commands.run import run
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.feedback import access, reading
from mailsort.feedback.replies import render
from mailsort.feedback.replies.page import Page
from mailsort.mail.message import Message, read
from mailsort.mailbox.maildir import delivery
from mailsort.state import spool
from mailsort.state.ledger import Damaged, Ledger, opened, recognising_damage
from mailsort.state.users import User
from mailsort.sync.run import sync
from mailsort.training import publish

log = logging.getLogger(__name__)


def tell(config: Config, user: User, text: str, now: float) -> Page:
    """Run commands as if the user had mailed them."""
    with opened(user) as ledger:
        sync(ledger, config, user, now)
        desk = Desk(ledger, config, user, now)
        with ledger.transaction():
            run(desk, reading.from_text(text).lines)
        publish(ledger, config, user, desk.fitted)
    return desk.page


def answer(ledger: Ledger, config: Config, user: User, now: float) -> None:
    deliver_owed(ledger, user)
    for path in spool.commands(user).waiting():
        raw = path.read_bytes()
        request = read(raw)
        recent = ledger.requests.count_since(now - 3600)
        if request.identity in ledger.requests or recent > limits.COMMAND_MAILS_PER_HOUR:
            log.warning(
                "%s: dropped a command mail that is repeated, or one too many", user.address
            )
        else:
            desk = Desk(ledger, config, user, now, by_mail=True)
            with ledger.transaction():
                _obey(desk, raw, is_one_too_many=recent == limits.COMMAND_MAILS_PER_HOUR)
                owe(ledger, config, user, desk.page, _subject(request, desk.page), now, request)
            publish(ledger, config, user, desk.fitted)
            deliver_owed(ledger, user)
        path.unlink()


def _obey(desk: Desk, raw: bytes, is_one_too_many: bool) -> None:
    if is_one_too_many:
        most = limits.COMMAND_MAILS_PER_HOUR
        desk.page.add(
            "problem", f"mailsort takes {most} command mails an hour. Send it again later."
        )
        return
    try:
        with recognising_damage(), desk.ledger.transaction():
            request = reading.from_mail(raw)
            desk.about = request.about
            run(desk, request.lines)
    except (OSError, sqlite3.Error, Damaged, Problem):
        raise  # the mail stays in the queue
    except Exception:  # it would fail again, and hold up every later command
        log.exception("%s: a command failed", desk.user.address)
        desk.page.lines.clear()
        desk.page.add("problem", "mailsort failed on this mail. The server's log has the cause.")


def _subject(request: Message, page: Page) -> str:
    echoed = [line.spans[0].text for line in page.lines if line.kind == "command"]
    return echoed[0] if echoed else request.subject.rpartition(render.TAG)[2].strip()


def owe(
    ledger: Ledger,
    config: Config,
    user: User,
    page: Page,
    subject: str,
    now: float,
    request: Message | None = None,
) -> None:
    reply_to = access.secret_address(config, user, ledger.secret)
    mail = render.mail(page, subject, config.feedback_address, user.address, reply_to, now, request)
    ledger.requests.add(request.identity if request else f"{subject} {now}", now, mail)


def deliver_owed(ledger: Ledger, user: User) -> None:
    for identity, mail in ledger.requests.owed():
        delivery.store_in_inbox(user, [mail])
        ledger.requests.answered(identity)
