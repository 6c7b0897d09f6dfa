"""Rate a message's urgency and kind with the language model.

The encoder turns the subject and the start of the text into a vector, which a linear layer
classifies. Whatever is wrong with the model's files, NoLanguageModel is raised, and the mail stays
in INBOX.
"""

import threading
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from mailsort.config import Config
from mailsort.errors import NoLanguageModel
from mailsort.mail.message import Message
from mailsort.mail.words import written
from mailsort.meaning import files, weights
from mailsort.meaning.encoder import Encoder, Vectors
from mailsort.meaning.tokens import Tokenizer
from mailsort.verdict import Meaning

# With more tokens or layers, the tuning households were read no better, and more slowly.
_TOKENS, _SUBJECT_TOKENS, _LAYERS = 56, 24, 10
_CHARS = 240  # more than those tokens hold
_EMERGENCY_IN_BULK = 0.1  # of its odds: an appeal for money sounds like a friend in need
_REMEMBERED = 1024  # texts, so that a mail to many users is read once


class Loaded:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer(folder / files.TOKENS.name)
        self._encoder = Encoder(folder / files.WEIGHTS.name)
        self.meaning = lru_cache(_REMEMBERED)(self._meaning)

    def vector(self, subject: str, opening: str) -> Vectors:
        """The mean of all tokens, and that of the subject's, which a long footer cannot drown."""
        head = self._tokenizer.tokens(f"{subject[:_CHARS]}.", _SUBJECT_TOKENS)[:-1]
        rest = self._tokenizer.tokens(opening[:_CHARS], _TOKENS - len(head) + 1)[1:]
        states = self._encoder.encode(head + rest, _LAYERS)
        return np.concatenate([states.mean(0), states[: len(head)].mean(0)])

    def _meaning(self, subject: str, opening: str, is_bulk: bool) -> Meaning:
        layer = weights.shipped()
        scores = self.vector(subject, opening) @ layer.matrix + layer.bias
        chances = dict(zip(weights.LABELS, np.exp(scores - scores.max()).tolist(), strict=True))
        need = max(weights.NEEDS, key=chances.__getitem__)
        if is_bulk:
            chances["emergency"] *= _EMERGENCY_IN_BULK
        kinds = {label: chances[label] for label in weights.KINDS}
        kind = max(kinds, key=kinds.__getitem__)
        return Meaning(
            urgency=round(
                sum(chances[label] for label in weights.NEEDS) / sum(chances.values()), 3
            ),
            need=need,
            kind=kind,
            sureness=min(round(kinds[kind] / sum(kinds.values()), 3), 0.999),
        )


class LanguageModel:
    """It is loaded when first needed, and again if its files change. Safe across threads."""

    def __init__(self, config: Config | None, may_write: bool) -> None:
        self._config, self._may_write = config, may_write

    @property
    def is_there(self) -> bool:
        return files.is_there(files.folder(self._config))

    def read(self, message: Message) -> Meaning:
        """Raises NoLanguageModel. Ledgers of formats 1 and 2 kept only a message's words."""
        opening = message.opening[:_CHARS] or written(message.body[:_CHARS])
        try:
            return self.loaded().meaning(message.subject, opening, message.bulk)
        except (OSError, ValueError) as error:  # a file has changed just now
            raise NoLanguageModel("the language model cannot be read") from error

    def check(self) -> None:
        """Raises NoLanguageModel. It loads nothing."""
        _slot(files.folder(self._config)).check(self._note, self._may_write)

    def loaded(self) -> Loaded:
        return _slot(files.folder(self._config)).get(self._note, self._may_write)

    @property
    def _note(self) -> Path | None:
        return Path(self._config.state_dir, "language-model.checked") if self._config else None


class _Slot:
    """One folder's model in this process."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.RLock()
        self._signature = self._fault = ""
        self._loaded: Loaded | None = None

    def get(self, note: Path | None, may_write: bool) -> Loaded:
        with self._lock:
            self.check(note, may_write)
            self._loaded = self._loaded or Loaded(self._folder)
            return self._loaded

    def check(self, note: Path | None, may_write: bool) -> None:
        signature = files.signature(self._folder)
        with self._lock:
            if signature != self._signature:
                try:
                    self._check_files(signature, note, may_write)
                    self._fault = ""
                except NoLanguageModel as error:
                    self._fault = str(error)
                self._signature, self._loaded = signature, None
            if self._fault:
                raise NoLanguageModel(self._fault)

    def _check_files(self, signature: str, note: Path | None, may_write: bool) -> None:
        """A check takes about a second, so the note says which files have passed one."""
        with suppress(OSError):
            if note and note.read_bytes() == signature.encode():
                return
        files.check(self._folder)
        with suppress(OSError):
            if note and may_write:
                note.unlink(missing_ok=True)  # root may have written it
                note.touch(0o600, exist_ok=False)
                note.write_text(signature)


@cache
def _slot(folder: Path) -> _Slot:
    return _Slot(folder)


def of(config: Config | None, may_write: bool = True) -> LanguageModel | None:
    """None if the admin wants none."""
    return LanguageModel(config, may_write) if files.is_wanted(config) else None
