"""A keyword: a word or phrase that a user names, anywhere in a message or tied to a field."""

from functools import cached_property

import msgspec

from mailsort.mail.message import Message
from mailsort.mail.words import fold, holds, words, written

FIELDS = ("subject", "from", "to", "list")


class Keyword(msgspec.Struct, frozen=True, order=True):
    field: str  # one of FIELDS, or "" for the subject and the body
    text: str  # folded words; for from:, to: and list: also an address or a domain

    def __str__(self) -> str:
        text = written(self.text)
        if " " in text:
            text = f'"{text}"'
        return f"{self.field}:{text}" if self.field else text

    @property
    def is_address(self) -> bool:
        return "@" in self.text or "." in self.text


def keyword(typed: str) -> Keyword:
    """Read `invoice`, `"amount due"` or `from:billing@example.net`. Its text may come out empty."""
    field, colon, text = fold(typed).strip(' "').partition(":")
    if not colon or field.strip() not in FIELDS:
        return Keyword("", words(typed))
    field, text = field.strip(), text.strip(" \"'")
    if field == "subject":
        return Keyword(field, words(text))
    text = text.rpartition("<")[2].removeprefix("mailto:").strip(">.* ")  # Name <address>
    is_address = ("@" in text or "." in text) and " " not in text
    return Keyword(field, text if is_address else words(text))


class Searchable:
    """A message made ready for many keywords to be looked up."""

    def __init__(self, message: Message) -> None:
        self.message = message

    def has(self, wanted: Keyword) -> bool:
        if not wanted.field:
            return f" {wanted.text} " in self._text
        if wanted.field == "subject":
            return f" {wanted.text} " in self._subject
        if wanted.is_address:
            return any(_names(wanted.text, found) for found in self._addresses(wanted.field))
        name = self.message.sender_name if wanted.field == "from" else ""
        in_field = words(" ".join([name, *self._addresses(wanted.field)]))
        return holds(in_field, wanted.text)

    def _addresses(self, field: str) -> tuple[str, ...]:
        if field == "to":
            return self.message.recipients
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


def _names(wanted: str, address: str) -> bool:
    """An address matches whole. A domain matches itself and its subdomains, never a lookalike."""
    local, _, domain = wanted.rpartition("@")
    if local and domain:
        return address == wanted
    if local:  # like "billing@", at any domain
        return address.startswith(wanted)
    host = address.rpartition("@")[2]
    return host == domain or host.endswith(f".{domain}")
