"""One user's ledger and mailbox, open for one piece of work."""

from dataclasses import dataclass

from mailsort.config import Config
from mailsort.mailbox.protocol import Mailbox
from mailsort.state.accounts import User
from mailsort.state.ledger import Ledger


@dataclass(frozen=True)
class Account:
    config: Config
    user: User
    ledger: Ledger
    mailbox: Mailbox
    now: float
