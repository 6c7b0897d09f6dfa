"""Use the Sent folder to tell whom a user writes to, and whether a message is a reply to them.

Only hashes of a sent message are kept: of its Message-ID, of each recipient, and of its subject
with each recipient.
"""

import re
from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np

from mailsort.learn.model import Array
from mailsort.mail.message import Message
from mailsort.mail.terms import View, key
from mailsort.mail.words import fold, words

_HASH = np.dtype("<u4")
_MOST_RECIPIENTS = 10  # someone further down a long list is no correspondent
# "Re:", "AW:", "Re[2]:", "Ответ:", "回复:" and their like, in any language.
_PREFIXES = re.compile(r"^(?:\s*[^\W\d_]{1,6} ?(?:\[\d+\])?: ?)+")


def hashes(sent: Message) -> bytes:
    texts = [f"id {sent.message_id}"] if sent.message_id else []
    recipients = sent.recipients[:_MOST_RECIPIENTS]
    texts += [f"about {address} {_topic(sent)}" for address in recipients]
    as_senders = [key(View.SENDER, address) for address in recipients]
    return np.array([*map(_hash, texts), *as_senders], _HASH).tobytes()


def joined(of_messages: Iterable[bytes]) -> bytes:
    return np.unique(np.frombuffer(b"".join(of_messages), _HASH)).tobytes()


class History:
    """Gives what `joined` would, for the mail that had been sent by any time."""

    def __init__(self, mail: Iterable[tuple[float, bytes]]) -> None:
        ordered = sorted(mail)
        times = [time for time, packed in ordered for _ in range(len(packed) // _HASH.itemsize)]
        every = np.frombuffer(b"".join(packed for _, packed in ordered), _HASH)
        self._hashes, first = np.unique(every, return_index=True)
        self._times = np.array(times)[first]

    def before(self, time: float) -> bytes:
        return self._hashes[self._times < time].tobytes()


def _topic(message: Message) -> str:
    return words(_PREFIXES.sub("", fold(message.subject)))


class Sent:
    def __init__(self, all_hashes: bytes) -> None:
        self._hashes = np.frombuffer(all_hashes, _HASH)

    def writes_to(self, address: str) -> bool:
        return self._has(key(View.SENDER, address))

    def answered_ids(self, message: Message) -> Sequence[str]:
        """The user's own messages, among those that this one names as its thread."""
        return [id for id in message.thread if self._has(_hash(f"id {id}"))]

    def is_answered_by_subject(self, message: Message) -> bool:
        """Some programs answer without thread headers, and some servers give mail a new id."""
        about = _topic(message)
        is_reply = bool(about and _PREFIXES.match(fold(message.subject)))
        return is_reply and self._has(_hash(f"about {message.sender} {about}"))

    def are_written_to(self, senders: Array) -> Array:
        """Senders as a model holds them."""
        return np.isin(senders, self._hashes)

    def _has(self, wanted: int) -> bool:
        place = self._hashes.searchsorted(np.uint32(wanted))
        return bool(place < len(self._hashes) and self._hashes[place] == wanted)


def _hash(text: str) -> int:
    return crc32(text.encode())
