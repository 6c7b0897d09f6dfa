"""Extract the terms that the model learns from, in groups ("views") such as words and sender.

Each term becomes a 32-bit key whose low bits name its view. Ledgers store the packed keys, so a
change here needs a new ledger format and a migration that packs them again.
"""

import re
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from itertools import pairwise
from zlib import crc32

import numpy as np

from mailsort.mail.message import Message
from mailsort.mail.words import words

VIEW_BITS = 3
VIEW_MASK = (1 << VIEW_BITS) - 1
PACKED = np.dtype([("key", "<u4"), ("count", "u1")])

# From the start of a message. Chosen by trial on the benchmark mailboxes.
_WORDS_READ = 1000
_WORDS_PAIRED = 100

_REPLY_PREFIXES = re.compile(r"^(?:(?:re|fw|fwd|aw|wg|sv|tr) )+")


class View(IntEnum):
    WORD = 0
    PAIR = 1
    SUBJECT = 2
    SENDER = 3
    CORRESPONDENT = 4
    THREAD = 5
    LIST = 6
    SENDER_NAME = 7


def key(view: View, text: str) -> int:
    return (crc32(text.encode()) & ~VIEW_MASK) | view


# It stands among the words of the sender's name, where it weighs next to nothing.
BULK = "(bulk mail)"
BULK_KEY = key(View.SENDER_NAME, BULK)


def _views(message: Message) -> dict[View, Iterable[str]]:
    subject = words(message.subject)
    text = f"{subject} {message.body}".split(maxsplit=_WORDS_READ)[:_WORDS_READ]
    name = words(f"{message.sender_name} {message.sender}")
    return {
        View.WORD: [word for word in text if not word.isdigit()],
        View.PAIR: map(" ".join, pairwise(text[:_WORDS_PAIRED])),
        View.SUBJECT: _REPLY_PREFIXES.sub("", subject).split(),
        View.SENDER: [message.sender, "@" + message.sender.rpartition("@")[2]],
        View.CORRESPONDENT: [message.sender, *message.recipients],
        View.THREAD: [message.message_id or message.identity, *message.thread],
        View.LIST: [message.list_id] if message.list_id else [],
        View.SENDER_NAME: sorted(set(name.split())) + ([BULK] if message.bulk else []),
    }


def extract(message: Message) -> tuple[bytes, list[str]]:
    """The packed keys and counts, and the text of each."""
    texts: list[str] = []
    counts: list[int] = []
    views: list[int] = []
    for view, found in _views(message).items():
        counted = Counter(found)
        texts += counted.keys()
        counts += counted.values()
        views += [view.value] * len(counted)
    hashes = np.fromiter(map(crc32, map(str.encode, texts)), np.uint32, len(texts))
    packed = np.empty(len(texts), PACKED)
    packed["key"] = (hashes & ~np.uint32(VIEW_MASK)) | np.array(views, np.uint32)  # as `key` does
    packed["count"] = np.minimum(counts, 255)
    return packed.tobytes(), texts
