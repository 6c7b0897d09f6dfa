"""Put mailsort's own mail in a user's INBOX. It is owed in the ledger first, so none is lost."""

from mailsort.feedback.replies import render
from mailsort.feedback.replies.page import Page
from mailsort.mail.message import Message
from mailsort.mailbox.protocol import INBOX_REF
from mailsort.state import accounts
from mailsort.sync.account import Account


def mail(account: Account, page: Page, subject: str, request: Message | None = None) -> bytes:
    config, address = account.config, account.user.address
    sender = config.feedback_address or f"mailsort@{address.partition('@')[2]}"
    if config.sorts_after_arrival:  # at a provider, that address would be a stranger's
        sender = config.feedback_address or address
    secret = account.ledger.secret
    reply_to = accounts.secret_address(config, account.user, secret) or sender
    return render.mail(page, subject, sender, address, reply_to, secret, account.now, request)


def owe(account: Account, page: Page, subject: str) -> None:
    name = f"{subject} {account.now}"
    account.ledger.requests.add(name, account.now, mail(account, page, subject))


def deliver_owed(account: Account) -> None:
    for name, reply in account.ledger.requests.owed():
        account.mailbox.append(INBOX_REF, [reply])
        account.ledger.requests.answered(name)
