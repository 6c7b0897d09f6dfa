"""What commands return. Only feedback/replies turns these into words."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mailsort.learn.keywords import Weighed
from mailsort.learn.preferences import Action, Caution, Digest, Preferences, ProfileKind, Rule, Vote
from mailsort.learn.profiles.profile import Profile
from mailsort.learn.reasons import Reasons
from mailsort.mail.keyword import Keyword
from mailsort.state.ledger.folder_acts import FolderAct
from mailsort.state.ledger.journal import Act
from mailsort.verdict import Verdict

# Why a change waits for `confirm`.
Hold = Literal["forward", "discard", "wall of red", "sweep", "suggest", "unproven"]


class Outcome:
    pass


class Named(NamedTuple):
    """A message, as a user knows it."""

    time: float
    identity: str
    subject: str
    sender: str


# Of any command


@dataclass(frozen=True)
class Understood(Outcome):
    line: str


@dataclass(frozen=True)
class Refusal(Outcome):
    why: str
    offers: Sequence[str] = ()


@dataclass(frozen=True)
class Confirmed(Outcome):
    line: str


@dataclass(frozen=True)
class NotMade(Outcome):
    """A change that was only tried, or that waits for `confirm`."""

    would: Sequence[Outcome]
    to_make_it: str  # the command
    hold: Hold | None
    code: str = ""  # under which a yes finds it


@dataclass(frozen=True)
class Cancelled(Outcome):
    line: str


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


@dataclass(frozen=True)
class Panel(Outcome):
    before: Tally
    after: Tally
    rerouted: Sequence[Rerouted]  # filed mail that would now go somewhere new, and wrong
    in_inbox: Sequence[Rerouted] | None  # None where there was no change to compare
    inbox_tried: int | None  # None: all of it
    is_paused: bool = False
    can_sweep: bool = False


@dataclass(frozen=True)
class CanUndo(Outcome):
    steps: int
    mark: str


# Keywords and rules


@dataclass(frozen=True)
class RuleChanged(Outcome):
    how: Literal["made", "replaced", "removed", "stays", "wins"]
    rule: Rule
    folder: str


@dataclass(frozen=True)
class MatchesNames(Outcome):
    """These from: keywords are no addresses, so any sender can choose to match them."""

    keywords: Sequence[Keyword]


@dataclass(frozen=True)
class Blocked(Outcome):
    senders: Sequence[Keyword]
    folder: str
    is_new: bool  # the folder is made for it


@dataclass(frozen=True)
class Unblocked(Outcome):
    senders: Sequence[Keyword]
    folder: str


class Standing(NamedTuple):
    vote: Vote
    weighed: Weighed | None
    is_in_profile: bool


@dataclass(frozen=True)
class KeywordsChanged(Outcome):
    folder: str
    standings: Sequence[Standing]
    profile: ProfileKind | None  # that decides
    can_step: bool  # whether `more` and `less` make sense next
    can_try_words: bool  # whether the mailbox has enough mail to show that a word is rare


# Actions and settings


@dataclass(frozen=True)
class ActionSet(Outcome):
    folder: str
    action: Action | None
    replaced: Action | None
    discard_threshold: float
    deletes_for_good: bool


@dataclass(frozen=True)
class WouldDiscard(Outcome):
    """Of the newest mail in the mailbox, each judged as if it were new."""

    folder: str
    tried: int  # of the folder's own
    own: Sequence[Named]
    from_elsewhere: Sequence[tuple[Named, str]]  # each with the folder that it lies in


@dataclass(frozen=True)
class DeciderSet(Outcome):
    profile: ProfileKind | None


@dataclass(frozen=True)
class DigestSet(Outcome):
    how_often: Digest


@dataclass(frozen=True)
class PauseSet(Outcome):
    paused: bool
    folders: Sequence[str]
    is_on_trial: bool
    may_start: bool


@dataclass(frozen=True)
class Started(Outcome):
    pass


@dataclass(frozen=True)
class CautionSet(Outcome):
    level: Caution
    threshold: float
    profile: ProfileKind | None  # that decides, and has no threshold


@dataclass(frozen=True)
class TidySet(Outcome):
    after: int | None  # seconds
    due: int  # messages that it will file at once
    waits: bool  # for the end of a pause or a trial


@dataclass(frozen=True)
class JunkSet(Outcome):
    learns: bool
    is_discarded: bool  # which keeps the learning on


@dataclass(frozen=True)
class NewAddress(Outcome):
    address: str


# History and moves


class Step(NamedTuple):
    time: float
    summary: str
    filed: int | None  # of a sweep or a suggestion


@dataclass(frozen=True)
class HistoryList(Outcome):
    steps: Sequence[Step]  # newest first
    mark: str


@dataclass(frozen=True)
class Undone(Outcome):
    steps: Sequence[Step]
    asked: int
    had_drags: bool


@dataclass(frozen=True)
class Forgotten(Outcome):
    message: Named


@dataclass(frozen=True)
class SweepPlan(Outcome):
    plan: Mapping[str, Sequence[Named]]  # by folder
    looked_at: int | None  # None: all of INBOX
    only: str = ""  # the one folder that was asked for


@dataclass(frozen=True)
class Moves(Outcome):
    """As the journal had them when the reply was written."""

    kind: Literal["sweep", "put", "return"]
    acts: Sequence[Act]
    planned: int
    to: str = "their folders"


@dataclass(frozen=True)
class Belongs(Outcome):
    message: Named
    folder: str


@dataclass(frozen=True)
class NextLikeIt(Outcome):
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


How = Literal["filed", "swept", "tidied", "discarded", "left"]
Topic = Literal["filed", "forwarded", "discarded", "close"]


class Deed(NamedTuple):
    message: Named  # with the time of the deed
    how: How
    folder: str
    verdict: Verdict
    forwarded_to: str


@dataclass(frozen=True)
class Recent(Outcome):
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


@dataclass(frozen=True)
class Trial(Outcome):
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


@dataclass(frozen=True)
class DigestReport(Outcome):
    since: float
    sections: Sequence[Section]
    lessons: Sequence[Step]
    trial: Trial | None

    @property
    def is_empty(self) -> bool:
        return not (self.sections or self.lessons or self.trial)


# Suggestions


class Proposed(NamedTuple):
    folder: str
    is_new: bool
    sources: Sequence[tuple[str, int]]  # each with its number of messages
    samples: Sequence[str]  # subjects

    @property
    def size(self) -> int:
        return sum(number for _, number in self.sources)


@dataclass(frozen=True)
class Suggestion(Outcome):
    proposals: Sequence[Proposed]
    looked_at: int
    in_inbox: int
    is_on_trial: bool


@dataclass(frozen=True)
class SuggestionEdited(Outcome):
    proposals: Sequence[Proposed]
    code: str
    is_superseded: bool = False  # by a later line of the same request


@dataclass(frozen=True)
class FoldersFilled(Outcome):
    """As the journal had them when the reply was written."""

    entry: int
    planned: int
    folders: Sequence[tuple[FolderAct, int]]  # each with the messages that were filed there
    is_over: bool


@dataclass(frozen=True)
class FoldersDeleted(Outcome):
    acts: Sequence[FolderAct]


# Reports


@dataclass(frozen=True)
class Help(Outcome):
    pass


@dataclass(frozen=True)
class FolderKeywords(Outcome):
    folder: str
    rules: Sequence[Rule]
    votes: Sequence[tuple[Vote, float]]  # each with its trust
    learned: Sequence[Keyword]


@dataclass(frozen=True)
class ProfileDecides(Outcome):
    kind: ProfileKind


class FolderRow(NamedTuple):
    name: str
    examples: int
    action: Action | None
    is_doubted: bool


@dataclass(frozen=True)
class FolderList(Outcome):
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


@dataclass(frozen=True)
class Status(Outcome):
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


@dataclass(frozen=True)
class ProfileReport(Outcome):
    profile: Profile
    names: Mapping[int, str]
    preferences: Preferences
    in_use: ProfileKind | None
    tested: int
    right: int
    model_right: int


@dataclass(frozen=True)
class Others(Outcome):
    """Messages that the same words name."""

    verb: str  # all of the command, up to the message's reference
    messages: Sequence[Named]
    are_older: bool = False


@dataclass(frozen=True)
class Explanation(Outcome):
    message: Named
    verdict: Verdict
    # The first three are a recorded verdict's. today: there is none. absent: it was forwarded here.
    standing: Literal["obeyed", "overruled", "unknown", "today", "absent"]
    forward: Act | None
    text: str
    fixes: Fixes | None = None
    folders: Collection[str] = ()  # that a command can name
    can_compare: bool = False  # whether its text is kept, for another folder's reasons
    is_tidied: bool = False
    drag: Named | None = None  # the dragged message that the verdict rests on


@dataclass(frozen=True)
class Comparison(Outcome):
    """What speaks for a folder that the user has named."""

    message: Named
    folder: str
    confidence: float
    best: str
    reasons: Reasons
    text: str
    fixes: Fixes
