"""One user's ledger and mailbox, open for one piece of work."""

from dataclasses import dataclass

from mailsort.config import Config
from mailsort.mailbox.protocol import Mailbox
from mailsort.state import enrolment
from mailsort.state.accounts import User
from mailsort.state.ledger import Ledger


@dataclass(frozen=True)
class Account:
    config: Config
    user: User
    ledger: Ledger
    mailbox: Mailbox
    now: float

    @property
    def on_trial(self) -> bool:
        """Whether none of their mail may be moved."""
        return enrolment.mode(self.config, self.user, self.ledger.preferences) != "on"
