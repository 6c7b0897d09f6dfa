"""The publisher's files of the language model: where they are, and whether they are sound."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from mailsort.config import Config
from mailsort.errors import NoLanguageModel

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"


class File(NamedTuple):
    name: str
    size: int
    sha256: str


TOKENS = File(
    "tokenizer.json",
    9_081_518,
    "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
)
WEIGHTS = File(
    "model.safetensors",
    470_641_600,
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
)
FILES = (TOKENS, WEIGHTS)


def is_wanted(config: Config | None) -> bool:
    return not config or config.sorting.language_model is not False


def named_folder(config: Config | None) -> Path | None:
    """The one that the admin has chosen. Only `fetch-model` ever writes there."""
    setting = config.sorting.language_model if config else True
    name = setting if isinstance(setting, str) else os.environ.get("MAILSORT_MODEL")
    return Path(name).absolute() if name else None


def own_folder(config: Config | None) -> Path:
    """mailsort's own copy: with the state, or in the user's cache where there is no config."""
    if config:
        return Path(config.state_dir, "language-model")
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, "mailsort", "language-model")


def folder(config: Config | None) -> Path:
    if named := named_folder(config):
        return named
    copies = own_folder(config), own_folder(None)
    return next(filter(is_there, copies), copies[0])


def is_there(place: Path) -> bool:
    return all(os.path.isfile(place / file.name) for file in FILES)


def signature(place: Path) -> str:
    """Changes whenever a file does. Raises NoLanguageModel."""
    try:
        found = [(place / file.name).stat() for file in FILES]
    except FileNotFoundError:
        raise NoLanguageModel("the language model is missing") from None
    except OSError as error:
        raise NoLanguageModel(f"the language model cannot be read ({error.strerror})") from None
    return " ".join(f"{one.st_ino}-{one.st_size}-{one.st_ctime_ns}" for one in found)


def is_sound(path: Path, file: File) -> bool:
    """It reads the whole file. Raises OSError."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256


def check(place: Path) -> None:
    """Raises NoLanguageModel."""
    signature(place)
    for file in FILES:
        try:
            if not is_sound(place / file.name, file):
                raise NoLanguageModel(f"the language model is damaged ({file.name})")
        except OSError as error:
            raise NoLanguageModel(f"the language model cannot be read ({error.strerror})") from None
