"""Read malformed headers and MIME parameters, on which the standard library raises or gives up.

This is the only module that imports mail-parser. These helpers are not part of its public API,
which parses a whole message with no way to stop at mailsort's limits. So its version is pinned in
pyproject.toml, and tests/test_libraries.py fails if one of them goes away.
"""

from email.message import Message

from mailparser import utils

# An email.message.Message whose parameters can be read, however malformed they are.
RecoveringMessage = utils.RecoveringMessage


def decoded(header: str) -> str:
    """A header's value, with its encoded words read (RFC 2047)."""
    return str(utils.decode_header_part(header))


def addresses(header: str) -> list[tuple[str, str]]:
    """The decoded name and the address of each mailbox. An address may be empty."""
    return list(utils.get_addresses(header, decode_names=True))


def charset(part: Message, default: str) -> str:
    return str(utils.mime_charset(part, default))


def filename(part: Message) -> str:
    """Not yet decoded, and empty if the part has none."""
    return str(utils.mime_filename(part) or "")
