"""Store mailsort's replies and notices in a user's INBOX.

Each is queued in the ledger first, so none is lost.
"""

from collections.abc import Sequence

from mailsort.commands.outcomes import Outcome
from mailsort.feedback.replies import clearing, local_time, reminding, render
from mailsort.feedback.replies.page import Page
from mailsort.feedback.replies.wording import page_of, word
from mailsort.mail import wire
from mailsort.mail.message import Message
from mailsort.mailbox.protocol import INBOX_REF
from mailsort.state import accounts
from mailsort.state.ledger.own_mail import Kind
from mailsort.sync.account import Account


def page_for(account: Account, outcomes: Sequence[Outcome]) -> Page:
    """With their folders' names, and in their time."""
    ledger = account.ledger
    return page_of(outcomes, ledger.folders.names(), zone=local_time.zone(ledger))


def mail(account: Account, page: Page, subject: str, request: Message | None = None) -> bytes:
    config, address = account.config, account.user.address
    sender = config.feedback_address or f"mailsort@{address.partition('@')[2]}"
    if config.sorts_after_arrival:  # at a provider, that address would be a stranger's
        sender = config.feedback_address or address
    secret = account.ledger.secret
    reply_to = accounts.secret_address(config, account.user, secret) or sender
    parties = render.Parties(sender, address, reply_to, config.web)
    return render.mail(page, subject, parties, secret, account.now, request)


def owe(account: Account, page: Page, subject: str, kind: Kind | None = None) -> None:
    """One of no kind is a notice, which nothing outdates."""
    ledger, name = account.ledger, f"{subject} {account.now}"
    if kind:
        reminders: list[Outcome] = []
        if kind != "link":
            reminders = reminding.reminders(account, kind, page.asks, clearing.read_marks(account))
        page.names = ledger.folders.names()
        for reminder in reminders:
            word(reminder, page)
        ledger.own_mail.add(name, kind, page.asks, reminding.refused_in(reminders))
    ledger.requests.add(name, account.now, mail(account, page, subject))


def deliver_owed(account: Account) -> None:
    """Nothing is removed until the message that takes its place is stored."""
    ledger = account.ledger
    clearing.note_moved(account)
    for name, reply in ledger.requests.owed():
        ref = account.mailbox.append(INBOX_REF, [reply])
        with ledger.transaction():
            ledger.requests.answered(name)
            ledger.own_mail.note_stored(name, ref, wire.identity(reply), account.now)
        clearing.clear(account)
