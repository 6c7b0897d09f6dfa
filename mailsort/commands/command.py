"""Each command that a user can give has a class here.

Folders are named by id, and messages by their identity hash. Ledgers store the commands that change
something, under the names of their classes and fields.
"""

import msgspec

from mailsort.learn.preferences import Caution, Digest, ProfileKind, Rule
from mailsort.learn.suggestions.proposal import Proposal
from mailsort.mail.keyword import Keyword
from mailsort.mail.message import Message


class Command(msgspec.Struct, frozen=True, tag=True, omit_defaults=True):
    pass


# Reports. Where a folder may be left out, 0 stands for all.


class Report(Command, frozen=True):
    """It only reads."""


class ShowRecent(Report, frozen=True):
    folder: int = 0


class ShowDigest(Report, frozen=True):
    pass


class ShowKeywords(Report, frozen=True):
    folder: int = 0


class ShowFolders(Report, frozen=True):
    pass


class ShowStatus(Report, frozen=True):
    pass


class ShowProfile(Report, frozen=True):
    kind: ProfileKind | None = None


class ShowHistory(Report, frozen=True):
    steps: int = 0  # 0: the usual number


class Why(Report, frozen=True):
    message: str
    folder: int = 0  # to compare with


class WhyUnseen(Report, frozen=True):
    """About a message that is not in the mailbox."""

    message: Message


class Find(Report, frozen=True):
    words: str


class ShowPageLink(Report, frozen=True):
    pass


# These are the page's own.


class ShowToFile(Report, frozen=True):
    skipped: int = 0


class ShowMoved(Report, frozen=True):
    skipped: int = 0


class ShowMessage(Report, frozen=True):
    message: str
    folder: int = 0  # 0: its likeliest


class ShowProfileTerms(Report, frozen=True):
    kind: ProfileKind


# Changes


class AddKeywords(Command, frozen=True):
    folder: int
    keywords: tuple[tuple[Keyword, float | None], ...]  # each with its weight, if one is given


class SetWeights(Command, frozen=True):
    folder: int
    keywords: tuple[tuple[Keyword, float], ...]


class RaiseKeywords(Command, frozen=True):
    folder: int
    keywords: tuple[Keyword, ...]


class LowerKeywords(Command, frozen=True):
    folder: int
    keywords: tuple[Keyword, ...]


class RemoveKeywords(Command, frozen=True):
    folder: int
    keywords: tuple[Keyword, ...]
    is_rule: bool = False  # only the rule that has just these goes, and they count as before


class MakeRule(Command, frozen=True):
    rule: Rule
    message: str = ""  # that an always rule takes along to its folder


class Block(Command, frozen=True):
    senders: tuple[Keyword, ...]


class Unblock(Command, frozen=True):
    senders: tuple[Keyword, ...]


class Belongs(Command, frozen=True):
    folder: int
    message: str
    seen_in: int = 0  # where it lay when the user chose; it stays if they have moved it since
    is_in_a_group: bool = False  # the user has not picked it, so its flag keeps it where it is


class Forget(Command, frozen=True):
    message: str


class Undo(Command, frozen=True):
    steps: int = 1
    mark: str = ""  # of the entry that must be the newest


class Sweep(Command, frozen=True):
    folder: int = 0
    mail: dict[str, int] | None = None  # where each message goes; None until it is planned


class Suggest(Command, frozen=True):
    proposals: tuple[Proposal, ...] | None = None  # None until it is planned


class Forward(Command, frozen=True):
    folder: int
    address: str


class Discard(Command, frozen=True):
    folder: int


class Keep(Command, frozen=True):
    folder: int


class SetTidy(Command, frozen=True):
    after: int | None  # seconds


class SetCaution(Command, frozen=True):
    level: Caution


class SetJunk(Command, frozen=True):
    learns: bool


class SetDigest(Command, frozen=True):
    how_often: Digest


class UseProfile(Command, frozen=True):
    kind: ProfileKind | None  # None: the model


class Pause(Command, frozen=True):
    folder: int = 0


class Resume(Command, frozen=True):
    folder: int = 0


class Start(Command, frozen=True):
    pass


class NewAddress(Command, frozen=True):
    pass


Changing = (
    AddKeywords | SetWeights | RaiseKeywords | LowerKeywords | RemoveKeywords | MakeRule | Block
    | Unblock | Belongs | Forget | Undo | Sweep | Suggest | Forward | Discard | Keep | SetTidy
    | SetCaution | SetJunk | SetDigest | UseProfile | Pause | Resume | Start | NewAddress
)  # fmt: skip


# About a change that is not made yet


class Try(Command, frozen=True):
    command: Changing
    under: ProfileKind | None = None  # as if that profile decided


class Confirm(Command, frozen=True):
    code: str


class Cancel(Command, frozen=True):
    code: str


class DropProposals(Command, frozen=True):
    names: tuple[str, ...]  # of proposals, or of sources in them
    are_folders: bool = False  # so no source that is named alike goes


class RenameProposal(Command, frozen=True):
    old: str
    new: str


SuggestionEdit = DropProposals | RenameProposal
