"""What the commands of one request share."""

from collections.abc import Sequence
from typing import Literal

from mailsort.commands.preview import KeptScores, Preview
from mailsort.learn.filter import Filter
from mailsort.mail.message import Message
from mailsort.state import filters
from mailsort.sync.account import Account
from mailsort.training import Taught, Texts, train

Asker = Literal["admin", "secret", "login"]


class Context:
    def __init__(self, account: Account, asker: Asker, about: Message | None = None) -> None:
        """`about` is a message that was forwarded with the commands."""
        self.account, self.asker, self.about = account, asker, about
        self.request = ""  # the identity of the mail with the commands
        # The codes in the mail from mailsort that this one replies to.
        self.answers: Sequence[str] = ()
        if asker == "admin":
            self.answers = account.ledger.requests.last_shown()
        self.config, self.ledger, self.now = account.config, account.ledger, account.now
        self.texts = Texts(account.ledger.messages)
        self.fitted: Filter | None = filters.load_if_sound(account.user)  # may save a fit
        self._kept_scores: KeptScores = {}
        self._current: tuple[str, Preview] | None = None

    def preview(self) -> Preview:
        """Of the ledger as it is at this moment. The first one may need a fit."""
        revision = self.ledger.meta.revision
        if not self._current or self._current[0] != revision:
            self._current = revision, self.preview_of(Taught.read(self.ledger, self.texts))
        return self._current[1]

    def preview_of(self, taught: Taught) -> Preview:
        training = train(taught, self.config, self.fitted)
        self.fitted = training.filter
        return Preview(training, self.config, self.ledger.messages.in_inbox(), self._kept_scores)
