"""These outcomes report on the command text itself, such as how a line was understood.

The outcomes of running a command are in commands/outcomes.py.
"""

from collections.abc import Sequence

from mailsort.commands.command import Changing
from mailsort.commands.outcomes import Match, Named, Outcome
from mailsort.state.ledger.own_mail import RefusedLine


class Understood(Outcome, frozen=True):
    line: str


class NotDone(Outcome, frozen=True):
    why: str
    offers: Sequence[str] = ()


class Help(Outcome, frozen=True):
    pass


class NoCommand(Outcome, frozen=True):
    has_page: bool
    answers_a_preview: bool


class Unconfirmed(Outcome, frozen=True):
    """Changes that still wait, and whose previews have made room for later replies."""

    commands: Sequence[Changing]


class UnreadRefusals(Outcome, frozen=True):
    """Newest first, from replies that have made room before they were read."""

    lines: Sequence[RefusedLine]


class AlsoFound(Outcome, frozen=True):
    """The other messages that the words after `why` fit."""

    total: int
    listed: Sequence[Match]
    words: str  # with which `find` lists them all, if it does


class Others(Outcome, frozen=True):
    """Messages that the same words name."""

    verb: str  # all of the line, up to the message's reference
    messages: Sequence[Named]
    are_older: bool = False
