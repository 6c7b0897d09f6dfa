"""The shortcuts with which `evaluate` replays any mailbox in under a minute."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from mailsort.evaluation.loading import Filed
from mailsort.evaluation.refitting import Refitter
from mailsort.evaluation.replay import Mailbox
from mailsort.mail.message import Message
from mailsort.meaning.kept import Meanings
from mailsort.verdict import Meaning

NEWEST = 5000  # messages
_MOST_FITS = 500
_MOST_READ = 1000  # by the language model, if it were asked about every message

Read = Callable[[Message], Meaning]


def quickened(mailbox: Mailbox, read: Read | None) -> tuple[Mailbox, list[str]]:
    """With a sentence for each thing that it samples."""
    quick = replace(mailbox, solve=Refitter().solve, most_examples=NEWEST, most_fits=_MOST_FITS)
    sampled = []
    if (days := -(-len(mailbox.days()) // _MOST_FITS)) > 1:
        sampled.append(f"mailsort learned after every {days} days with mail, not after each.")
    if read and (stride := -(-len(mailbox.mail) // _MOST_READ)) > 1:
        meanings = Meanings(_SampledModel(read, mailbox.mail, stride).read)
        quick = replace(quick, meanings=meanings, inbox_reader=read)
        sampled.append(
            f"Of the mail that belongs in folders, 1 in {stride} was checked for urgency."
        )
    return quick, sampled


class _SampledModel:
    """It reads one in `stride` of each folder's messages. That stands for the next ones too."""

    def __init__(self, read: Read, mail: Sequence[Filed], stride: int) -> None:
        self._read, self._stride = read, stride
        self._folders = {filed.message.identity: filed.folder.id for filed in mail}
        self._asked = Counter[int]()
        self._last: dict[int, Meaning] = {}

    def read(self, message: Message) -> Meaning:
        folder = self._folders[message.identity]
        if self._asked[folder] % self._stride == 0:
            self._last[folder] = self._read(message)
        self._asked[folder] += 1
        return self._last[folder]
