"""These classes hold the results of commands. A front end turns them into text.

Ledgers store each Effect with the change that waits for `confirm`, under the names of its class and
its fields.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

from mailsort.commands.command import Changing
from mailsort.learn.keywords import Weighed
from mailsort.learn.preferences import Action, Caution, Digest, Preferences, ProfileKind, Rule, Vote
from mailsort.learn.profiles.profile import Profile
from mailsort.learn.reasons import Reasons
from mailsort.mail.keyword import Keyword
from mailsort.state.ledger.folder_acts import FolderAct
from mailsort.state.ledger.history import Kind
from mailsort.state.ledger.journal import Act
from mailsort.verdict import Verdict

# Why a change waits for `confirm`. revival and old moves are about an undo: see change.Undoing.
Hold = Literal[
    "forward", "discard", "sweep", "suggest", "wall of red", "revival", "old moves", "unproven"
]


class Outcome(msgspec.Struct, frozen=True, tag=True):
    pass


class Named(NamedTuple):
    """A message, as a user knows it."""

    time: float
    identity: str
    subject: str
    sender: str


# Of any command


class Confirmed(Outcome, frozen=True):
    command: Changing


class NotMade(Outcome, frozen=True):
    """A change that was only tried, or that waits for `confirm`."""

    command: Changing
    would: Sequence[Outcome]
    hold: Hold | None  # None: it was tried
    code: str = ""  # that confirms it alone


class HeldTogether(Outcome, frozen=True):
    """All the changes of a request whose words a stranger may have chosen."""

    commands: Sequence[Changing]
    code: str


class Cancelled(Outcome, frozen=True):
    command: Changing


class Tally(NamedTuple):
    right: int
    wrong: int
    waiting: int
    backlog: int  # never moved out of INBOX, and would be filed


class Rerouted(NamedTuple):
    subject: str
    lies_in: str
    before: Verdict
    after: Verdict
    is_backlog: bool = False  # it only lies in INBOX, and the user has not put it there


class Panel(Outcome, frozen=True):
    before: Tally
    after: Tally
    rerouted: Sequence[Rerouted]  # filed mail that would now go somewhere new, and wrong
    in_inbox: Sequence[Rerouted] | None  # None where there was no change to compare
    inbox_tried: int | None  # None: all of it
    is_paused: bool = False
    can_sweep: bool = False
    mended: Sequence[Rerouted] = ()  # filed mail that would now go where the user keeps it


class CanUndo(Outcome, frozen=True):
    steps: int
    mark: str


# Keywords and rules


class RuleChanged(Outcome, frozen=True):
    how: Literal["made", "replaced", "removed", "stays", "wins"]
    rule: Rule
    folder: str


class MatchesNames(Outcome, frozen=True):
    """These from: keywords are no addresses, so any sender can choose to match them."""

    keywords: Sequence[Keyword]


class Blocked(Outcome, frozen=True):
    senders: Sequence[Keyword]
    folder: str
    is_new: bool  # the folder is made for it


class Unblocked(Outcome, frozen=True):
    senders: Sequence[Keyword]
    folder: str


class KeywordState(NamedTuple):
    vote: Vote
    weighed: Weighed | None
    was_in_profile: bool
    is_in_profile: bool


class KeywordsChanged(Outcome, frozen=True):
    folder: str
    keywords: Sequence[KeywordState]
    profile: ProfileKind | None  # that decides
    can_step: bool  # whether `more` and `less` make sense next
    can_try_words: bool  # whether the mailbox has enough mail to show that a word is rare


# Actions and settings


class ActionSet(Outcome, frozen=True):
    folder: str
    action: Action | None
    replaced: Action | None
    discard_threshold: float
    deletes_for_good: bool


class WouldDiscard(Outcome, frozen=True):
    """Of the newest mail in the mailbox, each judged as if it were new."""

    folder: str
    tried: int  # of the folder's own
    own: Sequence[Named]
    from_elsewhere: Sequence[tuple[Named, str]]  # each with the folder that it lies in


class DeciderSet(Outcome, frozen=True):
    profile: ProfileKind | None


class DigestSet(Outcome, frozen=True):
    how_often: Digest


class PauseSet(Outcome, frozen=True):
    paused: bool
    folders: Sequence[str]
    is_on_trial: bool
    may_start: bool


class Started(Outcome, frozen=True):
    pass


class CautionSet(Outcome, frozen=True):
    level: Caution
    threshold: float
    profile: ProfileKind | None  # that decides, and has no threshold


class TidySet(Outcome, frozen=True):
    after: int | None  # seconds
    waits: bool  # for the end of a pause or a trial


class TidyDue(Outcome, frozen=True):
    messages: int  # that it will file at once


class JunkSet(Outcome, frozen=True):
    learns: bool
    is_discarded: bool  # which keeps the learning on


class NewAddress(Outcome, frozen=True):
    address: str  # empty until the change is made


# History and moves


class Step(NamedTuple):
    """An entry of history."""

    time: float
    kind: Kind
    command: Changing | None
    subject: str | None  # of its one message; None if it has none, or that is long deleted
    folders: Mapping[int, str]  # that it is about, as they were named then
    messages: int  # that it is about
    filed: int | None  # by a sweep, a suggestion or tidying
    summary: str  # all that a ledger of format 1 or 2 kept of it


class HistoryList(Outcome, frozen=True):
    steps: Sequence[Step]  # newest first
    mark: str


class Undone(Outcome, frozen=True):
    steps: Sequence[Step]
    asked: int
    had_drags: bool
    renamed: Sequence[str]  # folders that mailsort made, and that stay since the user renamed them
    revived: Sequence[tuple[str, Action]]  # each after the name of its folder


class WouldReturn(Outcome, frozen=True):
    moves: Sequence[tuple[str, str, int]]  # from, to, and how many
    deleted: Sequence[str]  # folders, if that leaves them empty


class Forgotten(Outcome, frozen=True):
    message: Named


class SweepPlan(Outcome, frozen=True):
    plan: Mapping[str, Sequence[Named]]  # by folder
    looked_at: int | None  # None: all of INBOX
    only: str = ""  # the one folder that was asked for


class Moves(Outcome, frozen=True):
    """As the journal had them when the reply was written."""

    kind: Literal["sweep", "put", "return"]
    acts: Sequence[Act]
    planned: int
    to: str = "their folders"


class Belongs(Outcome, frozen=True):
    message: Named
    folder: str


class NextLikeIt(Outcome, frozen=True):
    """The verdict that such mail gets, now that the user has said where it belongs."""

    folder: str
    verdict: Verdict
    rule: Rule | None  # that decides
    sender: Keyword | None


# What was done lately


class Fixes(NamedTuple):
    identity: str
    lies_in: Sequence[str]
    folders: Sequence[str]  # where it may belong instead, the likeliest first
    can_move: bool
    sender: Keyword | None  # None: it has no address that a rule could name


How = Literal["filed", "swept", "tidied", "discarded", "left", "tried"]
Topic = Literal["filed", "forwarded", "discarded", "close"]


class Deed(NamedTuple):
    message: Named  # with the time of the deed
    how: How
    folder: str
    verdict: Verdict
    forwarded_to: str


class Recent(Outcome, frozen=True):
    folder: str  # empty: all
    days: int
    total: int
    listed: Sequence[tuple[Deed, Fixes]]
    more_in: Sequence[str]
    on_trial: bool


class Section(NamedTuple):
    topic: Topic
    name: str  # of the folder, or the address
    total: int
    listed: Sequence[tuple[Deed, Fixes]]


class Trial(Outcome, frozen=True):
    """Where the user has put the mail that it would have moved."""

    since: float
    seen: int
    there: int
    elsewhere: int
    left: int
    deleted: int
    missed: int  # it would have left these in INBOX, and the user filed them
    doubtful: Sequence[tuple[Named, str, str]]  # where each would have gone, and where it is

    @property
    def would_move(self) -> int:
        return self.there + self.elsewhere + self.left + self.deleted


class DigestReport(Outcome, frozen=True):
    since: float
    sections: Sequence[Section]
    lessons: Sequence[Step]
    trial: Trial | None

    @property
    def is_empty(self) -> bool:
        return not (self.sections or self.lessons or self.trial)


class LeftUnread(Outcome, frozen=True):
    """Mail that mailsort filed over a day ago, and that is neither bulk nor a list's."""

    total: int
    listed: Sequence[tuple[Deed, Fixes]]  # newest first


