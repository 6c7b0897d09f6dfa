"""List the reasons why a command can be refused. Their text is in feedback/language/refusals.py."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from mailsort.commands.command import Changing
from mailsort.learn.preferences import Action
from mailsort.mail.keyword import Keyword


class Because(Enum):
    """The refusals that need no particulars."""

    NO_SUCH_FOLDER = auto()
    NO_SUCH_MESSAGE = auto()
    TEXT_IS_GONE = auto()
    MESSAGE_IS_MOVING = auto()
    MESSAGE_IS_GONE = auto()
    MESSAGE_IS_FLAGGED = auto()
    MESSAGE_HAS_MOVED = auto()
    NO_PAGE = auto()
    ON_TRIAL = auto()
    ONLY_THE_ADMIN_STARTS = auto()
    NO_FEEDBACK_ADDRESS = auto()
    TOO_MANY_KEYWORDS = auto()
    JUNK_IS_NOT_FORWARDED = auto()
    INBOX_DOES_NOT_DISCARD = auto()
    INBOX_DOES_NOT_PAUSE = auto()
    INBOX_IS_NOT_FORBIDDEN = auto()
    NOTHING_TO_UNDO = auto()
    HISTORY_HAS_MOVED_ON = auto()
    NO_SUGGESTION = auto()
    SUGGESTION_IS_UNEDITED = auto()
    BAD_FOLDER_NAME = auto()


@dataclass(frozen=True)
class NotAnAddress:
    address: str


@dataclass(frozen=True)
class ForbiddenDomain:
    allowed: Sequence[str]


@dataclass(frozen=True)
class ForwardLoops:
    address: str


@dataclass(frozen=True)
class NotBlocked:
    sender: Keyword
    wider_blocks: Sequence[Keyword]


@dataclass(frozen=True)
class InSeveralFolders:
    folders: Sequence[str]


@dataclass(frozen=True)
class TooFewExamples:
    missing: int


@dataclass(frozen=True)
class FolderHasAction:
    folder: str
    action: Action


@dataclass(frozen=True)
class SpecialName:
    name: str


@dataclass(frozen=True)
class NothingWaits:
    code: str


@dataclass(frozen=True)
class Outdated:
    """Since its preview, something that a change rests on has changed."""

    commands: Sequence[Changing]  # all that waited under its code


Refusal = (
    Because | NotAnAddress | ForbiddenDomain | ForwardLoops | NotBlocked | InSeveralFolders
    | TooFewExamples | FolderHasAction | SpecialName | NothingWaits | Outdated
)  # fmt: skip


class Refused(Exception):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal)
        self.refusal = refusal
