"""Group streams of mail, such as one list's or one shop's, into a few proposed folders."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from mailsort.learn.suggestions import naming, streams
from mailsort.learn.suggestions.proposal import Proposal, Source
from mailsort.learn.suggestions.streams import Genre, Stream
from mailsort.mail.message import Message
from mailsort.mail.words import fold

_SHARED_FOLDERS: dict[Genre, str] = {
    "list": "Lists",
    "orders": "Receipts",
    "bills": "Bills",
    "travel": "Travel",
    "offers": "Promotions",
    "newsletters": "Newsletters",
    "social": "Social",
    "notices": "Notifications",
}
_MOST_OWN_FOLDERS = 6  # for the largest lists and notifiers; the others share
_LEAST_FOR_ITS_OWN = 10
_LEAST_FOR_A_FOLDER = 4  # messages, of which this many are in INBOX:
_LEAST_IN_INBOX = 2
_LEAST_FILED = 3  # of a stream's messages in one folder show where the user keeps it


@dataclass(frozen=True)
class Filed:
    """Where the user keeps mail already."""

    mail: Mapping[str, Sequence[Message]]  # by folder

    def folder_of(self, stream: Stream) -> str:
        source, counts = streams.source(stream.mail[0]), Counter[str]()
        for folder, mail in self.mail.items():
            if stream.list_id:
                counts[folder] = sum(message.list_id == stream.list_id for message in mail)
            else:
                counts[folder] = sum(streams.source(message) == source for message in mail)
        return next((name for name, count in counts.most_common(1) if count >= _LEAST_FILED), "")


def propose(
    found: Sequence[Stream], in_inbox: Container[str], filed: Filed, usable: Callable[[str], str]
) -> list[Proposal]:
    """The largest first.

    `usable` spells a name as the folder has it, if there is one, and is empty where it won't do.
    """
    piles = [(stream, _source(stream, in_inbox)) for stream in found if stream.mail]
    sources: dict[str, list[Source]] = defaultdict(list)
    own: dict[str, str] = {}  # the folders that are named after a stream, by their folded names
    for stream, source in sorted(piles, key=lambda pile: -len(pile[1].mail)):
        folder, name = filed.folder_of(stream), source.name
        if not folder and (stream.list_id or stream.is_of_notices) and usable(name):
            if len(own) < _MOST_OWN_FOLDERS and len(source.mail) >= _LEAST_FOR_ITS_OWN:
                own.setdefault(fold(name), name)
            folder = own.get(fold(name), "")
        if source.mail and (folder := usable(folder or _SHARED_FOLDERS[stream.genre])):
            sources[folder].append(source)
    proposals = [Proposal(folder, tuple(its)) for folder, its in sources.items()]
    return sorted(filter(_is_worth_a_folder, proposals), key=lambda proposal: -len(proposal.mail))


def _is_worth_a_folder(proposal: Proposal) -> bool:
    in_inbox, put_away = len(proposal.mail), len(proposal.put_away)
    return in_inbox >= _LEAST_IN_INBOX and in_inbox + put_away >= _LEAST_FOR_A_FOLDER


def _source(stream: Stream, in_inbox: Container[str]) -> Source:
    identities = [message.identity for message in stream.mail]
    return Source(
        naming.of(stream) or _SHARED_FOLDERS[stream.genre],
        mail=tuple(identity for identity in identities if identity in in_inbox),
        put_away=tuple(identity for identity in identities if identity not in in_inbox),
    )
