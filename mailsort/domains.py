"""An international domain has two spellings (RFC 5890): bücher.example and xn--bcher-kva.example.

Each function takes a domain or an address, in lower case. What is not valid is left as it is.
"""

from collections.abc import Callable
from functools import lru_cache

import idna


@lru_cache(maxsize=1024)
def in_unicode(address: str) -> str:
    return _respelt(address, idna.ulabel) if "xn--" in address else address


def in_ascii(address: str) -> str:
    if address.isascii():
        return address
    return _respelt(address, lambda label: idna.alabel(label).decode())


def spellings(address: str) -> list[str]:
    """The given one first."""
    return list(dict.fromkeys([address, in_unicode(address), in_ascii(address)]))


def _respelt(address: str, convert: Callable[[str], str]) -> str:
    local, at, domain = address.rpartition("@")
    labels = []
    for label in domain.split("."):
        try:
            labels.append(convert(label))
        except UnicodeError:
            labels.append(label)
    return local + at + ".".join(labels)
