"""What a reply says about the lines themselves, beside the outcomes of their commands."""

from collections.abc import Sequence

from mailsort.commands.outcomes import Named, Outcome


class Understood(Outcome, frozen=True):
    line: str


class NotDone(Outcome, frozen=True):
    why: str
    offers: Sequence[str] = ()


class Help(Outcome, frozen=True):
    pass


class Others(Outcome, frozen=True):
    """Messages that the same words name."""

    verb: str  # all of the line, up to the message's reference
    messages: Sequence[Named]
    are_older: bool = False