# Suggestions


class Proposed(NamedTuple):
    folder: str
    is_new: bool
    sources: Sequence[tuple[str, int]]  # each with its number of messages
    samples: Sequence[str]  # subjects

    @property
    def size(self) -> int:
        return sum(number for _, number in self.sources)


class Suggestion(Outcome, frozen=True):
    proposals: Sequence[Proposed]
    looked_at: int
    in_inbox: int
    is_on_trial: bool


class SuggestionEdited(Outcome, frozen=True):
    proposals: Sequence[Proposed]
    code: str  # empty where it is held together with other changes
    is_superseded: bool = False  # by a later line of the same request


class FoldersFilled(Outcome, frozen=True):
    """As the journal had them when the reply was written."""

    entry: int
    planned: int
    folders: Sequence[tuple[FolderAct, int]]  # each with the messages that were filed there
    is_over: bool


class FoldersDeleted(Outcome, frozen=True):
    acts: Sequence[FolderAct]


# Reports


class ModelLacking(Outcome, frozen=True):
    """The language model is missing or damaged."""


class FolderKeywords(Outcome, frozen=True):
    folder: str
    rules: Sequence[Rule]
    votes: Sequence[tuple[Vote, float]]  # each with its trust
    learned: Sequence[tuple[Keyword, int]]  # each with its importance, as in verdict.IMPORTANCE


