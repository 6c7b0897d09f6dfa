"""Name a stream of mail after its List-Id, its sender's name or its domain.

The sender controls these, so only plain words are kept.
"""

from collections import Counter
from contextlib import suppress

import regex

from mailsort.learn import phrases, senders
from mailsort.learn.suggestions.streams import Stream
from mailsort.mail.words import normal, words

_LONGEST = 30
_PLAIN_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}-]*")
_MOSTLY = 0.6


def of(stream: Stream) -> str:
    """Empty if it has no name that will do."""
    if stream.list_id:
        return _plain(_of_list(stream.list_id))
    return _plain(_display_name(stream)) or _plain(_of_domain(stream.mail[0].sender))


def _of_list(list_id: str) -> str:
    """users.lists.kafka.example is "kafka-users"."""
    first, *domain = list_id.split(".")
    if words(first).count(" ") or not phrases.ANY_LIST.are_in(first):
        return first
    owner = next((label for label in domain[:-1] if not phrases.ANY_LIST.are_in(label)), "")
    return f"{owner}-{first}".strip("-")


def _display_name(stream: Stream) -> str:
    """Empty where it changes as a bug tracker's does, or is an address."""
    [(name, count)] = Counter(message.sender_name for message in stream.mail).most_common(1)
    return name if count >= _MOSTLY * len(stream.mail) and "@" not in name else ""


def _of_domain(address: str) -> str:
    firm = senders.firm(address)
    with suppress(UnicodeError):
        firm = firm.encode().decode("idna")
    return phrases.BRANDS.get(firm, firm.capitalize())


def _plain(name: str) -> str:
    kept: list[str] = []
    for word in _PLAIN_WORD.findall(normal(name).replace("'", "").replace("’", "")):
        if len(" ".join([*kept, word])) > _LONGEST:
            break
        kept.append(word)
    return " ".join(kept)
