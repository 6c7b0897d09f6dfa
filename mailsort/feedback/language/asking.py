"""An Asking holds what a request's lines may refer to: a forwarded message, or an earlier reply."""

from collections.abc import Sequence
from dataclasses import dataclass

from mailsort.commands import holding
from mailsort.commands.context import Context
from mailsort.mail.message import Message


@dataclass(frozen=True)
class Asking:
    context: Context
    about: Message | None = None  # a message that was forwarded with the lines
    request: str = ""  # the identity of the mail that has them
    answers: Sequence[str] = ()  # the codes in the reply that it answers

    def open_codes(self) -> list[str]:
        """Those that a bare yes can mean."""
        return [code for code in holding.codes(self.context) if code in self.answers]