class ProfileDecides(Outcome, frozen=True):
    kind: ProfileKind


class FolderRow(NamedTuple):
    id: int
    name: str
    examples: int
    action: Action | None
    is_doubted: bool


class FolderList(Outcome, frozen=True):
    rows: Sequence[FolderRow]
    others: Sequence[str]  # never filed in


class TrackRecord(NamedTuple):
    """Of new mail."""

    seen: int = 0
    moved: int = 0
    dragged_back: int = 0  # to INBOX, or on to another folder
    drags_needed: int = 0  # it was left in INBOX, and the user filed it


@dataclass(frozen=True)
class LastMonth:
    right: Sequence[tuple[str, int]]  # by folder, most first
    wrong: int
    waiting: int  # filed by the user, and would have stayed in INBOX
    kept: int  # in INBOX, and would have stayed
    backlog: int  # in INBOX, and would have been filed
    is_whole: bool

    @property
    def tried(self) -> int:
        right = sum(number for _, number in self.right)
        return right + self.wrong + self.waiting + self.kept + self.backlog


class Status(Outcome, frozen=True):
    on_trial: bool
    trial: Trial | None
    may_start: bool
    preferences: Preferences
    profile: ProfileKind | None
    paused_folders: Sequence[str]
    examples: int
    secret_address: str
    record: TrackRecord  # these are of the last week, and count what really happened
    filed: int
    discarded: int
    forwards: Sequence[Act]
    has_rival: bool  # another mailsort sorts the same mailbox
    why_stopped: str
    left_to_read: int  # of the old mail
    learns_junk: bool


class ProfileReport(Outcome, frozen=True):
    profile: Profile
    names: Mapping[int, str]
    preferences: Preferences
    in_use: ProfileKind | None
    tested: int
    right: int
    model_right: int


# What became of a verdict. today: none is recorded. absent: the message is not in the mailbox.
Fate = Literal["obeyed", "overruled", "unknown", "today", "absent"]


class Explanation(Outcome, frozen=True):
    message: Named
    verdict: Verdict
    fate: Fate
    forward: Act | None
    text: str
    fixes: Fixes | None = None
    folders: Collection[str] = ()  # that a command can name
    can_compare: bool = False  # whether its text is kept, for another folder's reasons
    is_tidied: bool = False
    is_past: bool = False  # the trial, pause, rule or loss of a folder that it rests on has ended
    drag: Named | None = None  # the dragged message that the verdict rests on


class Comparison(Outcome, frozen=True):
    """What speaks for a folder that the user has named."""

    message: Named
    folder: str
    confidence: float
    best: str
    reasons: Reasons
    text: str
    fixes: Fixes


class Match(NamedTuple):
    message: Named
    verdict: Verdict | None  # None: mailsort did not sort it
    is_placed: bool
    fixes: Fixes


class Found(Outcome, frozen=True):
    words: str
    total: int
    listed: Sequence[Match]  # newest first


class PageLink(Outcome, frozen=True):
    url: str
    minutes: int


# What a change does, whatever the filter makes of it.
Effect = (
    RuleChanged | MatchesNames | Blocked | Unblocked | ActionSet | DeciderSet | DigestSet | PauseSet
    | Started | CautionSet | TidySet | Undone | Forgotten | Belongs
)  # fmt: skip
