"""Fetch messages in batches. One that the server cannot send holds up no other.

The latest are kept in memory, so that a sync, a verdict and the sync after the move share a fetch.
"""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import IO

from mailsort.mail import wire
from mailsort.mailbox.imap.connection import OPENING_BYTES, Message, Part
from mailsort.mailbox.imap.session import Session, ref_of, uids_of
from mailsort.mailbox.protocol import Declined, Fetched, Unavailable, Unfetched

_BATCH = 50  # messages; each may take READ_BYTES of memory
_KEPT_BYTES = 16 * 2**20
_PIECE_BYTES = 2**21
_MOST_FAILURES = 20  # each may cost a login
_REFUSAL = 0.05  # of a failure, since the connection stays


class Fetcher:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._kept: OrderedDict[tuple[str, str], Message] = OrderedDict()
        self._kept_bytes, self._failures = 0, 0.0

    def fetch(self, folder: str, refs: Sequence[str], part: Part) -> Iterator[Fetched | Unfetched]:
        for start in range(0, len(refs), _BATCH):
            batch = refs[start : start + _BATCH]
            found: dict[str, Message | str] = {}  # or why it could not be fetched
            for ref in batch:
                if kept := self._kept.get((folder, ref)):
                    found[ref] = kept
            if wanted := [ref for ref in batch if ref not in found]:
                found |= self._download(folder, wanted, part)
            if part == "opening" and (
                more := [r for r in wanted if _is_too_short(found.get(r, ""))]
            ):
                found |= self._download(folder, more, "start")
            for ref in batch:
                one = found.get(ref, "")
                yield Unfetched(ref, one) if isinstance(one, str) else Fetched(ref, *one)

    def download(self, folder: str, ref: str, file: IO[bytes]) -> Unfetched | None:
        """The size that some servers give is a guess, so a short piece is the last."""
        for uid in uids_of(self._session.enter(folder), [ref]):
            start = 0
            while found := self._session.connection().piece(uid, start, _PIECE_BYTES):
                piece, size = found
                start += file.write(piece)
                # Another client has just expunged it. Dovecot then gives its size as 0.
                if not piece and (start < size or not size):
                    break
                if len(piece) != _PIECE_BYTES:
                    return None
        return Unfetched(ref, "")

    def retag(self, folder: str, refs: Sequence[str], keyword: str, is_set: bool) -> None:
        for ref in refs:
            if kept := self._kept.get((folder, ref)):
                flags = kept.flags | {keyword.lower()} if is_set else kept.flags - {keyword.lower()}
                self._kept[folder, ref] = kept._replace(flags=flags)

    def follow(self, source: tuple[str, str], target: tuple[str, str]) -> None:
        """A copy has been moved. Each is a folder's reference and the copy's."""
        if source in self._kept:
            self._kept[target] = self._kept.pop(source)

    def _download(self, folder: str, refs: Sequence[str], part: Part) -> dict[str, Message | str]:
        try:
            mark = self._session.enter(folder)
        except FileNotFoundError:
            return {}
        except (Declined, Unavailable) as error:
            return dict.fromkeys(refs, str(error))
        try:
            messages = self._session.connection().fetch(uids_of(mark, refs), part)
        except TimeoutError:
            raise
        except OSError as error:  # Dovecot hangs up at a message that it cannot read
            self._failures += _REFUSAL if isinstance(error, Declined | Unavailable) else 1
            if len(refs) == 1 or self._failures > _MOST_FAILURES:
                return dict.fromkeys(refs, str(error))
            half = len(refs) // 2
            first = self._download(folder, refs[:half], part)
            return first | self._download(folder, refs[half:], part)
        if part == "start":
            for uid, message in messages.items():
                self._keep((folder, ref_of(mark, uid)), message)
        return {ref_of(mark, uid): message for uid, message in messages.items()}

    def _keep(self, place: tuple[str, str], message: Message) -> None:
        self._kept[place] = message
        self._kept_bytes += len(message.raw)
        while self._kept and self._kept_bytes > _KEPT_BYTES:
            self._kept_bytes -= len(self._kept.popitem(last=False)[1].raw)


def _is_too_short(opening: Message | str) -> bool:
    if isinstance(opening, str) or len(opening.raw) < OPENING_BYTES:
        return False
    return not wire.is_enough_for_identity(opening.raw)
