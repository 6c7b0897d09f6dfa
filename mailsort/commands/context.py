"""A Context lets a command look up a user's folders and messages, and preview their filter."""

from typing import Self

from mailsort.commands.outcomes import ModelLacking, Named
from mailsort.commands.preview import KeptScores, Preview
from mailsort.commands.refusals import Because, Refused
from mailsort.errors import NoLanguageModel
from mailsort.learn.decide import decide
from mailsort.learn.filter import Filter, Folder
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.meaning import model
from mailsort.meaning.kept import Meanings
from mailsort.sorter import thresholds
from mailsort.state import filters
from mailsort.sync.account import Account
from mailsort.training import Taught, Texts, Training, train, vary
from mailsort.verdict import Verdict


class Context:
    def __init__(self, account: Account, earlier: Self | None = None) -> None:
        """With `earlier`, which must not be used again, previews go by the examples that it had.

        So a front end that stays open never waits for a fit.
        """
        self.account = account
        self.config, self.ledger, self.now = account.config, account.ledger, account.now
        self.texts: Texts = earlier.texts if earlier else Texts(account.ledger.messages)
        self.texts.messages = account.ledger.messages
        self._kept_scores: KeptScores = earlier._kept_scores if earlier else {}
        self._current: tuple[str, Preview] | None = earlier._current if earlier else None
        self._may_lag = bool(earlier)
        self.training: Training | None = earlier.training if earlier else None  # may save a fit
        self.meanings: Meanings | None = None
        if earlier:
            self.meanings = earlier.meanings
        elif language_model := model.of(account.config):
            self.meanings = Meanings(language_model.read, self.ledger.meanings.all())

    def take_up(self, other: "Context") -> None:
        """Copy its texts and scores, as far as they may still hold."""
        self.texts.update(other.texts)
        self._kept_scores.update(other._kept_scores)

    def read_examples(self) -> None:
        """Now, so that the first new keyword need not."""
        for _, text in self.preview().training.filed:
            text.has(Keyword("", ""))

    def folder(self, id: int) -> Folder:
        """Raises Refused, unless mail can be filed there."""
        for folder in self.ledger.folders.destinations():
            if folder.id == id:
                return folder
        raise Refused(Because.NO_SUCH_FOLDER)

    def message(self, identity: str) -> Named:
        """Discarded mail is known only by its verdict. Raises Refused."""
        messages = self.ledger.messages
        if messages.has_text(identity):
            known = messages.known(identity)
            return Named(known.arrived, identity, known.subject, known.sender)
        for found in self.ledger.verdicts.about(identity):
            return Named(found.record.time, identity, found.record.subject, found.record.sender)
        raise Refused(Because.NO_SUCH_MESSAGE)

    def require_no_trial(self) -> None:
        if self.account.on_trial:
            raise Refused(Because.ON_TRIAL)

    def preview(self) -> Preview:
        """Of the ledger as it is at this moment. The first one may need a fit."""
        revision = self.ledger.meta.revision
        if not self._current or self._current[0] != revision:
            last = self._current[1].training.taught if self._current else None
            lagging = last.with_settings_of(self.ledger) if last and self._may_lag else None
            taught = lagging or Taught.read(self.ledger, self.texts, last)
            self._current = revision, self.preview_of(taught)
        return self._current[1]

    def preview_of(self, taught: Taught, like: Preview | None = None) -> Preview:
        last = like or (self._current[1] if self._current else None)
        if last and last.training.taught.examples is taught.examples:
            training = vary(last.training, taught, self.config)
        elif self.training:
            training = train(taught, self.config, self.training.filter)
        else:
            training = train(taught, self.config, filters.load_if_sound(self.account.user))
        self.training = training
        return Preview(training, self.config, self._kept_scores, self.meanings, last)

    def verdict_on_new(self, filter_: Filter, message: Searchable) -> Verdict:
        """As if it came now."""
        reader = self.meanings.read if self.meanings else None
        return decide(filter_, message, thresholds(self.config), reader)

    def model_faults(self) -> list[ModelLacking]:
        try:
            if language_model := model.of(self.config):
                language_model.check()
        except NoLanguageModel:
            return [ModelLacking()]
        return []

    def keep_meanings(self) -> None:
        """Those that were read for previews, so that the next preview need not."""
        if self.meanings and not self.ledger.is_read_only:
            self.ledger.meanings.add(self.meanings.fresh)
            self.meanings.fresh.clear()
