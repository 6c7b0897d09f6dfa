"""What the commands of one mail share: the ledger, the reply so far and the filter."""

from functools import cached_property

from mailsort.commands.foresight import Foresight
from mailsort.config import Config
from mailsort.feedback.replies.page import Page
from mailsort.learn.filter import Filter
from mailsort.mail.message import Message
from mailsort.state import filters
from mailsort.state.ledger import Ledger
from mailsort.state.users import User
from mailsort.training import Texts, Training


class Desk:
    def __init__(
        self, ledger: Ledger, config: Config, user: User, now: float, by_mail: bool = False
    ) -> None:
        self.ledger, self.config, self.user, self.now = ledger, config, user, now
        self.by_mail = by_mail
        self.about: Message | None = None  # a message that was forwarded with the commands
        self.page = Page()
        self.texts = Texts(ledger)
        self.fitted: Filter | None = filters.load_or_set_aside(user)
        self._foreseen: dict[str, Foresight] = {}
        self._kept_scores: Foresight.KeptScores = {}

    @property
    def foresight(self) -> Foresight:
        """Of the ledger as it is at this moment."""
        revision = self.ledger.meta.revision
        if revision not in self._foreseen:
            training = Training(self.ledger, self.config, self.fitted, self.texts)
            inbox = self.ledger.messages.in_inbox()
            self._foreseen = dict(list(self._foreseen.items())[-1:])  # for a change taken back
            self._foreseen[revision] = Foresight(training, self.config, inbox, self._kept_scores)
        self.fitted = self._foreseen[revision].training.filter
        return self._foreseen[revision]

    @cached_property
    def names(self) -> dict[int, str]:
        return {known.folder.id: known.folder.name for known in self.ledger.folders.known()}
