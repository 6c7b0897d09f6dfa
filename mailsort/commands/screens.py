"""These classes hold the results of the reports that only the web page asks for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mailsort.commands.outcomes import Deed, Explanation, Fixes, Named, Outcome, ProfileReport
from mailsort.learn.filter import Folder
from mailsort.learn.preferences import Vote
from mailsort.mail.keyword import Keyword
from mailsort.verdict import Reason


class Unfiled(NamedTuple):
    message: Named
    sender_name: str
    opening: str
    is_read: bool
    is_urgent: bool
    is_likely: bool  # its first guess is likelier than INBOX, and nothing holds it back
    guesses: Sequence[Folder]


class ToFile(Outcome, frozen=True):
    total: int
    listed: Sequence[Unfiled]  # newest first


class Week(NamedTuple):
    start: float
    moved: int
    corrected: int


class Moved(Outcome, frozen=True):
    total: int
    listed: Sequence[tuple[Deed, Fixes, bool]]  # each with whether it is unread; those first
    weeks: Sequence[Week]  # oldest first


class MessageView(Outcome, frozen=True):
    explanation: Explanation
    folder: Folder | None  # None where its text is not kept
    confidence: float = 0.0
    reasons: Sequence[Reason] = ()
    votes: Sequence[Vote] = ()  # the user's own, for that folder, on what the message has


class ProfileTerms(Outcome, frozen=True):
    report: ProfileReport
    holders: Mapping[Keyword, Mapping[int, int]]  # how many examples in each folder have each term
