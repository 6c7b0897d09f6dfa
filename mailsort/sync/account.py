"""An Account holds one user's config, open ledger and open mailbox for the length of one job."""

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
