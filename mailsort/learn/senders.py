"""Guess from an address and a display name whether the sender is a person, a firm or a program."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from mailsort.learn import phrases
from mailsort.mail.message import Message
from mailsort.mail.words import words

Who = Literal["person", "machine", "unknown"]

_SERIAL = re.compile(r"\+.*|[-_.=]?(?=[a-f]*\d)[0-9a-f]{6,}")
_UNDER_A_COUNTRY = ("co", "com", "org", "net", "ac", "gov", "edu", "ne", "or")  # as in co.uk
_FIRST_AND_LAST = re.compile(r"[a-z]+[._][a-z]+\d*")
_SHORTEST_NAME = 3


def steady(address: str) -> str:
    """Without what some programs change from one message to the next."""
    local, _, domain = address.rpartition("@")
    return f"{_SERIAL.sub('', local)}@{domain}"


def local_words(address: str) -> str:
    return words(address.rpartition("@")[0])


def firm(address: str) -> str:
    """The part of its domain that somebody chose: "shop" of news@mail.shop.co.uk."""
    labels = address.rpartition("@")[2].split(".")
    is_under_a_country = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _UNDER_A_COUNTRY
    return labels[-3] if is_under_a_country else labels[-2:][0]


def letters(name: str) -> str:
    """As a name would be written in an address."""
    plain = unicodedata.normalize("NFKD", words(name))
    return "".join(character for character in plain if character.isalnum())


def is_a_firm(address: str, name: str) -> bool:
    """It goes by the name of its domain, and not by that of its mailbox."""
    local = letters(address.rpartition("@")[0])
    return letters(firm(address)) in letters(name) and local not in letters(name)


def who(address: str, name: str) -> Who:
    """A person's address has part of their name in it."""
    local = local_words(address)
    if phrases.NO_REPLY.are_in(local):
        return "machine"
    parts = [part for part in words(name).split() if not phrases.DESKS.are_in(part)]
    names = [letters(part) for part in parts if not _is_a_role(part)]
    own_names = [n for n in names if len(n) >= _SHORTEST_NAME and n not in letters(firm(address))]
    if any(part in letters(local) for part in own_names):
        return "person"
    if _is_a_role(local):
        return "machine"
    return "person" if _FIRST_AND_LAST.fullmatch(address.rpartition("@")[0]) else "unknown"


def is_surely_a_firm(message: Message) -> bool:
    """Or a school, a club or a program: at any rate, no person who writes to the user."""
    return message.bulk or _is_a_firms_address(message.sender, message.sender_name)


@lru_cache(maxsize=4096)
def _is_a_firms_address(address: str, name: str) -> bool:
    found = who(address, name)
    if found == "unknown":
        return is_a_firm(address, name) or phrases.DESKS.are_in(local_words(address))
    return found == "machine"


def _is_a_role(folded_words: str) -> bool:
    roles = (phrases.PUBLISHERS, phrases.NOTIFIERS, phrases.ROLES)
    return any(role.are_in(folded_words) for role in roles)
