"""A command as it was understood, and the refusal of one that is wrong."""

from dataclasses import dataclass

from mailsort.learn.filter import Folder
from mailsort.mail.keyword import Keyword


class Refused(Exception):
    """The line changes nothing. `offers` are whole commands that the user may have meant."""

    def __init__(self, why: str, *offers: str) -> None:
        super().__init__(why)
        self.offers = offers


@dataclass(frozen=True)
class Command:
    verb: str
    said: str = ""  # its arguments, written so that they parse to the same again
    folder: Folder | None = None
    keywords: tuple[Keyword, ...] = ()
    weights: tuple[float | None, ...] = ()  # beside the keywords
    text: str = ""  # any other argument
    is_preview: bool = False  # it came after `try`

    @property
    def line(self) -> str:
        """Without its `try`."""
        return f"{self.verb} {self.said}".strip()

    @property
    def named_folder(self) -> Folder:
        assert self.folder
        return self.folder

    def __str__(self) -> str:
        return f"try {self.line}" if self.is_preview else self.line
