"""Typed is a parsed line whose messages are not looked up yet. Mistake is raised for a bad line."""

from dataclasses import dataclass

from mailsort.learn.filter import Folder
from mailsort.mail.keyword import Keyword


class Mistake(Exception):
    """The line changes nothing. `offers` are whole lines that the user may have meant."""

    def __init__(self, why: str, *offers: str) -> None:
        super().__init__(why)
        self.offers = offers


@dataclass(frozen=True)
class Typed:
    verb: str
    said: str = ""  # its arguments, written so that they parse to the same again
    folder: Folder | None = None
    keywords: tuple[Keyword, ...] = ()
    weights: tuple[float | None, ...] = ()  # beside the keywords
    text: str = ""  # any other argument
    is_tried: bool = False  # it came after `try`

    @property
    def line(self) -> str:
        """Without its `try`."""
        return f"{self.verb} {self.said}".strip()

    @property
    def folder_id(self) -> int:
        return self.folder.id if self.folder else 0

    def __str__(self) -> str:
        return f"try {self.line}" if self.is_tried else self.line
