"""Cache the language model's result for each message, so that it reads none twice."""

from collections.abc import Callable, Mapping

from mailsort.mail.message import Message
from mailsort.verdict import Meaning


class Meanings:
    def __init__(
        self, model: Callable[[Message], Meaning], kept: Mapping[str, Meaning] | None = None
    ) -> None:
        self._model = model
        self.kept = dict(kept or {})  # by identity
        self.fresh: dict[str, Meaning] = {}  # those of them that were read here

    def read(self, message: Message) -> Meaning:
        """Raises NoLanguageModel."""
        if message.identity not in self.kept:
            self.kept[message.identity] = self.fresh[message.identity] = self._model(message)
        return self.kept[message.identity]

    def look_up(self, message: Message) -> Meaning | None:
        return self.kept.get(message.identity)
