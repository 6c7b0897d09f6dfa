"""A keyword: a word or phrase that a user names, anywhere in a message or tied to a field."""

import re
from functools import cached_property

import msgspec

from mailsort import domains
from mailsort.mail import headers
from mailsort.mail.message import Message
from mailsort.mail.words import fold, holds, normal, words, written

FIELDS = ("subject", "from", "to", "list")
ANY_VALUE = "*"  # of a header

_HEADER = re.compile(r"(header[ :] ?)?([a-z0-9][a-z0-9_.-]*) ?:(?!//)(.*)")
_ADDRESS_OR_HOST = re.compile(r"[\w.+%'@-]+")


class Keyword(msgspec.Struct, frozen=True, order=True):
    field: str  # one of FIELDS, a header's name, or "" for the subject and the body
    text: str  # folded words; outside the subject and the body, also an address or a domain

    def __post_init__(self) -> None:
        """So that two spellings of a domain are one keyword, also as a ledger has stored them."""
        if "xn--" in self.text:
            msgspec.structs.force_setattr(self, "text", domains.in_unicode(self.text))

    def __str__(self) -> str:
        text = written(self.text)
        if " " in text or text == ANY_VALUE:
            text = f'"{text}"'
        if self.is_in_a_header and not headers.is_plain_name(self.field):
            return f"header:{self.field}:{text}"
        return f"{self.field}:{text}" if self.field else text

    @property
    def is_in_a_header(self) -> bool:
        return bool(self.field) and self.field not in FIELDS

    @property
    def is_address(self) -> bool:
        return "@" in self.text or "." in self.text


def keyword(typed: str) -> Keyword:
    """Read `invoice`, `"amount due"` or `from:billing@example.net`. Its text may come out empty."""
    field, colon, text = fold(typed).strip(' "').partition(":")
    header = _HEADER.fullmatch(f"{field}{colon}{text}")
    is_a_phrase = typed.lstrip().startswith('"') and not field.startswith("x-")
    if header and not is_a_phrase and (header[1] or headers.is_plain_name(header[2])):
        field, text = header[2], header[3]
        if field not in FIELDS and text.strip(' "') == ANY_VALUE:
            return Keyword(field, ANY_VALUE)
    elif not colon or field.strip() not in FIELDS:
        return Keyword("", words(typed))
    field, text = field.strip(), text.strip(" \"'")
    if field == "subject":
        return Keyword(field, words(text))
    text = text.rpartition("<")[2].removeprefix("mailto:").strip(">.* ")  # Name <address>
    is_address = ("@" in text or "." in text) and " " not in text
    return Keyword(field, _with_its_domain(text, typed) if is_address else words(text))


def _with_its_domain(address: str, typed: str) -> str:
    """Folding makes ss of ß, but straße.example and strasse.example are two domains."""
    local, at, domain = address.replace("。", ".").rpartition("@")
    as_typed = re.findall(r"[\w-]+(?:\.[\w-]+)*", normal(typed).lower())
    return local + at + next((one for one in as_typed if fold(one) == domain), domain)


class Searchable:
    """A message made ready for many keywords to be looked up."""

    def __init__(self, message: Message) -> None:
        self.message = message

    def has(self, wanted: Keyword) -> bool:
        if not wanted.field:
            return f" {wanted.text} " in self._text
        if wanted.field == "subject":
            return f" {wanted.text} " in self._subject
        if wanted.is_in_a_header:
            values = headers.values(self.message.header, wanted.field)
            return any(_is_in_value(wanted, value) for value in values)
        if wanted.is_address:
            return any(_names(wanted.text, found) for found in self._addresses(wanted.field))
        name = self.message.sender_name if wanted.field == "from" else ""
        spelt = (one for found in self._addresses(wanted.field) for one in domains.spellings(found))
        in_field = words(" ".join([name, *spelt]))
        return holds(in_field, wanted.text)

    def _addresses(self, field: str) -> tuple[str, ...]:
        if field == "to":
            return self.message.recipients + self.message.delivered_to
        if field == "from":
            return (self.message.sender,)
        return (self.message.list_id,)

    @cached_property
    def _subject(self) -> str:
        return f" {words(self.message.subject)} "

    @cached_property
    def _text(self) -> str:
        """The bar keeps a phrase from running on from the subject into the body."""
        return f"{self._subject}| {self.message.body} "


def _is_in_value(wanted: Keyword, value: str) -> bool:
    if wanted.is_address:
        found = _ADDRESS_OR_HOST.findall(fold(value))
        return any(_names(wanted.text, one.strip(".'")) for one in found)
    return wanted.text == ANY_VALUE or holds(words(value), wanted.text)


def _names(wanted: str, address: str) -> bool:
    """An address matches whole. A domain matches itself and its subdomains, never a lookalike."""
    local, _, domain = wanted.rpartition("@")
    if "xn--" in address:
        address = domains.in_unicode(address)
    elif not wanted.isascii():  # as the address was
        wanted, domain = fold(wanted), fold(domain)
    if local and domain:
        return address == wanted
    if local:  # like "billing@", at any domain
        return address.startswith(wanted)
    host = address.rpartition("@")[2]
    return host == domain or host.endswith(f".{domain}")
